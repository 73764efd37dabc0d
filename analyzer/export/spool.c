#include "analyzer/export/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/util/messages.h"

enum { BATCH = 1 << 16 };

static int compare_events(const void *left, const void *right)
{
    const struct gs_event *one = left, *other = right;
    int order = GS_COMPARE(one->start, other->start);
    return order ? order : GS_COMPARE(one->on_gpu, other->on_gpu);
}

/* Those that stay can still be sorted with the lines that come next. */
static void write_earliest(struct gs_spool *spool, size_t count)
{
    qsort(spool->batch, spool->count, sizeof *spool->batch, compare_events);
    fwrite(spool->batch, sizeof *spool->batch, count, spool->file);
    spool->count -= count;
    memmove(spool->batch, spool->batch + count, spool->count * sizeof *spool->batch);
}

static void take(struct gs_event_sink *sink, const struct gs_event *event)
{
    struct gs_spool *spool = (struct gs_spool *)sink;
    if (spool->count > 0 && spool->batch->series->process != event->series->process)
        write_earliest(spool, spool->count);
    else if (spool->count == BATCH)
        write_earliest(spool, BATCH / 2);
    spool->batch[spool->count++] = *event;
}

static bool complain_unless(bool done)
{
    if (!done)
        gs_print_error("cannot write a temporary file: %s", strerror(errno));
    return done;
}

bool gs_spool_open(struct gs_spool *spool)
{
    *spool = (struct gs_spool){.sink.take = take,
                               .batch = gs_allocated(calloc(BATCH, sizeof *spool->batch)),
                               .file = tmpfile()};
    return complain_unless(spool->file);
}

bool gs_spool_rewind(struct gs_spool *spool)
{
    write_earliest(spool, spool->count);
    return complain_unless(!ferror(spool->file) && fseek(spool->file, 0, SEEK_SET) == 0);
}

bool gs_spool_next(struct gs_spool *spool, struct gs_event *event)
{
    return fread(event, sizeof *event, 1, spool->file) == 1;
}

void gs_spool_close(struct gs_spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    free(spool->batch);
}
