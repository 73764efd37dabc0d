/*
 * Why cuBLAS refuses a call. Each rule that the call breaks adds a fault and mends a copy of the
 * call, which the later rules see. So the faults come all at once, those that a fix would uncover
 * included, and the copy ends as the nearest call that should run.
 */
#ifndef GS_ANALYZER_REFUSALS_DIAGNOSIS_H
#define GS_ANALYZER_REFUSALS_DIAGNOSIS_H

#include "analyzer/refusals/faults.h"

/* The series' `failure` record, or NULL. */
const json_t *gs_failure_of(const struct gs_series *series);

/* A diagnosis with no faults yet, that knows what the trace does. */
struct gs_diagnosis gs_diagnosis_of_series(const struct gs_series *series, struct gs_pool *pool);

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

enum gs_culprit {
    GS_CULPRIT_UNKNOWN,
    GS_CULPRIT_SUSPECT, /* the call has something that is sometimes refused */
    GS_CULPRIT_CALL,
    GS_CULPRIT_DEFECT,
    GS_CULPRIT_EXTERNAL,
};

struct gs_explanation {
    enum gs_culprit culprit;
    const char *rule, *cause;
    const char *fix; /* may be NULL */
};

#endif
