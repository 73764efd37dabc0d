/* The machine stack above a hook. */
#ifndef GS_SHIM_STACK_NATIVE_H
#define GS_SHIM_STACK_NATIVE_H

#include <jansson.h>
#include <stdint.h>

/* A function that is waiting for a call to return: where it will go on, and its stack pointer. */
struct gs_native_frame {
    uintptr_t pc, sp;
};

enum { GS_MOST_FRAMES = 40 };

/*
 * A hash of the return addresses of `depth` frames, at a few nanoseconds a frame: it follows the
 * frame sizes that gs_native_stack_take has seen. Zero if it meets a frame that is new. Where the
 * caller is in a library of routines.h, that library's frames are hashed too, and do not count.
 */
uint64_t gs_native_stack_hash(struct gs_native_frame frame, int depth);

/* Unwinds the stack from `frame` outwards, which takes microseconds. Where the caller is in a
   library of routines.h, `routine` is the one that the program called, and the frames between the
   two are left out. Else it is NULL. */
json_t *gs_native_stack_take(struct gs_native_frame frame, const char **routine);

#endif
