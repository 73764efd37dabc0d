/*
 * Matrices laid out as no framework would: mixed orders, strides that are zero, negative or past
 * 2^32, NaN in all padding, and a page that cannot be read after the last element.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/call/operands.h"
#include "tests/support/cmocka.h"
#include "tests/verify/rig.h"
#include "verify/plan/plan.h"

static uint64_t dice, trials = 150;

static int64_t below(int64_t count)
{
    return (int64_t)(rig_random(&dice) % (uint64_t)count);
}

#define ONE_OF(type, ...) \
    ((type[]){__VA_ARGS__})[below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

static struct mapping {
    char *start;
    size_t size;
} mappings[GS_POINTER_d + 1];

static char *element_at(const struct gs_layout *layout, const void *base, int64_t index)
{
    int64_t row = index % layout->rows, column = index / layout->rows % layout->cols;
    int64_t offset = index / layout->rows / layout->cols * layout->strided_batch_offset +
                     (layout->order ? row * layout->ld + column : row + column * layout->ld);
    return (char *)base + offset * gs_type_bits(layout->type) / 8;
}

static int64_t elements_of(const struct gs_layout *layout)
{
    return layout->rows * layout->cols * layout->batch_count;
}

static void choose_strides(struct gs_layout *layout, bool is_input, bool may_broadcast)
{
    const int64_t far = ((int64_t)1 << 32) + 8;
    int64_t length = gs_least_ld(layout), lines = layout->order ? layout->rows : layout->cols;
    int64_t batch = layout->batch_count, pitch = length + ONE_OF(int, 0, 0, 1, 8);
    bool small = lines * batch <= 64, interleaved = below(5) == 0;
    layout->ld = interleaved ? pitch * batch : small && below(4) == 0 ? far : pitch;
    layout->strided_batch_offset = interleaved              ? pitch
                                   : small && below(4) == 0 ? layout->ld * lines + far
                                                            : layout->ld * lines + below(3);
    layout->strided_batch_offset *= is_input ? ONE_OF(int, 1, 1, 0, -1) : ONE_OF(int, 1, 1, -1);
    if (may_broadcast && below(4) == 0)
        layout->ld = 0;
}

/* Moves a matrix to memory of its own, with other strides. Pages that hold none of it take none. */
static void scatter(struct gs_layout *layout, const void **base, enum gs_pointer which,
                    bool may_turn)
{
    const struct gs_layout packed = *layout;
    const size_t page = (size_t)getpagesize(), size = (size_t)gs_type_bits(layout->type) / 8;
    int64_t count = elements_of(layout), each = count / layout->batch_count;
    if (count == 0) {
        *base = (const void *)256;
        return;
    }
    layout->order = may_turn ? below(2) : layout->order;
    choose_strides(layout, which != GS_POINTER_d, which == GS_POINTER_c);
    const char *origin = (const char *)((uintptr_t)1 << 60);
    bool backwards = layout->strided_batch_offset < 0;
    const char *low = element_at(layout, origin, backwards ? count - each : 0);
    size_t span = (size_t)(element_at(layout, origin, (backwards ? each : count) - 1) - low) + size;
    size_t usable = (span + page - 1) / page * page;

    struct mapping *it = &mappings[which];
    if (it->start)
        munmap(it->start, it->size);
    it->size = usable + 2 * page;
    it->start = mmap(NULL, it->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (it->start == MAP_FAILED || mprotect(it->start + page, usable, PROT_READ | PROT_WRITE) != 0)
        SKIP("no address space for a sparse operand");
    char *moved = it->start + page + (below(2) ? usable - span : 0) + (origin - low);
    for (int64_t i = 0; i < count; i++) {
        char *own_page = (char *)((uintptr_t)element_at(layout, moved, i) / page * page);
        if (*own_page == 0)
            memset(own_page, 0xFF, page);
    }
    for (int64_t i = 0; i < count; i++)
        memcpy(element_at(layout, moved, i), element_at(&packed, *base, i), size);
    *base = moved;
}

static struct recipe choose(uint64_t seed)
{
    dice = seed;
    struct recipe it = {.types = ONE_OF(const char *, "f64", "f32", "f32", "f16", "bf16",
                                        "bf16>f32", "i8>i32", "e4m3>bf16", "cf32", "cf64"),
                        .m = ONE_OF(int, 1, 2, 7, 8, 33, 64, 300),
                        .n = ONE_OF(int, 1, 3, 8, 31, 40, 270),
                        .k = ONE_OF(int, 0, 1, 1, 2, 9, 16, 70),
                        .data = ONE_OF(enum rig_data, RIG_normal, RIG_normal, RIG_sparse, RIG_tiny),
                        .alpha = {ONE_OF(double, 1, -2)},
                        .beta = {ONE_OF(double, 0, 1, -3)},
                        .in_place = below(2),
                        .pointer_mode = below(3) ? 0 : (int)below(5),
                        .seed = seed};
    const struct rig_types *types = rig_types_named(it.types);
    int operations = 1 + gs_type_of(types->a).parts;
    it.batch = it.m * it.n <= 8 && below(8) == 0 ? 3000 : it.m * it.n < 3000 ? 1 + below(4) : 1;
    it.transa = (int)below(operations), it.transb = (int)below(operations);
    if (types->a == types->d && below(6) == 0)
        it.api = "cublasLtMatrixTransform", it.pointer_mode = (int)below(2), it.k = 1;
    else if (operations == 2 && types->scale != GS_R_32I && below(4) == 0)
        it.epilogue = GS_EPILOGUE_BIAS;
    return it;
}

static struct trial scattered(const struct recipe *recipe)
{
    struct trial trial = rig_trial(recipe);
    struct gs_problem *problem = &trial.done.problem;
    struct gs_pointers *to = &trial.done.pointers;
    scatter(&problem->a, &to->a, GS_POINTER_a, true);
    scatter(&problem->b, &to->b, GS_POINTER_b, true);
    if (!problem->modes.in_place)
        scatter(&problem->c, &to->c, GS_POINTER_c, !recipe->epilogue);
    scatter(&problem->d, &to->d, GS_POINTER_d, !recipe->epilogue);
    if (problem->modes.in_place)
        problem->c = problem->d, to->c = to->d;
    trial.asked = trial.done;
    trial.check.audit = below(4) == 0, trial.check.full = below(8) == 0;
    return trial;
}

static int64_t spoiled;

/* The bytes 0x74 are a large finite number in every type. */
static void spoil(const struct trial *trial)
{
    const struct gs_layout *d = &trial->done.problem.d;
    spoiled = below(elements_of(d));
    memset(element_at(d, trial->done.pointers.d, spoiled), 0x74, (size_t)gs_type_bits(d->type) / 8);
}

static void try_all(bool faulty)
{
    for (uint64_t seed = 0; seed < trials; seed++) {
        struct recipe recipe = choose(2 * seed + faulty);
        struct trial trial = scattered(&recipe);
        struct gs_result result;
        const struct gs_verdict *at = &result.verdict;
        trial.tamper = faulty ? spoil : NULL;
        assert_true(rig_try(&trial, &result));
        int64_t index = (at->batch * recipe.n + at->column) * recipe.m + at->row;
        bool right = faulty
                         ? at->outcome == GS_OUTCOME_wrong && at->affected == 1 && index == spoiled
                         : at->outcome == GS_OUTCOME_fine;
        /* Tiny data makes more suspects than are examined, and the check must then say so. */
        if (at->outcome == GS_OUTCOME_fine && !result.whole)
            right = recipe.data == RIG_tiny;
        if (right)
            continue;
        rig_print(stderr, &recipe, &result);
        fail();
    }
}

TEST(healthy_calls_are_fine)
{
    try_all(false);
}

TEST(one_spoiled_element_is_located)
{
    try_all(true);
}

/* What is copied or probed for the check must be sure to be allocated. */
TEST(a_tiled_output_ends_with_its_last_panel)
{
    enum { ROWS = 8, PANEL = 32 * ROWS, LD = 4 * PANEL };
    struct gs_call call = gs_default_call;
    call.problem.api = GS_API_cublasLtMatmul;
    call.problem.d = (struct gs_layout){.type = GS_R_8I,
                                        .order = GS_ORDER_COL32,
                                        .rows = ROWS,
                                        .cols = 64,
                                        .ld = LD,
                                        .batch_count = 1};
    call.pointers.d = (const void *)4096;
    struct gs_span span = gs_output_span(&call);
    assert_int_equal(span.begin, 4096);
    assert_int_equal(span.end, 4096 + LD + PANEL);
}

int main(int argc, char **argv)
{
    rig_open();
    if (argc > 1)
        trials = strtoull(argv[1], NULL, 10);
    /* So little that the large batches take several passes. */
    gs_verifier_end_graphs(rig_verifier), gs_verifier_free(rig_verifier);
    rig_verifier = gs_verifier_create(4 << 20, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiled_output_ends_with_its_last_panel),
        cmocka_unit_test(healthy_calls_are_fine),
        cmocka_unit_test(one_spoiled_element_is_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
