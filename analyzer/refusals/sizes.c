/* Sizes, leading dimensions, strides and addresses that must be multiples of something. */
#include <inttypes.h>

#include "analyzer/refusals/topics.h"

static int64_t elements_in(int64_t bytes, int64_t type)
{
    return GS_MAX(8 * bytes / GS_MAX(gs_type_bits(type), 1), 1);
}

void gs_require_size(struct gs_diagnosis *diagnosis, enum gs_size size, int64_t unit,
                     const char *subject)
{
    int64_t given = gs_size_of(&diagnosis->call.problem, size);
    if (gs_round_up(given, unit) != given)
        gs_mend(diagnosis, "size-multiple", GS_EDIT(SIZE, size, gs_round_up(given, unit)),
                "%c is %" PRId64 ", but %s a multiple of %" PRId64 ".", "mnk"[size], given, subject,
                unit);
}

void gs_require_extent(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                       const char *subject)
{
    gs_require_size(diagnosis, gs_contiguous_size(&diagnosis->call.problem, operand),
                    elements_in(bytes, gs_operand(diagnosis, operand)->type), subject);
}

void gs_require_spacing(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                        const char *subject)
{
    const struct gs_layout *layout = gs_operand(diagnosis, operand);
    int64_t unit = elements_in(bytes, layout->type), ld = layout->ld;
    if (ld > 0 && ld % unit)
        gs_mend(diagnosis, "ld-multiple", GS_EDIT(LD, operand, gs_round_up(ld, unit)),
                "ld%c is %" PRId64 ", but %s leading dimensions that are multiples of %" PRId64 ".",
                'a' + operand, ld, subject, unit);
    int64_t stride = layout->strided_batch_offset;
    if (layout->batch_count > 1 && stride % unit && stride < INT64_MAX - unit)
        gs_mend(diagnosis, "stride-multiple", GS_EDIT(STRIDE, operand, gs_round_up(stride, unit)),
                "%c's batch stride is %" PRId64 ", but %s a multiple of %" PRId64 ".",
                'A' + operand, stride, subject, unit);
}

void gs_require_alignment(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                          const char *subject)
{
    const struct gs_call *call = &diagnosis->call;
    const int64_t *promised = &call->variant.preference.min_alignment_a_bytes + operand;
    bool query = gs_is_kind(diagnosis, GS_KIND_QUERY);
    int64_t alignment = query ? *promised : gs_alignment_at(call, operand);
    if (alignment == 0 || alignment >= bytes ||
        (!query && gs_operand(diagnosis, operand)->batch_mode))
        return;
    gs_fault(diagnosis, "alignment", GS_KEEPS,
             "%c is %saligned to %s, but %s %" PRId64 ".\nAlign %c to %" PRId64
             " bytes%s; a slice of a tensor may need a copy.",
             'A' + operand, query ? "said to be " : "",
             gs_counted((uint64_t)alignment, "byte").text, subject, bytes, 'A' + operand, bytes,
             query ? ", and say so in the preference" : "");
    if (query)
        GS_CHANGE_FIELD(diagnosis, promised, bytes);
    else
        GS_CHANGE(diagnosis, ALIGNMENT, operand, bytes);
}

void gs_require_multiples(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                          const char *subject)
{
    gs_require_extent(diagnosis, operand, bytes, subject);
    gs_require_spacing(diagnosis, operand, bytes, subject);
    gs_require_alignment(diagnosis, operand, bytes, subject);
}

bool gs_has_lenient_fp8(const struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    return problem->desc.fast_accum && problem->a.type == GS_R_8F_E4M3 &&
           problem->b.type == GS_R_8F_E4M3 && gs_type_bits(problem->d.type) == 16 &&
           problem->desc.a_scale_mode == GS_SCALE_SCALAR_32F;
}

static void require_narrow_multiples(struct gs_diagnosis *diagnosis, int64_t bytes)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const char *subject = problem->a.type == GS_R_4F_E2M1 ? "FP4 needs" : "FP8 needs";
    for (int operand = GS_D; operand >= GS_A; operand--)
        if (gs_has_operand(diagnosis, operand))
            gs_require_extent(diagnosis, operand, bytes, subject);
    if (problem->desc.b_scale_mode == GS_SCALE_VEC128_32F)
        gs_require_size(diagnosis, GS_SIZE_N, 4, "scales for blocks of 128 need");
    GS_EACH_OPERAND (operand, diagnosis) {
        gs_require_extent(diagnosis, operand, bytes, subject);
        gs_require_spacing(diagnosis, operand, bytes, subject);
        if (operand != GS_C || !problem->modes.beta_is_zero || gs_is_kind(diagnosis, GS_KIND_QUERY))
            gs_require_alignment(diagnosis, operand, bytes, subject);
    }
}

/* A packed output of one row is computed as one of one column. */
static bool has_packed_row(const struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    return gs_is_vector(diagnosis, GS_D) && problem->d.ld == 1 &&
           problem->desc.epilogue <= GS_EPILOGUE_DEFAULT;
}

/* Some kernels with fast accumulation ask only that the lines of A and B are aligned. */
static bool may_take_any_k(const struct gs_problem *problem)
{
    return problem->desc.fast_accum && problem->a.type == GS_R_8F_E4M3 &&
           problem->b.type == GS_R_8F_E4M3 && problem->d.type != GS_R_32F &&
           problem->desc.a_scale_mode == GS_SCALE_SCALAR_32F &&
           (problem->a.ld | problem->b.ld) % 16 == 0;
}

static void check_narrow(struct gs_diagnosis *diagnosis)
{
    int since = diagnosis->count;
    struct gs_diagnosis lenient = *diagnosis;
    struct gs_shape shape = gs_problem_shape(&lenient.call.problem);
    if (has_packed_row(diagnosis) && shape.n % 8 == 0)
        GS_CHANGE(&lenient, SIZE, GS_SIZE_M, 16);
    if (may_take_any_k(&diagnosis->call.problem))
        GS_CHANGE(&lenient, SIZE, GS_SIZE_K, gs_round_up(shape.k, 16));
    require_narrow_multiples(&lenient, gs_has_lenient_fp8(diagnosis) ? 4 : 16);
    require_narrow_multiples(diagnosis, 16);
    gs_doubt_faults(diagnosis, since, lenient.count == since);
}

static void check_integer_sums(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_shape shape = gs_problem_shape(problem);
    bool hopper = diagnosis->platform.compute_capability == 90;
    if (hopper && problem->d.type == GS_R_8I && shape.k < 128)
        gs_require_tn(diagnosis, "With a k below 128, an INT8 output needs");
    if (hopper && problem->d.order == GS_ORDER_COL && (shape.m % 4 || shape.n % 4) && shape.k > 0 &&
        gs_contiguous_size(&diagnosis->call.problem, GS_A) == GS_SIZE_K)
        gs_require_tn(diagnosis, "Unless m and n are multiples of 4, INT8 needs");
    for (int operand = GS_A; operand <= GS_B; operand++) {
        int since = diagnosis->count;
        bool lenient = shape.k == 0 || (gs_is_vector(diagnosis, operand) &&
                                        gs_operand(diagnosis, operand)->ld == 1);
        gs_require_spacing(diagnosis, operand, 4, "INT8 with integer sums needs");
        gs_doubt_faults(diagnosis, since, lenient);
        gs_require_alignment(diagnosis, operand, 4, "INT8 with integer sums needs");
    }
    if (problem->d.type != GS_R_8I)
        return;
    int since = diagnosis->count;
    bool lenient = has_packed_row(diagnosis) ||
                   (problem->d.ld % 4 && problem->c.ld % 4 == 0 && problem->d.rows % 4 == 0);
    for (int operand = GS_D; operand >= GS_C; operand--)
        if (gs_has_operand(diagnosis, operand))
            gs_require_multiples(diagnosis, operand, 4, "an INT8 output needs");
    gs_doubt_faults(diagnosis, since, lenient);
    if (problem->d.order <= GS_ORDER_ROW)
        gs_require_size(diagnosis, GS_SIZE_K, 4, "an INT8 output needs");
}

void gs_diagnose_sizes(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    if (gs_is_kind(diagnosis, GS_KIND_TRANSFORM))
        return;
    if (gs_is_narrow(problem->a.type))
        check_narrow(diagnosis);
    else if (problem->a.type == GS_R_8I && problem->d.type != GS_R_32F)
        check_integer_sums(diagnosis);
}
