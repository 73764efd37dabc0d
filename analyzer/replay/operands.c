/* Places and fills the operands of a call in the harness's arena. */
#include <stdlib.h>

#include "analyzer/cublas/extents.h"
#include "analyzer/replay/harness.h"

/* A prime, so that no leading dimension repeats the pattern in every column. */
enum { PERIOD = 65521, LEVELS = 128, SLOT = 512 };

static bool is_input(enum gs_pointer pointer)
{
    return pointer <= GS_POINTER_d || pointer == GS_POINTER_bias ||
           pointer == GS_POINTER_epilogue_aux;
}

/* Operands stay below 1, so that sums fit the narrowest outputs; scales are 1. */
static double level_value(struct gs_type type, enum gs_pointer pointer, enum gs_data data,
                          int level)
{
    if (!is_input(pointer))
        return pointer == GS_POINTER_workspace || pointer >= GS_POINTER_atomic_sync_in_counters ? 0
                                                                                                : 1;
    bool positive = data == GS_DATA_POSITIVE || type.format == GS_FORMAT_UNSIGNED;
    if (type.exponent_bits == 0)
        return positive ? level : level % 7 - 3;
    double value =
        (positive ? level + LEVELS : 2 * (level - LEVELS / 2)) / (type.bits > 4 ? 256.0 : 64.0);
    return data == GS_DATA_ROUGH ? value * M_SQRT2 : value;
}

/* `constant` is one element to repeat, or NULL for random data. */
static CUresult fill(CUdeviceptr start, size_t bytes, int64_t type, enum gs_pointer pointer,
                     enum gs_data data, const struct gs_scalar *constant)
{
    struct gs_type info = gs_type_of(type);
    size_t size = constant ? (size_t)gs_type_bits(type) / 8 : (size_t)info.bits / 8;
    size = GS_MAX(size, 1);
    struct gs_scalar levels[LEVELS];
    for (int i = 0; i < LEVELS; i++)
        levels[i] =
            constant ? *constant : gs_scalar_of(type, level_value(info, pointer, data, i), 0);

    size_t filled = GS_MIN(bytes, PERIOD * size);
    unsigned char *pattern = malloc(filled + size);
    if (!pattern)
        return CUDA_ERROR_OUT_OF_MEMORY;
    unsigned short seed[3] = {(unsigned short)pointer, 1, 2};
    for (size_t at = 0; at < filled; at += size) {
        long random = nrand48(seed) >> 8;
        memcpy(pattern + at, levels[random % LEVELS].bytes, size);
        if (info.bits == 4)
            pattern[at] = (unsigned char)((pattern[at] & 15) |
                                          levels[random / LEVELS % LEVELS].bytes[0] << 4);
    }
    CUresult error = gs_cu.MemcpyHtoD(start, pattern, filled);
    free(pattern);
    for (; !error && filled < bytes; filled *= 2)
        error = gs_cu.MemcpyDtoD(start + filled, start, GS_MIN(filled, bytes - filled));
    return error;
}

static double in_slots(double bytes)
{
    return SLOT * ceil(bytes / SLOT);
}

/* With a slot to spare, for the offset that gives the alignment. */
static double room_of(struct gs_extent extent)
{
    double matrices = (double)extent.matrices;
    return in_slots(extent.before) + fmax(matrices, 1) * in_slots(extent.bytes) +
           in_slots(matrices * sizeof(void *)) + SLOT;
}

void gs_harness_free_arena(struct gs_harness *harness)
{
    if (harness->arena)
        gs_cu.MemFree(harness->arena);
    harness->arena = harness->arena_bytes = 0;
}

static CUresult reserve(struct gs_harness *harness, double bytes)
{
    if (bytes <= (double)harness->arena_bytes)
        return CUDA_SUCCESS;
    gs_harness_free_arena(harness);
    size_t size = (size_t)fmin(fmax(bytes, 0x1p27), 0x1p60);
    CUresult error = gs_cu.MemAlloc(&harness->arena, size);
    if (!error)
        harness->arena_bytes = size;
    return error;
}

static CUresult write_pointer_array(CUdeviceptr array, CUdeviceptr first, struct gs_extent extent)
{
    CUdeviceptr *pointers = calloc((size_t)extent.matrices, sizeof *pointers);
    if (!pointers)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (int64_t i = 0; i < extent.matrices; i++)
        pointers[i] = first + (size_t)i * (size_t)in_slots(extent.bytes);
    CUresult error = gs_cu.MemcpyHtoD(array, pointers, (size_t)extent.matrices * sizeof *pointers);
    free(pointers);
    return error;
}

static CUresult place(struct gs_call *call, enum gs_pointer pointer, CUdeviceptr start,
                      enum gs_data data)
{
    struct gs_extent extent = gs_extent_of(call, pointer);
    size_t offset = (size_t)extent.alignment % GS_MAX_ALIGNMENT;
    size_t table = (size_t)in_slots((double)extent.matrices * sizeof(void *));
    size_t body = (size_t)room_of(extent) - table - SLOT;
    CUdeviceptr address =
        start + offset + (extent.matrices ? body : (size_t)in_slots(extent.before));
    ((const void **)&call->pointers)[pointer] = (const void *)address;

    CUresult error = extent.matrices ? write_pointer_array(address, start, extent) : CUDA_SUCCESS;
    if (error || data == GS_DATA_NONE || pointer == GS_POINTER_workspace)
        return error;
    const struct gs_scalar *scalar = pointer == GS_POINTER_alpha  ? &call->alpha
                                     : pointer == GS_POINTER_beta ? &call->beta
                                                                  : NULL;
    struct gs_scalar one = gs_scalar_of(extent.type, 1, 0);
    return fill(extent.matrices ? start : start + offset, body, extent.type, pointer, data,
                scalar && !scalar->known ? &one : scalar);
}

/* One alpha and one beta for each group. A scalar that the program could not give stays null. */
static CUresult place_host_scalars(struct gs_harness *harness, struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    size_t count = (size_t)GS_MAX(problem->group_count, 1);
    size_t size = problem->group_count ? (size_t)gs_type_bits(problem->desc.scale_type) / 8
                                       : sizeof call->alpha.bytes;
    free(harness->host_scalars);
    char *alphas = harness->host_scalars = calloc(2 * count, sizeof call->alpha.bytes);
    if (!alphas)
        return CUDA_ERROR_OUT_OF_MEMORY;
    char *betas = alphas + count * sizeof call->alpha.bytes;
    struct gs_scalar one = gs_scalar_of(problem->desc.scale_type, 1, 0);
    for (size_t i = 0; i < count; i++) {
        memcpy(alphas + i * size, (call->alpha.known ? &call->alpha : &one)->bytes, size);
        if (!problem->group_count || !problem->groups[i].beta_is_zero)
            memcpy(betas + i * size, (problem->group_count ? &one : &call->beta)->bytes, size);
    }
    if (!gs_scalar_on_device(problem, GS_POINTER_alpha) &&
        (call->alpha.known || problem->group_count))
        call->pointers.alpha = alphas;
    if (!gs_scalar_on_device(problem, GS_POINTER_beta) &&
        (call->beta.known || problem->group_count))
        call->pointers.beta = betas;
    return CUDA_SUCCESS;
}

static void *handle_for(struct gs_harness *harness, const struct gs_api *api)
{
    int device = 0;
    if (api->signature != GS_SIGNATURE_xt_gemm)
        return api->traits & GS_TRAIT_LT ? harness->lt_handle : harness->handle;
    if (!harness->xt_handle && harness->cublas.XtCreate(&harness->xt_handle) == GS_STATUS_SUCCESS)
        harness->cublas.XtDeviceSelect(harness->xt_handle, 1, &device);
    return harness->xt_handle;
}

static bool is_placed(const struct gs_call *call, enum gs_pointer pointer)
{
    return gs_extent_of(call, pointer).alignment > 0 &&
           !(pointer == GS_POINTER_c && gs_c_is_d(&call->problem));
}

CUresult gs_harness_bind(struct gs_harness *harness, struct gs_call *call, enum gs_data data)
{
    call->handle = handle_for(harness, &gs_apis[call->problem.api]);
    call->stream = harness->stream;
    call->pointers = (struct gs_pointers){0};
    double total = 0;
    for (enum gs_pointer pointer = 0; pointer < GS_POINTER_COUNT; pointer++)
        total += is_placed(call, pointer) ? room_of(gs_extent_of(call, pointer)) : 0;
    CUresult error = reserve(harness, total);

    CUdeviceptr next = harness->arena;
    for (enum gs_pointer pointer = 0; !error && pointer < GS_POINTER_COUNT; pointer++) {
        if (!is_placed(call, pointer))
            continue;
        error = place(call, pointer, next, data);
        next += (size_t)room_of(gs_extent_of(call, pointer));
    }
    if (gs_c_is_d(&call->problem))
        call->pointers.c = call->pointers.d;
    return error ? error : place_host_scalars(harness, call);
}
