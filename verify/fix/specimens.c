#include "verify/fix/specimens.h"

#include "core/call/operands.h"

enum { UNIT = 1024 }; /* of bytes or of elements; past it, more alignment changes nothing */

struct gs_call gs_call_resized(struct gs_call call, struct gs_shape shape)
{
    struct gs_problem *problem = &call.problem;
    const int64_t sides[GS_MATRICES][2] = {
        {shape.m, shape.k}, {shape.k, shape.n}, {shape.m, shape.n}, {shape.m, shape.n}};
    const bool turned[GS_MATRICES] = {problem->desc.transa != GS_OP_N,
                                      problem->desc.transb != GS_OP_N};
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        struct gs_layout *it = (struct gs_layout *)gs_layout_of(problem, matrix);
        if (it->type == GS_TYPE_UNSET)
            continue;
        it->rows = sides[matrix][turned[matrix]], it->cols = sides[matrix][!turned[matrix]];
        it->ld = gs_least_ld(it) + ((it->ld - gs_least_ld(it)) & 15);
        it->batch_count = shape.batch;
        it->strided_batch_offset =
            shape.batch == 1 || !it->strided_batch_offset
                ? 0
                : gs_round_up(it->ld * gs_line_count(it), UNIT) + (it->strided_batch_offset & 15);
    }
    problem->desc.bias_batch_stride = 0;
    return call;
}

/* Enough for any mode that has floats. */
static int64_t scale_count(const struct gs_problem *problem)
{
    struct gs_shape shape = gs_problem_shape(problem);
    return problem->desc.a_scale_mode || problem->desc.b_scale_mode
               ? (GS_MAX(shape.m, shape.n) + 4) * (shape.k / 128 + 8)
               : 1;
}

static const void *take(uintptr_t *at, int64_t bytes, int64_t alignment)
{
    uintptr_t start = *at + (uintptr_t)(alignment % GS_MAX_ALIGNMENT);
    *at += (uintptr_t)gs_round_up(bytes + GS_MAX_ALIGNMENT, UNIT);
    return (const void *)start;
}

size_t gs_specimen_place(struct gs_call *call, uintptr_t base)
{
    struct gs_problem *problem = &call->problem;
    struct gs_pointers *to = &call->pointers;
    uintptr_t at = base;
    /* As in the call itself: the library's kernels, and its defects, depend on it. */
    problem->modes.in_place = problem->c.type == problem->d.type &&
                              (problem->modes.in_place || problem->modes.beta_is_zero);
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        const struct gs_layout *it = gs_layout_of(problem, matrix);
        int64_t elements =
            it->ld * gs_line_count(it) + (it->batch_count - 1) * it->strided_batch_offset;
        if (matrix != GS_C || !(problem->modes.beta_is_zero || problem->modes.in_place))
            ((const void **)to)[matrix] =
                take(&at, elements * gs_type_bits(it->type) / 8, gs_alignment_at(call, matrix));
    }
    if (problem->modes.in_place)
        to->c = to->d, problem->c = problem->d;
    else if (problem->modes.beta_is_zero)
        to->c = NULL;
    const void *bias = take(&at, gs_problem_shape(problem).m * (int64_t)sizeof(float), 0),
               *scales = take(&at, scale_count(problem) * (int64_t)sizeof(float), 0),
               *maximum = take(&at, sizeof(float), 0);
    to->bias = problem->desc.epilogue & GS_WITH_BIAS_POINTER ? bias : NULL;
    for (const void **scale = &to->a_scale; scale <= &to->d_scale; scale++)
        *scale = *scale ? scales : NULL;
    to->amax_d = to->amax_d ? maximum : NULL;
    to->epilogue_aux = to->epilogue_aux_scale = to->epilogue_aux_amax = NULL;
    to->workspace =
        call->variant.workspace_bytes > 0 ? take(&at, call->variant.workspace_bytes, 0) : NULL;
    return at - base;
}

static bool launch(const struct gs_verifier *verifier, const struct gs_call *call,
                   struct gs_specimen specimen)
{
    CUlaunchConfig config = {gs_specimen_blocks(&specimen), 1, 1, GS_THREADS, 1, 1,
                             .hStream = call->stream};
    return !specimen.region.matrix.base ||
           !gs_cu.LaunchKernelEx(&config, verifier->kernels[GS_KERNEL_specimen],
                                 (void *[]){&specimen}, NULL);
}

static struct gs_specimen specimen_of(const struct gs_call *call, enum gs_pointer matrix,
                                      enum gs_specimen_role role)
{
    const struct gs_layout *it = gs_layout_of(&call->problem, matrix);
    const struct gs_desc *desc = &call->problem.desc;
    bool turned = (matrix == GS_A && desc->transa != GS_OP_N) ||
                  (matrix == GS_B && desc->transb != GS_OP_N),
         by_rows = turned != (it->order == GS_ORDER_ROW);
    return (struct gs_specimen){
        .region.matrix = {gs_pointer_of(call, matrix), .batch_stride = it->strided_batch_offset,
                          .row_stride = by_rows ? it->ld : 1, .column_stride = by_rows ? 1 : it->ld,
                          .type = (int8_t)it->type, .bits = (int8_t)gs_type_bits(it->type)},
        .rows = (unsigned)(turned ? it->cols : it->rows),
        .columns = (unsigned)(turned ? it->rows : it->cols),
        .batches = it->strided_batch_offset ? (unsigned)it->batch_count : 1,
        .role = role};
}

static struct gs_specimen vector_of(const void *base, int64_t type, int64_t count,
                                    enum gs_specimen_role role)
{
    return (struct gs_specimen){.region.matrix = {base, .row_stride = 1, .type = (int8_t)type,
                                                  .bits = (int8_t)gs_type_bits(type)},
                                .rows = (unsigned)count,
                                .columns = 1,
                                .batches = 1,
                                .role = role};
}

bool gs_specimen_fill(const struct gs_verifier *verifier, const struct gs_call *call, int64_t terms)
{
    const struct gs_problem *problem = &call->problem;
    const void *scales = NULL;
    for (const void *const *scale = &call->pointers.a_scale; scale <= &call->pointers.d_scale;
         scale++)
        scales = *scale ? *scale : scales;
    struct gs_specimen specimens[] = {
        specimen_of(call, GS_A, GS_SPECIMEN_A), specimen_of(call, GS_B, GS_SPECIMEN_B),
        vector_of(call->pointers.bias, gs_bias_type(problem), gs_problem_shape(problem).m,
                  GS_SPECIMEN_ADDEND),
        vector_of(scales, GS_R_32F, scale_count(problem), GS_SPECIMEN_SCALES)};
    for (size_t i = 0; i < GS_COUNT(specimens); i++) {
        specimens[i].terms = (unsigned)terms;
        if (!launch(verifier, call, specimens[i]))
            return false;
    }
    return true;
}

bool gs_specimen_fill_c(const struct gs_verifier *verifier, const struct gs_call *call)
{
    return call->problem.modes.beta_is_zero ||
           launch(verifier, call, specimen_of(call, GS_C, GS_SPECIMEN_ADDEND));
}

bool gs_specimen_compare(const struct gs_verifier *verifier, const struct gs_call *call,
                         const void *reference, unsigned *differs)
{
    struct gs_specimen specimen = specimen_of(call, GS_D, GS_SPECIMEN_RESULT);
    specimen.reference = reference, specimen.differs = differs;
    return launch(verifier, call, specimen);
}
