#include "verify/windows.h"

#include <stdlib.h>

enum { SPAN = 8, WINDOW_STEP = 256 };

bool gs_window_must_save(const struct gs_job *job)
{
    if (!job->c.base || gs_job_is_empty(job))
        return false;
    if (job->c.indirect || job->d.indirect)
        return true;
    struct gs_span c = gs_matrix_reach(&job->c, job->batches.count);
    struct gs_span d = gs_matrix_reach(&job->d, job->batches.count);
    return c.begin < d.end && d.begin < c.end;
}

static void narrow(struct gs_range *range, int64_t most, uint64_t turn)
{
    if (range->count <= most)
        return;
    if (most > WINDOW_STEP)
        most -= most % WINDOW_STEP;
    int64_t skipped = (int64_t)(turn % (uint64_t)gs_ceiling(range->count, most)) * most;
    *range = (struct gs_range){range->first + skipped, GS_MIN(most, range->count - skipped)};
}

size_t gs_window_save(struct gs_job *job, uintptr_t place, size_t room, uint64_t turn)
{
    int64_t parts = job->parts, bytes = job->c.bits / 8 * parts;
    int64_t most = GS_MIN((int64_t)(room - room % GS_MAX_ALIGNMENT) / bytes, 1 << 30);
    int64_t whole = job->batches.count * job->rows.count * job->columns.count;
    job->windowed = whole > most;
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
    return (size_t)gs_ceiling(used, GS_MAX_ALIGNMENT) * GS_MAX_ALIGNMENT;
}

static bool floats_hold(const struct gs_matrix *matrix)
{
    return !matrix->row_parts && !matrix->scales && matrix->order <= GS_ORDER_ROW &&
           matrix->bits >= 8 && matrix->bits <= 32 && matrix->type != GS_R_8I &&
           matrix->type != GS_R_32I;
}

/* Tiles are as long as leaves every block one, since each ends with a sum across threads. */
static void share_out(const struct gs_job *job, const struct gs_matrix *matrix, int blocks,
                      struct gs_projection *it)
{
    int64_t out_stride = job->by_columns ? matrix->column_stride : matrix->row_stride;
    int64_t in_stride = job->by_columns ? matrix->row_stride : matrix->column_stride;
    it->along_out =
        it->in.count == 1 || (it->out.count > 1 && llabs(out_stride) < llabs(in_stride));
    it->fast = floats_hold(matrix) && (it->along_out ? out_stride : in_stride) == 1 &&
               !job->arithmetic.wide;

    int64_t length = it->along_out ? it->out.count : it->in.count;
    int lanes = 4;
    while (lanes < 32 && (int64_t)lanes * SPAN < length)
        lanes *= 2;
    it->out_slots = (int16_t)(it->along_out ? lanes : GS_THREADS / lanes);
    it->in_slots = (int16_t)(GS_THREADS / it->out_slots);
    it->out_tiles = (int32_t)gs_ceiling(it->out.count, (int64_t)it->out_slots * SPAN);

    int step = it->in_slots * SPAN,
        longest = GS_MIN(8 * step, GS_MOST_WEIGHTS / (it->fast ? 1 : 2));
    int64_t columns = job->batches.count * it->out_tiles;
    it->in_tile = step;
    while (it->in_tile + step <= longest &&
           columns * gs_ceiling(it->in.count, it->in_tile) > blocks)
        it->in_tile += step;
    it->in_tiles = (int32_t)gs_ceiling(it->in.count, it->in_tile);
    it->in_tile = (int32_t)gs_ceiling(gs_ceiling(it->in.count, it->in_tiles), step) * step;
    it->items = (int32_t)(columns * it->in_tiles);
}

static size_t plan_projections(struct gs_job *job, int blocks)
{
    struct gs_range lines = gs_job_lines(job), across = gs_job_across(job), terms = {0, job->depth};
    lines.first *= job->parts, lines.count *= job->parts;
    bool product = job->linear && job->depth > 0;
    struct {
        bool wanted;
        struct gs_range out, in;
    } plans[GS_PROJECTIONS] = {
        [GS_PROJECT_FIRST] = {product, terms, across},
        [GS_PROJECT_C] = {job->linear && job->c.base, lines, across},
        [GS_PROJECT_D] = {true, lines, across},
        [GS_PROJECT_SECOND] = {product || (job->linear && job->transform), lines,
                               job->transform ? across : terms},
    };
    int64_t offset = 0;
    for (int which = 0; which < GS_PROJECTIONS; which++) {
        struct gs_projection *it = &job->projections[which];
        *it = (struct gs_projection){
            .out = plans[which].out, .in = plans[which].in, .offset = offset};
        if (!plans[which].wanted || job->full)
            continue;
        share_out(job, gs_job_projected(job, which), blocks, it);
        offset += job->batches.count * it->out.count;
    }
    return sizeof(struct gs_state) + (size_t)offset * sizeof(struct gs_moment);
}

size_t gs_window_next(const struct gs_job *whole, size_t room, int blocks, int64_t *done,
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
    if (whole->depth > moments / 2)
        pass->linear = false;
    int64_t for_terms = pass->linear ? whole->depth : 0, for_line = 3L * whole->parts;
    int64_t most_lines = (moments - for_terms) / for_line;
    int64_t most_batches = moments / (for_terms + for_line * each);
    if (whole->full)
        most_lines = each, most_batches = 1 << 24;
    pass->batches.first += batch;
    pass->batches.count = GS_MAX(GS_MIN(most_batches, whole->batches.count - batch), 1);
    if (each > most_lines)
        *lines = (struct gs_range){lines->first + line,
                                   GS_MIN(most_lines - most_lines % WINDOW_STEP, each - line)};
    *done += pass->batches.count * lines->count;
    return plan_projections(pass, blocks);
}
