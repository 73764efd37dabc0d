#include "verify/plan/slices.h"

#include "verify/plan/items.h"

enum { SLICE_STEP = 256 };

bool gs_slice_must_save(const struct gs_call *call, const struct gs_job *job)
{
    if (!job->c.base || gs_job_is_empty(job))
        return false;
    if (job->c.indirect || job->d.indirect)
        return true;
    struct gs_span c = gs_addend_span(call, job), d = gs_output_span(call);
    return c.begin < d.end && d.begin < c.end;
}

static void narrow(struct gs_range *range, int64_t most, uint64_t turn)
{
    if (range->count <= most)
        return;
    if (most > SLICE_STEP)
        most -= most % SLICE_STEP;
    int64_t skipped = (int64_t)(turn % (uint64_t)gs_ceiling(range->count, most)) * most;
    *range = (struct gs_range){range->first + skipped, GS_MIN(most, range->count - skipped)};
}

size_t gs_slice_save(struct gs_job *job, uintptr_t place, size_t room, uint64_t turn)
{
    int64_t parts = job->parts, bytes = job->c.bits / 8 * parts;
    int64_t most = GS_MIN((int64_t)(room - room % GS_MAX_ALIGNMENT) / bytes, 1 << 30);
    int64_t whole = job->batches.count * job->rows.count * job->columns.count;
    job->sliced = whole > most;
    if (most == 0)
        return 0;
    bool by_rows = job->c.order <= GS_ORDER_ROW && job->c.row_stride > job->c.column_stride;
    struct gs_range *along = by_rows ? &job->columns : &job->rows;
    struct gs_range *lines = by_rows ? &job->rows : &job->columns;
    narrow(along, most, turn);
    narrow(lines, most / along->count, turn);
    narrow(&job->batches, most / along->count / lines->count, turn / 61 + turn);

    struct gs_matrix *saved = &job->saved_c;
    *saved = job->c;
    saved->base = (const void *)place;
    saved->indirect = false;
    saved->order = by_rows ? GS_ORDER_ROW : GS_ORDER_COL;
    saved->imaginary_offset = 1;
    saved->row_stride = by_rows ? along->count * parts : parts;
    saved->column_stride = by_rows ? parts : along->count * parts;
    saved->batch_stride = along->count * lines->count * parts;
    saved->origin =
        -(job->batches.first * saved->batch_stride + job->rows.first * saved->row_stride +
          job->columns.first * saved->column_stride);
    int64_t used = job->batches.count * along->count * lines->count * bytes;
    return (size_t)gs_round_up(used, GS_MAX_ALIGNMENT);
}

size_t gs_slice_next(const struct gs_job *whole, size_t room, int blocks, int64_t *done,
                     struct gs_job *pass)
{
    *pass = *whole;
    /* Summing over the shorter side makes the least noise, and reads the smaller operand first. */
    pass->by_columns =
        whole->parts == 1 && !whole->transform && whole->rows.count < whole->columns.count;
    struct gs_range *lines = pass->by_columns ? &pass->columns : &pass->rows;
    int64_t each = lines->count, batch = *done / each, line = *done % each;
    if (batch == whole->batches.count)
        return 0;

    int64_t moments = (int64_t)((room - sizeof(struct gs_state)) / sizeof(struct gs_moment));
    if (whole->depth > moments / 2 && !whole->full)
        pass->linear = false;
    int64_t for_terms = pass->linear && !whole->full ? whole->depth : 0,
            for_line = 3L * whole->parts;
    int64_t most_lines = (moments - for_terms) / for_line;
    int64_t most_batches = moments / (for_terms + for_line * each);
    if (whole->full)
        most_lines = each, most_batches = 1 << 24;
    pass->batches.first += batch;
    pass->batches.count = GS_MAX(GS_MIN(most_batches, whole->batches.count - batch), 1);
    if (each > most_lines)
        *lines = (struct gs_range){lines->first + line,
                                   GS_MIN(most_lines - most_lines % SLICE_STEP, each - line)};
    *done += pass->batches.count * lines->count;
    return pass->full ? gs_items_of_full_check(pass, room) : gs_items_of_freivalds(pass, blocks);
}
