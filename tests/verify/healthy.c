/*
 * healthy [patterns] CALLS [SEED [THREADS]]: checks random calls of every type, form and kind of
 * data that cuBLAS gets right. None may be found wrong, and none may go unchecked. With `patterns`,
 * A and B have structure, and k is summed in more orders.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "core/call/operands.h"
#include "tests/verify/rig.h"

static bool patterned;
static _Thread_local uint64_t state;
static _Atomic int taken_by_type[64], taken_by_scales[GS_SCALE_BLK128x128_32F + 1],
    taken_by_epilogue[GS_EPILOGUE_BGRADB + 1];

static int64_t below(int64_t count)
{
    return (int64_t)(rig_random(&state) % (uint64_t)count);
}

#define ONE_OF(type, ...) \
    ((type[]){__VA_ARGS__})[below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

/* Spread evenly over the orders of magnitude. */
static int64_t size_up_to(int64_t most, int64_t step)
{
    int64_t size = (int64_t)exp(log((double)most) * (double)below(1001) / 1000);
    return (size + step - 1) / step * step;
}

static void choose_shape(struct recipe *it, int64_t step)
{
    if (patterned) { /* enough elements for a regression, and enough terms for a drift */
        it->m = 16 << (rig_is_real ? below(4) : 0), it->n = below(4) ? 8 << below(2) : 1;
        it->k = 32 * size_up_to(rig_is_real ? 2048 : 128, 1), it->batch = 1;
        it->k = below(2) ? 1 << ilogb((double)it->k) : it->k + step * below(4);
        if (rig_is_real && it->m <= 64 && below(2))
            it->n = it->m;
        return;
    }
    int64_t side = rig_is_real ? 1500 : 150, depth = rig_is_real ? 70000 : 3000;
    double most = rig_is_real ? 0x1p28 : 0x1p18;
    do {
        it->m = size_up_to(side, step), it->n = size_up_to(side, below(2) ? step : 1);
        it->k = size_up_to(depth, step), it->batch = below(4) ? 1 : size_up_to(40, 1);
    } while ((double)((it->m + 4) * (it->n + 4) * it->k * it->batch) > most ||
             (it->m + it->n) * it->k * it->batch > 1 << 23);
}

static void choose_narrow_form(struct recipe *it, const struct rig_types *types)
{
    it->transa = GS_OP_T, it->transb = GS_OP_N;
    if (types->a == GS_R_8I) {
        it->order = rig_is_real || patterned || below(2)
                        ? 0
                        : ONE_OF(int, GS_ORDER_COL4_4R2_8C, GS_ORDER_COL32_2R_4R4);
        return;
    }
    it->scaled = below(2), it->amax = below(2) && it->batch == 1;
    if (types->a == GS_R_4F_E2M1)
        it->a_scale_mode = it->b_scale_mode = GS_SCALE_VEC16_UE4M3;
    else if (!rig_is_real && below(4) == 0)
        it->a_scale_mode = it->b_scale_mode = GS_SCALE_VEC32_UE8M0;
    else if (gs_type_bits(types->d) > 8 && below(2))
        it->a_scale_mode =
            ONE_OF(int, GS_SCALE_OUTER_VEC_32F, GS_SCALE_VEC128_32F, GS_SCALE_BLK128x128_32F);
    if (it->a_scale_mode >= GS_SCALE_OUTER_VEC_32F)
        it->b_scale_mode = it->a_scale_mode == GS_SCALE_VEC128_32F
                               ? GS_SCALE_VEC128_32F + (int)below(2)
                           : it->a_scale_mode == GS_SCALE_OUTER_VEC_32F ? GS_SCALE_OUTER_VEC_32F
                                                                        : GS_SCALE_VEC128_32F;
    if (it->a_scale_mode)
        it->batch = 1;
    if (below(2))
        it->epilogue = ONE_OF(int, GS_EPILOGUE_BIAS, GS_EPILOGUE_RELU_BIAS, GS_EPILOGUE_GELU,
                              GS_EPILOGUE_GELU_BIAS);
}

static void choose_classic_api(struct recipe *it, const struct rig_types *types)
{
    static const char *const typed[][2] = {[GS_R_32F] = {"cublasSgemm_v2", "cublasSgemv_v2"},
                                           [GS_R_64F] = {"cublasDgemm_v2", "cublasDgemv_v2"},
                                           [GS_C_32F] = {"cublasCgemm3m", "cublasCgemv_v2"},
                                           [GS_C_64F] = {"cublasZgemm3m", "cublasZgemv_v2"}};
    bool plain = types->compute == GS_COMPUTE_32F || types->compute == GS_COMPUTE_64F;
    it->pointer_array = it->batch > 1 && below(2);
    it->api = it->batch == 1      ? "cublasGemmEx"
              : it->pointer_array ? "cublasGemmBatchedEx"
                                  : "cublasGemmStridedBatchedEx";
    if (it->batch > 1 || !plain || types->a > GS_C_64F || !typed[types->a][0] || below(2))
        return;
    bool gemv = below(2);
    it->api = typed[types->a][gemv];
    if (gemv)
        it->n = 1, it->transb = GS_OP_N;
    else if (types->a == GS_R_32F && below(2))
        it->math_mode = GS_TF32_TENSOR_OP_MATH;
}

static void choose_lt_form(struct recipe *it, const struct rig_types *types)
{
    if (gs_type_of(types->a).parts == 2 || below(2)) {
        it->order = (int)below(2);
        if (!patterned && !types->planar && types->a == types->d && below(4) == 0)
            it->api = "cublasLtMatrixTransform";
        else if (below(6) == 0 && gs_type_of(types->a).parts == 1)
            it->pointer_mode = GS_POINTER_MODE_DEVICE_VECTOR + (int)below(3);
        return;
    }
    it->epilogue = ONE_OF(
        int, GS_EPILOGUE_BIAS, GS_EPILOGUE_BIAS, GS_EPILOGUE_RELU, GS_EPILOGUE_RELU_BIAS,
        GS_EPILOGUE_GELU, GS_EPILOGUE_GELU_BIAS, GS_EPILOGUE_RELU_AUX, GS_EPILOGUE_RELU_AUX_BIAS,
        GS_EPILOGUE_GELU_AUX, GS_EPILOGUE_GELU_AUX_BIAS, GS_EPILOGUE_DRELU, GS_EPILOGUE_DRELU_BGRAD,
        GS_EPILOGUE_DGELU, GS_EPILOGUE_DGELU_BGRAD, GS_EPILOGUE_BGRADA, GS_EPILOGUE_BGRADB);
}

static struct recipe choose(uint64_t seed)
{
    state = seed;
    const struct rig_types *types = &rig_types[below((int64_t)rig_type_count)];
    struct recipe it = {
        .types = types->name, .data = (enum rig_data)below(RIG_DATA_KINDS), .seed = seed};
    static _Thread_local struct pattern patterns[2];
    for (int i = 0; i < 2 && patterned; i++)
        patterns[i] = pattern_choose(&state), it.patterns = patterns;
    bool narrow = gs_type_bits(types->a) <= 8, integral = types->scale == GS_R_32I;
    int operations = 1 + gs_type_of(types->a).parts;
    choose_shape(&it, narrow ? (types->a == GS_R_4F_E2M1 ? 32 : 16) : below(2) ? 8 : 1);
    it.transa = (int)below(operations), it.transb = (int)below(operations);
    it.in_place = below(2), it.pointer_mode = below(5) == 0;
    it.alpha[0] = below(2) ? 1 : integral ? 3 : ONE_OF(double, -0.37, 0.125, 1e-3, 7.3);
    it.beta[0] = below(2) ? 0 : integral ? 1 : ONE_OF(double, 1, -0.61, 20);
    if (operations == 3 && below(2))
        it.alpha[1] = 0.4, it.beta[1] = -1.5;
    if (narrow) {
        choose_narrow_form(&it, types);
        if (integral && !it.order && below(2))
            choose_classic_api(&it, types);
        return it;
    }
    it.pad = ONE_OF(int, 0, 0, 8, 3);
    if (!types->planar && below(2))
        choose_classic_api(&it, types);
    else
        choose_lt_form(&it, types);
    it.skew = !it.pointer_array && !types->planar && below(8) == 0;
    return it;
}

/*
 * Some releases of cuBLAS really drop the last terms of k, and such a call is not healthy. This
 * shows it without the verifier: a NaN in the last term leaves the element as it was.
 */
static bool library_drops_terms(const struct recipe *recipe, const struct gs_variant *variant,
                                const struct gs_verdict *at)
{
    struct gs_call call = rig_call(recipe);
    const struct gs_layout *a = &call.problem.a, *d = &call.problem.d;
    if (!rig_is_real || at->outcome != GS_OUTCOME_wrong || recipe->pointer_array ||
        at->output != GS_OUTPUT_d || gs_type_of(a->type).parts == 2 || a->type == GS_R_8I)
        return false;
    bool by_rows = (a->order == GS_ORDER_ROW) == (recipe->transa == GS_OP_N);
    int64_t last = recipe->k - 1,
            term = at->batch * a->strided_batch_offset +
                   (by_rows ? at->row * a->ld + last : at->row + last * a->ld);
    int64_t element = at->batch * d->strided_batch_offset +
                      (d->order ? at->row * d->ld + at->column : at->row + at->column * d->ld);
    struct gs_shape shape = gs_problem_shape(&call.problem);
    size_t bytes = (size_t)(((shape.batch - 1) * a->strided_batch_offset +
                             a->ld * (a->order ? a->rows : a->cols)) *
                            gs_type_bits(a->type) / 8);
    void *own = (char *)rig_allocate(bytes + GS_MAX_ALIGNMENT) +
                (uintptr_t)call.pointers.a % GS_MAX_ALIGNMENT;
    rig_copy(own, call.pointers.a, bytes);
    call.pointers.a = own;
    call.variant = *variant;
    rig_poke(call.pointers.a, (int)a->type, term, NAN);
    rig_run(&call);
    double got = rig_peek(call.pointers.d, (int)d->type, element);

    return got == at->got && (got != 0 || at->cause == GS_CAUSE_dropped_terms);
}

/* Likewise for a bias gradient of B: its last element keeps a value that we put there. */
static bool library_skips_gradient(const struct recipe *recipe, const struct gs_variant *variant,
                                   const struct gs_verdict *at)
{
    if (!rig_is_real || at->outcome != GS_OUTCOME_wrong || at->output != GS_OUTPUT_bias_gradient ||
        recipe->epilogue != GS_EPILOGUE_BGRADB)
        return false;
    const double mark = -0.3125;
    struct gs_call call = rig_call(recipe);
    int type = (int)gs_bias_type(&call.problem);
    call.variant = *variant;
    rig_poke(call.pointers.bias, type, recipe->n - 1, mark);
    return rig_run(&call) == GS_STATUS_SUCCESS &&
           rig_peek(call.pointers.bias, type, recipe->n - 1) == mark;
}

static void print_coverage(void)
{
    for (size_t i = 0; i < rig_type_count; i++)
        printf("%s: %d; ", rig_types[i].name, taken_by_type[i]);
    for (size_t i = 1; i < GS_COUNT(taken_by_scales); i++)
        printf("scale mode %zu: %d; ", i, taken_by_scales[i]);
    for (int i = 0; i < (int)GS_COUNT(taken_by_epilogue); i++)
        if (i > GS_EPILOGUE_DEFAULT && gs_enum_name(GS_SET_EPILOGUE, i))
            printf("epilogue %d: %d; ", i, taken_by_epilogue[i]);
    putchar('\n');
}

static uint64_t calls;
static _Atomic uint64_t next_seed, done, outcomes[GS_OUTCOME_COUNT], refused, whole, doubted,
    dropped, skipped;

static void check_one(uint64_t seed)
{
    struct recipe recipe = choose(seed);
    struct trial trial = rig_trial(&recipe);
    const struct gs_problem *problem = &trial.done.problem;
    trial.check.full = seed % 8 == 0 && recipe.k < 8192;
    bool splits = gs_type_bits(problem->a.type) == 16 && problem->d.type == problem->a.type &&
                  gs_type_of(problem->a.type).parts == 1 && !recipe.api && !recipe.epilogue &&
                  recipe.k >= 512 && below(2);
    /* A classic call does not tell how it was split, so half of the checks are not told either. */
    if (splits &&
        rig_split(&trial.done, 2 + (int)below(patterned ? GS_MIN(recipe.k / 32, 48) - 1 : 14),
                  ONE_OF(int, GS_REDUCTION_SCHEME_INPLACE, GS_REDUCTION_SCHEME_OUTPUT_TYPE)) &&
        (below(2) || trial.done.variant.algo.splitk_num > 15))
        trial.asked = trial.done;
    /* A named algorithm and this flag both make the tolerance tighter. */
    if (!splits && below(3)) {
        trial.done.problem.modes.disallow_reduced_precision_reduction =
            !(gs_apis[problem->api].traits & GS_TRAIT_LT);
        if (rig_prepare(&trial.done) == GS_STATUS_SUCCESS)
            trial.asked = trial.done;
    }
    if (patterned && !splits && !rig_is_real && below(2)) {
        rig_split(&trial.done, 2 << below(5), GS_REDUCTION_SCHEME_COMPUTE_TYPE);
        trial.done.variant.algo.custom_option = ONE_OF(int, 0, 0, 1, 8, 64);
    }
    struct gs_result result;
    if (!rig_try(&trial, &result)) {
        refused++;
        return;
    }
    int outcome = result.verdict.outcome;
    if (library_drops_terms(&recipe, &trial.done.variant, &result.verdict)) {
        dropped++;
        return;
    }
    if (library_skips_gradient(&recipe, &trial.done.variant, &result.verdict)) {
        skipped++;
        return;
    }
    done++;
    outcomes[outcome]++;
    whole += result.whole;
    doubted += result.doubted;
    taken_by_type[rig_types_named(recipe.types) - rig_types]++;
    taken_by_scales[recipe.a_scale_mode]++;
    taken_by_epilogue[recipe.epilogue]++;
    flockfile(stdout);
    if (outcome == GS_OUTCOME_wrong || outcome == GS_OUTCOME_unchecked) {
        const struct gs_algo *algo = &trial.done.variant.algo;
        rig_print(stdout, &recipe, &result);
        printf("    splits %" PRId64 " scheme %" PRId64 " option %" PRId64 "\n", algo->splitk_num,
               algo->reduction_scheme, algo->custom_option);
    }
    if (done % 10000 == 0)
        printf("%" PRIu64 " calls so far\n", done);
    funlockfile(stdout);
}

static void *check_many(void *is_first)
{
    if (!is_first)
        rig_open();
    while (done < calls)
        check_one(next_seed++);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t others[64];
    patterned = argc > 1 && strcmp(argv[1], "patterns") == 0;
    argc -= patterned, argv += patterned;
    calls = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000;
    next_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    size_t threads = argc > 3 ? GS_MIN(strtoull(argv[3], NULL, 10), GS_COUNT(others)) : 1;
    rig_open();
    for (size_t i = 1; i < threads; i++)
        if (pthread_create(&others[i], NULL, check_many, NULL) != 0)
            return 1;
    check_many(others);
    for (size_t i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    print_coverage();
    printf("%" PRIu64 " calls:", done);
    for (int outcome = 0; outcome < GS_OUTCOME_COUNT; outcome++)
        printf(" %" PRIu64 " %s,", outcomes[outcome], gs_outcome_names[outcome]);
    printf(" %" PRIu64 " whole, %" PRIu64 " doubted and cleared. Besides: %" PRIu64
           " refused, %" PRIu64 " with terms dropped by the library, %" PRIu64
           " with a gradient that it left unwritten.\n",
           whole, doubted, refused, dropped, skipped);
    return outcomes[GS_OUTCOME_wrong] || outcomes[GS_OUTCOME_unchecked];
}
