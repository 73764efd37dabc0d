/*
 * survey SEED FIRST COUNT OUTCOMES
 *
 * Makes the generator's configurations on the GPU, and writes the last call of each as outcomes.h
 * says. A crash or a device fault has the status `fault`, and a new child goes on from there.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/replay/harness.h"
#include "tests/analyzer/refusals/generator.h"
#include "tests/analyzer/refusals/outcomes.h"

enum { SECONDS_EACH = 10, NO_GPU = 77 };

/* How a child ends when the GPU has faulted: before or after it wrote the outcome. */
enum { UNWRITTEN = 1, WRITTEN = 3 };

static int make(struct gs_harness *harness, uint32_t seed, uint32_t index, FILE *outcomes)
{
    struct configuration made;
    generate(seed, index, &made);
    struct gs_call *call = &made.call;
    /* A C scale of 0 can hang the GPU; other data does not matter here. */
    if (gs_harness_bind(harness, call,
                        call->problem.desc.c_scale_pointer ? GS_DATA_SIGNED : GS_DATA_NONE) !=
        CUDA_SUCCESS)
        return UNWRITTEN;
    struct gs_heuristic answer = {0};
    /* An id that the library does not have for these types never gets as far as a call. */
    const struct gs_problem *problem = &call->problem;
    if (call->variant.algo.id >= 0 &&
        harness->cublas.LtMatmulAlgoInit(
            call->handle, (int)problem->desc.compute_type, (int)problem->desc.scale_type,
            (int)problem->a.type, (int)problem->b.type, (int)problem->c.type, (int)problem->d.type,
            (int)call->variant.algo.id, answer.algo))
        call->variant.algo.id = -1;
    int status = GS_STATUS_SUCCESS, count;
    if (made.asks) {
        made.query.pointers = call->pointers;
        made.query.handle = call->handle;
        status = gs_invoke_heuristics(&harness->cublas, &made.query, &answer, 1, &count);
        call->algo = answer.algo;
    }
    if (status)
        call = &made.query;
    else
        status = gs_harness_call(harness, call);
    bool faulted = gs_cu.CtxSynchronize() != CUDA_SUCCESS;
    if (faulted && status == GS_STATUS_SUCCESS)
        return UNWRITTEN;
    struct outcome outcome = {index, status, .call = *call};
    if (call->algo || call->variant.algo.id >= 0)
        gs_invoke_algo_check(&harness->cublas, call, &outcome.needs);
    if (call->algo)
        outcome.call.variant.algo = gs_algo_read(&harness->cublas, call->algo);
    outcome_write(outcomes, &outcome);
    return faulted ? WRITTEN : 0;
}

int main(int argc, char **argv)
{
    FILE *outcomes = argc == 5 ? fopen(argv[4], "w") : NULL;
    uint32_t *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!outcomes || next == MAP_FAILED) {
        fputs("usage: survey SEED FIRST COUNT OUTCOMES\n", stderr);
        return 2;
    }
    uint32_t seed = (uint32_t)atol(argv[1]), end = (uint32_t)(atol(argv[2]) + atol(argv[3]));
    for (*next = (uint32_t)atol(argv[2]); *next < end; ++*next) {
        if (fork() == 0) {
            struct gs_harness harness;
            if (gs_harness_open(&harness, (const char *[]){CUBLAS_PATH, "libcublas.so.13",
                                                           "libcublas.so.12", NULL}))
                _exit(NO_GPU);
            for (; *next < end; ++*next) {
                alarm(SECONDS_EACH);
                int ending = make(&harness, seed, *next, outcomes);
                if (ending)
                    exit(ending);
            }
            exit(0);
        }
        int ending;
        wait(&ending);
        if (WIFEXITED(ending) && WEXITSTATUS(ending) == WRITTEN)
            continue;
        if (WIFEXITED(ending) && WEXITSTATUS(ending) != UNWRITTEN)
            return WEXITSTATUS(ending);
        fprintf(outcomes, "%" PRIu32 " - fault\n", *next);
        fflush(outcomes);
    }
    return 0;
}
