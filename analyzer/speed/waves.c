#include "analyzer/speed/waves.h"

#include <ctype.h>
#include <stdlib.h>

enum { LEAST_TILE = 32, LARGEST_TILE = 512, MOST_FULL_WAVES = 3, MOST_TRIMMED_ONE_IN = 8 };

/* The first "128x64" that starts a word or follows "tilesize". */
static bool read_tile(const char *name, int64_t tile[2])
{
    for (const char *at = name; *at; at++) {
        char *end;
        if ((*at != '_' && *at != 'e') || !isdigit((unsigned char)at[1]))
            continue;
        tile[0] = strtol(at + 1, &end, 10);
        tile[1] = *end == 'x' ? strtol(end + 1, NULL, 10) : 0;
        if (tile[1] > 0)
            return GS_MIN(tile[0], tile[1]) >= LEAST_TILE &&
                   GS_MAX(tile[0], tile[1]) <= LARGEST_TILE;
    }
    return false;
}

/* The largest size with which the tiles fit into `slots`, if that is near; else 0. */
static int64_t trimmed(int64_t size, int64_t tile, int64_t tiles, int64_t slots)
{
    int64_t fitting = slots / (tiles / gs_ceiling(size, tile)) * tile;
    return size - fitting <= size / MOST_TRIMMED_ONE_IN ? fitting : 0;
}

struct gs_waves gs_waves_of(const struct gs_series *series)
{
    const struct gs_kernel_use *use = series->kernels;
    const struct gs_gpu *gpu = series->variant->gpu;
    struct gs_shape shape = gs_problem_shape(&series->problem->values);
    int64_t tile[2];
    /* A second kernel is the sum of a split k, which fills the GPU another way. */
    if (!use || use->next || !gpu || gpu->sm_count <= 0 || gpu->sm_count > INT16_MAX ||
        (double)shape.m * (double)shape.n * (double)shape.batch > 0x1p40 ||
        !read_tile(use->kernel->name, tile))
        return (struct gs_waves){0};
    /* CUTLASS kernels compute the transposed product. */
    bool swapped = strstr(use->kernel->name, "cutlass");
    struct gs_waves waves = {tile[swapped], tile[!swapped], .sm_count = gpu->sm_count};
    waves.tiles =
        gs_ceiling(shape.m, waves.tile_m) * gs_ceiling(shape.n, waves.tile_n) * shape.batch;
    int64_t full = waves.tiles / waves.sm_count, rest = waves.tiles % waves.sm_count;
    if (full < 1 || full > MOST_FULL_WAVES || rest == 0 || 4 * rest > waves.sm_count)
        return waves;
    int64_t m = trimmed(shape.m, waves.tile_m, waves.tiles, waves.tiles - rest);
    int64_t n = trimmed(shape.n, waves.tile_n, waves.tiles, waves.tiles - rest);
    waves.trimmed = m * shape.n > n * shape.m ? GS_SIZE_M : GS_SIZE_N;
    waves.trimmed_to = waves.trimmed == GS_SIZE_M ? m : n;
    return waves;
}
