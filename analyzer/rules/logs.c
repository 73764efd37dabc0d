/* What cuBLASLt's own log says beside its calls, and what it leaves out. */
#include <inttypes.h>

#include "analyzer/rules/rules.h"
#include "analyzer/util/text.h"

static void add_error(struct gs_findings *findings, const struct gs_process *process,
                      const struct gs_log_error *error)
{
    struct gs_pool *pool = &findings->pool;
    struct gs_finding *finding =
        gs_finding_add_about(findings, error->fails_a_call ? GS_FAILED : GS_NOTICE, "logged-error",
                             NULL, gs_format(pool, "%s %s", error->function, error->message));
    gs_finding_blame_process(findings, finding, process);
    finding->weight += (double)error->count;
    finding->title = gs_format(pool, "%s logged an error", error->function);
    finding->detail = gs_format(
        pool, "%s\nLogged %s, as at %s:%" PRIu64 ". %s", gs_one_line(pool, error->message),
        gs_counted((uint64_t)finding->weight, "time").text, gs_one_line(pool, process->path),
        error->first_line,
        error->fails_a_call ? "The log does not describe the call."
                            : "Programs and libcublas meet such errors as they try algorithms.");
    if (error->fails_a_call)
        finding->fix = "Record the program with `gemmscope run`. CUBLASLT_LOG_LEVEL=5 describes "
                       "failed heuristics queries, but not products that fail before their launch.";
}

void gs_rule_logs(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_finding *finding = NULL;
    uint64_t undescribed = 0, classic = 0;
    bool has_gpu = true, has_version = true;
    GS_EACH (process, model->processes) {
        if (!process->log)
            continue;
        finding = gs_finding_add(findings, GS_NOTICE, "from-log", NULL);
        gs_finding_blame_process(findings, finding, process);
        undescribed += process->log->undescribed;
        classic += process->log->classic;
        has_gpu &= process->gpus != NULL;
        has_version &= process->libraries->major != 0;
        GS_EACH (error, process->log->errors)
            add_error(findings, process, error);
    }
    if (!finding)
        return;
    struct gs_pool *pool = &findings->pool;
    const char *detail = "It has no statuses, times, call sites or results. A call counts as "
                         "failed only if the log shows that, and cuBLASLt refuses some in silence.";
    if (undescribed)
        detail = gs_format(pool, "%s\nNot counted: %s that launched nothing, empty or refused.",
                           detail, gs_counted(undescribed, "call").text);
    if (classic)
        detail = gs_format(pool,
                           "%s\nShown as cublasLtMatmul: %s from the classic API, which "
                           "does not pass all of its calls on.",
                           detail, gs_counted(classic, "call").text);
    if (!has_gpu || !has_version) {
        detail = gs_format(pool, "%s\nRules that need %s%s%s were not applied.", detail,
                           has_gpu ? "" : "the GPU", has_gpu || has_version ? "" : " or ",
                           has_version ? "" : "the cuBLAS version");
        finding->fix =
            gs_format(pool, "Give what you know, as in%s%s.", has_gpu ? "" : " --log-gpu 9.0",
                      has_version ? "" : " --log-cublas 12.4.5");
    }
    finding->title = "this is cuBLASLt's log, which says less than a trace";
    finding->detail = detail;
    finding->blinds = true;
}
