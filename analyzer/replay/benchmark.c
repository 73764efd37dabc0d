/*
 * Each round gives every candidate one call between two events. A round is queued whole behind a
 * latch before the GPU starts on it, so that the host's pace is in none of the times. The
 * candidates take turns at going first.
 */
#include "analyzer/replay/benchmark.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/cublas/peaks.h"
#include "analyzer/replay/runner.h"
#include "core/base/quartiles.h"

enum {
    FEWEST_ROUNDS = 3,
    USUAL_ROUNDS = 5,
    MOST_ROUNDS = 15,
    PACED_CALLS = 128,
    ISSUED_CALLS = 64
};
/* A benchmark of short calls has rounds until the first; one of long calls stops at the second. */
static const double ENOUGH_NS = 2e6, TOO_LONG_NS = 1e8;

static struct timer {
    CUevent events[GS_MOST_CANDIDATES + 1][2]; /* the last pair has nothing between */
    volatile uint32_t *latch;
    uint32_t round;
    CUdeviceptr flush;
    size_t cache_bytes;
} timer;

double gs_seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void open_latch(int signal)
{
    (void)signal;
    *timer.latch = timer.round;
}

static bool build_timer(void)
{
    CUdevice device;
    int cache_bytes = 0;
    void *latch;
    if (timer.latch)
        return true;
    if (gs_cu.CtxGetDevice(&device) ||
        gs_cu.DeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device))
        return false;
    timer.cache_bytes = (size_t)cache_bytes;
    if (!timer.flush && gs_cu.MemAlloc(&timer.flush, 2 * timer.cache_bytes))
        return false;
    for (size_t i = 0; i < 2 * GS_COUNT(timer.events); i++)
        if (gs_cu.EventCreate(&timer.events[i / 2][i % 2], CU_EVENT_DEFAULT))
            return false;
    if (gs_cu.MemHostAlloc(&latch, sizeof *timer.latch, CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    timer.latch = latch;
    *timer.latch = 0;
    /* A call that waits for its stream would otherwise wait for ever. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = open_latch, .sa_flags = SA_RESTART}, NULL);
    return true;
}

static double elapsed_ns(CUevent *pair)
{
    float milliseconds = 0;
    gs_cu.EventElapsedTime(&milliseconds, pair[0], pair[1]);
    return 1e6 * milliseconds;
}

/* Once a loop is batched, the GPU sets the pace again. The first candidate is the least changed. */
static bool is_paced_by_host(const struct gs_benchmark *benchmark)
{
    return benchmark->candidates[0].setup.paced_by_host &&
           gs_setup_is_unrolled(&benchmark->candidates[0].setup);
}

/* A host that sets the pace is timed over enough calls to reach that pace. */
static int repeats_of(const struct gs_benchmark *benchmark, const struct gs_setup *setup)
{
    int64_t calls = gs_setup_is_unrolled(setup) ? setup->loop : 1;
    return is_paced_by_host(benchmark) ? (int)((PACED_CALLS + calls - 1) / calls) : 1;
}

static void queue_timing(const struct gs_benchmark *benchmark, const struct gs_runner *runner,
                         int candidate)
{
    CUevent *pair = timer.events[candidate];
    const struct gs_setup *setup = &runner->setup;
    CUstream stream = runner->harness->stream;
    if (is_paced_by_host(benchmark))
        gs_cu.CtxSynchronize();
    else if (benchmark->candidates[candidate].cold)
        gs_cu.MemsetD32Async(timer.flush, 0, timer.cache_bytes / 2, stream);
    else if (gs_problem_bytes(&setup->call.problem) <= 2 * (double)timer.cache_bytes &&
             !gs_setup_is_unrolled(setup))
        gs_runner_run(runner, 1);
    gs_cu.EventRecord(pair[0], stream);
    gs_runner_run(runner, repeats_of(benchmark, setup));
    gs_cu.EventRecord(pair[1], stream);
}

static CUresult run_round(const struct gs_harness *harness, const struct gs_benchmark *benchmark,
                          const struct gs_runner *const *runners)
{
    CUevent *empty = timer.events[GS_MOST_CANDIDATES];
    timer.round++;
    alarm(1);
    if (!is_paced_by_host(benchmark))
        gs_cu.StreamWaitValue32(harness->stream, (CUdeviceptr)timer.latch, timer.round,
                                CU_STREAM_WAIT_VALUE_GEQ);
    gs_cu.EventRecord(empty[0], harness->stream);
    gs_cu.EventRecord(empty[1], harness->stream);
    for (int turn = 0; turn < benchmark->count; turn++) {
        int i = (int)((timer.round + (uint32_t)turn) % (uint32_t)benchmark->count);
        if (runners[i])
            queue_timing(benchmark, runners[i], i);
    }
    open_latch(0);
    alarm(0);
    return gs_cu.CtxSynchronize();
}

static struct gs_timing timing_of(double *times, int count, double overhead, int repeats)
{
    struct gs_quartiles all = gs_quartiles_of(times, (size_t)count);
    double ns[] = {all.lower, all.median, all.upper};
    for (size_t i = 0; i < GS_COUNT(ns); i++)
        ns[i] = fmax(ns[i] - overhead, ns[i] / 4) / repeats;
    return (struct gs_timing){ns[0], ns[1], ns[2], {0}};
}

static int rounds_for(const struct gs_benchmark *benchmark, double spent_ns)
{
    /* A host's pace wanders far more than a GPU's. */
    double enough_ns = is_paced_by_host(benchmark) ? TOO_LONG_NS / 4 : ENOUGH_NS;
    return spent_ns > TOO_LONG_NS ? FEWEST_ROUNDS
           : spent_ns > enough_ns ? USUAL_ROUNDS
                                  : MOST_ROUNDS;
}

static void time_runners(const struct gs_harness *harness, const struct gs_benchmark *benchmark,
                         const struct gs_runner *const *runners, struct gs_timings *timings)
{
    double times[GS_MOST_CANDIDATES + 1][MOST_ROUNDS], spent = 0;
    int rounds = 0;
    while (rounds < rounds_for(benchmark, spent)) {
        if ((timings->faulted = run_round(harness, benchmark, runners) != CUDA_SUCCESS))
            return;
        for (int i = 0; i <= GS_MOST_CANDIDATES; i++)
            if (i == GS_MOST_CANDIDATES || runners[i])
                spent += times[i][rounds] = elapsed_ns(timer.events[i]);
        rounds++;
    }
    double overhead = timing_of(times[GS_MOST_CANDIDATES], rounds, 0, 1).ns;
    for (int i = 0; i < benchmark->count; i++) {
        if (!runners[i])
            continue;
        timings->timing[i] =
            timing_of(times[i], rounds, overhead, repeats_of(benchmark, &runners[i]->setup));
        timings->timing[i].algo = runners[i]->setup.call.variant.algo;
    }
}

/* Too few calls to fill the queue, so the host never waits for the GPU. */
static void time_issuing(const struct gs_runner *runner, struct gs_timings *timings, int candidate)
{
    double times[MOST_ROUNDS];
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double start = gs_seconds_now();
        gs_runner_run(runner, ISSUED_CALLS);
        times[round] = 1e9 * (gs_seconds_now() - start);
        timings->faulted |= gs_cu.CtxSynchronize() != CUDA_SUCCESS;
    }
    timings->timing[candidate] = timing_of(times, MOST_ROUNDS, 0, ISSUED_CALLS);
}

struct gs_timings gs_benchmark_run(struct gs_harness *harness, const struct gs_benchmark *benchmark)
{
    struct gs_timings timings = {0};
    struct gs_runner made[GS_MOST_CANDIDATES];
    const struct gs_runner *runners[GS_MOST_CANDIDATES] = {0};
    if (!build_timer())
        return timings;
    /* The first call loads its kernel, which waits for the GPU. */
    for (int i = 0; i < benchmark->count; i++)
        if (gs_runner_make(&made[i], harness, &benchmark->candidates[i].setup) &&
            !gs_runner_run(&made[i], 1))
            runners[i] = &made[i];
    timings.faulted = gs_cu.CtxSynchronize() != CUDA_SUCCESS;
    for (int i = 0; benchmark->issuing && !timings.faulted && i < benchmark->count; i++)
        if (runners[i])
            time_issuing(runners[i], &timings, i);
    if (!benchmark->issuing && !timings.faulted)
        time_runners(harness, benchmark, runners, &timings);
    gs_runners_release(harness);
    return timings;
}
