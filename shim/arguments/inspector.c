#include "shim/arguments/inspector.h"

#include <fenv.h>
#include <stdlib.h>

#include "shim/arguments/misuses.h"

enum { OVERLAP_STEPS = 1 << 17 }; /* about a millisecond */

void gs_inspector_report(struct gs_inspector *inspector, struct gs_misuse misuse)
{
    if ((misuse.pointer == GS_POINTER_c || misuse.other == GS_POINTER_c) && !inspector->reads_c &&
        gs_c_may_be_placeholder(inspector->call)) {
        inspector->doubt = inspector->doubts_c ? inspector->doubt : misuse;
        inspector->doubts_c = true;
        return;
    }
    inspector->faulty = true;
    gs_misuse_report_caller(inspector->invocation, &misuse);
}

int gs_alignment_needed(const struct gs_inspector *inspector, const struct gs_footprint *footprint)
{
    enum { CAP_MIN_ALIGNMENT_A_BYTES = 16 }; /* B, C and D follow */
    const struct gs_call *call = inspector->call;
    gs_attribute_getter *get_capability =
        inspector->invocation->binding.library->get_algo_capability;
    uint32_t needed = 0;
    size_t written;
    if (footprint->pointer > GS_POINTER_d || footprint->is_array)
        return footprint->alignment;
    if (call->variant.algo.id >= 0 && get_capability && !inspector->invocation->fix)
        get_capability(call->algo, CAP_MIN_ALIGNMENT_A_BYTES + (int)footprint->pointer, &needed,
                       sizeof needed, &written);
    return GS_MAX(footprint->alignment, (int)needed);
}

void gs_inspect_footprint(struct gs_inspector *inspector, const struct gs_footprint *footprint,
                          const void *pointer, int needed)
{
    struct gs_misuse misuse = {.pointer = footprint->pointer, .item = footprint->item + 1};
    if (gs_memory_misused(&inspector->memory, footprint, pointer, &misuse)) {
        gs_inspector_report(inspector, misuse);
    } else if (gs_alignment_of(pointer) < GS_MIN(needed, GS_MAX_ALIGNMENT)) {
        misuse.kind = GS_MISUSE_MISALIGNED;
        misuse.has = gs_alignment_of(pointer);
        misuse.needs = needed;
        gs_inspector_report(inspector, misuse);
    }
}

static bool same_bytes(const struct gs_footprint *left, const struct gs_footprint *right)
{
    return left->start == right->start && left->width == right->width &&
           left->lines == right->lines && (left->lines == 1 || left->pitch == right->pitch) &&
           left->count == right->count && (left->count == 1 || left->stride == right->stride);
}

/* Each element of the output then depends only on the input's element in its own place. */
static bool is_in_place(const struct gs_problem *problem, const struct gs_footprint *output,
                        const struct gs_footprint *input)
{
    if (output->pointer != GS_POINTER_d || input->pointer >= GS_POINTER_d ||
        output->item != input->item || !same_bytes(output, input) ||
        gs_layout_of(problem, input->pointer)->order != problem->d.order)
        return false;
    int64_t operation =
        input->pointer == GS_POINTER_a ? problem->desc.transa : problem->desc.transb;
    return input->pointer == GS_POINTER_c ||
           (gs_apis[problem->api].kind == GS_KIND_TRANSFORM && operation == GS_OP_N);
}

static int by_start(const void *left, const void *right)
{
    const struct gs_footprint *a = left, *b = right;
    return a->start != b->start ? GS_COMPARE(a->start, b->start)
                                : (int)a->pointer - (int)b->pointer;
}

static void report_overlap(struct gs_inspector *inspector, const struct gs_footprint *output,
                           const struct gs_footprint *other)
{
    gs_inspector_report(inspector, (struct gs_misuse){GS_MISUSE_OVERLAP, output->pointer,
                                                      other->pointer, .item = output->item + 1,
                                                      .other_item = other->item + 1});
}

void gs_inspect_overlaps(struct gs_inspector *inspector, struct gs_footprint *footprints,
                         size_t count)
{
    int64_t steps = OVERLAP_STEPS + 4 * (int64_t)count;
    qsort(footprints, count, sizeof *footprints, by_start);
    for (const struct gs_footprint *one = footprints, *end = one + count; one < end && steps > 0;
         one++) {
        if (one->written && gs_footprint_overlaps_itself(one, &steps))
            report_overlap(inspector, one, one);
        /* A batch may give every product the same input. */
        if (!one->written && one > footprints && one[-1].pointer == one->pointer &&
            same_bytes(one, one - 1))
            continue;
        for (const struct gs_footprint *next = one + 1;
             next < end && next->start < gs_footprint_end(one) && --steps > 0; next++) {
            const struct gs_footprint *output = next->written ? next : one,
                                      *other = next->written ? one : next;
            if (output->written && !is_in_place(&inspector->call->problem, output, other) &&
                gs_footprints_overlap(output, other, &steps))
                report_overlap(inspector, output, other);
        }
    }
    inspector->incomplete |= steps <= 0;
}

void gs_inspect_scalar_types(struct gs_inspector *inspector,
                             const struct gs_scalar_bytes scalars[2])
{
    int64_t type = inspector->call->problem.desc.scale_type;
    struct gs_scalar_guess guess;
    fenv_t environment;
    feholdexcept(&environment);
    fesetround(FE_TONEAREST);
    bool mistaken = gs_scalar_guess(&scalars[0], &scalars[1], type, &guess);
    fesetenv(&environment);
    if (mistaken)
        gs_inspector_report(
            inspector, (struct gs_misuse){GS_MISUSE_SCALAR_TYPE, guess.scalar, .has = guess.type,
                                          .needs = type, .read = guess.read, .meant = guess.meant});
}
