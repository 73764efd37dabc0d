#include "verify/plan/items.h"

#include <stdlib.h>

/* Real, and with lines whose elements follow each other. */
static bool is_plain(const struct gs_matrix *matrix, int64_t stride)
{
    return !matrix->row_parts && matrix->order <= GS_ORDER_ROW && matrix->bits >= 8 && stride == 1;
}

/* Whether each piece of eight elements lies in one block, and is aligned. */
static bool pieces_share_scales(const struct gs_job *job, const struct gs_matrix *matrix)
{
    int64_t along = matrix->blocks_along_rows ? matrix->column_stride : matrix->row_stride;
    int64_t across = matrix->blocks_along_rows ? matrix->row_stride : matrix->column_stride;
    return !matrix->indirect && along == 1 && across > 1 &&
           (((int64_t)(uintptr_t)matrix->base | across | job->depth) & (GS_SPAN - 1)) == 0;
}

/* Columns of interleaved complex numbers lie in memory as the kernels' real form of them would. */
static struct gs_matrix as_real(struct gs_matrix matrix)
{
    if (matrix.row_parts && !matrix.column_parts && !matrix.conjugated && matrix.row_stride == 2 &&
        matrix.imaginary_offset == 1)
        matrix.row_parts = false, matrix.row_stride = 1;
    return matrix;
}

static void locate(const struct gs_job *job, int which, struct gs_projection *it)
{
    const struct gs_matrix real = as_real(*gs_job_projected(job, which)), *matrix = &real;
    int64_t out_stride = job->by_columns ? matrix->column_stride : matrix->row_stride;
    int64_t in_stride = job->by_columns ? matrix->row_stride : matrix->column_stride;
    it->along_out = it->in.count == 1 && out_stride == 1   ? true
                    : it->out.count == 1 && in_stride == 1 ? false
                                                           : llabs(out_stride) < llabs(in_stride);
    it->plain = is_plain(matrix, it->along_out ? out_stride : in_stride) &&
                (matrix->bits == 64 || !job->arithmetic.wide) &&
                (!matrix->scales || (which != GS_PROJECT_D && pieces_share_scales(job, matrix)));
    if (!it->plain)
        return;
    it->scaled = matrix->scales, it->in_floats = gs_sums_in_floats(matrix->type);
    it->type = matrix->type, it->bytes = (int8_t)(matrix->bits / 8);
    /* The pitch of a single line must not spoil its alignment. */
    it->pitch =
        (it->along_out ? (it->in.count > 1) * in_stride : (it->out.count > 1) * out_stride) *
        it->bytes;
    it->batch_pitch = matrix->batch_stride * it->bytes;
    it->start =
        (matrix->origin + it->out.first * out_stride + it->in.first * in_stride) * it->bytes;
    if (matrix->indirect)
        it->pointers = (const char *const *)matrix->base + job->batches.first;
    else
        it->start += (int64_t)(uintptr_t)matrix->base + job->batches.first * it->batch_pitch;
}

static bool share_out_small(const struct gs_job *job, struct gs_projection *it)
{
    const int64_t most_elements = 2048, most_ins = 64;
    if (job->batches.count < 16 || it->out.count > GS_THREADS || it->in.count > most_ins ||
        it->out.count * it->in.count > most_elements)
        return false;
    it->matrices = (int16_t)GS_MIN(GS_THREADS / it->out.count, GS_PARTIALS / it->in.count);
    it->items = (int32_t)gs_ceiling(job->batches.count, it->matrices);
    return true;
}

/* The threads that share a line of memory: usually a warp. */
static int choose_lanes(const struct gs_projection *it, int64_t batches, int64_t budget,
                        int most_weights)
{
    const int64_t warp = 32, most = GS_MIN(GS_THREADS / 4, most_weights / GS_SPAN),
                  area = (int64_t)GS_THREADS * GS_SPAN;
    int64_t length = it->along_out ? it->out.count : it->in.count,
            lines = it->along_out ? it->in.count : it->out.count;
    int64_t lanes = 4;
    /* With few lines, more of them keep more threads at work. */
    while (lanes * GS_SPAN < length && lanes < (area / lanes / 2 >= lines ? most : warp))
        lanes *= 2;
    /* A patch can be no longer than its weights, so a larger one must have more lines. */
    int64_t columns = batches * gs_ceiling(length, most_weights);
    while (!it->along_out && lanes > 8 && area / lanes < lines &&
           columns * gs_ceiling(lines, area / lanes) > budget)
        lanes /= 2;
    return (int)lanes;
}

/* As many patches as the budget allows, or else the largest. */
static void share_out(const struct gs_job *job, int64_t budget, struct gs_projection *it)
{
    if (it->out.count == 0 || share_out_small(job, it))
        return;
    int most_weights = GS_MOST_WEIGHTS / (it->in_floats ? 1 : 2);
    int lanes = choose_lanes(it, job->batches.count, budget, most_weights);
    it->lane_bits = (int8_t)__builtin_ctz((unsigned)lanes);
    it->out_slots = (int16_t)(it->along_out ? lanes : GS_THREADS / lanes);
    it->in_slots = (int16_t)(GS_THREADS / it->out_slots);
    it->out_tiles = (int32_t)gs_ceiling(it->out.count, (int64_t)it->out_slots * GS_SPAN);

    int64_t step = (int64_t)it->in_slots * GS_SPAN, columns = job->batches.count * it->out_tiles;
    int64_t tiles = GS_MAX(budget / columns, gs_ceiling(it->in.count, most_weights));
    it->in_tile = (int32_t)gs_round_up(gs_ceiling(it->in.count, tiles), step);
    it->in_tiles = (int32_t)gs_ceiling(it->in.count, it->in_tile);
    it->items = (int32_t)(columns * it->in_tiles);
}

/*
 * A block takes some microseconds to begin and to end, so there are few. Those of C and D last
 * throughout, and the other places on the GPU go to the first projection and then to the second.
 */
static void share_out_all(struct gs_job *job, int blocks)
{
    const double most_per_block = 400 << 10;
    struct gs_projection *all = job->projections;
    double bytes[GS_PROJECTIONS], total = 0;
    for (int which = 0; which < GS_PROJECTIONS; which++) {
        /* What is not plain takes as long as several times its size would. */
        bytes[which] = (double)(job->batches.count * all[which].out.count) *
                       (double)all[which].in.count * (all[which].plain ? all[which].bytes : 16);
        total += bytes[which];
    }
    int64_t judges = gs_ceiling(job->batches.count * gs_job_lines(job).count, GS_THREADS);
    int64_t places = GS_MAX(blocks - GS_MIN(judges, blocks / 8), 1);
    places *= (int64_t)ceil(total / (double)places / most_per_block);
    for (int which = GS_PROJECT_C; which <= GS_PROJECT_D; which++)
        share_out(job, (int64_t)ceil((double)places * bytes[which] / total), &all[which]);
    int64_t left = GS_MAX(places - all[GS_PROJECT_C].items - all[GS_PROJECT_D].items, places / 8);
    share_out(job, left, &all[GS_PROJECT_FIRST]);
    share_out(job, left, &all[GS_PROJECT_SECOND]);
}

static int usual_type(const struct gs_job *job)
{
    for (const struct gs_projection *it = job->projections; it < job->projections + GS_PROJECTIONS;
         it++)
        if (it->items && (!it->plain || it->type != job->d.type || it->conditional ||
                          it->matrices || it->pointers))
            return GS_TYPE_UNSET;
    return job->d.type;
}

/*
 * The prefilter's errors must be far below those that it measures. They are if the call's sums are
 * much longer than its own, or are coarser by their types.
 */
static bool suits_prefilter(const struct gs_job *job)
{
    const struct gs_matrix *a = &job->a, *b = &job->b;
    bool narrow = a->bits == 8 ? b->bits == 8 && (a->type == GS_R_8I) == (b->type == GS_R_8I)
                               : a->bits == 16 && b->type == a->type;
    int64_t least_runs = a->bits == 8 || job->d.bits <= 16 ? 2 : 16;
    return narrow && !a->scales && !b->scales && !job->arithmetic.wide && !job->amax[0] &&
           !job->amax[1] && is_plain(a, GS_MIN(a->row_stride, a->column_stride)) &&
           is_plain(b, GS_MIN(b->row_stride, b->column_stride)) &&
           job->depth >= least_runs * GS_PREFILTER_RUN && job->depth < 1 << 30;
}

/* A full check needs room only to list the tiles that the prefilter leaves. */
size_t gs_items_of_full_check(struct gs_job *job, size_t room)
{
    int64_t tiles = job->batches.count * gs_strips_per_matrix(job) * gs_tiles_per_strip(job);
    size_t size = sizeof(struct gs_state) + (size_t)tiles * sizeof(unsigned);
    job->usual_type = GS_TYPE_UNSET;
    job->prefiltered = job->prefiltered && suits_prefilter(job) && size <= room;
    if (job->prefiltered)
        job->ends[GS_PROJECTIONS] =
            (uint32_t)(job->batches.count * gs_ceiling(job->rows.count, GS_PREFILTER_TILE) *
                       gs_ceiling(job->columns.count, GS_PREFILTER_TILE));
    return job->prefiltered ? size : sizeof(struct gs_state);
}

static bool is_one(const struct gs_factor *factor)
{
    return !factor->address && factor->value[0] == 1;
}

static void plan_weights(const struct gs_job *job, int which, struct gs_projection *it)
{
    const struct gs_factor *factor = which == GS_PROJECT_C ? &job->beta : &job->alpha;
    it->chained = which == GS_PROJECT_SECOND && !job->transform;
    it->conditional = which != GS_PROJECT_D && (factor->address || factor->value[0] == 0);
    if (which == GS_PROJECT_C)
        it->factored = job->by_columns && !is_one(factor);
    if (which == GS_PROJECT_FIRST)
        it->factored =
            job->by_columns ? !is_one(factor) || !is_one(&job->a_scale) : !is_one(&job->b_scale);
}

/* A judge takes GS_THREADS lines. A matrix has whole strips of them, or a part of one that is a
   power of two; or whole judges, if it has a bias to be summed. */
static void plan_judges(struct gs_job *job)
{
    int64_t lines = gs_job_lines(job).count,
            step = job->bias.base ? GS_THREADS : GS_TILE / job->parts;
    while (!job->bias.base && step / 2 >= lines)
        step /= 2;
    job->judged_per_matrix = (uint32_t)gs_round_up(lines, step);
    /* They also clear the first projection's results, which may be many more. */
    int64_t terms = job->projections[GS_PROJECT_FIRST].items ? job->depth : 0;
    int64_t places = GS_MAX(job->judged_per_matrix, terms / 16) * job->batches.count;
    job->ends[GS_PROJECTIONS] =
        job->ends[GS_PROJECTIONS - 1] + (uint32_t)gs_ceiling(places, GS_THREADS);
}

size_t gs_items_of_freivalds(struct gs_job *job, int blocks)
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
        if (!plans[which].wanted)
            continue;
        *it = (struct gs_projection){
            .out = plans[which].out, .in = plans[which].in, .offset = offset};
        plan_weights(job, which, it);
        locate(job, which, it);
        offset += job->batches.count * it->out.count;
    }
    share_out_all(job, GS_MAX(blocks, 1));
    for (int which = 0; which < GS_PROJECTIONS; which++)
        job->ends[which] =
            (which ? job->ends[which - 1] : 0) + (uint32_t)job->projections[which].items;
    job->usual_type = (int8_t)usual_type(job);
    plan_judges(job);
    return sizeof(struct gs_state) + (size_t)offset * sizeof(struct gs_moment);
}
