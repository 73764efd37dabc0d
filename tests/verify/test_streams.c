/* Checks in graphs, on many streams at once, and of calls that are made again. */
#include <sched.h>

#include "tests/support/cmocka.h"
#include "tests/verify/rig.h"
#include "verify/graph/twins.h"
#include "verify/verifier/verifier.h"

#define TRIAL(...) rig_trial(&(struct recipe){.types = __VA_ARGS__})

static void enqueue(const struct trial *trial, struct gs_check check)
{
    gs_check_begin(rig_verifier, &check, &trial->asked);
    assert_int_equal(rig_run(&trial->done), GS_STATUS_SUCCESS);
    assert_true(gs_check_end(rig_verifier, &check, &trial->asked, true));
}

struct counts {
    int fine, wrong, others, unchecked[GS_CAUSE_COUNT];
};

static struct counts take_all(void)
{
    struct counts counts = {0};
    struct gs_result result;
    assert_int_equal(gs_cu.StreamSynchronize(rig_stream), CUDA_SUCCESS);
    while (gs_verifier_take(rig_verifier, &result)) {
        counts.fine += result.verdict.outcome == GS_OUTCOME_fine && result.whole;
        counts.wrong += result.verdict.cause == GS_CAUSE_dropped_terms;
        counts.others += result.verdict.outcome && result.verdict.cause != GS_CAUSE_dropped_terms;
    }
    assert_int_equal(counts.others, 0);
    return counts;
}

struct captured {
    double beta;
    int dropped;
    float rest;
    bool is_opaque;
};

/* Two calls, of which the second overwrites the first one's result. */
static CUgraph capture(struct captured how)
{
    enum { M = 64, N = 48, K = 40 };
    static const float betas[] = {0, 0.5F};
    struct trial trial = TRIAL("f32", "cublasSgemm_v2", M, N, K, .beta = {how.beta});
    struct gs_pointers *to = &trial.done.pointers;
    CUgraph graph;
    to->a = rig_data(GS_R_32F, RIG_normal, false, (size_t)M * K);
    to->b = rig_data(GS_R_32F, RIG_normal, true, (size_t)N * K);
    void *own = rig_allocate(sizeof(float) * M * N);
    rig_copy(own, to->d, sizeof(float) * M * N);
    to->c = to->d = own;
    /* The simulation reads it at each launch. */
    to->beta = &betas[how.beta != 0];
    /* Without a workspace cuBLAS adds memory nodes, which a child graph cannot hold. */
    to->workspace = rig_allocate(1 << 20);
    trial.done.variant.workspace_bytes = 1 << 20;
    trial.asked = trial.done;
    trial.asked.problem.desc.unknown_attributes = how.is_opaque;
    rig_drop_terms(&trial.done, how.dropped);
    assert_int_equal(rig_run(&trial.done), GS_STATUS_SUCCESS);
    take_all();
    DRIVER(cuStreamBeginCapture, rig_stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    enqueue(&trial, (struct gs_check){.rest = how.rest});
    enqueue(&trial, (struct gs_check){.rest = how.rest});
    DRIVER(cuStreamEndCapture, rig_stream, &graph);
    return graph;
}

#define CAPTURE(...) capture((struct captured){__VA_ARGS__})

/* These do what a program does, and then what the shim does. */
static void destroy(CUgraph graph)
{
    DRIVER(cuGraphDestroy, graph);
    gs_notes_forget(graph);
}

static CUgraphExec instance_of(CUgraph graph)
{
    CUgraphExec executable;
    DRIVER(cuGraphInstantiateWithFlags, &executable, graph, 0);
    gs_twin_instantiate(executable, graph);
    return executable;
}

static CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec executable = instance_of(graph);
    destroy(graph);
    return executable;
}

static void destroy_executable(CUgraphExec executable)
{
    DRIVER(cuGraphExecDestroy, executable);
    gs_twin_destroy(executable);
}

static void update(CUgraphExec executable, CUgraph graph)
{
    DRIVER(cuGraphExecUpdate, executable, graph, &(CUgraphExecUpdateResultInfo){0});
    gs_twin_update(executable, graph);
    destroy(graph);
}

static CUgraphNode add_child(CUgraph parent, CUgraphNode after, CUgraph child)
{
    CUgraphNode node;
    DRIVER(cuGraphAddChildGraphNode, &node, parent, after ? &after : NULL, after != NULL, child);
    gs_notes_copy(parent, node, child);
    destroy(child);
    return node;
}

static void replace_child(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    DRIVER(cuGraphExecChildGraphNodeSetParams, executable, node, child);
    gs_twin_replace_child(executable, node, child);
    destroy(child);
}

static void enable(CUgraphExec executable, CUgraphNode node, bool enabled)
{
    DRIVER(cuGraphNodeSetEnabled, executable, node, enabled);
    gs_twin_enable(executable, node, enabled);
}

static int unchecked[GS_CAUSE_COUNT];

static void count_unchecked(uint32_t tag, int cause)
{
    (void)tag;
    unchecked[cause]++;
}

static struct counts launch(CUgraphExec executable, int times)
{
    gs_graph_launcher *real = (gs_graph_launcher *)dlsym(rig_driver, "cuGraphLaunch");
    memset(unchecked, 0, sizeof unchecked);
    for (int i = 0; i < times; i++)
        assert_int_equal(gs_twin_launch(real, executable, rig_stream, 0, count_unchecked),
                         CUDA_SUCCESS);
    struct counts counts = take_all();
    memcpy(counts.unchecked, unchecked, sizeof unchecked);
    assert_false(gs_verifier_awaits(rig_verifier));
    return counts;
}

static CUgraphNode last_node(CUgraph graph)
{
    CUgraphNode nodes[16];
    size_t count = GS_COUNT(nodes);
    DRIVER(cuGraphGetNodes, graph, nodes, &count);
    assert_int_equal(count, 2);
    return nodes[count - 1];
}

static int buffers_of_graphs(void)
{
    int count = 0;
    for (int i = 0; i < rig_verifier->scratch.count; i++) {
        const struct gs_owner *owner = rig_verifier->scratch.buffers[i].owner;
        count += owner && !owner->gone;
    }
    return count;
}

/* The real driver tells of a graph's end on a thread of its own. */
static void await_no_buffers(void)
{
    while (buffers_of_graphs() > 0)
        sched_yield();
}

TEST(each_launch_of_a_graph_is_checked_also_after_an_update)
{
    CUgraphExec executable = instantiate(CAPTURE(.beta = 0.5));
    assert_int_equal(take_all().fine, 0);
    assert_int_equal(launch(executable, 10).fine, 20);
    assert_int_equal(buffers_of_graphs(), 2);

    update(executable, CAPTURE(.beta = 0.5, .dropped = 8));
    assert_int_equal(launch(executable, 10).wrong, 20);
    assert_int_equal(buffers_of_graphs(), 2);
    destroy_executable(executable);
    await_no_buffers();
}

TEST(an_update_may_change_what_the_checks_need)
{
    CUgraphExec executable = instantiate(CAPTURE(.beta = 0.5));
    update(executable, CAPTURE(.is_opaque = true));
    struct counts counts = launch(executable, 2);
    assert_int_equal(counts.fine, 0);
    assert_int_equal(counts.unchecked[GS_CAUSE_unknown_setting], 4);
    update(executable, CAPTURE(.beta = 0));
    assert_int_equal(launch(executable, 2).fine, 4);
    update(executable, CAPTURE(.beta = 0.5));
    assert_int_equal(launch(executable, 2).fine, 4);
    destroy_executable(executable);
    await_no_buffers();
}

static void raise_flag(void *flag)
{
    *(_Atomic bool *)flag = true;
}

TEST(an_update_lets_go_of_the_earlier_graphs_user_objects)
{
    static _Atomic bool destroyed;
    CUgraph graph = CAPTURE(.beta = 0.5);
    CUuserObject object;
    DRIVER(cuUserObjectCreate, &object, (void *)&destroyed, raise_flag, 1,
           CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    DRIVER(cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    gs_notes_user_object(graph);
    CUgraphExec executable = instantiate(graph);
    assert_false(destroyed);
    update(executable, CAPTURE(.beta = 0.5));
    assert_int_equal(launch(executable, 1).fine, 2);
    /* The real driver destroys it when it likes. */
    assert_true(destroyed || rig_is_real);
    destroy_executable(executable);
    await_no_buffers();
}

TEST(each_instance_has_its_own_scratch_and_graphs_leave_some_for_other_calls)
{
    struct gs_verifier *roomy = rig_replace_verifier(2 << 20);
    CUgraph graph = CAPTURE(.beta = 0);
    CUgraphExec executables[5];
    assert_int_equal(buffers_of_graphs(), 0);
    for (size_t i = 0; i < GS_COUNT(executables); i++) {
        struct counts counts = launch(executables[i] = instance_of(graph), 1);
        assert_int_equal(i < 3 ? counts.fine : counts.unchecked[GS_CAUSE_no_memory], 2);
    }
    struct trial trial = TRIAL("f32", "cublasSgemm_v2", 8, 8, 8);
    enqueue(&trial, (struct gs_check){0});
    assert_int_equal(take_all().fine, 1);
    for (size_t i = 0; i < GS_COUNT(executables); i++)
        destroy_executable(executables[i]);
    destroy(graph);
    rig_verifier = roomy;
}

TEST(branches_share_scratch_only_where_the_graph_orders_them)
{
    CUgraph parent;
    DRIVER(cuGraphCreate, &parent, 0);
    CUgraphNode root = add_child(parent, NULL, CAPTURE(.beta = 0.5));
    add_child(parent, add_child(parent, root, CAPTURE(.beta = 0.5)), CAPTURE(.beta = 0));
    add_child(parent, root, CAPTURE(.beta = 0.5, .dropped = 8));
    CUgraphExec executable = instantiate(parent);
    struct counts counts = launch(executable, 20);
    assert_int_equal(counts.fine, 120);
    assert_int_equal(counts.wrong, 40);
    assert_int_equal(buffers_of_graphs(), 4);
    destroy_executable(executable);
    await_no_buffers();
}

/* As XLA updates its graphs. */
TEST(a_replaced_child_graph_keeps_its_scratch)
{
    CUgraph parent;
    DRIVER(cuGraphCreate, &parent, 0);
    CUgraphNode node =
        add_child(parent, add_child(parent, NULL, CAPTURE(.beta = 0.5)), CAPTURE(.beta = 0));
    CUgraphExec executable = instance_of(parent);
    replace_child(executable, node, CAPTURE(.beta = 0.5, .dropped = 8));
    struct counts counts = launch(executable, 3);
    assert_int_equal(counts.fine, 6);
    assert_int_equal(counts.wrong, 6);
    assert_int_equal(buffers_of_graphs(), 2);

    replace_child(executable, node, CAPTURE(.is_opaque = true));
    counts = launch(executable, 3);
    assert_int_equal(counts.unchecked[GS_CAUSE_unknown_setting], 6);
    assert_int_equal(counts.unchecked[GS_CAUSE_graph_changed], 6);
    destroy_executable(executable);
    destroy(parent);
    await_no_buffers();
}

TEST(a_disabled_product_is_unchecked_until_it_is_enabled)
{
    CUgraph graph = CAPTURE(.beta = 0.5);
    CUgraphExec executable = instance_of(graph);
    enable(executable, last_node(graph), false);
    /* The first update keeps our executable, and the second needs another. */
    for (int updates = 0; updates < 3; updates++) {
        if (updates)
            update(executable, CAPTURE(.beta = updates == 1 ? 0.5 : 0));
        struct counts counts = launch(executable, 3);
        assert_int_equal(counts.fine, 3);
        assert_int_equal(counts.unchecked[GS_CAUSE_graph_changed], 3);
    }
    enable(executable, last_node(graph), true);
    assert_int_equal(launch(executable, 3).fine, 6);
    destroy_executable(executable);
    destroy(graph);
}

TEST(a_product_that_was_edited_is_unchecked_in_clones_too)
{
    CUgraph graph = CAPTURE(.beta = 0.5), clone;
    gs_notes_edited(last_node(graph));
    DRIVER(cuGraphClone, &clone, graph);
    gs_notes_copy(clone, NULL, graph);
    destroy(graph);
    CUgraphExec executable = instantiate(clone);
    struct counts counts = launch(executable, 3);
    assert_int_equal(counts.fine, 3);
    assert_int_equal(counts.unchecked[GS_CAUSE_graph_changed], 3);
    destroy_executable(executable);
}

static int changed_notes(CUgraph graph)
{
    struct gs_notes notes = gs_notes_of(graph);
    int changed = 0;
    for (const struct gs_note *note = notes.list; note; note = note->next)
        changed += note->check.cause == GS_CAUSE_graph_changed;
    gs_notes_free(&notes);
    return changed;
}

/* The driver may give a destroyed node's handle to a new one. */
TEST(an_edit_of_a_child_node_marks_all_its_calls_and_none_that_come_later)
{
    CUgraph child = CAPTURE(.beta = 0.5), parent;
    CUgraphNode node;
    DRIVER(cuGraphCreate, &parent, 0);
    DRIVER(cuGraphAddChildGraphNode, &node, parent, NULL, 0, child);
    gs_notes_copy(parent, node, child);
    gs_notes_edited(node);
    gs_notes_copy(parent, node, child);
    assert_int_equal(changed_notes(parent), 2);
    assert_int_equal(changed_notes(child), 0);
    gs_notes_edited(node);
    assert_int_equal(changed_notes(parent), 4);
    destroy(parent);
    gs_notes_edited(node);
    destroy(child);
}

TEST(scratch_that_was_given_up_is_not_used_again)
{
    struct gs_verifier *usual = rig_replace_verifier(16 << 20);
    CUgraphExec executable = instantiate(CAPTURE(.beta = 0.5));
    assert_int_equal(launch(executable, 1).fine, 2);
    struct trial trial = TRIAL("f32", "cublasSgemm_v2", 8, 8, 8, .beta = {0.5});
    struct gs_check check = {0};
    gs_check_begin(rig_verifier, &check, &trial.asked);
    assert_true(gs_verifier_vacate(rig_verifier));
    assert_int_equal(rig_run(&trial.done), GS_STATUS_SUCCESS);
    gs_verifier_return(rig_verifier);
    assert_false(gs_check_end(rig_verifier, &check, &trial.asked, true));
    assert_int_equal(check.cause, GS_CAUSE_no_memory);
    assert_int_equal(launch(executable, 1).unchecked[GS_CAUSE_no_memory], 2);

    enqueue(&trial, (struct gs_check){0});
    assert_int_equal(take_all().fine, 1);
    update(executable, CAPTURE(.beta = 0.5));
    assert_int_equal(launch(executable, 1).fine, 2);
    destroy_executable(executable);
    rig_verifier = usual;
}

/* Another GPU's context may be current at a launch, and would get the memory. */
TEST(a_launch_takes_no_scratch)
{
    struct gs_verifier *usual = rig_replace_verifier(16 << 20);
    CUgraphExec executable = instantiate(CAPTURE(.beta = 0.5));
    assert_true(gs_verifier_vacate(rig_verifier));
    assert_int_equal(launch(executable, 1).unchecked[GS_CAUSE_no_memory], 2);
    assert_int_equal(gs_scratch_size(&rig_verifier->scratch), 0);
    update(executable, CAPTURE(.beta = 0.5));
    assert_int_equal(launch(executable, 1).fine, 2);
    destroy_executable(executable);
    rig_verifier = usual;
}

TEST(a_budget_thins_the_checks_in_a_graph)
{
    CUgraphExec executable = instantiate(CAPTURE(.beta = 0.5, .rest = 50));
    int checked = launch(executable, 100).fine;
    assert_in_range(checked, 2, 50);
    destroy_executable(executable);
}

TEST(graphs_share_one_budget)
{
    struct gs_verifier *usual = rig_replace_verifier(16 << 20);
    const float rests[] = {1e-6F, 1e9F, 1e-6F};
    for (size_t i = 0; i < GS_COUNT(rests); i++) {
        CUgraphExec executable = instantiate(CAPTURE(.beta = 0.5, .rest = rests[i]));
        int checked = launch(executable, 10).fine;
        /* The first two launches are free. */
        assert_in_range(checked, i ? 4 : 15, i ? 4 : 20);
        destroy_executable(executable);
    }
    rig_verifier = usual;
}

TEST(streams_do_not_share_scratch)
{
    enum { STREAMS = 6, ROUNDS = 40 };
    struct trial trials[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        int64_t side = rig_is_real ? 512 : 16;
        trials[i] =
            TRIAL("f32", "cublasSgemm_v2", side, side, 32, .beta = {0.5}, .seed = (uint64_t)i);
        struct gs_call *call = &trials[i].done;
        size_t bytes = (size_t)(side * side) * sizeof(float);
        void *own = rig_allocate(bytes);
        rig_copy(own, call->pointers.d, bytes);
        call->pointers.a = rig_data(GS_R_32F, RIG_normal, false, (size_t)side * 32);
        call->pointers.b = rig_data(GS_R_32F, RIG_normal, true, (size_t)side * 32);
        call->pointers.c = call->pointers.d = own;
        gs_cu.StreamCreate((CUstream *)&call->stream, CU_STREAM_NON_BLOCKING);
        trials[i].asked = *call;
    }
    take_all();
    rig_drop_terms(&trials[0].done, 3);
    for (int i = 0; i < STREAMS * ROUNDS; i++)
        enqueue(&trials[i % STREAMS], (struct gs_check){0});
    for (int i = 0; i < STREAMS; i++)
        gs_cu.StreamSynchronize(trials[i].done.stream);
    struct counts counts = take_all();
    assert_int_equal(counts.wrong, ROUNDS);
    assert_int_equal(counts.fine, (STREAMS - 1) * ROUNDS);
}

TEST(results_that_were_overwritten_are_counted_as_lost)
{
    struct trial trial = TRIAL("f32", "cublasSgemm_v2", 1, 1, 1);
    for (int i = 0; i < GS_RING_ENTRIES + 100; i++)
        enqueue(&trial, (struct gs_check){0});
    int fine = take_all().fine;
    assert_int_equal(fine, GS_RING_ENTRIES);
    assert_int_equal(gs_verifier_lost(rig_verifier), 100);
    assert_false(gs_verifier_awaits(rig_verifier));
}

static struct trial repeated;

static int sgemm_again(void *handle, int transa, int transb, int m, int n, int k, const void *alpha,
                       const void *a, int lda, const void *b, int ldb, const void *beta, void *c,
                       int ldc)
{
    (void)handle, (void)transa, (void)transb, (void)m, (void)n, (void)k, (void)alpha, (void)a,
        (void)lda, (void)b, (void)ldb, (void)beta, (void)ldc;
    struct gs_call call = repeated.done;
    assert_ptr_not_equal(c, call.pointers.d);
    call.pointers.c = call.pointers.d = c;
    return rig_run(&call);
}

TEST(a_repeat_tells_a_defect_from_an_accident)
{
    const struct gs_cublas again = {.entry[GS_API_cublasSgemm_v2] = (void *)sgemm_again};
    for (int accident = 0; accident < 2; accident++) {
        struct gs_result result;
        repeated = TRIAL("f32", "cublasSgemm_v2", 32, 32, 32, .beta = {1});
        repeated.check.repeat_with = &again;
        if (accident)
            repeated.tamper = rig_spoil_element, repeated.amount = 1;
        else
            rig_drop_terms(&repeated.done, 1);
        assert_true(rig_try(&repeated, &result));
        assert_int_equal(result.verdict.repeat, accident ? GS_REPEAT_different : GS_REPEAT_same);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launch_of_a_graph_is_checked_also_after_an_update),
        cmocka_unit_test(an_update_may_change_what_the_checks_need),
        cmocka_unit_test(an_update_lets_go_of_the_earlier_graphs_user_objects),
        cmocka_unit_test(each_instance_has_its_own_scratch_and_graphs_leave_some_for_other_calls),
        cmocka_unit_test(branches_share_scratch_only_where_the_graph_orders_them),
        cmocka_unit_test(a_replaced_child_graph_keeps_its_scratch),
        cmocka_unit_test(a_disabled_product_is_unchecked_until_it_is_enabled),
        cmocka_unit_test(a_product_that_was_edited_is_unchecked_in_clones_too),
        cmocka_unit_test(an_edit_of_a_child_node_marks_all_its_calls_and_none_that_come_later),
        cmocka_unit_test(scratch_that_was_given_up_is_not_used_again),
        cmocka_unit_test(a_launch_takes_no_scratch),
        cmocka_unit_test(a_budget_thins_the_checks_in_a_graph),
        cmocka_unit_test(graphs_share_one_budget),
        cmocka_unit_test(streams_do_not_share_scratch),
        cmocka_unit_test(results_that_were_overwritten_are_counted_as_lost),
        cmocka_unit_test(a_repeat_tells_a_defect_from_an_accident),
    };
    return cmocka_run_group_tests(tests, rig_set_up, NULL);
}
