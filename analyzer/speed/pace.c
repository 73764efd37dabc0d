#include "analyzer/speed/pace.h"

#include <math.h>

#include "analyzer/cublas/peaks.h"
#include "core/call/arithmetic.h"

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
    double output = (double)shape.m * (double)shape.n * (double)shape.batch *
                    gs_type_bits(problem->d.type) / 8 * (problem->modes.beta_is_zero ? 1 : 2);
    double reading =
        roofline.fits_cache && !cold ? pace->reading : fmax(pace->reading, COLD_READING);
    double moving =
        (fmax(roofline.bytes - output, 0) * reading + output * pace->writing) / roofline.bandwidth;
    double k_bytes = (double)shape.k * gs_type_bits(problem->a.type) / 8;
    return pace->start_ns + pace->chain_ns * fmin(k_bytes / LONG_K_BYTES, 1) +
           hypot(computing, moving);
}
