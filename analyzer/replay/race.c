/*
 * Each round gives every entrant one call between two events. A round is queued whole behind a gate
 * before the GPU starts on it, so that the host's pace is in none of the times. The entrants take
 * turns at going first.
 */
#include "analyzer/replay/race.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/cublas/peaks.h"
#include "analyzer/replay/lanes.h"
#include "core/base/quartiles.h"

enum {
    FEWEST_ROUNDS = 3,
    USUAL_ROUNDS = 5,
    MOST_ROUNDS = 15,
    PACED_CALLS = 128,
    ISSUED_CALLS = 64
};
/* A race of short calls has rounds until the first; one of long calls stops at the second. */
static const double ENOUGH_NS = 2e6, TOO_LONG_NS = 1e8;

static struct track {
    CUevent events[GS_MOST_ENTRANTS + 1][2]; /* the last pair has nothing between */
    volatile uint32_t *gate;
    uint32_t round;
    CUdeviceptr flush;
    size_t cache_bytes;
} track;

double gs_seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void open_gate(int signal)
{
    (void)signal;
    *track.gate = track.round;
}

static bool build_track(void)
{
    CUdevice device;
    int cache_bytes = 0;
    void *gate;
    if (track.gate)
        return true;
    if (gs_cu.CtxGetDevice(&device) ||
        gs_cu.DeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device))
        return false;
    track.cache_bytes = (size_t)cache_bytes;
    if (!track.flush && gs_cu.MemAlloc(&track.flush, 2 * track.cache_bytes))
        return false;
    for (size_t i = 0; i < 2 * GS_COUNT(track.events); i++)
        if (gs_cu.EventCreate(&track.events[i / 2][i % 2], CU_EVENT_DEFAULT))
            return false;
    if (gs_cu.MemHostAlloc(&gate, sizeof *track.gate, CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    track.gate = gate;
    *track.gate = 0;
    /* A call that waits for its stream would otherwise wait for ever. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = open_gate, .sa_flags = SA_RESTART}, NULL);
    return true;
}

static double elapsed_ns(CUevent *pair)
{
    float milliseconds = 0;
    gs_cu.EventElapsedTime(&milliseconds, pair[0], pair[1]);
    return 1e6 * milliseconds;
}

/* Once a loop is batched, the GPU sets the pace again. The first entrant has the fewest changes. */
static bool is_paced_by_host(const struct gs_race *race)
{
    return race->entrants[0].setup.paced_by_host && gs_setup_is_unrolled(&race->entrants[0].setup);
}

/* A host that sets the pace is timed over enough calls to reach that pace. */
static int repeats_of(const struct gs_race *race, const struct gs_setup *setup)
{
    int64_t calls = gs_setup_is_unrolled(setup) ? setup->loop : 1;
    return is_paced_by_host(race) ? (int)((PACED_CALLS + calls - 1) / calls) : 1;
}

static void queue_lap(const struct gs_race *race, const struct gs_runner *runner, int entrant)
{
    CUevent *pair = track.events[entrant];
    const struct gs_setup *setup = &runner->setup;
    CUstream stream = runner->rig->stream;
    if (is_paced_by_host(race))
        gs_cu.CtxSynchronize();
    else if (race->entrants[entrant].cold)
        gs_cu.MemsetD32Async(track.flush, 0, track.cache_bytes / 2, stream);
    else if (gs_problem_bytes(&setup->call.problem) <= 2 * (double)track.cache_bytes &&
             !gs_setup_is_unrolled(setup))
        gs_runner_run(runner, 1);
    gs_cu.EventRecord(pair[0], stream);
    gs_runner_run(runner, repeats_of(race, setup));
    gs_cu.EventRecord(pair[1], stream);
}

static CUresult run_round(const struct gs_rig *rig, const struct gs_race *race,
                          const struct gs_runner *const *runners)
{
    CUevent *empty = track.events[GS_MOST_ENTRANTS];
    track.round++;
    alarm(1);
    if (!is_paced_by_host(race))
        gs_cu.StreamWaitValue32(rig->stream, (CUdeviceptr)track.gate, track.round,
                                CU_STREAM_WAIT_VALUE_GEQ);
    gs_cu.EventRecord(empty[0], rig->stream);
    gs_cu.EventRecord(empty[1], rig->stream);
    for (int turn = 0; turn < race->count; turn++) {
        int i = (int)((track.round + (uint32_t)turn) % (uint32_t)race->count);
        if (runners[i])
            queue_lap(race, runners[i], i);
    }
    open_gate(0);
    alarm(0);
    return gs_cu.CtxSynchronize();
}

static struct gs_lap lap_of(double *times, int count, double overhead, int repeats)
{
    struct gs_quartiles all = gs_quartiles_of(times, (size_t)count);
    double ns[] = {all.lower, all.median, all.upper};
    for (size_t i = 0; i < GS_COUNT(ns); i++)
        ns[i] = fmax(ns[i] - overhead, ns[i] / 4) / repeats;
    return (struct gs_lap){ns[0], ns[1], ns[2], {0}};
}

static int rounds_for(const struct gs_race *race, double spent_ns)
{
    /* A host's pace wanders far more than a GPU's. */
    double enough_ns = is_paced_by_host(race) ? TOO_LONG_NS / 4 : ENOUGH_NS;
    return spent_ns > TOO_LONG_NS ? FEWEST_ROUNDS
           : spent_ns > enough_ns ? USUAL_ROUNDS
                                  : MOST_ROUNDS;
}

static void time_runners(const struct gs_rig *rig, const struct gs_race *race,
                         const struct gs_runner *const *runners, struct gs_laps *laps)
{
    double times[GS_MOST_ENTRANTS + 1][MOST_ROUNDS], spent = 0;
    int rounds = 0;
    while (rounds < rounds_for(race, spent)) {
        if ((laps->faulted = run_round(rig, race, runners) != CUDA_SUCCESS))
            return;
        for (int i = 0; i <= GS_MOST_ENTRANTS; i++)
            if (i == GS_MOST_ENTRANTS || runners[i])
                spent += times[i][rounds] = elapsed_ns(track.events[i]);
        rounds++;
    }
    double overhead = lap_of(times[GS_MOST_ENTRANTS], rounds, 0, 1).ns;
    for (int i = 0; i < race->count; i++) {
        if (!runners[i])
            continue;
        laps->lap[i] = lap_of(times[i], rounds, overhead, repeats_of(race, &runners[i]->setup));
        laps->lap[i].algo = runners[i]->setup.call.variant.algo;
    }
}

/* Too few calls to fill the queue, so the host never waits for the GPU. */
static void time_issuing(const struct gs_runner *runner, struct gs_laps *laps, int entrant)
{
    double times[MOST_ROUNDS];
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double start = gs_seconds_now();
        gs_runner_run(runner, ISSUED_CALLS);
        times[round] = 1e9 * (gs_seconds_now() - start);
        laps->faulted |= gs_cu.CtxSynchronize() != CUDA_SUCCESS;
    }
    laps->lap[entrant] = lap_of(times, MOST_ROUNDS, 0, ISSUED_CALLS);
}

struct gs_laps gs_race_run(struct gs_rig *rig, const struct gs_race *race)
{
    struct gs_laps laps = {0};
    struct gs_runner made[GS_MOST_ENTRANTS];
    const struct gs_runner *runners[GS_MOST_ENTRANTS] = {0};
    if (!build_track())
        return laps;
    /* The first call loads its kernel, which waits for the GPU. */
    for (int i = 0; i < race->count; i++)
        if (gs_runner_make(&made[i], rig, &race->entrants[i].setup) && !gs_runner_run(&made[i], 1))
            runners[i] = &made[i];
    laps.faulted = gs_cu.CtxSynchronize() != CUDA_SUCCESS;
    for (int i = 0; race->issuing && !laps.faulted && i < race->count; i++)
        if (runners[i])
            time_issuing(runners[i], &laps, i);
    if (!race->issuing && !laps.faulted)
        time_runners(rig, race, runners, &laps);
    gs_lanes_reopen(rig);
    return laps;
}
