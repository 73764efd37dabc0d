#include "shim/output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/util.h"
#include "shim/base/host.h"

/* Programs count on getting the lowest free numbers, and assign low ones with dup2. */
static int open_out_of_the_way(const char *path, int flags)
{
    int low = open(path, flags | O_RDWR | O_APPEND | O_CLOEXEC, 0666);
    int high = low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, 512);
    if (high < 0 && low >= 0) /* the limit is lower; at least never be its stdout */
        high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (high < 0)
        return low;
    close(low);
    return high;
}

static bool is_ours(const struct gs_file *file, int descriptor)
{
    struct stat now;
    return fstat(descriptor, &now) == 0 && now.st_dev == file->device && now.st_ino == file->inode;
}

static int check_descriptor(struct gs_file *file)
{
    if (is_ours(file, file->descriptor))
        return 0;
    int descriptor = open_out_of_the_way(file->path, 0);
    if (descriptor < 0)
        return -errno;
    if (!is_ours(file, descriptor)) {
        close(descriptor);
        return -ESTALE;
    }
    file->descriptor = descriptor;
    file->reopened = true;
    return 0;
}

static int make_folders(const char *folder)
{
    char *path = strdup(folder);
    if (!path)
        return -ENOMEM;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
    return mkdir(folder, 0777) == 0 || errno == EEXIST ? 0 : -errno;
}

int gs_file_create(struct gs_file *file, const char *folder, const char *name)
{
    int error = make_folders(folder);
    char *absolute = error ? NULL : realpath(folder, NULL), *path;
    if (!absolute)
        return error ? error : -errno;
    int length = asprintf(&path, "%s/%s", absolute, name);
    free(absolute);
    if (length < 0)
        return -ENOMEM;
    struct stat made;
    int descriptor = open_out_of_the_way(path, O_CREAT | O_EXCL);
    if (descriptor < 0 || fstat(descriptor, &made) != 0) {
        error = -errno;
        free(path);
        return error;
    }
    *file = (struct gs_file){path, descriptor, made.st_dev, made.st_ino, .size = 0};
    return 0;
}

int gs_file_append(struct gs_file *file, const void *bytes, size_t size)
{
    int error = check_descriptor(file);
    if (error)
        return error;
    /* Someone else may have appended. */
    off_t start = lseek(file->descriptor, 0, SEEK_END);
    error = gs_write_quietly(file->descriptor, bytes, size);
    if (!error) {
        off_t end = lseek(file->descriptor, 0, SEEK_CUR);
        file->size = (uint64_t)GS_MAX(end, (off_t)(file->size + size));
    } else if (is_ours(file, file->descriptor) && ftruncate(file->descriptor, start) != 0) {
        return -errno;
    }
    return error;
}

/* A zero byte needs neither room nor a descriptor. */
void gs_file_mark_damaged(const struct gs_file *file)
{
    struct stat now;
    struct rlimit limit; /* growing a file past it would raise SIGXFSZ */
    if (stat(file->path, &now) != 0 || now.st_dev != file->device || now.st_ino != file->inode ||
        getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)now.st_size > limit.rlim_cur)
        return;
    off_t zero = now.st_size - ((rlim_t)now.st_size == limit.rlim_cur);
    if (zero > 0 && (truncate(file->path, zero) != 0 || truncate(file->path, zero + 1) != 0))
        gs_stderr_line("%s reads as the trace of a process that was killed", file->path);
}

ssize_t gs_file_read(struct gs_file *file, void *bytes, size_t size, uint64_t offset)
{
    int error = check_descriptor(file);
    ssize_t got = error ? error : pread(file->descriptor, bytes, size, (off_t)offset);
    return got == -1 && !error ? -errno : got;
}

int gs_file_replace(struct gs_file *file, struct gs_file *successor)
{
    if (rename(successor->path, file->path) != 0)
        return -errno;
    char *path = file->path;
    file->path = successor->path, successor->path = path;
    gs_file_close(file);
    *file = *successor, *successor = (struct gs_file){0};
    return 0;
}

void gs_file_close(struct gs_file *file)
{
    if (file->path && is_ours(file, file->descriptor))
        close(file->descriptor);
    free(file->path);
    *file = (struct gs_file){0};
}
