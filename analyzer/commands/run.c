#include <errno.h>
#include <limits.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/commands/commands.h"
#include "analyzer/render/text.h"
#include "analyzer/replay/replay.h"
#include "analyzer/report/analysis.h"
#include "analyzer/run/child.h"
#include "analyzer/run/preload.h"
#include "analyzer/run/pytest_plugin.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"
#include "core/run/launcher.h"
#include "core/run/options.h"

static const struct gs_flag flags[] = {
    {"replay", NULL,
     .help = "after the program ends, make its calls again and prove the fixes; see `gemmscope "
             "replay`"},
    GS_GATE_FLAGS,
    GS_FAIL_TESTS_FLAG,
    {0},
};

struct run {
    const struct gs_arguments *arguments;
    char *folder;
    const char *id;
    struct gs_launch launch;
    int64_t started_ns;
    bool id_is_fresh; /* so no older trace can have it */
    char host[HOST_NAME_MAX + 1];
    struct gs_pool *pool;
};

static bool set_recording_option(struct gs_pool *pool, const struct gs_given_flag *given)
{
    const struct gs_option *option = given->flag->option;
    if (gs_option_parse(option, given->value, &(struct gs_options){0}))
        return setenv(option->variable, given->value, 1) == 0;
    return gs_flag_refuse(
        given, option->kind == GS_OPTION_NUMBER
                   ? gs_format(pool, "a number from %.10g to %.10g", option->least, option->most)
                   : option->value);
}

/* Absolute, since the program may change its folder. */
static bool choose_folder(struct run *run)
{
    const char *folder = gs_default_folder();
    char here[PATH_MAX] = "";
    if (*folder != '/' && !getcwd(here, sizeof here)) {
        gs_print_error("cannot find the current folder: %s", strerror(errno));
        return false;
    }
    run->folder = gs_format(run->pool, "%s%s%s", here, strlen(here) > 1 ? "/" : "", folder);
    return true;
}

static void choose_id(struct run *run)
{
    const char *named = getenv("GEMMSCOPE_RUN");
    run->launch = gs_launch_detect();
    gethostname(run->host, sizeof run->host - 1);
    run->id = named && *named ? named : run->launch.run;
    run->id_is_fresh = !*run->id;
    if (run->id_is_fresh)
        gs_run_id_of_process(getpid(), run->launch.run);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    run->started_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool has_text(const json_t *header, const char *key, const char *wanted)
{
    return strcmp(gs_text_at(header, key), wanted) == 0;
}

/* Under a launcher the other ranks share the id. Where the program is a second launcher, as in
   `srun gemmscope run torchrun`, its ranks are not ours, and the host tells. */
static bool is_ours(const json_t *header, const void *context)
{
    const struct run *run = context;
    if (!has_text(header, "run", run->id) ||
        (!run->id_is_fresh && gs_integer_at(header, "started_ns") < run->started_ns))
        return false;
    if (!run->launch.launcher)
        return true;
    if (!has_text(header, "launcher", run->launch.launcher))
        return has_text(header, "host", run->host);
    return gs_integer_at(header, "rank") == run->launch.rank;
}

static void print_report(struct run *run, const struct gs_summary *summary, int ending)
{
    const char *fate = WIFSIGNALED(ending) ? gs_format(run->pool, " The program died: %s.",
                                                       strsignal(WTERMSIG(ending)))
                                           : "";
    if (run->launch.launcher) {
        gs_print_error("rank %ld: %s%s See `gemmscope report %s`.", run->launch.rank,
                       gs_summary_line(run->pool, summary), fate, gs_default_folder());
        return;
    }
    /* stderr has no buffer. */
    FILE *out = fdopen(dup(STDERR_FILENO), "w");
    if (!out)
        return;
    fputc('\n', out);
    gs_render_text(out, summary, false);
    if (summary->processes > 0) {
        fputc('\n', out);
        gs_put_wrapped(
            out, 0, 0,
            gs_format(run->pool, "Run %s is saved in %s.%s", run->id, gs_default_folder(), fate));
    }
    fclose(out);
}

/* The gate's status. */
static int report(struct run *run, int ending)
{
    struct gs_analysis analysis = {.gate = gs_gate_of(run->arguments)};
    analysis.input = (struct gs_input){.paths = &run->folder,
                                       .count = 1,
                                       .run = run->id,
                                       .wanted = is_ours,
                                       .context = run,
                                       .since_ns = run->started_ns,
                                       .one_rank = run->launch.launcher};
    int status = analysis.gate.kinds ? GS_EXIT_BLIND : GS_EXIT_OK;
    if (gs_analysis_make(&analysis)) {
        bool replay_failed = gs_flag_value(run->arguments, "replay") &&
                             !gs_replay(&analysis, &(struct gs_replay_options){0});
        print_report(run, &analysis.summary, ending);
        status = gs_gate_status(&analysis.gate, &analysis.model, &analysis.findings);
        if (status == GS_EXIT_OK && analysis.gate.kinds && replay_failed) {
            gs_print_error("--%s cannot pass: the replay did not finish", analysis.gate.name);
            status = GS_EXIT_BLIND;
        }
    }
    gs_analysis_clear(&analysis);
    return status;
}

static int record(struct run *run)
{
    char *preload = gs_preload_setting(run->pool);
    if (!preload || !choose_folder(run))
        return GS_EXIT_ERROR;
    choose_id(run);
    char *settings[] = {preload, gs_sanitizer_setting(run->pool),
                        gs_format(run->pool, "GEMMSCOPE_OUT=%s", run->folder),
                        gs_format(run->pool, "GEMMSCOPE_RUN=%s", run->id), NULL};
    int ending;
    int verdict = gs_child_run(run->arguments->operands, settings, &ending) ? report(run, ending)
                                                                            : GS_EXIT_OK;
    int status = gs_child_pass_on(ending);
    return status ? status : verdict;
}

static int run_program(const struct gs_arguments *arguments)
{
    GS_EACH (given, arguments->flags)
        if (given->flag->option && !set_recording_option(arguments->pool, given))
            return GS_EXIT_USAGE;
    if (!arguments->count) {
        gs_print_error("run needs a program, as in `gemmscope run -- python train.py`");
        return GS_EXIT_USAGE;
    }
    if (gs_flag_value(arguments, "fail-tests")) {
        const char *verify = gs_flag_value(arguments, "verify");
        if (verify && strcmp(verify, "off") == 0) {
            gs_print_error("--fail-tests needs the checks that --verify=off turns off");
            return GS_EXIT_USAGE;
        }
        if (!gs_pytest_plugin_arm(arguments))
            return GS_EXIT_ERROR;
    }
    return record(&(struct run){arguments, .pool = arguments->pool});
}

const struct gs_command gs_command_run = {
    .name = "run",
    .summary = "run a program, record its cuBLAS calls and report on them",
    .operands = "[--] PROGRAM [ARGUMENT]...",
    .about = "Run a program, record its cuBLAS calls, and print the report on stderr.\n"
             "The program's input, output, signals and exit status stay its own; --fail-on sets "
             "the status only if the program succeeds. A flag outranks its variable.",
    .examples = "gemmscope run -- python train.py\n"
                "gemmscope run --verify --fail-on failed,wrong -- ./solver input.dat\n"
                "gemmscope run --fail-tests -- pytest tests/\n"
                "mpirun -n 8 gemmscope run -o /shared/traces -- ./solver",
    .flags = flags,
    .runs_program = true,
    .run = run_program,
};
