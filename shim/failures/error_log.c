#include "shim/failures/error_log.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/loader/binding.h"
#include "shim/loader/linker.h"

enum { MESSAGE_SIZE = 512, MAX_LOGGERS = 4 };

struct logger {
    const struct gs_loaded_library *library;
    int (*set_callback)(void (*)(int, const char *, const char *));
    int (*set_file)(FILE *);
    int (*set_mask)(int);
    int listeners;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct logger borrowed[MAX_LOGGERS];
static _Atomic bool handed_back;

static _Thread_local struct logger *listening;
static _Thread_local void *message;

bool gs_error_log_is_the_programs(void)
{
    return handed_back || getenv("CUBLASLT_LOG_LEVEL") || getenv("CUBLASLT_LOG_MASK") ||
           getenv("CUBLASLT_LOG_FILE");
}

static void hear(int level, const char *function, const char *text)
{
    (void)level, (void)function;
    if (listening && !*(char *)message)
        snprintf(message, MESSAGE_SIZE, "%s", text + (*text == ' '));
}

/* The file stays unset between calls, so that an error on another thread is never printed. */
static struct logger *borrow(const struct logger *found)
{
    for (struct logger *logger = borrowed; logger < borrowed + MAX_LOGGERS; logger++) {
        if (!logger->library) {
            *logger = *found;
            logger->set_file(NULL);
            logger->set_callback(hear);
        }
        if (logger->library == found->library)
            return logger;
    }
    return NULL;
}

GS_RARE void gs_error_log_open(struct gs_loaded_library *library)
{
    library = library->is_lt ? library : library->lt;
    if (!library || gs_error_log_is_the_programs() || !gs_thread_storage(&message, MESSAGE_SIZE))
        return;
    static _Thread_local struct logger found;
    if (found.library != library)
        found = (struct logger){library, gs_dlsym(library->handle, "cublasLtLoggerSetCallback"),
                                gs_dlsym(library->handle, "cublasLtLoggerSetFile"),
                                gs_dlsym(library->handle, "cublasLtLoggerSetMask"), 0};
    if (!found.set_callback || !found.set_file || !found.set_mask) {
        dlerror();
        return;
    }
    pthread_mutex_lock(&lock);
    *(char *)message = '\0';
    listening = handed_back ? NULL : borrow(&found);
    if (listening && listening->listeners++ == 0)
        listening->set_mask(1);
    pthread_mutex_unlock(&lock);
}

GS_RARE const char *gs_error_log_close(void)
{
    if (!listening)
        return NULL;
    pthread_mutex_lock(&lock);
    if (--listening->listeners == 0 && !handed_back)
        listening->set_mask(0);
    pthread_mutex_unlock(&lock);
    listening = NULL;
    return *(char *)message ? message : NULL;
}

void gs_error_log_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/* Each of the logger's setters takes one integer or pointer. */
int gs_hook_logger(uintptr_t setting)
{
    int (*real)(uintptr_t) = GS_BIND().real;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < MAX_LOGGERS && borrowed[i].library && !handed_back; i++) {
        borrowed[i].set_mask(0);
        borrowed[i].set_callback(NULL);
        borrowed[i].set_file(stdout);
    }
    handed_back = true;
    pthread_mutex_unlock(&lock);
    return real(setting);
}
