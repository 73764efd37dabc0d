#include "tests/verify/rig.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/call/operands.h"

_Thread_local struct gs_verifier *rig_verifier;
_Thread_local CUstream rig_stream;
struct gs_cublas rig_cublas;
void *rig_driver;

#define TYPES(name, a, b, c, d, compute, scale, planar, fast)                                \
    {                                                                                        \
        name, GS_##a, GS_##b, GS_##c, GS_##d, GS_COMPUTE_##compute, GS_##scale, planar, fast \
    }
#define PLAIN(name, in, out, compute, scale) TYPES(name, in, in, out, out, compute, scale, 0, 0)
const struct rig_types rig_types[] = {
    PLAIN("f64", R_64F, R_64F, 64F, R_64F),
    PLAIN("f32", R_32F, R_32F, 32F, R_32F),
    PLAIN("tf32", R_32F, R_32F, 32F_FAST_TF32, R_32F),
    PLAIN("f32 as f16", R_32F, R_32F, 32F_FAST_16F, R_32F),
    PLAIN("f32 as bf16", R_32F, R_32F, 32F_FAST_16BF, R_32F),
    PLAIN("f16", R_16F, R_16F, 32F, R_32F),
    PLAIN("f16>f32", R_16F, R_32F, 32F, R_32F),
    PLAIN("f16 in f16", R_16F, R_16F, 16F, R_16F),
    PLAIN("bf16", R_16BF, R_16BF, 32F, R_32F),
    PLAIN("bf16>f32", R_16BF, R_32F, 32F, R_32F),
    PLAIN("i8>i32", R_8I, R_32I, 32I, R_32I),
    PLAIN("i8", R_8I, R_8I, 32I, R_32F),
    PLAIN("i8>f32", R_8I, R_32F, 32F, R_32F),
    PLAIN("e4m3>bf16", R_8F_E4M3, R_16BF, 32F, R_32F),
    PLAIN("e4m3>f32", R_8F_E4M3, R_32F, 32F, R_32F),
    TYPES("e4m3>f32 fast", R_8F_E4M3, R_8F_E4M3, R_32F, R_32F, 32F, R_32F, 0, 1),
    TYPES("e5m2 e4m3>f16", R_8F_E5M2, R_8F_E4M3, R_16F, R_16F, 32F, R_32F, 0, 0),
    TYPES("e4m3", R_8F_E4M3, R_8F_E4M3, R_16BF, R_8F_E4M3, 32F, R_32F, 0, 0),
    TYPES("e4m3 e5m2>e5m2", R_8F_E4M3, R_8F_E5M2, R_16F, R_8F_E5M2, 32F, R_32F, 0, 0),
    PLAIN("e2m1>bf16", R_4F_E2M1, R_16BF, 32F, R_32F),
    TYPES("e2m1", R_4F_E2M1, R_4F_E2M1, R_16BF, R_4F_E2M1, 32F, R_32F, 0, 0),
    PLAIN("cf64", C_64F, C_64F, 64F, C_64F),
    PLAIN("cf32", C_32F, C_32F, 32F, C_32F),
    PLAIN("ctf32", C_32F, C_32F, 32F_FAST_TF32, C_32F),
    PLAIN("ci8>cf32", C_8I, C_32F, 32F, C_32F),
    TYPES("planar f16", C_16F, C_16F, C_16F, C_16F, 32F, C_32F, 1, 0),
    TYPES("planar bf16>f32", C_16BF, C_16BF, C_32F, C_32F, 32F, C_32F, 1, 0),
};
const size_t rig_type_count = GS_COUNT(rig_types);

const struct rig_types *rig_types_named(const char *name)
{
    for (size_t i = 0; i < rig_type_count; i++)
        if (strcmp(rig_types[i].name, name) == 0)
            return &rig_types[i];
    abort();
}

static int real_type(int64_t type)
{
    struct gs_type whole = gs_type_of(type);
    for (int real = 0;; real++) {
        struct gs_type part = gs_type_of(real);
        if (part.parts == 1 && part.format == whole.format && part.bits == whole.bits &&
            part.exponent_bits == whole.exponent_bits)
            return real;
    }
}

enum output {
    OUT_D,
    OUT_AUX,
    OUT_GRADIENT,
    OUT_SCALES,
    OUT_ARRAYS,
    OUT_SCALARS,
    OUT_WORKSPACE,
    OUTPUTS
};

static char *output(enum output which, size_t bytes)
{
    static _Thread_local char *bases[OUTPUTS];
    static _Thread_local size_t sizes[OUTPUTS];
    if (bytes > sizes[which])
        bases[which] = rig_allocate(sizes[which] = GS_MAX(bytes, 2 * sizes[which]));
    return bases[which];
}

/* Returns the parts that the whole batch takes. */
static size_t lay_out(const struct recipe *recipe, struct gs_layout *layout, int type, int order)
{
    bool planar = rig_types_named(recipe->types)->planar, by_rows = order == GS_ORDER_ROW;
    int64_t parts = gs_type_of(type).parts;
    layout->type = type, layout->order = order;
    layout->ld = GS_MAX(by_rows ? layout->cols : layout->rows, 1) + recipe->pad;
    int64_t each = layout->ld * (by_rows ? layout->rows : layout->cols);
    if (order > GS_ORDER_ROW) {
        layout->ld = 32 * gs_round_up(layout->rows, order == GS_ORDER_COL32         ? 1
                                                    : order == GS_ORDER_COL4_4R2_8C ? 8
                                                                                    : 32);
        each = layout->ld * gs_round_up(layout->cols, 32) / 32;
    }
    each = gs_round_up(each + 1, 32);
    layout->strided_batch_offset = layout->batch_count > 1 ? each * (planar ? 2 : 1) : 0;
    layout->plane_offset = planar ? each * gs_type_of(type).bits / 8 : 0;
    return (size_t)(each * parts * layout->batch_count);
}

static const char *piece(int64_t type, enum rig_data data, bool of_b, size_t count, uint64_t *state)
{
    size_t start = rig_random(state) % 64 * 512;
    return rig_data(real_type(type), data, of_b, count + (size_t)65 * 512) +
           start * (size_t)gs_type_of(type).bits / 8;
}

static const char *operand(int64_t type, enum rig_data data, size_t count, uint64_t *state)
{
    return piece(type, data, false, count, state);
}

static void point_at(struct gs_layout *layout, const void **pointer, int which)
{
    enum { MOST = 4096 };
    const char *matrices[MOST];
    for (int64_t i = 0; i < layout->batch_count; i++)
        matrices[i] = (const char *)*pointer + (layout->batch_count - 1 - i) *
                                                   layout->strided_batch_offset *
                                                   gs_type_bits(layout->type) / 8;
    *pointer = output(OUT_ARRAYS, 4 * sizeof matrices) + (size_t)which * sizeof matrices;
    rig_copy(*pointer, matrices, (size_t)layout->batch_count * sizeof *matrices);
    layout->batch_mode = GS_BATCH_MODE_POINTER_ARRAY, layout->strided_batch_offset = 0;
}

/* On the host, A and B get allocations of their exact size, so that a sanitizer sees a stray read.
 */
static void tighten(const struct gs_layout *layout, const void **pointer, int which)
{
    static _Thread_local void *copies[2];
    if (rig_is_real || layout->order > GS_ORDER_ROW || layout->plane_offset ||
        layout->rows * layout->cols == 0)
        return;
    int64_t lines = layout->order ? layout->rows : layout->cols,
            length = layout->order ? layout->cols : layout->rows;
    int64_t elements = (layout->batch_count - 1) * layout->strided_batch_offset +
                       (lines - 1) * layout->ld + length;
    size_t bytes = (size_t)(elements * gs_type_bits(layout->type) + 7) / 8,
           skew = (uintptr_t)*pointer % 16;
    free(copies[which]);
    if (posix_memalign(&copies[which], GS_MAX_ALIGNMENT, skew + bytes) != 0)
        abort();
    *pointer = memcpy((char *)copies[which] + skew, *pointer, bytes);
}

static void add_matrices(const struct recipe *recipe, struct gs_call *call, uint64_t *state)
{
    const struct rig_types *types = rig_types_named(recipe->types);
    struct gs_problem *problem = &call->problem;
    struct gs_pointers *to = &call->pointers;
    bool gemv = gs_apis[problem->api].traits & GS_TRAIT_GEMV;
    int order = gemv ? GS_ORDER_ROW : recipe->order > GS_ORDER_ROW ? GS_ORDER_COL32 : recipe->order;
    size_t a = lay_out(recipe, &problem->a, types->a, gemv ? GS_ORDER_COL : order);
    size_t b = lay_out(recipe, &problem->b, types->b, gemv ? GS_ORDER_ROW : recipe->order);
    size_t c = lay_out(recipe, &problem->c, types->c, order);
    size_t d = lay_out(recipe, &problem->d, types->d, order);
    to->a = operand(types->a, recipe->data, a, state) + recipe->skew * gs_type_bits(types->a) / 8;
    to->b =
        piece(types->b, recipe->data, true, b, state) + recipe->skew * gs_type_bits(types->b) / 8;
    if (recipe->patterns) {
        to->a = pattern_operand(&recipe->patterns[0], &problem->a, real_type(types->a), false,
                                recipe->transa, a);
        to->b = pattern_operand(&recipe->patterns[1], &problem->b, real_type(types->b), true,
                                recipe->transb, b);
    }
    tighten(&problem->a, &to->a, 0);
    tighten(&problem->b, &to->b, 1);
    to->c = operand(types->c, recipe->data, c, state);
    to->d = output(OUT_D, d * (size_t)gs_type_of(types->d).bits / 8);
    problem->modes.in_place =
        (recipe->in_place && types->c == types->d) || !(gs_apis[problem->api].traits & GS_TRAIT_LT);
    if (problem->modes.in_place) {
        rig_copy(to->d, to->c, c * (size_t)gs_type_of(types->c).bits / 8);
        to->c = to->d;
    }
    if (!recipe->pointer_array)
        return;
    point_at(&problem->a, &to->a, 0);
    point_at(&problem->b, &to->b, 1);
    point_at(&problem->c, &to->c, 2);
    point_at(&problem->d, &to->d, problem->modes.in_place ? 2 : 3);
}

static void add_scalar(const struct recipe *recipe, struct gs_call *call, bool is_beta,
                       uint64_t *state)
{
    static _Thread_local _Alignas(16) unsigned char on_host[2][16];
    const double one[2] = {1, 0};
    const double *value = is_beta ? recipe->beta : recipe->alpha[0] != 0 ? recipe->alpha : one;
    int64_t type = call->problem.desc.scale_type;
    struct gs_scalar scalar = {.known = true};
    size_t size = (size_t)gs_type_of(type).bits / 8;
    memcpy(scalar.bytes, &(uint64_t){rig_encode(real_type(type), value[0])}, size);
    if (gs_type_of(type).parts == 2)
        memcpy(scalar.bytes + size, &(uint64_t){rig_encode(real_type(type), value[1])}, size);
    int mode = recipe->pointer_mode;
    const void **pointer = is_beta ? &call->pointers.beta : &call->pointers.alpha;
    if (mode == GS_POINTER_MODE_HOST || (is_beta && mode > GS_POINTER_MODE_DEVICE_VECTOR)) {
        *(is_beta ? &call->beta : &call->alpha) = scalar;
        *pointer = memcpy(on_host[is_beta], scalar.bytes, sizeof scalar.bytes);
        call->problem.modes.beta_is_zero =
            is_beta && ((value[0] == 0 && value[1] == 0) ||
                        mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO);
    } else if (mode == GS_POINTER_MODE_DEVICE) {
        *pointer = output(OUT_SCALARS, 1024) + (is_beta ? 256 : 0);
        rig_copy(*pointer, scalar.bytes, sizeof scalar.bytes);
    } else {
        *pointer = operand(type, type == GS_R_32I ? RIG_integers : RIG_normal,
                           2 * (size_t)recipe->m, state);
    }
}

static const void *scales(int mode, int64_t outer, int64_t k, uint64_t *state)
{
    size_t count = (size_t)(gs_round_up(outer, 128) * gs_round_up(k, 128) / 16);
    if (mode == GS_SCALE_VEC16_UE4M3)
        return operand(GS_R_8F_E4M3, RIG_same_sign, count, state);
    if (mode == GS_SCALE_VEC32_UE8M0) /* the bytes of 0.7 and 0.9 or -0.1 would be far from 1 */
        return operand(GS_R_8I, RIG_constant, count, state);
    return operand(GS_R_32F, RIG_same_sign, mode == GS_SCALE_SCALAR_32F ? 1 : count, state);
}

#define SET_POINTER(call, name, value) \
    ((call)->pointers.name = (value), (call)->problem.desc.name##_pointer = 1)

static void add_scales(const struct recipe *recipe, struct gs_call *call, uint64_t *state)
{
    struct gs_desc *desc = &call->problem.desc;
    desc->a_scale_mode = recipe->a_scale_mode, desc->b_scale_mode = recipe->b_scale_mode;
    if (recipe->scaled || recipe->a_scale_mode) {
        SET_POINTER(call, a_scale, scales(recipe->a_scale_mode, recipe->m, recipe->k, state));
        SET_POINTER(call, b_scale, scales(recipe->b_scale_mode, recipe->n, recipe->k, state));
    }
    if (gs_type_bits(call->problem.d.type) > 8 || call->problem.d.type == GS_R_8I)
        return;
    if (recipe->a_scale_mode == GS_SCALE_VEC16_UE4M3 ||
        recipe->a_scale_mode == GS_SCALE_VEC32_UE8M0) {
        desc->d_out_scale_mode = recipe->a_scale_mode;
        SET_POINTER(call, d_out_scale,
                    output(OUT_SCALES,
                           (size_t)(gs_round_up(recipe->n, 128) * gs_round_up(recipe->m, 128))));
    } else if (recipe->scaled) {
        SET_POINTER(call, d_scale, scales(GS_SCALE_SCALAR_32F, 1, 1, state));
    }
    if (recipe->amax)
        SET_POINTER(call, amax_d, output(OUT_SCALARS, 1024) + 512);
}

static void add_epilogue(const struct recipe *recipe, struct gs_call *call, uint64_t *state)
{
    struct gs_problem *problem = &call->problem;
    struct gs_desc *desc = &problem->desc;
    int epilogue = recipe->epilogue ? recipe->epilogue : GS_EPILOGUE_DEFAULT;
    bool gradient = epilogue >= GS_EPILOGUE_BGRADA || epilogue == GS_EPILOGUE_DRELU_BGRAD ||
                    epilogue == GS_EPILOGUE_DGELU_BGRAD;
    int64_t batch = problem->d.batch_count, longest = gs_round_up(GS_MAX(recipe->m, recipe->n), 16);
    desc->epilogue = epilogue;
    if (gradient || (epilogue & GS_EPILOGUE_BIAS))
        desc->bias_batch_stride = batch > 1 && (gradient || recipe->seed % 2) ? longest : 0;
    if (gradient)
        SET_POINTER(call, bias, output(OUT_GRADIENT, (size_t)(8 * longest * batch)));
    else if (epilogue & GS_EPILOGUE_BIAS)
        SET_POINTER(call, bias,
                    operand(gs_bias_type(problem), recipe->data, (size_t)(longest * batch), state));
    if (epilogue < 128 || epilogue >= GS_EPILOGUE_BGRADA)
        return;
    desc->epilogue_aux_ld = gs_round_up(recipe->m, 128);
    size_t count = (size_t)(desc->epilogue_aux_ld * recipe->n * batch);
    desc->epilogue_aux_batch_stride = batch > 1 ? (int64_t)count / batch : 0;
    bool backward = epilogue & (8 | 64);
    SET_POINTER(call, epilogue_aux,
                backward ? operand(problem->d.type, RIG_normal, count, state)
                         : output(OUT_AUX, 8 * count));
}

struct gs_call rig_call(const struct recipe *recipe)
{
    const size_t workspace = rig_is_real ? 32 << 20 : 256;
    const struct rig_types *types = rig_types_named(recipe->types);
    struct gs_call call = gs_default_call;
    struct gs_problem *problem = &call.problem;
    uint64_t state = recipe->seed;
    problem->api = gs_api_find(recipe->api ? recipe->api : "cublasLtMatmul");
    problem->desc.compute_type = types->compute, problem->desc.scale_type = types->scale;
    problem->desc.fast_accum = types->fast, problem->desc.pointer_mode = recipe->pointer_mode;
    problem->modes.math_mode = recipe->math_mode;
    call.stream = rig_stream;
    gs_problem_set_shape(problem, &(struct gs_group){.transa = recipe->transa,
                                                     .transb = recipe->transb,
                                                     .m = recipe->m,
                                                     .n = recipe->n,
                                                     .k = recipe->k,
                                                     .size = GS_MAX(recipe->batch, 1)});
    if (gs_apis[problem->api].kind == GS_KIND_TRANSFORM) {
        problem->a = problem->b = problem->d;
        if (recipe->transa)
            problem->a.rows = recipe->n, problem->a.cols = recipe->m;
        if (recipe->transb)
            problem->b.rows = recipe->n, problem->b.cols = recipe->m;
    }
    add_matrices(recipe, &call, &state);
    if (gs_apis[problem->api].kind == GS_KIND_TRANSFORM)
        call.pointers.c = call.pointers.d;
    add_scalar(recipe, &call, false, &state);
    add_scalar(recipe, &call, true, &state);
    add_scales(recipe, &call, &state);
    add_epilogue(recipe, &call, &state);
    if (gs_apis[problem->api].traits & GS_TRAIT_LT) {
        call.pointers.workspace = output(OUT_WORKSPACE, workspace);
        call.variant.workspace_bytes = (int64_t)workspace;
    }
    return call;
}

void rig_print(FILE *out, const struct recipe *it, const struct gs_result *result)
{
    const struct gs_verdict *found = &result->verdict;
    fprintf(out,
            "%s [%s] %" PRId64 "x%" PRId64 "x%" PRId64 " batch %" PRId64
            " op %d%d order %d pad %d skew %d %s "
            "alpha %g beta %g mode %d epilogue %d scales %d/%d/%d seed %" PRIu64 "\n",
            it->api ? it->api : "Lt", it->types, it->m, it->n, it->k, it->batch, it->transa,
            it->transb, it->order, it->pad, it->skew, rig_data_names[it->data], it->alpha[0],
            it->beta[0], it->pointer_mode, it->epilogue, it->scaled, it->a_scale_mode,
            it->b_scale_mode, it->seed);
    for (int i = 0; i < 2 && it->patterns; i++)
        pattern_print(out, &it->patterns[i]);
    fprintf(out,
            "    %s/%s in %s at %" PRId64 ":%" PRId64 ",%" PRId64
            ": got %.9g for %.9g, allowed %.3g; %" PRId64 " of %" PRId64
            "; error %.3g; terms %" PRId64 "+%" PRId64 "\n",
            gs_outcome_names[found->outcome], gs_cause_names[found->cause],
            gs_output_names[found->output], found->batch, found->row, found->column, found->got,
            found->expected, found->allowed, found->affected, found->examined, found->error,
            found->first_term, found->terms);
}

struct trial rig_trial(const struct recipe *recipe)
{
    struct gs_call call = rig_call(recipe);
    return (struct trial){call, call, .check.audit = true, .seed = recipe->seed};
}

bool rig_try(struct trial *trial, struct gs_result *result)
{
    struct gs_check check = trial->check;
    gs_check_begin(rig_verifier, &check, &trial->asked);
    bool ran = rig_run(&trial->done) == GS_STATUS_SUCCESS;
    if (ran && trial->tamper)
        trial->tamper(trial);
    bool comes = gs_check_end(rig_verifier, &check, &trial->asked, ran);
    *result = (struct gs_result){
        .verdict = {.outcome = check.cause ? GS_OUTCOME_unchecked : 0, .cause = check.cause}};
    if (gs_cu.StreamSynchronize(rig_stream) != CUDA_SUCCESS ||
        (comes && !gs_verifier_take(rig_verifier, result))) {
        fprintf(stderr, "the call or its check failed on the device; seed %" PRIu64 "\n",
                trial->seed);
        exit(1);
    }
    return ran;
}

void rig_drop_terms(struct gs_call *call, int64_t count)
{
    struct gs_problem *problem = &call->problem;
    *(problem->desc.transa == GS_OP_N ? &problem->a.cols : &problem->a.rows) -= count;
    *(problem->desc.transb == GS_OP_N ? &problem->b.rows : &problem->b.cols) -= count;
}

static void spoil(const struct trial *trial, int64_t side)
{
    const struct gs_layout *d = &trial->done.problem.d;
    uint64_t state = trial->seed;
    int type = real_type(d->type);
    int64_t parts = d->plane_offset ? 1 : gs_type_of(d->type).parts, bytes = gs_type_bits(type) / 8;
    int64_t rows = GS_MIN(side, d->rows), columns = GS_MIN(side, d->cols);
    int64_t row = (int64_t)(rig_random(&state) % (uint64_t)(d->rows / rows)) * rows;
    int64_t column = (int64_t)(rig_random(&state) % (uint64_t)(d->cols / columns)) * columns;
    for (int64_t j = column; j < column + columns; j++) {
        char piece[16 * 16];
        const char *address =
            ((const char *)trial->done.pointers.d + (j * d->ld + row) * parts * bytes);
        rig_copy(piece, address, (size_t)(rows * parts * bytes));
        for (char *at = piece; at < piece + rows * parts * bytes; at += parts * bytes) {
            uint64_t raw = 0;
            memcpy(&raw, at, (size_t)bytes);
            raw = rig_encode(type, gs_type_decode(gs_type_of(type), raw) +
                                       (rig_random(&state) % 2 ? trial->amount : -trial->amount));
            memcpy(at, &raw, (size_t)bytes);
        }
        rig_copy(address, piece, (size_t)(rows * parts * bytes));
    }
}

void rig_spoil_element(const struct trial *trial)
{
    spoil(trial, 1);
}

void rig_spoil_tile(const struct trial *trial)
{
    spoil(trial, 16);
}
