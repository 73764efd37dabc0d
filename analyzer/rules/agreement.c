/* Calls of one job that had the same inputs, by their fingerprints, and gave other results. */
#include <stdlib.h>

#include "analyzer/cublas/method.h"
#include "analyzer/rules/rules.h"
#include "analyzer/util/text.h"

struct call {
    const struct gs_print *print;
    const struct gs_series *series;
};

struct search {
    bool of_first_lines;
    /* Calls are compared only if this is equal, and not 0. */
    uint64_t (*kind_of)(const struct gs_series *series);
    void (*report)(struct gs_findings *findings, struct call earlier, struct call later);
};

static struct call call_of(const struct gs_process *process, uint32_t index)
{
    const struct gs_print *print = &process->prints.calls[index];
    return (struct call){print, process->prints.series[print->series]};
}

/* Holds each call against the first of its kind with its inputs, and reports each pair of series
 * once. */
static void search(const struct gs_model *model, struct gs_findings *findings, struct search how)
{
    size_t calls = 0, count = 0;
    GS_EACH (process, model->processes)
        calls += process->prints.count, count++;
    struct gs_map reported = {0};
    struct gs_print_table table = gs_print_table_make(calls);
    const struct gs_process **processes =
        GS_NEW(&reported.pool, const struct gs_process *, count + 1);
    uint32_t number = 0;
    GS_EACH (process, model->processes) {
        const struct gs_prints *prints = &process->prints;
        uint64_t *kinds = GS_NEW(&reported.pool, uint64_t, prints->series_count);
        for (uint32_t i = 0; i < prints->series_count; i++)
            if (gs_problem_has_sizes(&prints->series[i]->problem->values))
                kinds[i] = how.kind_of(prints->series[i]);
        processes[++number] = process;
        for (uint32_t i = 0; i < prints->count; i++) {
            const struct gs_print *print = &prints->calls[i];
            if (!kinds[print->series])
                continue;
            struct gs_print_entry *first = gs_print_table_find(
                table,
                kinds[print->series] + (how.of_first_lines ? print->first_inputs : print->inputs),
                true);
            if (!first->more)
                first->call = i, first->more = number;
            struct call earlier = call_of(processes[first->more], first->call),
                        later = call_of(process, i);
            bool differs = how.of_first_lines ? earlier.print->first_result != print->first_result
                                              : earlier.print->result != print->result;
            if (differs && gs_map_add(&reported, GS_KEY(earlier.series, later.series)))
                how.report(findings, earlier, later);
        }
    }
    free(table.entries);
    gs_map_clear(&reported);
}

/* Returns whether it is new. */
static bool blame(struct gs_findings *findings, struct gs_finding *finding, struct call earlier,
                  struct call later)
{
    gs_finding_blame(findings, finding, earlier.series);
    gs_finding_blame(findings, finding, later.series);
    if (finding->by_fingerprints)
        return false;
    finding->where = later.series->where, finding->where.step = later.print->step;
    return finding->by_fingerprints = true;
}

/* The variables of cuBLAS, any of which may change the bits. */
static uint64_t environment_hash(const struct gs_process *process)
{
    uint64_t hash = 0;
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(process->header, "environment"), name, value)
        hash += gs_key_of_text(gs_text_key(name), json_string_value(value)).low;
    return hash;
}

static uint64_t problem_and_method(const struct gs_series *series)
{
    const struct gs_variant *variant = &series->variant->values;
    const struct gs_series asked = gs_without_kernels(series);
    struct gs_key key = GS_KEY(series->problem->hash + environment_hash(series->process),
                               gs_method_hash(&asked, GS_METHOD_kernel));
    key = gs_key_of(key, &variant->algo, sizeof variant->algo);
    return gs_key_of(key, &variant->alignment, sizeof variant->alignment).low;
}

static void report_nondeterminism(struct gs_findings *findings, struct call earlier,
                                  struct call later)
{
    if (gs_method_compare(&findings->pool, earlier.series, later.series).cause)
        return;
    const struct gs_gpu *one = earlier.series->variant->gpu, *other = later.series->variant->gpu;
    double distance = gs_prints_distance(earlier.print, later.print, GS_OF_WHOLE),
           reach = gs_rounding_reach(later.series, false);
    bool has_atomics = later.series->problem->values.modes.atomics_mode != GS_ATOMICS_NOT_ALLOWED,
         is_wrong = !has_atomics && (reach == 0 || distance > reach),
         on_two = one && other && strcmp(one->uuid, other->uuid) != 0;
    struct gs_finding *finding = gs_finding_add(findings, is_wrong ? GS_WRONG : GS_LOSSY,
                                                "nondeterministic", later.series->problem);
    if (!blame(findings, finding, earlier, later))
        return;
    finding->title = on_two ? "two GPUs gave different results for the same inputs"
                            : "two calls gave different results for the same inputs";
    finding->detail = gs_join(
        &findings->pool,
        gs_format(&findings->pool, "Their operands had the same bits, and they ran %s. %s",
                  earlier.series->kernels && later.series->kernels ? "the same kernels"
                                                                   : "with the same settings",
                  gs_distance_text(&findings->pool, distance, is_wrong)),
        " ",
        on_two ? gs_format(&findings->pool, "The GPUs are %s and %s.",
                           gs_one_line(&findings->pool, one->uuid),
                           gs_one_line(&findings->pool, other->uuid))
               : NULL);
    finding->fix = has_atomics ? "The handle allows atomics, which add in any order. Call "
                                 "cublasSetAtomicsMode with CUBLAS_ATOMICS_NOT_ALLOWED."
                   : is_wrong ? "Look for another stream that uses the operands, the result or the "
                                "workspace at the same time, and record with --verify. If one GPU "
                                "is always the odd one, test its hardware."
                              : "Give each stream a handle or a workspace of its own, or set "
                                "CUBLAS_WORKSPACE_CONFIG=:4096:8.";
}

void gs_rule_nondeterministic(const struct gs_model *model, struct gs_findings *findings)
{
    search(model, findings, (struct search){false, problem_and_method, report_nondeterminism});
}

static uint64_t all_but_the_batch(const struct gs_series *series)
{
    const struct gs_problem *problem = &series->problem->values;
    /* A small batch may get a kernel that forgoes the TF32 that both were allowed. */
    const struct gs_series asked = gs_without_kernels(series);
    const uint64_t facts[] = {gs_first_line_kind(problem), gs_method_hash(&asked, GS_METHOD_fix),
                              environment_hash(series->process),
                              (uint64_t)problem->desc.sm_count_target};
    return facts[0] ? gs_key_of(GS_KEY(0, 0), facts, sizeof facts).low : 0;
}

static void report_variance(struct gs_findings *findings, struct call earlier, struct call later)
{
    int64_t few = gs_batch_size(&earlier.series->problem->values),
            many = gs_batch_size(&later.series->problem->values);
    if (few == many)
        return;
    struct gs_finding *finding = gs_finding_add(findings, GS_NOTICE, "batch-variance", NULL);
    if (!blame(findings, finding, earlier, later))
        return;
    double distance = gs_prints_distance(earlier.print, later.print, GS_OF_FIRST_LINE),
           reach = fmax(gs_rounding_reach(earlier.series, false),
                        gs_rounding_reach(later.series, false));
    finding->title = "a row's result depends on the batch size";
    finding->detail =
        gs_join(&findings->pool,
                gs_format(&findings->pool,
                          "The first row had the same inputs in a batch of %s and in one of %s, "
                          "and got other bits, since cuBLAS then sums in another order. %s",
                          gs_count((uint64_t)few).text, gs_count((uint64_t)many).text,
                          gs_distance_text(&findings->pool, distance, distance > reach)),
                "\n", gs_method_compare(&findings->pool, earlier.series, later.series).text);
    finding->fix = GS_BATCH_VARIANCE_FIX;
}

void gs_rule_batch_variance(const struct gs_model *model, struct gs_findings *findings)
{
    search(model, findings, (struct search){true, all_but_the_batch, report_variance});
}
