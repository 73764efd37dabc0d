/* Makes one call and checks its result, inside the worker's child. */
#ifndef GS_ANALYZER_REPLAY_TRIAL_H
#define GS_ANALYZER_REPLAY_TRIAL_H

#include "analyzer/cublas/extents.h"
#include "core/trace/verdict.h"

struct gs_trial {
    struct gs_call call;
    enum gs_data data;
    /* If not 0, a cuBLASLt call asks the heuristics under variant.preference, and takes the answer
       of this rank in place of variant.algo. */
    int answer;
    bool full; /* compute every element again, however many */
};

enum gs_ending {
    GS_RAN,
    GS_REFUSED,
    GS_FAULTED,   /* a device fault, a crash or a hang */
    GS_NOT_TRIED, /* the operands do not fit, or the worker could not start */
};

struct gs_trial_result {
    enum gs_ending ending;
    int status;                /* cuBLAS's */
    char what[256];            /* of FAULTED and NOT_TRIED */
    struct gs_verdict verdict; /* of RAN; `unchecked` after a query */
    struct gs_algo algo;       /* the answer that was taken */
};

struct gs_harness;
struct gs_trial_result gs_trial_run(struct gs_harness *harness, const struct gs_trial *trial);

#endif
