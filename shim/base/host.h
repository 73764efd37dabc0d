/* Ways to live in a process that is not ours. */
#ifndef GS_SHIM_BASE_HOST_H
#define GS_SHIM_BASE_HOST_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

static const uint64_t GS_MILLISECOND = 1000000, GS_SECOND = 1000000000;

static inline uint64_t gs_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * GS_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t gs_now(void)
{
    return gs_clock_ns(CLOCK_MONOTONIC);
}

/* A short sleep at which the program cannot cancel the thread. May change errno. */
void gs_nap(void);

/* The time of day, so long from now, for the waits that take one. */
struct timespec gs_deadline(uint64_t ns);

/* Zeroed memory in a thread-local `slot`, made at first use and freed when the thread ends. */
void *gs_thread_storage(void **slot, size_t size);

/* pthread_create, for a thread that takes none of the program's signals. */
int gs_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Writes all of it and raises neither SIGPIPE nor SIGXFSZ. Returns 0 or a negative errno. */
int gs_write_quietly(int descriptor, const void *bytes, size_t size);

/* One line on stderr, after "gemmscope: ", unless it would block or stderr is now another file. */
__attribute__((format(printf, 1, 2))) void gs_stderr_line(const char *format, ...);

/* In a forked child: keeps the parent's memory in reach, or a leak checker would fail the child. */
void gs_abandon(const void *memory);

#endif
