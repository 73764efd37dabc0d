#include "analyzer/speed/pace.h"

#include <math.h>

#include "analyzer/cublas/peaks.h"
#include "core/call/arithmetic.h"
#include "core/call/operands.h"

/*
 * What good kernels add to the roofline, fitted to replay's best times for seeds 1 to 4 of
 * tests/analyzer/speed/generator.c on an H200. The first two are nanoseconds: of any call, and of
 * the chain of steps along a long k. The others multiply the roofline's parts. The last row takes
 * the rest.
 */
static const struct pace {
    const char *unit;
    double start_ns, chain_ns, computing, reading, writing;
} paces[] = {
    {"fp64", 3900, 2700, 1.20, 1.28, 1.30}, {"fp32", 4800, 3100, 1.50, 1.20, 1.56},
    {"tf32", 4800, 3100, 1.47, 1.20, 1.56}, {"int8", 4500, 3300, 1.51, 0.89, 1.70},
    {NULL, 3600, 2800, 1.23, 0.64, 1.53},
};

static const double COLD_READING = 1.2, LONG_K_BYTES = 4096, LEAST_TILE_M = 64, LEAST_TILE_N = 16;

/* Hopper's tensor cores do not transpose TF32, so each operand across k costs this factor. */
static const double TRANSPOSING_TF32 = 1.35;
/* A matrix of a batch takes a block of its own, however small it is. */
static const double LEAST_SM_NS = 200;
enum { FITTED_CAPABILITY = 90 };

bool gs_pace_was_fitted(const struct gs_gpu *gpu)
{
    return gpu && gpu->compute_capability == FITTED_CAPABILITY;
}

static double in_tiles(int64_t size, double tile)
{
    return ceil((double)size / tile) * tile / (double)size;
}

double gs_healthy_ns(const struct gs_problem *problem, const struct gs_gpu *gpu, bool cold)
{
    struct gs_roofline roofline = gs_roofline_of(problem, gs_problem_arithmetic(problem), gpu);
    if (roofline.ns <= 0 || !roofline.unit)
        return 0;
    const struct pace *pace = paces;
    while (pace->unit && strcmp(pace->unit, roofline.unit) != 0)
        pace++;
    struct gs_shape shape = gs_problem_shape(problem);
    double computing = roofline.flops / roofline.peak * pace->computing;
    if (!(gs_apis[problem->api].traits & GS_TRAIT_GEMV))
        computing *= in_tiles(shape.m, LEAST_TILE_M) * in_tiles(shape.n, LEAST_TILE_N);
    for (int matrix = GS_A; matrix <= GS_B && strcmp(roofline.unit, "tf32") == 0; matrix++)
        computing *= gs_pace_was_fitted(gpu) && gs_contiguous_size(problem, matrix) != GS_SIZE_K
                         ? TRANSPOSING_TF32
                         : 1;
    double output = (double)shape.m * (double)shape.n * (double)shape.batch *
                    gs_type_bits(problem->d.type) / 8 * (problem->modes.beta_is_zero ? 1 : 2);
    double reading =
        roofline.fits_cache && !cold ? pace->reading : fmax(pace->reading, COLD_READING);
    double moving =
        (fmax(roofline.bytes - output, 0) * reading + output * pace->writing) / roofline.bandwidth;
    double k_bytes = (double)shape.k * gs_type_bits(problem->a.type) / 8;
    double blocks = (double)shape.batch * LEAST_SM_NS / (double)gpu->sm_count;
    return pace->start_ns + pace->chain_ns * fmin(k_bytes / LONG_K_BYTES, 1) +
           fmax(hypot(computing, moving), blocks);
}
