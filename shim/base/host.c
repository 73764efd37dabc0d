#include "shim/base/host.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/util.h"

struct timespec gs_deadline(uint64_t ns)
{
    ns += gs_clock_ns(CLOCK_REALTIME);
    return (struct timespec){(time_t)(ns / GS_SECOND), (long)(ns % GS_SECOND)};
}

void gs_nap(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    nanosleep(&(struct timespec){0, 50000}, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

struct storage {
    struct storage *next;
    void **slot;
    max_align_t bytes[];
};

static pthread_key_t storage_key;
static bool have_storage_key;

static void free_storage(void *list)
{
    for (struct storage *storage = list, *next; storage; storage = next) {
        next = storage->next;
        *storage->slot = NULL;
        free(storage);
    }
}

static void make_storage_key(void)
{
    have_storage_key = pthread_key_create(&storage_key, free_storage) == 0;
}

void *gs_thread_storage(void **slot, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (*slot)
        return *slot;
    pthread_once(&once, make_storage_key);
    struct storage *storage = have_storage_key ? calloc(1, sizeof *storage + size) : NULL;
    if (!storage)
        return NULL;
    storage->next = pthread_getspecific(storage_key);
    storage->slot = slot;
    pthread_setspecific(storage_key, storage);
    return *slot = storage->bytes;
}

void gs_abandon(const void *memory)
{
    static const void *volatile kept[64];
    static size_t count;
    if (memory)
        kept[count++ % GS_COUNT(kept)] = memory;
}

int gs_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

int gs_write_quietly(int descriptor, const void *bytes, size_t size)
{
    sigset_t raised, mask, pending;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &mask);
    sigemptyset(&pending);
    if (sigismember(&mask, SIGPIPE) || sigismember(&mask, SIGXFSZ)) /* or neither is pending */
        sigpending(&pending);

    int error = 0;
    for (size_t done = 0; done < size && !error;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            error = written == 0 ? EIO : errno;
    }
    int signal = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (signal && !sigismember(&pending, signal)) {
        sigemptyset(&raised);
        sigaddset(&raised, signal);
        sigtimedwait(&raised, NULL, &(struct timespec){0, 0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return -error;
}

static struct stat first_stderr;

__attribute__((constructor)) static void remember_stderr(void)
{
    int saved_errno = errno;
    fstat(STDERR_FILENO, &first_stderr);
    errno = saved_errno;
}

/* A program that closed its stderr may have a file of data under that number. */
static bool stderr_takes_a_line(void)
{
    struct stat now;
    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (fstat(STDERR_FILENO, &now) != 0)
        return false;
    bool same = now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino;
    return (same || isatty(STDERR_FILENO)) && poll(&room, 1, 0) == 1 && room.revents == POLLOUT;
}

void gs_stderr_line(const char *format, ...)
{
    char line[1024] = "gemmscope: ";
    size_t length = sizeof "gemmscope: " - 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 127)
            line[length] = '?';
    line[length++] = '\n';
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (stderr_takes_a_line())
        gs_write_quietly(STDERR_FILENO, line, length);
    pthread_setcancelstate(cancel_state, NULL);
}
