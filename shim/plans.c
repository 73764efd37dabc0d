#include "shim/plans.h"

#include <stdlib.h>

#include "shim/output.h"

struct gs_plan *gs_plan_retain(struct gs_plan *plan)
{
    if (plan)
        plan->references++;
    return plan;
}

void gs_plan_release(struct gs_plan *plan)
{
    if (!plan || --plan->references > 0)
        return;
    free(plan->calls);
    free(plan->kernels);
    free(plan);
}

static int by_index(const void *left, const void *right)
{
    uint32_t a = ((const struct gs_node *)left)->index, b = ((const struct gs_node *)right)->index;
    return (a > b) - (a < b);
}

const struct gs_node *gs_plan_node(const struct gs_plan *plan, uint32_t index)
{
    return plan->kernel_count ? bsearch(&(struct gs_node){.index = index}, plan->kernels,
                                        plan->kernel_count, sizeof *plan->kernels, by_index)
                              : NULL;
}

void *gs_plan_out_of_memory(void)
{
    gs_notice("recording", "out of memory: some launches of graphs are not counted");
    return NULL;
}

/* An array's room is the power of two that holds its count. */
static bool make_room(void *array, size_t count, size_t more, size_t size)
{
    size_t room = 1;
    while (room < count)
        room *= 2;
    if (more == 0 || (count > 0 && count + more <= room))
        return true;
    while (room < count + more)
        room *= 2;
    void *old, *grown;
    memcpy(&old, array, sizeof old);
    if (!(grown = realloc(old, room * size)))
        return gs_plan_out_of_memory();
    memcpy(array, &grown, sizeof grown);
    return true;
}

/* Returns the first of the kernels that it added, or NULL if it added none. */
static struct gs_node *append(struct gs_plan *plan, const struct gs_plan *more)
{
    if (!make_room(&plan->calls, plan->call_count, more->call_count, sizeof *plan->calls) ||
        !make_room(&plan->kernels, plan->kernel_count, more->kernel_count, sizeof *plan->kernels))
        return NULL;
    for (size_t i = 0; i < more->kernel_count; i++) {
        plan->kernels[plan->kernel_count] = more->kernels[i];
        plan->kernels[plan->kernel_count++].call += (uint32_t)plan->call_count;
    }
    for (size_t i = 0; i < more->call_count; i++)
        plan->calls[plan->call_count++] = more->calls[i];
    plan->has_unknown_nodes |= more->has_unknown_nodes;
    return more->kernel_count ? plan->kernels + plan->kernel_count - more->kernel_count : NULL;
}

struct gs_plan *gs_plan_copy(const struct gs_plan *original)
{
    struct gs_plan *plan = gs_plan_retain(calloc(1, sizeof *plan));
    if (!plan)
        return gs_plan_out_of_memory();
    if (original) {
        append(plan, original);
        plan->node_count = original->node_count;
        plan->child_node_count = original->child_node_count;
    }
    return plan;
}

void gs_plan_add_call(struct gs_plan *plan, struct gs_series *series, const struct gs_node *nodes,
                      size_t count)
{
    append(plan,
           &(struct gs_plan){&(struct gs_plan_call){.series = series}, (struct gs_node *)nodes, 1,
                             count, .has_unknown_nodes = count == 0});
}

/* Instantiating numbers the nodes of child graphs after the graph's own, child by child. */
static void place(struct gs_node *nodes, size_t count, size_t own_nodes, size_t first,
                  bool in_child)
{
    for (size_t i = 0; nodes && i < count; i++) {
        nodes[i].index += (uint32_t)(first + (nodes[i].in_child ? own_nodes : 0));
        nodes[i].in_child = in_child;
    }
}

static void append_child(struct gs_plan *plan, struct gs_plan_call home,
                         const struct gs_plan *child, size_t child_nodes)
{
    size_t first_call = plan->call_count;
    place(append(plan, child), child->kernel_count, child_nodes, home.child_first, true);
    for (size_t i = first_call; i < plan->call_count; i++) {
        home.series = plan->calls[i].series;
        plan->calls[i] = home;
    }
}

void gs_plan_add_child(struct gs_plan *plan, size_t node, const struct gs_plan *child,
                       size_t child_nodes)
{
    if (child)
        append_child(plan, (struct gs_plan_call){NULL, node, (uint32_t)plan->child_node_count},
                     child, child_nodes);
    plan->child_node_count += child_nodes + (child ? child->child_node_count : 0);
}

static void number_as_executable(struct gs_plan *plan)
{
    if (plan->kernel_count == 0)
        return;
    place(plan->kernels, plan->kernel_count, plan->node_count - plan->child_node_count, 0, false);
    qsort(plan->kernels, plan->kernel_count, sizeof *plan->kernels, by_index);
}

void gs_plan_make_executable(struct gs_plan *plan, size_t own_nodes)
{
    plan->node_count = own_nodes + plan->child_node_count;
    number_as_executable(plan);
}

static void remove_calls(struct gs_plan *plan, size_t first, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->kernel_count; i++) {
        struct gs_node kernel = plan->kernels[i];
        bool replaced = kernel.call - first < count;
        kernel.call -= kernel.call >= first ? (uint32_t)count : 0;
        if (!replaced)
            plan->kernels[kept++] = kernel;
    }
    plan->kernel_count = kept;
    plan->call_count -= count;
    for (size_t i = first; i < plan->call_count; i++)
        plan->calls[i] = plan->calls[i + count];
}

struct gs_plan *gs_plan_with_child(struct gs_plan *old, size_t node, const struct gs_plan *child,
                                   size_t child_nodes)
{
    static const struct gs_plan empty;
    child = child ? child : &empty;
    /* The child's calls lie side by side in the plan. */
    size_t first = 0, count = 0, same = 0;
    while (first < old->call_count && old->calls[first].child != node)
        first++;
    for (; first + count < old->call_count && old->calls[first + count].child == node; count++)
        same += count < child->call_count &&
                old->calls[first + count].series == child->calls[count].series;
    /* XLA does this whenever an address changes, which mostly leaves the calls as they were. */
    if (same == count && count == child->call_count)
        return gs_plan_retain(old);

    struct gs_plan *plan = gs_plan_copy(old);
    if (!plan || plan->call_count != old->call_count)
        return plan;
    remove_calls(plan, first, count);
    /* Where a child had no call before, we do not know its nodes' place. */
    struct gs_plan untimed = {child->calls, .call_count = child->call_count,
                              .has_unknown_nodes = true};
    append_child(plan, count ? old->calls[first] : (struct gs_plan_call){.child = node},
                 count ? child : &untimed, child_nodes);
    number_as_executable(plan);
    return plan;
}
