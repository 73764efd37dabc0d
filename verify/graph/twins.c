#include "verify/graph/twins.h"

#include <stdlib.h>
#include <string.h>

#include "verify/graph/instrument.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { DISABLED = 1, SET = 2 };

struct twin {
    UT_hash_handle hh;
    CUgraphExec theirs, ours; /* ours is NULL while `cause` says why */
    int cause;
    pthread_mutex_t lock;
    struct gs_verifier *_Atomic home; /* in whose context it is */
    struct gs_verifier *verifier;     /* the same, or NULL if ours will not be made again */
    struct gs_owner *owner;
    uint64_t generation; /* of the scratch that ours uses */
    cuuint64_t flags;
    bool has_new_scratch;

    /* The program names nodes by the graph that it instantiated, also after updates. */
    struct gs_outline outline;
    uint8_t *changes; /* what it has done to each */
    bool is_paired;   /* they have the same numbers in the latest graph */
    struct gs_instrumented copy;

    /* The driver orders the launches of one executable, and this those of two. */
    CUevent launched;
    uint64_t version, last_version; /* of ours; 0 stands for theirs */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct twin *twins;

static struct twin *find(CUgraphExec executable)
{
    struct twin *twin;
    HASH_FIND_PTR(twins, &executable, twin);
    return twin;
}

/* NULL, or the twin with its lock held. */
static struct twin *hold(CUgraphExec executable)
{
    pthread_mutex_lock(&lock);
    struct twin *twin = find(executable);
    pthread_mutex_unlock(&lock);
    if (twin)
        pthread_mutex_lock(&twin->lock);
    return twin;
}

/* The driver keeps what a launch uses until it has finished. */
static void destroy_ours(struct twin *twin)
{
    if (twin->ours)
        gs_cu.GraphExecDestroy(twin->ours);
    if (twin->copy.graph)
        gs_cu.GraphDestroy(twin->copy.graph);
    twin->ours = NULL, twin->copy.graph = NULL;
}

/* Until an update of the whole graph. */
static void drop(struct twin *twin, int cause)
{
    CUstreamCaptureMode mode = gs_driver_relax();
    destroy_ours(twin);
    if (twin->owner)
        gs_cu.UserObjectRelease(twin->owner->object, 1);
    gs_driver_restore(mode);
    twin->owner = NULL, twin->cause = cause;
}

static void drop_for_good(struct twin *twin, int cause)
{
    drop(twin, cause);
    twin->verifier = NULL;
}

static bool is_checked(const struct twin *twin, const struct gs_graph_call *call)
{
    return twin->ours && call->steps && !call->is_off;
}

/* A check runs only while its call's nodes are as cuBLAS made them. */
static void switch_check(struct twin *twin, size_t number)
{
    const struct gs_instrumented *copy = &twin->copy;
    struct gs_graph_call *call = &copy->calls[number];
    bool off = false;
    for (size_t node = call->first; twin->is_paired && node < copy->node_count; node++)
        off |= copy->call_of[node] == number && twin->changes[node];
    for (size_t i = 0; twin->ours && off != call->is_off && i < call->steps; i++)
        if (gs_cu.GraphNodeSetEnabled(twin->ours, copy->handles[call->first_step + i], !off))
            drop(twin, GS_CAUSE_graph_changed);
    call->is_off = off;
}

/* These nodes have new parameters, and stay as enabled as they were. */
static void renew_nodes(struct twin *twin, size_t first, size_t end, bool is_new_executable)
{
    const struct gs_instrumented *copy = &twin->copy;
    for (size_t node = first; node < end; node++)
        twin->changes[node] &= DISABLED;
    for (size_t node = first; twin->ours && twin->is_paired && node < end; node++) {
        size_t number = copy->call_of[node];
        if (is_new_executable && twin->changes[node] &&
            gs_cu.GraphNodeSetEnabled(twin->ours, copy->handles[node], false))
            drop(twin, GS_CAUSE_graph_changed);
        if (number != GS_NO_NODE && (twin->changes[node] || copy->calls[number].is_off))
            switch_check(twin, number);
    }
}

/* What an update replaces: all of the graph, or one child. */
struct part {
    CUgraphNode child; /* in our copy */
    size_t first, end, first_call, call_count;
};

/* Whether the checks were added in the same places, so that the one can update the other. */
static bool fits(const struct gs_instrumented *old, struct part part,
                 const struct gs_instrumented *fresh)
{
    bool same = fresh->node_count == part.end - part.first && fresh->call_count == part.call_count;
    for (size_t i = 0; same && i < fresh->call_count; i++) {
        const struct gs_graph_call *was = &old->calls[part.first_call + i], *is = &fresh->calls[i];
        same = was->saves == is->saves && was->steps == is->steps;
    }
    for (size_t i = 0; same && i < fresh->node_count; i++) {
        size_t was = old->call_of[part.first + i], is = fresh->call_of[i];
        same = is == GS_NO_NODE ? was == GS_NO_NODE : was == part.first_call + is;
    }
    return same;
}

/* Our executable still goes by the nodes of the copy that it was made from. */
static bool update_ours(struct twin *twin, struct part part, const struct gs_instrumented *fresh)
{
    if (!twin->ours || !twin->is_paired || !fits(&twin->copy, part, fresh) ||
        (part.child
             ? gs_cu.GraphExecSetChild(twin->ours, part.child, fresh->graph)
             : gs_cu.GraphExecUpdate(twin->ours, fresh->graph, &(CUgraphExecUpdateResultInfo){0})))
        return false;
    for (size_t i = 0; i < fresh->call_count; i++) {
        struct gs_graph_call *call = &twin->copy.calls[part.first_call + i];
        call->tag = fresh->calls[i].tag, call->cause = fresh->calls[i].cause;
        call->lane = fresh->calls[i].lane;
    }
    renew_nodes(twin, part.first, part.end, false);
    return true;
}

static bool has_checks(const struct gs_instrumented *copy)
{
    return copy->handle_count > copy->node_count;
}

static void replace_ours(struct twin *twin, struct gs_instrumented *fresh, int cause)
{
    destroy_ours(twin);
    gs_instrumented_free(&twin->copy);
    twin->copy = *fresh;
    *fresh = (struct gs_instrumented){0};
    if (!cause && has_checks(&twin->copy)) {
        CUresult result = gs_cu.GraphInstantiate(&twin->ours, twin->copy.graph, twin->flags);
        if (result != CUDA_SUCCESS)
            twin->ours = NULL, cause = result == CUDA_ERROR_OUT_OF_MEMORY ? GS_CAUSE_no_memory
                                                                          : GS_CAUSE_graph_changed;
    }
    twin->version++;
    if (!twin->ours)
        drop(twin, cause);
    renew_nodes(twin, 0, twin->outline.count, true);
}

/* From here on the calls are only listed. */
static void replace_calls(struct twin *twin, struct part part, const struct gs_instrumented *fresh)
{
    struct gs_instrumented *copy = &twin->copy;
    size_t later = copy->call_count - part.first_call - part.call_count, count = 0;
    struct gs_graph_call *calls = calloc(copy->call_count + fresh->call_count + 1, sizeof *calls);
    if (!calls)
        return;
    for (; count < part.first_call; count++)
        calls[count] = copy->calls[count];
    for (size_t i = 0; i < fresh->call_count; i++)
        calls[count++] =
            (struct gs_graph_call){fresh->calls[i].tag, fresh->calls[i].cause, .first = part.first};
    for (size_t i = copy->call_count - later; i < copy->call_count; i++)
        calls[count++] = copy->calls[i];
    free(copy->calls);
    copy->calls = calls, copy->call_count = count;
}

/* Enters the scratch, and drops a twin that uses memory which has since been given up. */
static bool enter(struct twin *twin, struct gs_verifier *verifier, bool (*how)(struct gs_scratch *))
{
    bool entered = how(&verifier->scratch);
    if (twin->owner && (!entered || twin->generation != verifier->scratch.generation))
        drop(twin, GS_CAUSE_no_memory);
    if (entered)
        twin->generation = verifier->scratch.generation;
    return entered;
}

/* Makes the twin do what `graph` does, in place of the part. */
static void follow(struct twin *twin, struct part part, bool is_child, CUgraph graph,
                   const struct gs_outline *outline, const struct gs_notes *notes)
{
    struct gs_verifier *verifier = twin->verifier;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool pushed = verifier && gs_context_enter(verifier->context, &mode);
    bool entered = pushed && enter(twin, verifier, gs_scratch_enter);
    if (entered && !is_child && !twin->owner)
        twin->owner = gs_owner_create();
    struct gs_instrumented fresh;
    int cause =
        gs_instrument(&fresh, &(struct gs_instrumenting){
                                  graph, outline, notes, twin->owner ? verifier : NULL, twin->owner,
                                  is_child ? twin->copy.calls + part.first_call : NULL,
                                  part.call_count, is_child});
    if (!verifier || (is_child && !twin->ours))
        cause = twin->cause ? twin->cause : GS_CAUSE_graph_changed;
    if (!cause && !is_child &&
        gs_cu.GraphRetainUserObject(fresh.graph, twin->owner->object, 1, 0) != CUDA_SUCCESS)
        cause = GS_CAUSE_no_memory;
    twin->has_new_scratch = true;
    bool updated = !cause && update_ours(twin, part, &fresh);
    if (!updated && is_child) {
        drop(twin, cause ? cause : GS_CAUSE_graph_changed);
        replace_calls(twin, part, &fresh);
    } else if (!updated) {
        replace_ours(twin, &fresh, cause);
    }
    gs_instrumented_free(&fresh);
    if (entered)
        gs_scratch_leave(&verifier->scratch);
    if (pushed)
        gs_context_leave(mode);
}

static struct part whole_of(const struct twin *twin)
{
    return (struct part){NULL, 0, twin->outline.count, 0, twin->copy.call_count};
}

/* A twin without a verifier only reports its calls as unchecked. */
static struct twin *add_twin(CUgraphExec executable)
{
    struct twin *twin = calloc(1, sizeof *twin);
    if (!twin)
        return NULL;
    twin->theirs = executable, twin->cause = GS_CAUSE_graph_changed;
    pthread_mutex_init(&twin->lock, NULL);
    pthread_mutex_lock(&lock);
    HASH_ADD_PTR(twins, theirs, twin);
    bool added = twin->hh.tbl;
    pthread_mutex_unlock(&lock);
    if (!added) {
        free(twin);
        return NULL;
    }
    pthread_mutex_lock(&twin->lock);
    return twin;
}

static void prepare(struct twin *twin, CUgraph graph, const struct gs_notes *notes)
{
    struct gs_verifier *verifier = NULL;
    CUstreamCaptureMode mode;
    for (const struct gs_note *note = notes->list; note && !verifier; note = note->next)
        verifier = note->verifier;
    twin->cause = GS_CAUSE_graph_kind;
    if (!verifier || !gs_context_enter(verifier->context, &mode))
        return;
    twin->is_paired = gs_outline_read(&twin->outline, graph) &&
                      (twin->changes = calloc(twin->outline.count + 1, 1));
    if (!twin->is_paired)
        gs_outline_free(&twin->outline);
    else if (!twin->outline.is_exotic && !gs_cu.GraphExecGetFlags(twin->theirs, &twin->flags) &&
             !(twin->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) &&
             !gs_cu.EventCreate(&twin->launched, CU_EVENT_DISABLE_TIMING))
        twin->home = twin->verifier = verifier;
    gs_context_leave(mode);
}

void gs_twin_instantiate(CUgraphExec executable, CUgraph graph)
{
    gs_twin_destroy(executable); /* an earlier one may have ended with its context */
    struct gs_notes notes = gs_notes_of(graph);
    struct twin *twin = notes.list ? add_twin(executable) : NULL;
    if (twin) {
        prepare(twin, graph, &notes);
        follow(twin, whole_of(twin), false, graph, &twin->outline, &notes);
        pthread_mutex_unlock(&twin->lock);
    }
    gs_notes_free(&notes);
}

void gs_twin_update(CUgraphExec executable, CUgraph graph)
{
    struct gs_notes notes = gs_notes_of(graph);
    struct gs_outline outline = {0};
    struct twin *twin = hold(executable);
    if (twin || (notes.list && (twin = add_twin(executable)))) {
        if (twin->verifier && !gs_outline_read(&outline, graph)) {
            gs_outline_free(&outline);
            drop_for_good(twin, GS_CAUSE_graph_kind);
        }
        bool pairs = twin->verifier && gs_outlines_pair(&twin->outline, &outline);
        /* Nodes stay disabled, and we could not tell which. */
        for (size_t i = 0; twin->verifier && !pairs && i < twin->outline.count; i++)
            if (twin->changes[i] & DISABLED)
                drop_for_good(twin, GS_CAUSE_graph_changed);
        /* The copy that we keep would keep the earlier graph's user objects too. */
        if (!twin->is_paired || twin->copy.has_user_objects)
            destroy_ours(twin);
        twin->is_paired = pairs;
        follow(twin, whole_of(twin), false, graph, &outline, &notes);
        pthread_mutex_unlock(&twin->lock);
    }
    gs_outline_free(&outline);
    gs_notes_free(&notes);
}

/* The node's number; or GS_NO_NODE, and then what was done to it can never be known. */
static size_t number_of(struct twin *twin, CUgraphNode node)
{
    size_t number = twin->is_paired ? gs_outline_find(&twin->outline, node) : GS_NO_NODE;
    if (number == GS_NO_NODE && twin->verifier)
        drop_for_good(twin, GS_CAUSE_graph_changed);
    return number;
}

static struct part child_of(const struct twin *twin, size_t node)
{
    const struct gs_instrumented *copy = &twin->copy;
    struct part part = {twin->ours ? copy->handles[node] : NULL, node + 1,
                        twin->outline.nodes[node].end, 0, 0};
    for (const struct gs_graph_call *call = copy->calls; call < copy->calls + copy->call_count;
         call++) {
        part.first_call += call->first < part.first;
        part.call_count += call->first >= part.first && call->first < part.end;
    }
    return part;
}

void gs_twin_replace_child(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    struct gs_notes notes = gs_notes_of(child);
    struct gs_outline outline = {0};
    struct twin *twin = hold(executable);
    size_t number = twin ? number_of(twin, node) : GS_NO_NODE;
    if (number != GS_NO_NODE) {
        if (!gs_outline_read(&outline, child)) {
            gs_outline_free(&outline);
            drop(twin, GS_CAUSE_graph_kind);
        }
        follow(twin, child_of(twin, number), true, child, &outline, &notes);
    }
    if (twin)
        pthread_mutex_unlock(&twin->lock);
    gs_outline_free(&outline);
    gs_notes_free(&notes);
}

struct change {
    uint8_t made, undone;
    gs_node_setter *set;
    void *first, *second;
};

static void mirror(CUgraphExec executable, CUgraphNode node, struct change change)
{
    struct twin *twin = hold(executable);
    if (!twin)
        return;
    size_t number = number_of(twin, node);
    if (number != GS_NO_NODE)
        twin->changes[number] = (twin->changes[number] | change.made) & ~change.undone;
    if (number != GS_NO_NODE && twin->ours) {
        if (change.set(twin->ours, twin->copy.handles[number], change.first, change.second))
            drop(twin, GS_CAUSE_graph_changed);
        else if (twin->copy.call_of[number] != GS_NO_NODE)
            switch_check(twin, twin->copy.call_of[number]);
    }
    pthread_mutex_unlock(&twin->lock);
}

static CUresult set_enabled(CUgraphExec executable, CUgraphNode node, void *enabled, void *unused)
{
    (void)unused;
    return gs_cu.GraphNodeSetEnabled(executable, node, *(bool *)enabled);
}

void gs_twin_enable(CUgraphExec executable, CUgraphNode node, bool enabled)
{
    mirror(executable, node,
           (struct change){enabled ? 0 : DISABLED, enabled ? DISABLED : 0, set_enabled, &enabled,
                           NULL});
}

void gs_twin_set(CUgraphExec executable, CUgraphNode node, gs_node_setter *set, void *first,
                 void *second)
{
    mirror(executable, node, (struct change){SET, 0, set, first, second});
}

void gs_twin_destroy(CUgraphExec executable)
{
    pthread_mutex_lock(&lock);
    struct twin *twin = find(executable);
    if (twin)
        HASH_DEL(twins, twin);
    pthread_mutex_unlock(&lock);
    if (!twin)
        return;
    drop(twin, 0);
    if (twin->launched)
        gs_cu.EventDestroy(twin->launched);
    gs_instrumented_free(&twin->copy);
    gs_outline_free(&twin->outline);
    free(twin->changes);
    free(twin);
}

/* An event can be recorded only in its own context, or in a green one within that. */
static bool is_at_home(const struct gs_verifier *verifier, CUstream stream)
{
    CUcontext context = NULL;
    void *green = NULL;
    return !gs_cu.StreamGetCtx(stream, &context) &&
           (context == verifier->context || (!gs_cu.StreamGetGreenCtx(stream, &green) && green));
}

static CUresult launch_in_order(struct twin *twin, gs_graph_launcher *launch, CUstream stream,
                                bool ours)
{
    uint64_t version = ours ? twin->version : 0;
    if (twin->launched && version != twin->last_version)
        gs_cu.StreamWaitEvent(stream, twin->launched, 0);
    CUresult result = launch(ours ? twin->ours : twin->theirs, stream);
    if (result != CUDA_SUCCESS)
        return result;
    twin->last_version = version;
    if (twin->verifier && gs_cu.EventRecord(twin->launched, stream) != CUDA_SUCCESS)
        drop_for_good(twin, GS_CAUSE_graph_kind);
    return result;
}

static bool launch_ours(struct twin *twin, gs_graph_launcher *launch, CUstream stream, uint32_t tag)
{
    struct gs_verifier *verifier = twin->verifier;
    CUstreamCaptureMode mode = gs_driver_relax();
    bool entered = enter(twin, verifier, gs_scratch_enter_if_present);
    if (twin->ours && twin->has_new_scratch &&
        !gs_scratch_zero(&verifier->scratch, twin->owner, stream))
        drop(twin, GS_CAUSE_no_memory);
    if (twin->ours && atomic_exchange(&verifier->launch_tag, tag) != tag)
        gs_cu.StreamWriteValue32(stream, (CUdeviceptr)&verifier->common->launch_tag, tag, 0);
    gs_driver_restore(mode);
    twin->has_new_scratch = false;
    bool launched = twin->ours && launch_in_order(twin, launch, stream, true) == CUDA_SUCCESS;
    if (twin->ours && !launched)
        drop(twin, GS_CAUSE_no_memory);
    if (entered)
        gs_scratch_leave(&verifier->scratch);
    return launched;
}

static void account(const struct twin *twin, gs_left_out *left_out)
{
    const struct gs_instrumented *copy = &twin->copy;
    int64_t awaited = 0;
    for (size_t i = 0; i < copy->call_count; i++) {
        const struct gs_graph_call *call = &copy->calls[i];
        int cause = call->cause    ? call->cause
                    : !twin->ours  ? twin->cause
                    : call->is_off ? GS_CAUSE_graph_changed
                                   : 0;
        if (cause)
            left_out(call->tag, cause);
        awaited += is_checked(twin, call) ? call->awaited : 0;
    }
    if (twin->verifier)
        twin->verifier->awaited += awaited;
}

CUresult gs_twin_launch(gs_graph_launcher *launch, CUgraphExec executable, CUstream stream,
                        uint32_t tag, gs_left_out *left_out)
{
    struct twin *twin = hold(executable);
    if (!twin)
        return launch(executable, stream);
    if (twin->verifier && !is_at_home(twin->verifier, stream))
        drop_for_good(twin, GS_CAUSE_graph_kind);
    CUresult result =
        twin->verifier && twin->ours && left_out && launch_ours(twin, launch, stream, tag)
            ? CUDA_SUCCESS
            : launch_in_order(twin, launch, stream, false);
    if (result == CUDA_SUCCESS && left_out)
        account(twin, left_out);
    pthread_mutex_unlock(&twin->lock);
    return result;
}

/* What they had in the driver has gone with it. */
void gs_twins_end(const struct gs_verifier *verifier)
{
    pthread_mutex_lock(&lock);
    for (struct twin *twin = twins; twin; twin = twin->hh.next) {
        if (twin->home != verifier)
            continue;
        pthread_mutex_lock(&twin->lock);
        twin->ours = NULL, twin->copy.graph = NULL, twin->launched = NULL, twin->owner = NULL;
        twin->verifier = NULL, twin->cause = GS_CAUSE_no_kernels;
        twin->home = NULL;
        pthread_mutex_unlock(&twin->lock);
    }
    pthread_mutex_unlock(&lock);
}
