#include "analyzer/diff/diff.h"

#include "analyzer/commands/commands.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"

static const struct gs_flag flags[] = {
    {"format", "FORMAT", .help = "what to write", .words = "text|json|html"},
    {"old-run", "ID|all", .help = "the run to read of OLD; the newest by default"},
    {"new-run", "ID|all", .help = "the same of NEW"},
    {"all", NULL, .help = "leave no finding or problem out of the text"},
    GS_FILTER_FLAGS,
    GS_LOG_FLAGS,
    GS_GATE_FLAGS,
    {0},
};

static int gate_status(const struct gs_diff *diff)
{
    const struct gs_analysis *new = &diff->sides[GS_AFTER];
    const struct gs_gate *gate = &new->gate;
    int status = gs_gate_status(gate, &new->model, &new->findings);
    if (status != GS_EXIT_OK || !gate->kinds)
        return status;
    /* What the old run lost may be what the new one is slower or less accurate than. */
    GS_EACH (finding, diff->sides[GS_BEFORE].findings.list) {
        if (!finding->accepted && (strcmp(finding->rule, "damaged-trace") == 0 ||
                                   strcmp(finding->rule, "recording") == 0)) {
            gs_print_error("--fail-on cannot pass: in the old run, %s", finding->title);
            return GS_EXIT_BLIND;
        }
    }
    const struct gs_agreement *agreement = &diff->agreement;
    if (gs_gate_has_divergence(gate) &&
        (agreement->compared == 0 || agreement->lacking[GS_BEFORE] > 0)) {
        gs_print_error("--fail-on cannot pass: %s",
                       agreement->lacking[GS_BEFORE]
                           ? "in the old run, some calls have no fingerprint"
                           : "no calls could be compared");
        return GS_EXIT_BLIND;
    }
    if (gs_gate_has(gate, GS_SLOW) && diff->timed == 0) {
        gs_print_error("--fail-on cannot pass: no problem was timed often enough in both runs");
        return GS_EXIT_BLIND;
    }
    return status;
}

static int run(const struct gs_arguments *arguments)
{
    if (arguments->count != GS_SIDES) {
        gs_print_error("diff needs two traces or folders, as in `gemmscope diff before/ after/`");
        return GS_EXIT_USAGE;
    }
    struct gs_diff diff = {0};
    for (int side = 0; side < GS_SIDES; side++) {
        if (!gs_analysis_configure(&diff.sides[side], arguments))
            return GS_EXIT_USAGE;
        struct gs_input *input = &diff.sides[side].input;
        input->paths += side;
        input->count = 1;
        input->run = gs_flag_value(arguments, side == GS_BEFORE ? "old-run" : "new-run");
    }
    struct gs_analysis *old = &diff.sides[GS_BEFORE], *new = &diff.sides[GS_AFTER];
    int status = GS_EXIT_ERROR;
    if (gs_analysis_make(old) && gs_analysis_make(new)) {
        gs_diff_fingerprints(&diff);
        gs_diff_problems(&diff);
        gs_gate_mark_accepted(&new->gate, &new->findings);
        gs_diff_findings(&diff);
        if (gs_flag_choice(arguments, "format") == 0)
            gs_diff_print_text(stdout, &diff, gs_flag_value(arguments, "all"));
        else if (gs_flag_choice(arguments, "format") == 1)
            gs_diff_print_json(stdout, &diff);
        else
            gs_diff_print_html(stdout, &diff, gs_flag_value(arguments, "all"));
        fflush(stdout);
        status = gate_status(&diff);
    }
    gs_analysis_clear(old);
    gs_analysis_clear(new);
    gs_pool_clear(&diff.pool);
    return status;
}

const struct gs_command gs_command_diff = {
    .name = "diff",
    .summary = "say what changed between two runs",
    .operands = "OLD NEW",
    .about = "Say what changed between two runs: new and fixed findings, problems that came and "
             "went, and kernels, algorithms, times and errors that differ beyond the noise. Of "
             "runs with --fingerprint, also the first call whose numbers differ, and why. OLD "
             "and NEW are each a trace or a folder. Only new findings count for --fail-on.",
    .examples = "gemmscope diff before/ after/\n"
                "gemmscope diff --fail-on divergence run1/ run2/\n"
                "gemmscope diff --fail-on failed,wrong,slow --accept slower:3fa9c1d2 main/ branch/",
    .flags = flags,
    .run = run,
};
