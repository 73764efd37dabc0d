/* --fail-on, --fail-tests and --accept: an exit status for CI. */
#ifndef GS_ANALYZER_REPORT_GATE_H
#define GS_ANALYZER_REPORT_GATE_H

#include "analyzer/cli/command.h"
#include "analyzer/model/findings.h"

/* clang-format off */
#define GS_GATE_FLAGS                                                                         \
    {"fail-on", "KINDS",                                                                      \
     .help = "exit with 4 if too little was seen to be sure, and with 3 on a finding of these " \
             "kinds", .words = GS_FINDING_KIND_NAMES(GS_FLAG_WORD) "|nan|divergence", .is_list = true},  \
    {"accept", "FINDING",                                                                     \
     .help = "let a known finding pass: RULE, a problem's ID, or RULE:ID; repeatable"}
#define GS_FAIL_TESTS_FLAG                                                                    \
    {"fail-tests", "KINDS",                                                                   \
     .help = "check each result, and fail each test of pytest that has a finding of these kinds", \
     .words = "|failed|wrong|lossy|nan", .bare = "failed,wrong,nan", .is_list = true}
/* clang-format on */

/* All zeros is a gate that passes everything. */
struct gs_gate {
    unsigned kinds; /* a bit for each gs_finding_kind, and then for NaN and divergence */
    bool of_tests;
    const char *name;                  /* of its flag */
    const struct gs_given_flag *flags; /* among which are those of --accept */
};

struct gs_gate gs_gate_of(const struct gs_arguments *arguments);
bool gs_gate_has(const struct gs_gate *gate, enum gs_finding_kind kind);
bool gs_gate_has_divergence(const struct gs_gate *gate);
bool gs_gate_fails(const struct gs_gate *gate, const struct gs_finding *finding);

void gs_gate_mark_accepted(const struct gs_gate *gate, struct gs_findings *findings);
/* GS_EXIT_OK; or GS_EXIT_FINDINGS or GS_EXIT_BLIND, after a line on stderr that says why. */
int gs_gate_status(const struct gs_gate *gate, const struct gs_model *model,
                   const struct gs_findings *findings);

#endif
