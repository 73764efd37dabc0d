#include "verify/graph/instrument.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "verify/verifier/fingerprints.h"

enum { MOST_LANES = 32 };

struct work {
    const struct gs_instrumenting *task;
    struct gs_instrumented *copy;
    struct gs_outline outline; /* of the copy, before anything is added */
    struct listed {
        size_t first;
        const struct gs_note *note;
    } * listed;
    CUgraph graph; /* that takes the next step */
    size_t handle_room;
};

static int by_first_node(const void *left, const void *right)
{
    return GS_COMPARE(((const struct listed *)left)->first, ((const struct listed *)right)->first);
}

static size_t first_node(const struct gs_outline *outline, const struct gs_note *note)
{
    size_t first = GS_NO_NODE;
    for (size_t i = 0; i < note->own_count; i++)
        first = GS_MIN(first, gs_outline_find(outline, note->nodes[i]));
    return first;
}

static int claim_nodes(const struct work *work, size_t call)
{
    const struct gs_note *note = work->listed[call].note;
    if (note->check.cause)
        return note->check.cause;
    if (work->task->verifier && note->verifier != work->task->verifier)
        return GS_CAUSE_graph_kind;
    for (size_t i = 0; i < note->own_count; i++) {
        size_t node = gs_outline_find(work->task->outline, note->nodes[i]);
        if (node == GS_NO_NODE || work->copy->call_of[node] != GS_NO_NODE)
            return GS_CAUSE_graph_changed;
        work->copy->call_of[node] = call;
    }
    return 0;
}

static bool list_calls(struct work *work)
{
    const struct gs_outline *outline = work->task->outline;
    struct gs_instrumented *copy = work->copy;
    size_t count = 0;
    for (const struct gs_note *note = work->task->notes->list; note; note = note->next)
        count++;
    work->listed = calloc(count + 1, sizeof *work->listed);
    copy->calls = calloc(count + 1, sizeof *copy->calls);
    copy->call_of = malloc((outline->count + 1) * sizeof *copy->call_of);
    if (!work->listed || !copy->calls || !copy->call_of)
        return false;
    for (; copy->node_count < outline->count; copy->node_count++)
        copy->call_of[copy->node_count] = GS_NO_NODE;
    for (const struct gs_note *note = work->task->notes->list; note; note = note->next)
        work->listed[copy->call_count++] = (struct listed){first_node(outline, note), note};
    qsort(work->listed, count, sizeof *work->listed, by_first_node);
    for (size_t i = 0; i < copy->call_count; i++) {
        const struct gs_check *check = &work->listed[i].note->check;
        copy->calls[i] =
            (struct gs_graph_call){check->tag, claim_nodes(work, i), .first = work->listed[i].first,
                                   .place = (uint32_t)i + 1};
    }
    return true;
}

/* For each lane, the place of the latest call on it that is sure to be checked by some point. */
struct clock {
    uint32_t places[MOST_LANES];
};

static void advance(struct clock *clock, const struct clock *other)
{
    for (int lane = 0; lane < MOST_LANES; lane++)
        clock->places[lane] = GS_MAX(clock->places[lane], other->places[lane]);
}

/*
 * Calls share a lane, and so their scratch, only if the graph itself orders them: an edge between
 * two branches could deadlock them. Edges from later nodes are overlooked, which may waste a lane.
 */
static bool choose_lanes(const struct work *work)
{
    const struct gs_outline *outline = &work->outline;
    struct clock *clocks = calloc(outline->count + 1, sizeof *clocks), latest = {{0}};
    for (size_t i = 0; clocks && i < outline->count; i++) {
        const struct gs_outline_node *node = &outline->nodes[i];
        if (node->parent != GS_NO_NODE)
            clocks[i] = clocks[node->parent];
        for (size_t edge = node->first_edge; edge < node->edge_end; edge++) {
            size_t from = outline->edges[edge].from;
            for (size_t inner = from; from < i && inner < outline->nodes[from].end; inner++)
                advance(&clocks[i], &clocks[inner]);
        }
        size_t number = work->copy->call_of[i];
        struct gs_graph_call *call = number == GS_NO_NODE ? NULL : &work->copy->calls[number];
        if (!call || call->first != i || call->cause)
            continue;
        while (call->lane < MOST_LANES && clocks[i].places[call->lane] != latest.places[call->lane])
            call->lane++;
        if (call->lane == MOST_LANES)
            call->cause = GS_CAUSE_no_memory;
        else
            clocks[i].places[call->lane] = latest.places[call->lane] = call->place;
    }
    bool chosen = clocks;
    free(clocks);
    return chosen;
}

static bool keep_lanes(const struct work *work)
{
    const struct gs_instrumenting *task = work->task;
    for (size_t i = 0; i < GS_MIN(work->copy->call_count, task->replaced_count); i++) {
        work->copy->calls[i].lane = task->replaced[i].lane;
        work->copy->calls[i].place = task->replaced[i].place;
    }
    return work->copy->call_count == task->replaced_count;
}

static bool add_step(const struct gs_steps *steps, struct gs_step step)
{
    struct work *work = steps->context;
    struct gs_instrumented *copy = work->copy;
    if (copy->handle_count == work->handle_room) {
        CUgraphNode *grown = realloc(copy->handles, 2 * work->handle_room * sizeof(CUgraphNode));
        if (!grown)
            return false;
        copy->handles = grown, work->handle_room *= 2;
    }
    CUDA_KERNEL_NODE_PARAMS kernel = {.func = step.kernel,
                                      .gridDimX = step.blocks,
                                      .gridDimY = 1,
                                      .gridDimZ = 1,
                                      .blockDimX = GS_THREADS,
                                      .blockDimY = 1,
                                      .blockDimZ = 1,
                                      .sharedMemBytes = step.shared_bytes,
                                      .kernelParams = (void *[]){step.job}};
    return gs_cu.GraphAddKernelNode(&copy->handles[copy->handle_count++], work->graph, NULL, 0,
                                    &kernel) == CUDA_SUCCESS;
}

static bool add_steps(struct work *work, struct gs_graph_call *call, const struct gs_note *note)
{
    const struct gs_instrumenting *task = work->task;
    struct gs_scratch *scratch = &task->verifier->scratch;
    struct gs_check check = note->check;
    const struct gs_steps steps = {task->verifier,      &check,      NULL,     note->products,
                                   note->product_count, call->place, add_step, work};
    struct gs_needs needs = gs_steps_needs(&steps);
    struct gs_fingerprint_needs prints = gs_fingerprint_needs(&steps);
    if (needs.jobs == 0 && prints.jobs == 0)
        return true;
    check.destination = (struct gs_destination){.lane = call->lane, .owner = task->owner};
    struct gs_buffer *state = gs_scratch_take(
        scratch, GS_BUFFER_STATE, GS_MAX(needs.state, sizeof(struct gs_state)), &check.destination);
    if (state && needs.saved)
        check.saved = gs_scratch_take(scratch, GS_BUFFER_PLAIN, needs.saved, &check.destination);
    if (!state || (needs.saved && !check.saved)) {
        call->cause = GS_CAUSE_no_memory;
        return true;
    }
    const struct gs_outline_node *first = &work->outline.nodes[call->first];
    work->graph = first->graph;
    call->first_step = work->copy->handle_count;
    bool added = gs_steps_before(&steps);
    /* A child can be replaced only by one with the same nodes, which may have another beta. */
    bool is_in_child = task->is_child || first->parent != GS_NO_NODE;
    if (added && needs.jobs && !needs.saved && is_in_child)
        added = add_step(&steps, (struct gs_step){task->verifier->kernels[GS_KERNEL_save], 1, 0,
                                                  &(struct gs_job){0}});
    if (added && prints.jobs)
        added = prints.overwrites ? gs_fingerprint_before(&steps, state)
                                  : !is_in_child || gs_fingerprint_idle(&steps, state, false);
    call->saves = work->copy->handle_count - call->first_step;
    added = added && gs_steps_after(&steps, &needs, state) &&
            (!prints.jobs || gs_fingerprint_after(&steps, prints.jobs, state));
    call->awaited = (needs.jobs && check.rest == 0) + (prints.jobs > 0);
    call->steps = work->copy->handle_count - call->first_step;
    return added;
}

static const struct gs_graph_call *checked_call(const struct gs_instrumented *copy, size_t node)
{
    size_t number = copy->call_of[node];
    return number != GS_NO_NODE && copy->calls[number].steps ? &copy->calls[number] : NULL;
}

struct link {
    size_t from, to;
    CUgraph graph;
};

static int by_ends(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->to != b->to ? GS_COMPARE(a->to, b->to) : GS_COMPARE(a->from, b->from);
}

enum { FOLLOWS_ITS_OWN = 1, PRECEDES_ITS_OWN = 2 };

/* An edge into a product now ends at its first save, and one out of it begins at its last step. */
static bool move_edges(const struct work *work, uint8_t *inner, struct link *links, size_t *count)
{
    const struct gs_instrumented *copy = work->copy;
    for (size_t i = 0; i < work->outline.edge_count; i++) {
        const struct gs_edge *edge = &work->outline.edges[i];
        const struct gs_graph_call *source = checked_call(copy, edge->from),
                                   *target = checked_call(copy, edge->to);
        struct link link = {source ? source->first_step + source->steps - 1 : edge->from,
                            target && target->saves ? target->first_step : edge->to,
                            work->outline.nodes[edge->to].graph};
        if (source == target) {
            inner[edge->from] |= PRECEDES_ITS_OWN, inner[edge->to] |= FOLLOWS_ITS_OWN;
        } else if (link.from != edge->from || link.to != edge->to) {
            links[(*count)++] = link;
            if (!gs_edge_remove(link.graph, copy->handles[edge->from], copy->handles[edge->to],
                                edge->data))
                return false;
        }
    }
    return true;
}

static void link_steps(const struct work *work, const uint8_t *inner, struct link *links,
                       size_t *count)
{
    for (size_t node = 0; node < work->outline.count; node++) {
        const struct gs_graph_call *call = checked_call(work->copy, node);
        if (!call)
            continue;
        CUgraph graph = work->outline.nodes[node].graph;
        size_t first_check = call->first_step + call->saves;
        if (call->saves && !(inner[node] & FOLLOWS_ITS_OWN))
            links[(*count)++] = (struct link){first_check - 1, node, graph};
        if (!(inner[node] & PRECEDES_ITS_OWN))
            links[(*count)++] = (struct link){node, first_check, graph};
        for (size_t i = 1; node == call->first && i < call->steps; i++)
            if (i != call->saves)
                links[(*count)++] =
                    (struct link){call->first_step + i - 1, call->first_step + i, graph};
    }
}

static bool connect(const struct work *work)
{
    const struct gs_instrumented *copy = work->copy;
    struct link *links =
        calloc(work->outline.edge_count + copy->node_count + copy->handle_count + 1, sizeof *links);
    uint8_t *inner = calloc(copy->node_count + 1, 1);
    size_t count = 0;
    bool connected = links && inner && move_edges(work, inner, links, &count);
    if (connected) {
        link_steps(work, inner, links, &count);
        qsort(links, count, sizeof *links, by_ends);
    }
    for (size_t i = 0; connected && i < count; i++)
        if (i == 0 || by_ends(&links[i - 1], &links[i]) != 0)
            connected = gs_edge_add(links[i].graph, copy->handles[links[i].from],
                                    copy->handles[links[i].to], 0);
    free(links);
    free(inner);
    return connected;
}

static int add_checks(struct work *work)
{
    const struct gs_instrumenting *task = work->task;
    struct gs_instrumented *copy = work->copy;
    int cause = gs_graph_copy(&copy->graph, task->graph, task->outline, task->notes);
    if (cause)
        return cause;
    work->handle_room = copy->node_count + 1;
    if (!gs_outline_read(&work->outline, copy->graph) ||
        !gs_outline_is_copy(&work->outline, task->outline) ||
        !(copy->handles = calloc(work->handle_room, sizeof(CUgraphNode))))
        return GS_CAUSE_graph_kind;
    for (; copy->handle_count < copy->node_count; copy->handle_count++)
        copy->handles[copy->handle_count] = work->outline.nodes[copy->handle_count].handle;
    if (!(task->is_child ? keep_lanes(work) : choose_lanes(work)))
        return GS_CAUSE_graph_changed;
    for (size_t i = 0; i < copy->call_count; i++)
        if (!copy->calls[i].cause && !add_steps(work, &copy->calls[i], work->listed[i].note))
            return GS_CAUSE_graph_kind;
    return connect(work) ? 0 : GS_CAUSE_graph_kind;
}

int gs_instrument(struct gs_instrumented *copy, const struct gs_instrumenting *task)
{
    struct work work = {task, copy, .listed = NULL};
    *copy = (struct gs_instrumented){.has_user_objects = task->notes->has_user_objects};
    /* The program may trap on floating-point exceptions, or read their flags. */
    fenv_t theirs;
    feholdexcept(&theirs);
    int cause = list_calls(&work) && task->verifier ? add_checks(&work) : GS_CAUSE_no_memory;
    fesetenv(&theirs);
    gs_outline_free(&work.outline);
    free(work.listed);
    return cause;
}

void gs_instrumented_free(struct gs_instrumented *copy)
{
    if (copy->graph)
        gs_cu.GraphDestroy(copy->graph);
    free(copy->handles);
    free(copy->call_of);
    free(copy->calls);
    *copy = (struct gs_instrumented){0};
}
