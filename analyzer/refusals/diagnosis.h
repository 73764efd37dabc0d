/*
 * Why cuBLAS refuses a call. Each rule that the call breaks adds a fault and mends a copy of the
 * call, which the later rules see. So the faults come all at once, those that a fix would uncover
 * included, and the copy ends as the nearest call that should run.
 */
#ifndef GS_ANALYZER_REFUSALS_DIAGNOSIS_H
#define GS_ANALYZER_REFUSALS_DIAGNOSIS_H

#include "analyzer/cublas/platform.h"

/* What a change does to the result. */
enum gs_effect { GS_KEEPS, GS_ALTERS };

struct gs_fault {
    const char *rule;
    const char *cause, *fix; /* sentences */
    enum gs_effect effect;
    bool suspected; /* cuBLAS accepts some calls that have it */
};

enum { GS_MAX_FAULTS = 24 };

struct gs_diagnosis {
    struct gs_call call; /* with the changes made */
    struct gs_platform platform;
    struct gs_algo_needs needs;
    struct gs_fault faults[GS_MAX_FAULTS];
    int count;
    struct gs_pool *pool; /* holds the texts, and a grouped call's changed groups */
};

/* A diagnosis with no faults yet. */
struct gs_diagnosis gs_diagnosis_of(const struct gs_call *call, struct gs_platform platform,
                                    struct gs_pool *pool);

/* Applies the rules. Where cuBLAS is known to let one slip, its fault is only suspected. */
void gs_diagnose(struct gs_diagnosis *diagnosis);

/*
 * Suspect number `index`: something that cuBLAS refuses in some calls and accepts in others. The
 * likelier come first. Adds a fault if the call has it; false when there are no more suspects.
 */
bool gs_diagnose_suspect(struct gs_diagnosis *diagnosis, int index);

/* The first suspect; how many of the first can also make a launch fail; and how many go against the
   manual. */
enum { GS_SUSPECT_PROMISED_ALIGNMENT = 0, GS_LAUNCH_MISTAKES = 4, GS_PLAIN_MISTAKES = 9 };

/* The first fault that is more than suspected, or NULL. */
const struct gs_fault *gs_certain_fault(const struct gs_diagnosis *diagnosis);

bool gs_diagnosis_alters(const struct gs_diagnosis *diagnosis);

#endif
