#include "shim/arguments.h"

#include <fenv.h>
#include <stdlib.h>

#include "core/scalar_guess.h"
#include "shim/host.h"
#include "shim/map.h"
#include "shim/memory.h"
#include "shim/misuses.h"
#include "shim/output.h"
#include "shim/readback.h"
#include "shim/session.h"
#include "verify/driver.h"

enum {
    FIRST_CALLS = 16,
    ONE_IN = 512,            /* of the later calls: a check costs some microseconds */
    OVERLAP_STEPS = 1 << 17, /* about a millisecond */
};

struct inspection {
    const struct gs_invocation *invocation;
    const struct gs_call *call;
    struct gs_memory memory;
    bool faulty, incomplete;
};

static void report(struct inspection *inspection, struct gs_misuse misuse)
{
    inspection->faulty = true;
    gs_misuse_report(inspection->invocation->series, inspection->call, &misuse);
}

static void check_stream(struct inspection *inspection)
{
    CUcontext own, current;
    CUdevice device;
    if (gs_cu.StreamGetCtx(inspection->call->stream, &own) != CUDA_SUCCESS ||
        gs_cu.CtxGetCurrent(&current) != CUDA_SUCCESS || own == current ||
        gs_cu.CtxPushCurrent(own) != CUDA_SUCCESS)
        return;
    CUresult result = gs_cu.CtxGetDevice(&device);
    gs_cu.CtxPopCurrent(&own);
    if (result == CUDA_SUCCESS && device != inspection->memory.device)
        report(inspection, (struct gs_misuse){GS_MISUSE_FOREIGN_STREAM, .has = device,
                                              .needs = inspection->memory.device});
}

static int alignment_needed(const struct inspection *inspection,
                            const struct gs_footprint *footprint)
{
    enum { CAP_MIN_ALIGNMENT_A_BYTES = 16 }; /* B, C and D follow */
    const struct gs_call *call = inspection->call;
    gs_attribute_getter *get_capability =
        inspection->invocation->binding.library->get_algo_capability;
    uint32_t needed = 0;
    size_t written;
    if (footprint->pointer > GS_POINTER_d || footprint->is_array)
        return footprint->alignment;
    if (call->variant.algo.id >= 0 && get_capability)
        get_capability(call->algo, CAP_MIN_ALIGNMENT_A_BYTES + (int)footprint->pointer, &needed,
                       sizeof needed, &written);
    return GS_MAX(footprint->alignment, (int)needed);
}

static void check_footprint(struct inspection *inspection, const struct gs_footprint *footprint,
                            const void *pointer, int needed)
{
    struct gs_misuse misuse = {.pointer = footprint->pointer, .item = footprint->item + 1};
    if (gs_memory_misused(&inspection->memory, footprint, pointer, &misuse)) {
        report(inspection, misuse);
    } else if (gs_alignment_of(pointer) < GS_MIN(needed, GS_MAX_ALIGNMENT)) {
        misuse.kind = GS_MISUSE_MISALIGNED;
        misuse.has = gs_alignment_of(pointer);
        misuse.needs = needed;
        report(inspection, misuse);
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
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (int)a->pointer - (int)b->pointer;
}

static void report_overlap(struct inspection *inspection, const struct gs_footprint *output,
                           const struct gs_footprint *other)
{
    report(inspection, (struct gs_misuse){GS_MISUSE_OVERLAP, output->pointer, other->pointer,
                                          .item = output->item + 1, .other_item = other->item + 1});
}

static void check_overlaps(struct inspection *inspection, struct gs_footprint *footprints,
                           size_t count)
{
    int64_t steps = OVERLAP_STEPS + 4 * (int64_t)count;
    qsort(footprints, count, sizeof *footprints, by_start);
    for (const struct gs_footprint *one = footprints, *end = one + count; one < end && steps > 0;
         one++) {
        if (one->written && gs_footprint_overlaps_itself(one, &steps))
            report_overlap(inspection, one, one);
        /* A batch may give every product the same input. */
        if (!one->written && one > footprints && one[-1].pointer == one->pointer &&
            same_bytes(one, one - 1))
            continue;
        for (const struct gs_footprint *next = one + 1;
             next < end && next->start < gs_footprint_end(one) && --steps > 0; next++) {
            const struct gs_footprint *output = next->written ? next : one,
                                      *other = next->written ? one : next;
            if (output->written && !is_in_place(&inspection->call->problem, output, other) &&
                gs_footprints_overlap(output, other, &steps))
                report_overlap(inspection, output, other);
        }
    }
    inspection->incomplete |= steps <= 0;
}

static void check_scalar_types(struct inspection *inspection,
                               const struct gs_scalar_bytes scalars[2])
{
    int64_t type = inspection->call->problem.desc.scale_type;
    struct gs_scalar_guess guess;
    fenv_t environment;
    feholdexcept(&environment);
    fesetround(FE_TONEAREST);
    bool mistaken = gs_scalar_guess(&scalars[0], &scalars[1], type, &guess);
    fesetenv(&environment);
    if (mistaken)
        report(inspection,
               (struct gs_misuse){GS_MISUSE_SCALAR_TYPE, guess.scalar, .has = guess.type,
                                  .needs = type, .read = guess.read, .meant = guess.meant});
}

/* What follows a scalar is the program's, and may be a sanitizer's red zone. */
__attribute__((no_sanitize("address", "thread"))) static void
read_with_neighbour(const volatile unsigned char *scalar, size_t size, struct gs_scalar_bytes *copy)
{
    size_t wanted = GS_MAX(size, sizeof(double));
    copy->size = gs_readable((const void *)scalar, wanted) ? wanted : size;
    copy->address = (uintptr_t)scalar;
    for (size_t i = 0; i < copy->size; i++)
        copy->bytes[i] = scalar[i];
}

static void check_host_scalars(struct inspection *inspection)
{
    const struct gs_call *call = inspection->call;
    size_t size = (size_t)gs_type_bits(call->problem.desc.scale_type) / 8;
    struct gs_scalar_bytes scalars[2] = {0};
    for (enum gs_pointer which = GS_POINTER_alpha; size > 0 && which <= GS_POINTER_beta; which++) {
        const void *pointer = gs_pointer_of(call, which);
        bool unread = which == GS_POINTER_beta && call->problem.desc.pointer_mode ==
                                                      GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
        if (!pointer || unread || gs_scalar_on_device(&call->problem, which))
            continue;
        if ((which == GS_POINTER_alpha ? call->alpha : call->beta).known)
            read_with_neighbour(pointer, size, &scalars[which - GS_POINTER_alpha]);
        else
            report(inspection,
                   (struct gs_misuse){gs_memory_is_on_gpu(pointer) ? GS_MISUSE_SCALAR_ON_DEVICE
                                                                   : GS_MISUSE_FREED_MEMORY,
                                      .pointer = which});
    }
    if (!(gs_apis[call->problem.api].traits & GS_TRAIT_LEGACY)) /* the compiler converts those */
        check_scalar_types(inspection, scalars);
}

static void check_device_scalars(struct inspection *inspection)
{
    const struct gs_call *call = inspection->call;
    struct gs_scalar_bytes scalars[2] = {0};
    struct gs_readback_piece pieces[2];
    size_t count = 0, size = (size_t)gs_type_bits(call->problem.desc.scale_type) / 8;
    for (enum gs_pointer which = GS_POINTER_alpha; which <= GS_POINTER_beta; which++) {
        const void *pointer = gs_pointer_of(call, which);
        struct gs_scalar_bytes *scalar = &scalars[which - GS_POINTER_alpha];
        struct gs_footprint wide = {.start = (uintptr_t)pointer,
                                    .width = sizeof(double),
                                    .lines = 1,
                                    .count = 1,
                                    .item = -1};
        if (!pointer)
            continue;
        while (wide.width > size &&
               gs_memory_misused(&inspection->memory, &wide, pointer, &(struct gs_misuse){0}))
            wide.width /= 2;
        *scalar = (struct gs_scalar_bytes){.size = GS_MAX((size_t)wide.width, size),
                                           .address = (uintptr_t)pointer};
        pieces[count++] = (struct gs_readback_piece){pointer, scalar->size, scalar->bytes};
    }
    if (gs_readback(call->stream, pieces, count))
        check_scalar_types(inspection, scalars);
    else
        inspection->incomplete = true;
}

/* The kernels for a batch of pointers cannot look at them, and go by the sizes. */
static int alignment_of_items(const struct gs_problem *problem, const struct gs_footprint *item)
{
    int64_t k = gs_problem_shape(problem).k;
    const struct gs_layout *layout = gs_layout_of(problem, item->pointer);
    bool by_sizes =
        item->alignment == 2 && !(gs_apis[problem->api].traits & (GS_TRAIT_GEMV | GS_TRAIT_LT));
    return by_sizes && k % 8 == 0 && layout->ld % 8 == 0 && problem->a.ld % 8 == 0 &&
                   problem->b.ld % 8 == 0 && problem->d.ld % 8 == 0 && problem->d.rows % 8 == 0
               ? 16
               : item->alignment;
}

/* Replaces the array's footprint by its matrices', and returns how many there are. */
static size_t check_items(struct inspection *inspection, const struct gs_footprint *array,
                          const void *const *pointers, struct gs_footprint *items)
{
    const struct gs_problem *whole = &inspection->call->problem;
    size_t count = 0;
    int64_t item = 0;
    for (int64_t group = 0; group < GS_MAX(whole->group_count, 1); group++) {
        struct gs_problem problem = whole->group_count ? gs_problem_group(whole, group) : *whole;
        struct gs_footprint first;
        bool touched = gs_footprint_of_item(&problem, array->pointer, 0, &first);
        int needed = touched ? GS_MAX(alignment_of_items(&problem, &first),
                                      alignment_needed(inspection, &first))
                             : 0;
        for (int64_t left = problem.d.batch_count; left > 0 && item < array->width / 8;
             left--, item++) {
            if (!touched)
                continue;
            items[count] = first;
            items[count].start += (uintptr_t)pointers[item];
            items[count].item = item;
            check_footprint(inspection, &items[count++], pointers[item], needed);
        }
    }
    return count;
}

static void check_arrays(struct inspection *inspection, const struct gs_footprint *footprints,
                         size_t count)
{
    enum { MOST_ITEMS = 1 << 16 }; /* their footprints take 7 MiB an array */
    struct gs_readback_piece pieces[GS_MOST_FOOTPRINTS];
    size_t arrays = 0, batch = (size_t)gs_problem_shape(&inspection->call->problem).batch;
    const void **pointers = batch <= MOST_ITEMS ? malloc(4 * batch * sizeof *pointers) : NULL;
    struct gs_footprint *all = pointers ? malloc((4 * batch + count) * sizeof *all) : NULL;
    for (size_t i = 0; all && i < count; i++)
        if (footprints[i].is_array)
            pieces[arrays++] = (struct gs_readback_piece){
                gs_pointer_of(inspection->call, footprints[i].pointer), batch * sizeof *pointers,
                pointers + footprints[i].pointer * batch};
    if (all && gs_readback(inspection->call->stream, pieces, arrays)) {
        size_t total = count;
        memcpy(all, footprints, count * sizeof *all);
        for (size_t i = 0; i < count; i++)
            if (footprints[i].is_array)
                total += check_items(inspection, &footprints[i],
                                     pointers + footprints[i].pointer * batch, all + total);
        if (!inspection->faulty)
            check_overlaps(inspection, all, total);
    } else {
        inspection->incomplete = true;
    }
    free(all);
    free(pointers);
}

static void check_device_contents(struct inspection *inspection,
                                  const struct gs_footprint *footprints, size_t count)
{
    bool has_scalars = inspection->call->problem.desc.pointer_mode == GS_POINTER_MODE_DEVICE,
         has_arrays = false;
    for (size_t i = 0; i < count; i++)
        has_arrays |= footprints[i].is_array;
    if (gs_session.options.verify == GS_VERIFY_OFF || inspection->invocation->capturing ||
        inspection->memory.unsure) {
        inspection->incomplete |= has_scalars || has_arrays;
        return;
    }
    if (has_scalars)
        check_device_scalars(inspection);
    if (has_arrays)
        check_arrays(inspection, footprints, count);
}

/* Once for a series, if it has a matrix outside this GPU's memory. */
static void record_placement(struct gs_series *series, const struct gs_memory *memory)
{
    bool elsewhere = false;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        elsewhere |= memory->places[matrix] != GS_PLACE_device;
    if (!elsewhere || atomic_exchange(&series->placed, true) || gs_output_fullness() >= 1)
        return;
    json_t *keys = json_pack("{si}", "series", series->number);
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        if (memory->places[matrix] != GS_PLACE_device)
            json_object_set_new(keys, gs_pointer_names[matrix],
                                json_string(gs_place_names[memory->places[matrix]]));
    gs_output_write(GS_RECORD_placement, keys);
}

bool gs_arguments_are_new(const struct gs_series *series)
{
    return atomic_load_explicit(&series->inspections, memory_order_relaxed) < FIRST_CALLS;
}

static bool is_due(const struct gs_invocation *invocation)
{
    struct gs_series *series = invocation->series;
    if (gs_arguments_are_new(series)) {
        series->inspections++;
        return true;
    }
    return gs_session.options.verify != GS_VERIFY_OFF ||
           gs_mix(1, invocation->name.number) % ONE_IN == 0;
}

static __attribute__((noinline)) enum gs_inspection inspect(const struct gs_invocation *invocation)
{
    const struct gs_call *call = &invocation->call;
    struct gs_footprint footprints[GS_MOST_FOOTPRINTS];
    CUdevice device;
    int count = gs_footprints(call, footprints);
    if (count < 0 || gs_cu.CtxGetDevice(&device) != CUDA_SUCCESS)
        return GS_NOT_INSPECTED;
    if (count == 0)
        return GS_INSPECTED;

    struct inspection inspection = {
        invocation, call, .memory = {.device = device, .capturing = invocation->capturing}};
    CUstreamCaptureMode mode = gs_driver_relax();
    if (invocation->handle.gpu && invocation->handle.gpu != device + 1)
        report(&inspection, (struct gs_misuse){GS_MISUSE_FOREIGN_HANDLE,
                                               .has = invocation->handle.gpu - 1, .needs = device});
    if (call->stream)
        check_stream(&inspection);
    for (int i = 0; i < count; i++)
        check_footprint(&inspection, &footprints[i], gs_pointer_of(call, footprints[i].pointer),
                        alignment_needed(&inspection, &footprints[i]));
    /* An operand that has left its allocation overlaps others by chance. */
    if (!inspection.faulty)
        check_overlaps(&inspection, footprints, (size_t)count);
    check_host_scalars(&inspection);
    if (!inspection.faulty)
        check_device_contents(&inspection, footprints, (size_t)count);
    gs_driver_restore(mode);
    record_placement(invocation->series, &inspection.memory);
    return inspection.faulty                                   ? GS_FOUND_FAULTY
           : inspection.incomplete || inspection.memory.unsure ? GS_INSPECTED_IN_PART
                                                               : GS_INSPECTED;
}

enum gs_inspection gs_arguments_check(const struct gs_invocation *invocation)
{
    return is_due(invocation) ? inspect(invocation) : GS_NOT_INSPECTED;
}
