#include "verify/graph/notes.h"

#include <stdlib.h>

#include "verify/graph/outline.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct record {
    CUgraph graph;
    CUgraph home; /* for the body of a conditional node, the outermost graph */
    bool has_bodies;
    struct gs_notes notes;
    UT_hash_handle hh;
};

/* A node that the records' notes name. Its handle may pass to a new node, so edits are numbered. */
struct watch {
    CUgraphNode node;
    size_t uses;
    uint64_t last_edit;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct record *records;
static struct watch *watches;
static uint64_t edits;

static struct record *find(CUgraph graph)
{
    struct record *record;
    HASH_FIND_PTR(records, &graph, record);
    return record;
}

static struct record *find_or_add(CUgraph graph)
{
    struct record *record = find(graph);
    if (record || !(record = calloc(1, sizeof *record)))
        return record;
    record->graph = graph;
    HASH_ADD_PTR(records, graph, record);
    if (record->hh.tbl)
        return record;
    free(record);
    return NULL;
}

static struct watch *watch_of(CUgraphNode node)
{
    struct watch *watch;
    HASH_FIND_PTR(watches, &node, watch);
    return watch;
}

static bool watch_node(CUgraphNode node)
{
    struct watch *watch = watch_of(node);
    if (!watch && (watch = calloc(1, sizeof *watch))) {
        watch->node = node;
        HASH_ADD_PTR(watches, node, watch);
        if (!watch->hh.tbl)
            free(watch), watch = NULL;
    }
    if (watch)
        watch->uses++;
    return watch;
}

static void unwatch_nodes(const struct gs_note *note, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct watch *watch = watch_of(note->nodes[i]);
        if (watch && --watch->uses == 0) {
            HASH_DEL(watches, watch);
            free(watch);
        }
    }
}

/* All of them or none. */
static bool watch_nodes(struct gs_note *note)
{
    note->edits_before = edits;
    for (size_t i = 0; i < note->node_count; i++)
        if (!watch_node(note->nodes[i])) {
            unwatch_nodes(note, i);
            return false;
        }
    return true;
}

static bool was_edited(const struct gs_note *note)
{
    for (size_t i = 0; i < note->node_count; i++) {
        const struct watch *watch = watch_of(note->nodes[i]);
        if (watch && watch->last_edit > note->edits_before)
            return true;
    }
    return false;
}

static void free_note(struct gs_note *note)
{
    free(note->nodes);
    free(note);
}

void gs_notes_free(struct gs_notes *notes)
{
    for (struct gs_note *note = notes->list, *next; note; note = next) {
        next = note->next;
        free_note(note);
    }
    notes->list = NULL;
}

static struct record *a_body_of(CUgraph graph)
{
    for (struct record *record = records; record; record = record->hh.next)
        if (record->home == graph)
            return record;
    return NULL;
}

void gs_notes_forget(CUgraph graph)
{
    pthread_mutex_lock(&lock);
    struct record *record = find(graph);
    for (bool has_bodies = record && record->has_bodies; record;) {
        HASH_DEL(records, record);
        for (const struct gs_note *note = record->notes.list; note; note = note->next)
            unwatch_nodes(note, note->node_count);
        gs_notes_free(&record->notes);
        free(record);
        record = has_bodies ? a_body_of(graph) : NULL;
    }
    pthread_mutex_unlock(&lock);
}

static void nest(CUgraph graph, CUgraph body)
{
    gs_notes_forget(body);
    pthread_mutex_lock(&lock);
    struct record *outer = find_or_add(graph), *inner = outer ? find_or_add(body) : NULL;
    if (inner)
        outer->has_bodies = true, inner->home = outer->home ? outer->home : graph;
    pthread_mutex_unlock(&lock);
}

/* CUgraphNodeParams, which toolkits before 12.2 lack. */
struct node_parameters {
    int type, reserved[3];
    CUgraph child; /* or a conditional node's handle */
    unsigned condition, body_count;
    const CUgraph *bodies;
};

CUgraph gs_child_in(const void *parameters)
{
    const struct node_parameters *node = parameters;
    return node->type == CU_GRAPH_NODE_TYPE_GRAPH ? node->child : NULL;
}

void gs_notes_add_node(CUgraph graph, const void *parameters)
{
    enum { CONDITIONAL = 13 };
    const struct node_parameters *node = parameters;
    for (unsigned i = 0; node->type == CONDITIONAL && i < node->body_count; i++)
        nest(graph, node->bodies[i]);
}

/* Takes the note over. */
static bool add(CUgraph graph, struct gs_note *note)
{
    pthread_mutex_lock(&lock);
    struct record *record = find_or_add(graph);
    bool in_body = record && record->home;
    if (in_body)
        record = find_or_add(record->home);
    if (record && (in_body || !watch_nodes(note)))
        note->check.cause = GS_CAUSE_graph_kind, note->own_count = note->node_count = 0;
    if (record)
        note->next = record->notes.list, record->notes.list = note;
    else
        free_note(note);
    pthread_mutex_unlock(&lock);
    return record;
}

/* The captured call that this thread is in. */
static _Thread_local struct gs_check *current;

void gs_note_begin(struct gs_verifier *verifier, struct gs_check *check)
{
    current = check, check->lender = verifier;
    gs_cu.GraphGetNodes(check->graph, NULL, &check->earlier_nodes);
}

/* Moves those of `found` that are among the nodes from `taken` on to the front of them. */
static size_t gather(CUgraphNode *nodes, size_t taken, size_t count, const CUgraphNode *found,
                     size_t found_count)
{
    for (size_t i = 0; i < found_count; i++)
        for (size_t at = taken; at < count; at++)
            if (nodes[at] == found[i]) {
                nodes[at] = nodes[taken];
                nodes[taken++] = found[i];
                break;
            }
    return taken;
}

/* The new nodes that the stream now depends on. Another thread may have added others. */
static bool find_nodes(const struct gs_check *check, struct gs_note *note)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *last;
    size_t last_count = 0, count = 0;
    if (gs_cu.StreamGetCaptureInfo(check->destination.stream, &status, NULL, NULL, &last,
                                   &last_count) ||
        status != CU_STREAM_CAPTURE_STATUS_ACTIVE ||
        gs_cu.GraphGetNodes(check->graph, NULL, &count))
        return false;
    if (count <= check->earlier_nodes)
        return true;
    CUgraphNode *all = calloc(count, sizeof(CUgraphNode));
    size_t fresh = count - check->earlier_nodes;
    note->nodes = calloc(fresh, sizeof(CUgraphNode));
    bool found = all && note->nodes && !gs_cu.GraphGetNodes(check->graph, all, &count);
    if (found) {
        memcpy(note->nodes, all + check->earlier_nodes, fresh * sizeof(CUgraphNode));
        note->own_count = gather(note->nodes, 0, fresh, last, last_count);
    }
    for (size_t i = 0; found && i < note->own_count && note->own_count < fresh; i++) {
        uint64_t *data;
        CUgraphNode *before = gs_node_dependencies(note->nodes[i], &data, &count);
        if ((found = before))
            note->own_count = gather(note->nodes, note->own_count, fresh, before, count);
        free(before);
        free(data);
    }
    free(all);
    note->node_count = note->own_count;
    return found;
}

static size_t size_of_note(int64_t products)
{
    return sizeof(struct gs_note) + (size_t)products * sizeof(struct gs_product);
}

bool gs_note_end(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                 bool succeeded)
{
    const struct gs_steps steps = {verifier, check, call, .product_count = gs_plan_products(call)};
    current = NULL;
    if (!succeeded || check->passed_over)
        return false;
    struct gs_note *note = calloc(1, size_of_note(GS_MAX(steps.product_count, 0)));
    if (!note || !check->begun || !find_nodes(check, note))
        check->cause = GS_CAUSE_graph_kind;
    if (!note)
        return false;
    note->verifier = verifier, note->check = *check;
    for (int64_t batch = 0; !note->check.cause && note->product_count < steps.product_count;
         note->product_count++)
        note->check.cause = gs_product_of(&steps, note->product_count, &batch,
                                          &note->products[note->product_count]);
    check->cause = 0;
    if (note->own_count > 0 || note->check.cause)
        return add(check->graph, note);
    free_note(note);
    return false;
}

/* With room for one more node. */
static struct gs_note *copy_note(const struct gs_note *note)
{
    struct gs_note *copy = malloc(size_of_note(note->product_count));
    CUgraphNode *nodes = calloc(note->node_count + 1, sizeof(CUgraphNode));
    if (!copy || !nodes) {
        free(copy);
        free(nodes);
        return NULL;
    }
    memcpy(copy, note, size_of_note(note->product_count));
    for (size_t i = 0; i < note->node_count; i++)
        nodes[i] = note->nodes[i];
    copy->nodes = nodes;
    return copy;
}

struct gs_notes gs_notes_of(CUgraph graph)
{
    pthread_mutex_lock(&lock);
    const struct record *record = find(graph);
    struct gs_notes notes = record ? record->notes : (struct gs_notes){0};
    const struct gs_note *note = notes.list;
    for (notes.list = NULL; note; note = note->next) {
        struct gs_note *copy = copy_note(note);
        if (!copy)
            continue;
        if (was_edited(note))
            copy->check.cause = GS_CAUSE_graph_changed;
        copy->next = notes.list, notes.list = copy;
    }
    pthread_mutex_unlock(&lock);
    return notes;
}

static void move_to_copy(struct gs_note *note, const struct gs_outline *original,
                         const struct gs_outline *copy)
{
    for (size_t i = 0; i < note->node_count; i++) {
        size_t index = copy ? gs_outline_find(original, note->nodes[i]) : GS_NO_NODE;
        note->nodes[i] = index == GS_NO_NODE ? NULL : copy->nodes[index].handle;
    }
}

void gs_notes_copy(CUgraph graph, CUgraphNode child, CUgraph original)
{
    struct gs_notes notes = gs_notes_of(original);
    struct gs_outline theirs = {0}, copied = {0};
    CUgraph copy = graph;
    if (notes.has_user_objects)
        gs_notes_user_object(graph);
    bool alike = notes.list && (!child || !gs_cu.GraphChildGraphNodeGetGraph(child, &copy)) &&
                 gs_outline_read(&theirs, original) && gs_outline_read(&copied, copy) &&
                 gs_outline_is_copy(&copied, &theirs);
    for (struct gs_note *note = notes.list, *next; note; note = next) {
        next = note->next;
        move_to_copy(note, &theirs, alike ? &copied : NULL);
        if (child)
            note->nodes[note->node_count++] = child;
        add(graph, note);
    }
    gs_outline_free(&theirs);
    gs_outline_free(&copied);
}

void gs_notes_edited(CUgraphNode node)
{
    pthread_mutex_lock(&lock);
    struct watch *watch = watch_of(node);
    if (watch)
        watch->last_edit = ++edits;
    pthread_mutex_unlock(&lock);
}

void gs_notes_user_object(CUgraph graph)
{
    pthread_mutex_lock(&lock);
    struct record *record = find_or_add(graph);
    if (record)
        record->notes.has_user_objects = true;
    pthread_mutex_unlock(&lock);
}

void gs_notes_end(const struct gs_verifier *verifier)
{
    pthread_mutex_lock(&lock);
    for (struct record *record = records; record; record = record->hh.next)
        for (struct gs_note *note = record->notes.list; note; note = note->next)
            if (note->verifier == verifier)
                note->verifier = NULL, note->check.cause = GS_CAUSE_no_kernels;
    pthread_mutex_unlock(&lock);
}

/* The graph keeps its loans for as long as it, an executable of it or a launch lasts. */
static struct gs_owner *lender_for(struct record *record, CUgraph graph)
{
    struct gs_owner *lender = record->notes.lender;
    if (lender || !(lender = gs_owner_create()))
        return lender;
    if (gs_cu.GraphRetainUserObject(graph, lender->object, 1, CU_GRAPH_USER_OBJECT_MOVE) ==
        CUDA_SUCCESS)
        return record->notes.lender = lender;
    gs_cu.UserObjectRelease(lender->object, 1);
    return NULL;
}

struct gs_owner *gs_notes_owner(CUgraph graph)
{
    pthread_mutex_lock(&lock);
    struct record *record = find_or_add(graph);
    struct gs_owner *owner = record ? lender_for(record, graph) : NULL;
    pthread_mutex_unlock(&lock);
    return owner;
}

/* The driver repeats an address only where the earlier use has ended, so one loan can serve both.
 */
static CUdeviceptr lend(struct gs_scratch *loans, CUgraph graph, CUdeviceptr address, size_t bytes)
{
    pthread_mutex_lock(&lock);
    struct record *record = find_or_add(graph);
    struct gs_destination to = {.lane = address,
                                .owner = record ? lender_for(record, graph) : NULL};
    struct gs_buffer *buffer = to.owner ? gs_scratch_take(loans, GS_BUFFER_LOAN, bytes, &to) : NULL;
    if (buffer)
        record->notes.loans++;
    pthread_mutex_unlock(&lock);
    return buffer ? buffer->address : 0;
}

void gs_notes_lend(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    struct gs_check *check = current;
    CUstreamCaptureStatus status;
    CUgraph graph = NULL;
    if (!check || !stream || check->loan_count == GS_COUNT(check->loans) ||
        gs_cu.StreamGetCaptureInfo(stream, &status, NULL, &graph, NULL, NULL) ||
        graph != check->graph)
        return;
    CUstreamCaptureMode mode = gs_driver_relax();
    if (gs_scratch_enter(&check->lender->loans)) {
        struct gs_loan loan = {*address, lend(&check->lender->loans, graph, *address, bytes)};
        if (loan.ours)
            *address = loan.ours, check->loans[check->loan_count++] = loan;
        gs_scratch_leave(&check->lender->loans);
    }
    gs_driver_restore(mode);
}

CUdeviceptr gs_notes_repay(CUdeviceptr address)
{
    struct gs_check *check = current;
    for (size_t i = 0; check && i < check->loan_count; i++) {
        struct gs_loan *loan = &check->loans[i];
        if (loan->ours != address)
            continue;
        CUdeviceptr theirs = loan->theirs;
        *loan = check->loans[--check->loan_count];
        pthread_mutex_lock(&lock);
        struct record *record = find(check->graph);
        if (record)
            record->notes.repaid++;
        pthread_mutex_unlock(&lock);
        return theirs;
    }
    return address;
}
