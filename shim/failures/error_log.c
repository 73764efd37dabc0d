#include "shim/failures/error_log.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/loader/binding.h"
#include "shim/loader/variables.h"

enum { MESSAGE_SIZE = 512 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool handed_back;

static _Thread_local struct gs_loaded_library *listening;
static _Thread_local void *message;

bool gs_error_log_is_the_programs(void)
{
    return handed_back || gs_variable(GS_CUBLASLT_LOG_LEVEL) || gs_variable(GS_CUBLASLT_LOG_MASK) ||
           gs_variable(GS_CUBLASLT_LOG_FILE);
}

static void hear(int level, const char *function, const char *text)
{
    (void)level, (void)function;
    if (listening && !*(char *)message)
        snprintf(message, MESSAGE_SIZE, "%s", text + (*text == ' '));
}

GS_RARE void gs_error_log_open(struct gs_loaded_library *library)
{
    library = library->is_lt ? library : library->lt;
    if (!library || !library->set_log_callback || !library->set_log_file ||
        !library->set_log_mask || gs_error_log_is_the_programs() ||
        !gs_thread_storage(&message, MESSAGE_SIZE))
        return;
    pthread_mutex_lock(&lock);
    *(char *)message = '\0';
    listening = handed_back ? NULL : library;
    if (listening && !library->log_is_borrowed) {
        /* The file stays unset between calls, so that an error on another thread is never printed.
         */
        library->set_log_file(NULL);
        library->set_log_callback(hear);
        library->log_is_borrowed = true;
    }
    if (listening && library->log_listeners++ == 0)
        library->set_log_mask(1);
    pthread_mutex_unlock(&lock);
}

GS_RARE const char *gs_error_log_close(void)
{
    if (!listening)
        return NULL;
    pthread_mutex_lock(&lock);
    if (--listening->log_listeners == 0 && !handed_back)
        listening->set_log_mask(0);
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
    for (struct gs_loaded_library *it = gs_libraries; it && !handed_back; it = it->next) {
        if (it->log_is_borrowed)
            it->set_log_mask(0), it->set_log_callback(NULL), it->set_log_file(stdout);
    }
    handed_back = true;
    pthread_mutex_unlock(&lock);
    return real(setting);
}
