/* Arguments that contradict each other, or that mean nothing. The fix guesses what was meant. */
#include <inttypes.h>

#include "analyzer/refusals/topics.h"

static void check_operation(struct gs_diagnosis *diagnosis, const char *name,
                            const int64_t *operation)
{
    if (*operation >= GS_OP_N && *operation <= GS_OP_C)
        return;
    int operand = name[5] == 'a' ? GS_A : GS_B;
    bool letter = *operation == 'N' || *operation == 'T' || *operation == 'C';
    bool plain = *operation == 'N' || *operation == GS_OP_CONJG;
    const struct gs_layout given = *gs_operand(diagnosis, operand);
    /* These paths ask only whether it is CUBLAS_OP_N. */
    bool lenient = gs_is(diagnosis, GS_TRAIT_GEMV) || given.order == GS_ORDER_ROW ||
                   diagnosis->call.problem.d.order == GS_ORDER_ROW;
    gs_fault(diagnosis, "operation", GS_ALTERS,
             "%s is %s, which is %s.\nPass CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C as %s.", name,
             GS_NAME(OPERATION, *operation),
             letter ? "a BLAS letter and no cublasOperation_t" : "no operation that GEMM has", name)
        ->suspected = lenient;
    /* The layout was read as a transposed one. */
    bool turns = plain && !gs_is(diagnosis, GS_TRAIT_LT | GS_TRAIT_GEMV) && given.ld >= given.cols;
    if (turns) {
        GS_CHANGE_FIELD(diagnosis, &gs_operand(diagnosis, operand)->rows, given.cols);
        GS_CHANGE_FIELD(diagnosis, &gs_operand(diagnosis, operand)->cols, given.rows);
    }
    GS_CHANGE_FIELD(diagnosis, operation, turns ? GS_OP_N : GS_OP_T);
}

static void check_range(struct gs_diagnosis *diagnosis, const char *name, int operand,
                        const int64_t *value)
{
    int64_t most = gs_is_matmul(diagnosis) ? INT32_MAX : GS_MOST_ELEMENTS;
    if (*value >= 0 && *value <= most)
        return;
    gs_fault(diagnosis, "size", GS_ALTERS,
             *value < 0
                 ? "%c's %s is %" PRId64
                   ", which is negative.\nCheck how it is computed: an int may have overflowed."
                 : "%c's %s is %" PRId64
                   ", which is past the library's limit.\nSplit the product into smaller ones.",
             'A' + operand, name, *value);
    GS_CHANGE_FIELD(diagnosis, value, 1);
}

static void check_ranges(struct gs_diagnosis *diagnosis)
{
    /* A GEMV takes a negative k for an empty sum. */
    bool lenient =
        gs_is(diagnosis, GS_TRAIT_GEMV) && gs_problem_shape(&diagnosis->call.problem).batch >= 0;
    int since = diagnosis->count;
    GS_EACH_OPERAND (operand, diagnosis) {
        const struct gs_layout *layout = gs_operand(diagnosis, operand);
        check_range(diagnosis, "row count", operand, &layout->rows);
        check_range(diagnosis, "column count", operand, &layout->cols);
        check_range(diagnosis, "batch count", operand, &layout->batch_count);
        if (layout->ld > 0)
            check_range(diagnosis, "leading dimension", operand, &layout->ld);
        if (gs_enum_name(GS_SET_ORDER, layout->order))
            continue;
        gs_fault(diagnosis, "order", GS_ALTERS,
                 "%c's order is %" PRId64 ", which is no cublasLtOrder_t.\nUse CUBLASLT_ORDER_COL.",
                 'A' + operand, layout->order);
        GS_CHANGE_FIELD(diagnosis, &layout->order, GS_ORDER_COL);
    }
    gs_doubt_faults(diagnosis, since, lenient);
    if (!gs_is_matmul(diagnosis))
        gs_change_fields(diagnosis, &gs_layout_fields, gs_operand(diagnosis, GS_D),
                         gs_operand(diagnosis, GS_C));
}

static void check_in_place(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_layout c = problem->c;
    if (!problem->modes.in_place || c.type == GS_TYPE_UNSET ||
        memcmp(&c, &problem->d, sizeof c) == 0)
        return;
    GS_CHANGE_FIELD(diagnosis, &problem->modes.in_place, false);
    if (gs_is_kind(diagnosis, GS_KIND_PRODUCT))
        gs_fault(diagnosis, "in-place", GS_KEEPS,
                 "C and D have one address but different layouts.\nPass the same layout for both, "
                 "or give D memory of its own.");
}

static void check_agreement(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_shape shape = gs_problem_shape(problem);
    const struct gs_problem given = *problem;
    GS_CHANGE(diagnosis, SIZE, GS_SIZE_K, shape.k);
    GS_EACH_OPERAND (operand, diagnosis) {
        const struct gs_layout *is = gs_layout_of(&given, operand),
                               *should = gs_operand(diagnosis, operand);
        if (is->rows != should->rows || is->cols != should->cols)
            gs_fault(diagnosis, "shapes", GS_ALTERS,
                     "%c's layout is %" PRId64 " x %" PRId64
                     ", but the other matrices need %" PRId64 " x %" PRId64
                     ". A layout describes the matrix as stored, before any transposition.\nMake "
                     "%c's layout %" PRId64 " x %" PRId64 ".",
                     'A' + operand, is->rows, is->cols, should->rows, should->cols, 'A' + operand,
                     should->rows, should->cols);
        /* Where the library swaps A and B, it checks A's count twice. */
        if (is->batch_count != shape.batch)
            gs_fault(diagnosis, "batches", GS_ALTERS,
                     "%c has a batch count of %" PRId64 ", and the output one of %" PRId64 ".\n"
                     "Give all layouts one batch count. A stride of 0 shares one matrix among the "
                     "batch.",
                     'A' + operand, is->batch_count, shape.batch)
                ->suspected = operand == GS_B && (problem->d.order == GS_ORDER_ROW || shape.m == 1);
        if (is->batch_mode != problem->d.batch_mode)
            gs_fault(diagnosis, "batches", GS_KEEPS,
                     "%c is in %s, and the output in %s.\nGive all layouts one batch mode.",
                     'A' + operand, GS_NAME(BATCH_MODE, is->batch_mode),
                     GS_NAME(BATCH_MODE, problem->d.batch_mode));
        GS_CHANGE_FIELD(diagnosis, &should->batch_count, shape.batch);
        GS_CHANGE_FIELD(diagnosis, &should->batch_mode, problem->d.batch_mode);
        if (should->batch_mode != is->batch_mode && gs_alignment_at(&diagnosis->call, operand))
            GS_CHANGE(diagnosis, ALIGNMENT, operand, GS_MAX_ALIGNMENT);
    }
}

static void check_ld(struct gs_diagnosis *diagnosis, int operand)
{
    const struct gs_layout *layout = gs_operand(diagnosis, operand);
    int64_t least = GS_MAX(gs_least_ld(layout), 1);
    bool is_increment = gs_is(diagnosis, GS_TRAIT_GEMV) && operand != GS_A;
    bool may_be_zero =
        gs_is_matmul(diagnosis) && operand != GS_D && (operand == GS_C || gs_least_ld(layout) == 0);
    if (layout->ld >= least || is_increment || (layout->ld == 0 && may_be_zero))
        return;

    /* A vector's ld may go unread, and a transform checks none. */
    bool lenient = gs_is_kind(diagnosis, GS_KIND_TRANSFORM) ||
                   (gs_is_matmul(diagnosis) && gs_is_vector(diagnosis, operand)) ||
                   (gs_is(diagnosis, GS_TRAIT_GEMV) && GS_MIN(layout->rows, layout->cols) == 1);
    bool other_side =
        layout->order <= GS_ORDER_ROW && layout->ld == layout->rows + layout->cols - least;
    gs_fault(diagnosis, "leading-dimension", GS_ALTERS,
             "ld%c is %" PRId64 ", but %c is stored as %" PRId64 " x %" PRId64
             " in %s, which needs at least %" PRId64 ".%s\n"
             "Pass an ld%c of at least %" PRId64 "%s.",
             'a' + operand, layout->ld, 'A' + operand, layout->rows, layout->cols,
             GS_NAME(ORDER, layout->order), least,
             other_side ? " The value would fit the other order." : "", 'a' + operand, least,
             other_side && layout->order == GS_ORDER_COL
                 ? ". If the matrices are row-major, swap A with B and m with n instead"
                 : "")
        ->suspected = lenient;
    GS_CHANGE(diagnosis, LD, operand, least);
}

static void check_null(struct gs_diagnosis *diagnosis, int operand)
{
    const struct gs_call *call = &diagnosis->call;
    bool output = operand == GS_D || (operand == GS_C && !gs_is_matmul(diagnosis));
    bool unread = call->problem.modes.beta_is_zero &&
                  operand == (gs_is_kind(diagnosis, GS_KIND_TRANSFORM) ? GS_B : GS_C);
    if (gs_alignment_at(call, operand) > 0 || (unread && !output) ||
        gs_is_kind(diagnosis, GS_KIND_QUERY))
        return;
    /* A classic call with no output returns before it looks, and an empty tensor has no address. */
    struct gs_shape shape = gs_problem_shape(&call->problem);
    gs_fault(diagnosis, "null-pointer", GS_KEEPS,
             "The pointer to %c is null.\nPass %c's address on the device; its allocation may have "
             "failed.",
             'A' + operand, 'A' + operand)
        ->suspected = !gs_is(diagnosis, GS_TRAIT_LT) && (!shape.m || !shape.n);
    GS_CHANGE(diagnosis, ALIGNMENT, operand, GS_MAX_ALIGNMENT);
}

static void check_scalars(struct gs_diagnosis *diagnosis)
{
    const struct gs_call *call = &diagnosis->call;
    if (gs_is_kind(diagnosis, GS_KIND_QUERY) || gs_is(diagnosis, GS_TRAIT_GROUPED) ||
        gs_is(diagnosis, GS_TRAIT_OPAQUE))
        return;
    bool on_device = gs_scalar_on_device(&call->problem, GS_POINTER_alpha);
    bool no_alpha = on_device ? !call->variant.alignment.alpha : !call->alpha.known;
    bool no_beta = call->problem.desc.pointer_mode == GS_POINTER_MODE_HOST && !call->beta.known &&
                   !gs_is_kind(diagnosis, GS_KIND_TRANSFORM);
    if (!no_alpha && !no_beta)
        return;
    gs_fault(
        diagnosis, "null-pointer", GS_KEEPS,
        "The pointer to %s is null, or does not point where %s says.\nPass the address of a %s.",
        no_alpha ? "alpha" : "beta", GS_NAME(POINTER_MODE, call->problem.desc.pointer_mode),
        GS_NAME(TYPE, call->problem.desc.scale_type));
    GS_CHANGE(diagnosis, HOST_SCALARS);
}

static void check_unused_options(struct gs_diagnosis *diagnosis)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    if (desc->transc != GS_OP_N)
        gs_fault(diagnosis, "operation", GS_KEEPS,
                 "transc is %s, but C cannot be transposed.\nLeave transc at CUBLAS_OP_N, and "
                 "transpose C beforehand.",
                 GS_NAME(OPERATION, desc->transc));
    GS_CHANGE_FIELD(diagnosis, &desc->transc, GS_OP_N);
    const struct gs_layout *d = &diagnosis->call.problem.d;
    if (desc->fill_mode == GS_FILL_MODE_FULL ||
        (d->rows == d->cols && diagnosis->platform.compute_capability < 90))
        return;
    gs_fault(diagnosis, "fill-mode", GS_ALTERS,
             "%s needs a square D, and a GPU before Hopper.\nUse CUBLAS_FILL_MODE_FULL, which also "
             "writes the other triangle.",
             GS_NAME(FILL_MODE, desc->fill_mode));
    GS_CHANGE_FIELD(diagnosis, &desc->fill_mode, GS_FILL_MODE_FULL);
}

void gs_pad_empty_sum(struct gs_diagnosis *diagnosis, const char *reason)
{
    gs_fault(diagnosis, "empty", GS_KEEPS,
             "k is 0, and %s.\nScale C in a kernel of your own, or pad k to 32 with zeros.",
             reason);
    GS_CHANGE(diagnosis, SIZE, GS_SIZE_K, 32);
}

static void check_empty(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    if (gs_problem_shape(problem).k == 0 &&
        (gs_type_of(problem->a.type).parts == 2 || problem->d.type == GS_R_32I))
        gs_pad_empty_sum(diagnosis, "cuBLASLt takes no empty sum of complex numbers or integers");
    struct gs_shape shape = gs_problem_shape(problem);
    if (shape.m > 0 && shape.n > 0)
        return;
    gs_fault(diagnosis, "empty", GS_KEEPS,
             "%c is 0, and cublasLtMatmul does not take an empty output.\nSkip the call when there "
             "is nothing to compute, or pad %c to 16.",
             shape.m ? 'n' : 'm', shape.m ? 'n' : 'm');
    GS_CHANGE(diagnosis, SIZE, GS_SIZE_N, shape.n ? shape.n : 16);
    GS_CHANGE(diagnosis, SIZE, GS_SIZE_M, shape.m ? shape.m : 16);
}

void gs_diagnose_arguments(struct gs_diagnosis *diagnosis)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    check_ranges(diagnosis);
    check_operation(diagnosis, "transa", &desc->transa);
    check_operation(diagnosis, "transb", &desc->transb);
    if (gs_is_matmul(diagnosis)) {
        check_unused_options(diagnosis);
        check_in_place(diagnosis);
    }
    check_agreement(diagnosis);
    if (gs_is_matmul(diagnosis))
        check_empty(diagnosis);
    GS_EACH_OPERAND (operand, diagnosis) {
        check_ld(diagnosis, operand);
        check_null(diagnosis, operand);
    }
    check_scalars(diagnosis);
}
