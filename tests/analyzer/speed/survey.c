/*
 * survey SEED FIRST COUNT
 *
 * A program to trace: it runs the generator's products from index FIRST on, a few times each, until
 * cuBLAS has accepted COUNT of them.
 */
#include <stdio.h>
#include <stdlib.h>

#include "analyzer/replay/runner.h"
#include "tests/analyzer/speed/generator.h"

enum { TIMES = 8, LOOP_TIMES = 2, NO_GPU = 77 };

int main(int argc, char **argv)
{
    struct gs_harness harness;
    if (argc != 4) {
        fputs("usage: survey SEED FIRST COUNT\n", stderr);
        return 2;
    }
    if (gs_harness_open(&harness,
                        (const char *[]){CUBLAS_PATH, "libcublas.so.13", "libcublas.so.12", NULL}))
        return NO_GPU;
    uint32_t seed = (uint32_t)atol(argv[1]), index = (uint32_t)atol(argv[2]);
    for (long left = atol(argv[3]); left > 0; index++) {
        struct gs_setup setup = generate_product(seed, index);
        struct gs_runner runner;
        left -= gs_runner_make(&runner, &harness, &setup) &&
                !gs_runner_run(&runner, setup.loop > 1 ? LOOP_TIMES : TIMES);
        if (gs_cu.CtxSynchronize() != CUDA_SUCCESS) {
            fprintf(stderr, "product %u faulted\n", index);
            return 1;
        }
        gs_runners_release(&harness);
    }
    return 0;
}
