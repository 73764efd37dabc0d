#include "shim/patterns/experts.h"

#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/output/output.h"

/* A model's layers have different weights too, but the same tokens. */
enum { RUN = 8, FEWEST_SIZES = 4, MOST_CALLS_BETWEEN = 24, RUNS = 16 };

struct run {
    uint64_t key, last_call;
    int count, sizes;
    const void *weights[RUN];
    int64_t tokens[RUN];
};

static struct gs_table found = {.bits = 10};

/* Returns whether the run is now long and varied enough. */
static bool extend(struct run *run, const void *weights, int64_t tokens)
{
    bool is_new_size = true;
    for (int i = 0; i < run->count; i++) {
        is_new_size &= run->tokens[i] != tokens;
        if (run->weights[i] == weights)
            run->count = run->sizes = 0, is_new_size = true;
    }
    run->weights[run->count] = weights, run->tokens[run->count] = tokens;
    run->sizes += is_new_size;
    if (++run->count < RUN)
        return false;
    bool is_varied = run->sizes >= FEWEST_SIZES;
    run->count = run->sizes = 0;
    return is_varied;
}

static void follow(const struct gs_invocation *invocation, struct run *runs, const char *size,
                   const void *weights, int64_t width, int64_t depth, int64_t tokens)
{
    uint64_t key =
        gs_mix(gs_mix(gs_mix((uint64_t)*size, invocation->series->site), (uint64_t)width),
               (uint64_t)depth);
    /* The oldest gives way. */
    struct run *run = runs;
    for (int i = 1; i < RUNS && run->key != key; i++)
        run = runs[i].key == key || runs[i].last_call < run->last_call ? &runs[i] : run;
    if (run->key != key || invocation->name.number - run->last_call > MOST_CALLS_BETWEEN)
        *run = (struct run){.key = key};
    run->last_call = invocation->name.number;
    if (extend(run, weights, tokens) && !gs_table_get(&found, key) && gs_output_fullness() < 1 &&
        gs_table_put(&found, key, 1))
        gs_output_write(GS_RECORD_experts,
                        json_pack("{si ss}", "series", invocation->series->number, "tokens", size));
}

static GS_RARE void follow_both(const struct gs_invocation *invocation)
{
    static _Thread_local void *storage;
    const struct gs_call *call = &invocation->call;
    struct gs_shape shape = gs_problem_shape(&call->problem);
    struct run *runs = gs_thread_storage(&storage, sizeof *runs * 2 * RUNS);
    if (!runs || shape.batch != 1 || call->problem.group_count)
        return;
    follow(invocation, runs, "n", call->pointers.a, shape.m, shape.k, shape.n);
    follow(invocation, runs + RUNS, "m", call->pointers.b, shape.n, shape.k, shape.m);
}

void gs_experts_before(struct gs_invocation *invocation)
{
    if (invocation->earlier_calls < GS_EARLY_CALLS && invocation->uses_gpu &&
        invocation->series->computes)
        follow_both(invocation);
}
