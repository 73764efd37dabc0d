#include "analyzer/render/text.h"

#include "analyzer/render/text_findings.h"
#include "analyzer/render/text_tables.h"

enum { NAMES_SHOWN = 3, KERNELS_SHOWN = 3 };

static void add_name(struct gs_map *seen, struct gs_mention **list, const char *text)
{
    if (*text)
        gs_mention_once(seen, list, text, NULL);
}

/* The names after a prefix, or nothing if there are none. */
static const char *phrase(struct gs_page *page, const char *prefix, const struct gs_mention *names)
{
    return gs_join(&page->pool, names ? prefix : "", "",
                   gs_mentions_text(&page->pool, names, NAMES_SHOWN));
}

static void print_title(struct gs_page *page, const struct gs_summary *summary)
{
    struct gs_map seen = {0};
    struct gs_mention *programs = NULL, *gpus = NULL, *versions = NULL;
    GS_EACH (process, summary->model->processes) {
        add_name(&seen, &programs, gs_process_name(&page->pool, process));
        GS_EACH (gpu, process->gpus)
            add_name(&seen, &gpus, gpu->name);
        GS_EACH (library, process->libraries)
            add_name(&seen, &versions, library->version);
    }
    const char *processes = "";
    if (summary->processes > 1)
        processes = gs_format(&page->pool, " (%s)", gs_counted(summary->processes, "process").text);
    gs_page_style(page, GS_BOLD);
    gs_page_print(page, 0, "gemmscope report%s%s%s%s", phrase(page, ": ", programs), processes,
                  phrase(page, " on ", gpus), phrase(page, ", cuBLAS ", versions));
    gs_page_style(page, GS_PLAIN);
    gs_map_clear(&seen);
}

static const char *savings_line(struct gs_pool *pool, const struct gs_summary *summary)
{
    if (summary->step_share > 0)
        return gs_format(pool, " The fixes would shorten a step by an estimated %s.",
                         gs_percent(summary->step_share, 1).text);
    double total_ns = summary->model->time.total_ns;
    const char *gpu = "", *host = "";
    if (summary->saved_ns > 0)
        gpu =
            gs_format(pool, "%s on the GPU%s", gs_duration(summary->saved_ns).text,
                      summary->saved_ns > total_ns || summary->model->filter
                          ? ""
                          : gs_format(pool, " (%s)", gs_percent(summary->saved_ns, total_ns).text));
    if (summary->saved_on_host_ns > 0)
        host = gs_format(pool, "%s%s on the host", *gpu ? " and " : "",
                         gs_duration(summary->saved_on_host_ns).text);
    return *gpu || *host ? gs_format(pool, " The fixes would save %s%s%s.",
                                     summary->saving_is_estimated ? "an estimated " : "", gpu, host)
                         : "";
}

const char *gs_summary_line(struct gs_pool *pool, const struct gs_summary *summary)
{
    const struct gs_model *model = summary->model;
    const char *line = gs_format(pool, "%s", gs_counted(model->calls, "call").text);
    if (model->failed)
        line = gs_format(pool, "%s (%s failed)", line, gs_count(model->failed).text);
    line = gs_format(pool, "%s, %s", line, gs_counted(summary->problems, "problem").text);
    if (model->time.total_ns > 0)
        line = gs_format(pool, "%s, %s on the GPU", line,
                         gs_gpu_duration(model->time.total_ns, model->time.by_events).text);
    uint64_t counts[GS_FINDING_KINDS + 1] = {0};
    GS_EACH (finding, summary->findings->list)
        counts[finding->accepted ? GS_FINDING_KINDS : finding->kind] += !finding->minor;
    const char *before = ". Findings: ";
    for (int kind = 0; kind <= GS_FINDING_KINDS; kind++) {
        if (counts[kind] == 0)
            continue;
        line = gs_format(pool, "%s%s%s %s%s", line, before, gs_count(counts[kind]).text,
                         kind < GS_FINDING_KINDS ? gs_finding_kind_names[kind] : "accepted",
                         kind == GS_NOTICE && counts[kind] > 1 ? "s" : "");
        before = ", ";
    }
    return gs_format(pool, "%s.%s%s", line, *before == ',' ? "" : " No findings.",
                     savings_line(pool, summary));
}

static void print_timing(struct gs_page *page, const struct gs_summary *summary)
{
    if (summary->timed == 0 && summary->model->time.total_ns == 0) {
        gs_page_print(page, 0, "No call was timed, so problems are ranked by their calls.");
    } else {
        gs_page_print(page, 0, "Timed %s of %s%s.", gs_count(summary->timed).text,
                      gs_counted(summary->ran, "call").text,
                      summary->timed < summary->ran ? "; GPU time is estimated from those" : "");
    }
    if (summary->model->time.total_ns > 0 && summary->untimed_problems)
        gs_page_print(page, 0, "Not timed, and left out of the shares: %s with %s.",
                      gs_counted(summary->untimed_problems, "problem").text,
                      gs_counted(summary->untimed_calls, "call").text);
    if (summary->model->time.from_eager)
        gs_page_print(page, 0,
                      "Calls in graphs take their times from the same problems' eager calls.");
    if (summary->untimed_in_graphs)
        gs_page_print(page, 0,
                      "%s in graphs had no timed eager call to take a time from; "
                      "`gemmscope run --timing=all`, if it gets CUPTI, "
                      "or `gemmscope replay` will time them.",
                      gs_counted(summary->untimed_in_graphs, "call").text);
    if (summary->model->time.by_events)
        gs_page_print(page, 0,
                      "~ marks times from CUDA events, which include launch gaps and "
                      "overstate small kernels.");
}

static void print_checking(struct gs_page *page, const struct gs_summary *summary)
{
    uint64_t checked = summary->model->checked;
    bool asked = false;
    GS_EACH (process, summary->model->processes) {
        const char *mode = gs_process_option(process, "verify");
        asked |= mode && strcmp(mode, "off") != 0;
    }
    if (checked == 0) {
        gs_page_print(page, 0, "Results were not checked%s.",
                      asked ? ", although --verify was on"
                            : "; `gemmscope run --verify` checks them");
        return;
    }
    const char *sampled = "", *rest = "";
    if (summary->checked_sampled)
        sampled = gs_format(&page->pool, ", %s of them on a sample of their elements",
                            gs_count(summary->checked_sampled).text);
    if (checked < summary->ran)
        rest = gs_format(&page->pool, "; %s not checked", gs_count(summary->ran - checked).text);
    gs_page_print(page, 0, "Checked %s of %s%s%s.", gs_count(checked).text,
                  gs_counted(summary->ran, "call").text, sampled, rest);
}

static void print_inspection(struct gs_page *page, const struct gs_summary *summary)
{
    const char *rest = "";
    if (summary->inspected_in_part)
        rest = gs_format(&page->pool, ", and in part on %s",
                         gs_count(summary->inspected_in_part).text);
    if (summary->inspected || summary->inspected_in_part)
        gs_page_print(page, 0, "Arguments were checked on %s%s.",
                      gs_counted(summary->inspected, "call").text, rest);
    else
        gs_page_print(page, 0, "Arguments were not checked.");
}

static void print_coverage(struct gs_page *page, const struct gs_summary *summary)
{
    const struct gs_coverage *coverage = &summary->coverage;
    double sampled = coverage->total_ns;
    if (coverage->busy > 0)
        gs_page_print(
            page, 0, "Kernels kept the GPU busy for %s of the %s since the first cuBLAS call.",
            gs_percent(coverage->busy, 1).text, gs_duration((double)coverage->wall_ns).text);
    if (sampled == 0) {
        gs_page_print(page, 0,
                      "The share of the program's GPU time that lay in these calls is unknown.");
        return;
    }
    const char *unknown = "";
    if (coverage->unsampled_processes)
        unknown = gs_format(&page->pool, " (unknown for %s)",
                            gs_counted(coverage->unsampled_processes, "process").text);
    gs_page_print(page, 0, "These calls took %s of the sampled GPU time%s.%s",
                  gs_percent(coverage->inside_ns, sampled).text, unknown,
                  summary->other_kernels ? " The largest other kernels, not checked:" : "");
    size_t shown = 0;
    GS_EACH (kernel, summary->other_kernels) {
        if (shown++ == KERNELS_SHOWN && !page->all)
            break;
        gs_page_share(page, kernel->time.total_ns, sampled, kernel->name);
    }
}

static void print_wall_time(struct gs_page *page, const struct gs_wall_time *wall)
{
    double processes = (double)wall->processes, whole = wall->steady_ns;
    double busy_ns = wall->products_ns + wall->others_ns;
    gs_page_print(page, 0, "Steady state: %s, after %s of start-up and warm-up.",
                  gs_duration(whole / processes).text,
                  gs_duration(wall->start_ns / processes).text);
    gs_page_print(page, 2, "GPU:  %s in products, %s in other kernels, %s %s",
                  gs_percent(wall->products_ns, whole).text,
                  gs_percent(wall->others_ns, whole).text, gs_percent(whole - busy_ns, whole).text,
                  wall->is_checked ? "idle or checking" : "idle");
    gs_page_print(page, 2,
                  "Host: %s inside cuBLAS, %s at other work, %s waiting for the GPU, %s asleep",
                  gs_percent(wall->in_cublas_ns, whole).text,
                  gs_percent(wall->working_ns - wall->in_cublas_ns, whole).text,
                  gs_percent(wall->waiting_ns, whole).text,
                  gs_percent(fmax(whole - wall->working_ns - wall->waiting_ns, 0), whole).text);
    if (wall->active_ns < whole)
        gs_page_print(page, 2, "Savings are shares of the %s in which either had work.",
                      gs_percent(wall->active_ns, whole).text);
}

void gs_render_text(FILE *out, const struct gs_summary *summary, bool all)
{
    struct gs_page page = gs_page_open(out, all);
    const struct gs_model *model = summary->model;
    print_title(&page, summary);
    gs_page_print(&page, 0, "%s", gs_summary_line(&page.pool, summary));
    if (model->other_runs && model->processes)
        gs_page_print(&page, 0, "This is run %s. Left out: %s (%s), which `--run ID|all` reads.",
                      gs_one_line(&page.pool, model->processes->run),
                      gs_counted(model->other_runs, "other run").text, model->other_run_ids);
    if (model->filter)
        gs_page_print(&page, 0,
                      "Only calls that match %s. The counts within a finding are of all calls.",
                      gs_one_line(&page.pool, model->filter));
    if (summary->wall.processes)
        print_wall_time(&page, &summary->wall);
    gs_page_findings(&page, summary);
    gs_page_tables(&page, summary);
    if (summary->ran > 0) {
        fputc('\n', out);
        if (summary->replayed)
            gs_page_print(&page, 0, "CUDA graphs launched %s of the calls.",
                          gs_count(summary->replayed).text);
        print_timing(&page, summary);
        print_inspection(&page, summary);
        print_checking(&page, summary);
        print_coverage(&page, summary);
    }
    gs_pool_clear(&page.pool);
}
