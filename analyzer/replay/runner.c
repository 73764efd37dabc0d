#include "analyzer/replay/runner.h"

/* Setups that differ only in their algorithm share a set. */
enum { OPERAND_SETS = 6 };

static struct operand_set {
    struct gs_harness harness; /* the child's, with an arena of its own */
    struct gs_setup setup;     /* bound, if `used` is not 0 */
    void *pinned[GS_MATRICES];
    uint64_t used; /* the last generation that had it */
} sets[OPERAND_SETS];

static uint64_t generation = 1;

static void free_pinned(struct operand_set *set)
{
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        if (set->pinned[matrix])
            gs_cu.MemFreeHost(set->pinned[matrix]);
    memset((void *)set->pinned, 0, sizeof set->pinned);
}

static void free_idle(struct gs_harness *harness)
{
    gs_harness_free_arena(harness);
    for (struct operand_set *set = sets; set < sets + OPERAND_SETS; set++) {
        if (set->used == generation)
            continue;
        gs_harness_free_arena(&set->harness);
        free_pinned(set);
        set->used = 0;
    }
}

void gs_runners_release(struct gs_harness *harness)
{
    size_t held = 0, spare = 0, total;
    generation++;
    for (int i = 0; i < OPERAND_SETS; i++)
        held += sets[i].harness.arena_bytes;
    /* What we keep must not crowd out the next trial. */
    if (held > (size_t)1 << 30 && !gs_cu.MemGetInfo(&spare, &total) && held > spare / 4)
        free_idle(harness);
}

static bool move_to_host(struct operand_set *set, enum gs_pointer matrix)
{
    struct gs_call *call = &set->setup.call;
    const void **pointer = (const void **)&call->pointers + matrix;
    struct gs_extent extent = gs_extent_of(call, matrix);
    if (!*pointer || extent.matrices || extent.before > 0)
        return true;
    size_t offset = (uintptr_t)*pointer % GS_MAX_ALIGNMENT, bytes = (size_t)extent.bytes;
    if (gs_cu.MemHostAlloc(&set->pinned[matrix], offset + bytes, CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    char *host = (char *)set->pinned[matrix] + offset;
    CUdeviceptr device = (CUdeviceptr)*pointer;
    if (matrix == GS_POINTER_d && call->pointers.c == *pointer)
        call->pointers.c = host;
    *pointer = host;
    return gs_cu.MemcpyDtoH(host, device, bytes) == CUDA_SUCCESS;
}

static bool fill(struct operand_set *set, const struct gs_harness *harness,
                 const struct gs_setup *setup)
{
    struct gs_harness own = set->harness;
    set->harness = *harness;
    set->harness.arena = own.arena;
    set->harness.arena_bytes = own.arena_bytes;
    set->harness.host_scalars = own.host_scalars;
    set->setup = *setup;
    set->used = 0;
    free_pinned(set);
    bool filled = gs_harness_bind(&set->harness, &set->setup.call, GS_DATA_ROUGH) == CUDA_SUCCESS;
    for (int matrix = GS_MATRICES - 1; filled && matrix >= 0; matrix--)
        if (setup->places[matrix] == GS_PLACE_pinned)
            filled = move_to_host(set, matrix);
    return filled;
}

static bool holds(const struct operand_set *set, const struct gs_setup *setup)
{
    const struct gs_variant *has = &set->setup.call.variant, *wants = &setup->call.variant;
    return set->used && gs_problem_equal(&set->setup.call.problem, &setup->call.problem) &&
           set->setup.copy == setup->copy && has->workspace_bytes == wants->workspace_bytes &&
           memcmp(&has->alignment, &wants->alignment, sizeof has->alignment) == 0 &&
           memcmp(set->setup.places, setup->places, sizeof setup->places) == 0;
}

static const struct operand_set *set_for(struct gs_harness *harness, const struct gs_setup *setup)
{
    struct operand_set *set = sets;
    for (int i = 0; i < OPERAND_SETS && !holds(set, setup); i++)
        if (holds(&sets[i], setup) || sets[i].used < set->used)
            set = &sets[i];
    if (!holds(set, setup) && (set->used == generation || !fill(set, harness, setup))) {
        free_idle(harness);
        if (set->used == generation || !fill(set, harness, setup))
            return NULL;
    }
    set->used = generation;
    return set;
}

/* The call that a loop makes first. */
static struct gs_call single_call(const struct gs_setup *setup)
{
    struct gs_call call = setup->call;
    struct gs_problem *problem = &call.problem;
    struct gs_layout *layouts[] = {&problem->a, &problem->b, &problem->c, &problem->d};
    problem->api = setup->single_api;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        layouts[matrix]->batch_count = 1;
        layouts[matrix]->strided_batch_offset = 0;
    }
    return call;
}

bool gs_runner_make(struct gs_runner *runner, struct gs_harness *harness,
                    const struct gs_setup *setup)
{
    const struct operand_set *set = set_for(harness, setup);
    if (!set && setup->copy) { /* with no room for it, the first copy's operands have to do */
        struct gs_setup first = *setup;
        first.copy = 0;
        set = set_for(harness, &first);
    }
    if (!set)
        return false;
    *runner = (struct gs_runner){.setup = *setup, .harness = harness};
    struct gs_call *call = &runner->setup.call;
    call->pointers = set->setup.call.pointers;
    call->handle = set->setup.call.handle;
    call->stream = set->setup.call.stream;
    if (setup->answer <= 0)
        return true;
    struct gs_call asked = gs_setup_is_unrolled(setup) ? single_call(&runner->setup) : *call;
    if (gs_harness_ask(harness, &asked, setup->answer, &runner->answer))
        return false;
    call->algo = runner->answer.algo;
    call->variant.algo = asked.variant.algo;
    return true;
}

static int run_loop(const struct gs_cublas *cublas, const struct gs_setup *setup,
                    struct gs_call call)
{
    int status = GS_STATUS_SUCCESS;
    const char **pointers = (const char **)&call.pointers;
    int64_t steps[GS_MATRICES];
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        const struct gs_layout *layout = gs_layout_of(&setup->call.problem, matrix);
        steps[matrix] = layout->strided_batch_offset * gs_type_bits(layout->type) / 8;
    }
    for (int64_t i = 0; i < setup->loop && !status; i++) {
        status = gs_invoke(cublas, &call);
        for (int matrix = 0; matrix < GS_MATRICES; matrix++)
            pointers[matrix] = pointers[matrix] ? pointers[matrix] + steps[matrix] : NULL;
    }
    return status;
}

int gs_runner_run(const struct gs_runner *runner, int times)
{
    const struct gs_setup *setup = &runner->setup;
    const struct gs_cublas *cublas = &runner->harness->cublas;
    bool unrolled = gs_setup_is_unrolled(setup);
    struct gs_call call = unrolled ? single_call(setup) : setup->call;
    int status = gs_invoke_configure(cublas, &call);
    if (!unrolled)
        return status ? status : gs_invoke_times(cublas, &call, times);
    while (!status && times-- > 0)
        status = run_loop(cublas, setup, call);
    return status;
}
