#include "analyzer/util/messages.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/util/text.h"

enum { QUIET_MS = 500, PERIOD_MS = 100, NAME_COLUMNS = 50 };

static uint64_t bytes_read, due_ms;
static int columns_shown;

void gs_progress_wipe(void)
{
    if (columns_shown)
        fprintf(stderr, "\r%*s\r", columns_shown, "");
    columns_shown = 0;
}

void gs_progress_advance(const char *path, uint64_t bytes)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now_ms = (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
    bytes_read += bytes;
    if (!due_ms)
        due_ms = now_ms + QUIET_MS;
    if (now_ms < due_ms)
        return;
    due_ms = now_ms + PERIOD_MS;
    if (!isatty(STDERR_FILENO))
        return;
    gs_progress_wipe();
    columns_shown = fprintf(stderr, "Read %s MiB, now ", gs_count(bytes_read >> 20).text);
    columns_shown += gs_put_text(stderr, gs_base_name(path), NAME_COLUMNS);
}

void gs_print_error(const char *format, ...)
{
    struct gs_pool pool = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *message = gs_vformat(&pool, format, arguments);
    va_end(arguments);

    /* One write, since the ranks of a job share stderr. */
    char *line = NULL;
    size_t size;
    FILE *out = gs_allocated(open_memstream(&line, &size));
    fputs("gemmscope: ", out);
    gs_put_text(out, message, INT_MAX);
    fputc('\n', out);
    fclose(out);
    gs_progress_wipe();
    fputs(line, stderr);
    free(line);
    gs_pool_clear(&pool);
}
