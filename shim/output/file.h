/* A file that we append to, in a process that may close or reuse any descriptor. */
#ifndef GS_SHIM_OUTPUT_FILE_H
#define GS_SHIM_OUTPUT_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Functions that return an int give 0 or a negative errno. All zeros is a closed file. */
struct gs_file {
    char *path; /* absolute; NULL when closed */
    int descriptor;
    dev_t device;
    ino_t inode;
    uint64_t size; /* to the end of our last append */
    bool reopened; /* the program took the descriptor away, and we got another */
};

/* Makes a new file, and any folders above it. Never replaces one. */
int gs_file_create(struct gs_file *file, const char *folder, const char *name);

/* On failure the file still ends after a whole append, if it can be cut back. */
int gs_file_append(struct gs_file *file, const void *bytes, size_t size);

/* Ends the file in a way that reads as lost data. Only closing may follow. */
void gs_file_mark_damaged(const struct gs_file *file);

/* The number of bytes read, or a negative errno. */
ssize_t gs_file_read(struct gs_file *file, void *bytes, size_t size, uint64_t offset);

/* Puts `successor` in the file's place, and leaves `successor` closed. */
int gs_file_replace(struct gs_file *file, struct gs_file *successor);

void gs_file_close(struct gs_file *file);

#endif
