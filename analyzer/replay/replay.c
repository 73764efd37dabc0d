#include "analyzer/replay/replay.h"

#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/util/messages.h"

struct job {
    struct gs_series *series;
    bool faulty, was_wrong;
    struct gs_library_choice library;
    struct job *alike; /* another series of the same variant, whose speed may differ */
    struct job *next;
};

struct replay {
    const struct gs_replay_options *options;
    struct job *jobs;
    size_t count, done, faulty, reproduced, proved, not_tried;
    struct gs_worker worker;
    struct gs_map said, unsaved, tuned;
    struct gs_loops loops;
    size_t timed, untimed;
    time_t shown;
    struct gs_pool pool;
};

/* A trace from elsewhere must not choose what code we load. */
static bool is_here(const struct gs_process *process, const struct gs_library *library)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return library && strcmp(host, process->host) == 0 && *library->path == '/' &&
           strncmp(gs_base_name(library->path), "libcublas", strlen("libcublas")) == 0 &&
           access(library->path, R_OK) == 0;
}

static struct gs_library_choice choose_library(struct replay *replay,
                                               const struct gs_series *series)
{
    const struct gs_library *library = series->variant->library;
    const char *named = replay->options->cublas, *folder = "";
    struct gs_library_choice choice = {0};
    struct stat info;
    if (named && (stat(named, &info) != 0 || !S_ISDIR(info.st_mode)))
        return (struct gs_library_choice){.names = {named}};
    if (named) {
        folder = gs_format(&replay->pool, "%s/", named);
    } else if (is_here(series->process, library)) {
        const char *path = gs_library_beside(&replay->pool, library->path, "libcublas");
        if (gs_explain_mixed_libraries(library, &replay->pool).culprit &&
            is_here(series->process, library->lt))
            choice.lt = library->lt->path;
        choice.names[0] = access(path, R_OK) == 0 ? path : NULL;
    }
    const int majors[] = {library ? library->major : 0, 13, 12, 11};
    const char **next = choice.names + (choice.names[0] != NULL);
    for (size_t i = 0; i < GS_COUNT(majors); i++) {
        *next = gs_format(&replay->pool, "%slibcublas.so.%d", folder, majors[i]);
        if (majors[i] && (!named || access(*next, R_OK) == 0))
            next++;
    }
    *next = next == choice.names ? gs_format(&replay->pool, "%slibcublas.so", folder) : NULL;
    return choice;
}

static bool is_same_choice(const struct gs_library_choice *left,
                           const struct gs_library_choice *right)
{
    return left->names[0] && strcmp(left->names[0], right->names[0]) == 0 &&
           strcmp(left->lt ? left->lt : "", right->lt ? right->lt : "") == 0;
}

static bool is_worth_replaying(const struct gs_series *series)
{
    const struct gs_problem *problem = &series->problem->values;
    if (problem->modes.folded || !gs_problem_is_understood(problem) ||
        gs_apis[problem->api].kind == GS_KIND_HANDLE)
        return false;
    return series->status != GS_STATUS_SUCCESS ||
           (gs_problem_runs_on_gpu(problem) &&
            (series->totals.calls || series->totals.captured || series->in_flight));
}

/* One job for each variant: the faulty ones first, then the others by GPU time. */
static void plan(struct replay *replay, struct gs_analysis *analysis,
                 const struct gs_problem_entry *only)
{
    struct gs_map wrong = {0}, planned = {0};
    GS_EACH (finding, analysis->findings.list)
        GS_EACH (blame, finding->blamed)
            if (finding->kind == GS_WRONG && !gs_finding_is_nan(finding))
                *gs_map_slot(&wrong, GS_KEY((uintptr_t)blame->series, 0)) = finding;
    struct job **end = &replay->jobs;
    for (int faulty = 1; faulty >= replay->options->faulty_only; faulty--) {
        GS_EACH (problem, analysis->model.problems) {
            GS_EACH (series, problem->series) {
                bool was_wrong = gs_map_get(&wrong, GS_KEY((uintptr_t)series, 0));
                if ((only && problem != only) ||
                    faulty != (was_wrong || series->status != GS_STATUS_SUCCESS) ||
                    !is_worth_replaying(series))
                    continue;
                struct job **first = (struct job **)gs_map_slot(
                    &planned, gs_key_of_text(GS_KEY(0, 0), gs_replay_key(series).text));
                struct job *job = GS_NEW(&replay->pool, struct job, 1);
                *job = (struct job){.series = series, .faulty = faulty, .was_wrong = was_wrong};
                if (*first) {
                    job->alike = (*first)->alike;
                    (*first)->alike = job;
                    continue;
                }
                job->library = choose_library(replay, series);
                *first = *end = job;
                end = &(*end)->next;
                replay->count++;
            }
        }
    }
    gs_map_clear(&wrong);
    gs_map_clear(&planned);
}

static void say_once(struct replay *replay, const char *text)
{
    if (gs_map_add(&replay->said, gs_key_of_text(GS_KEY(0, 0), text)))
        gs_print_error("%s", text);
}

static void tell_differences(struct replay *replay, const struct gs_variant_entry *variant,
                             struct gs_pool *pool)
{
    const struct gs_worker_info *info = &replay->worker.info;
    say_once(replay, gs_format(pool, "replaying on %s with cuBLAS %s, %s", info->gpu_name,
                               gs_version_text(info->platform.version).text, info->library_path));
    if (variant->gpu && strcmp(variant->gpu->name, info->gpu_name) != 0)
        say_once(replay, gs_format(pool, "the GPU differs from the trace's, which is %s",
                                   variant->gpu->name));
    if (variant->library && gs_platform_of(variant).version != info->platform.version)
        say_once(
            replay,
            gs_format(
                pool,
                "the library differs from the trace's, which is cuBLAS %s; --cublas names another",
                variant->library->version));
}

/* A log gets a line every ten seconds, and a terminal one that is written over. */
static void show_progress(struct replay *replay)
{
    bool terminal = isatty(STDERR_FILENO);
    if (time(NULL) - replay->shown < (terminal ? 1 : 10))
        return;
    replay->shown = time(NULL);
    fprintf(stderr, "gemmscope: replayed %s of %s%s", gs_count(replay->done).text,
            gs_count(replay->count).text, terminal ? "\r" : "\n");
}

static void add_record(struct replay *replay, const struct gs_series *series, enum gs_record kind,
                       json_t *record)
{
    struct gs_process *process = (struct gs_process *)series->process;
    json_t **unsaved = (json_t **)gs_map_slot(&replay->unsaved, GS_KEY((uintptr_t)process, 0));
    *unsaved = *unsaved ? *unsaved : json_array();
    gs_records_add(&process->records, kind, record);
    json_array_append_new(*unsaved, record);
}

static void time_series(struct replay *replay, const struct gs_series *series)
{
    if (!gs_has_setup(series))
        return;
    struct gs_word key = gs_setup_key(series, &replay->loops);
    if (!gs_map_add(&replay->tuned, gs_key_of_text(GS_KEY(0, 0), key.text)))
        return;
    struct gs_tuning tuning = gs_tune(&replay->worker, series, &replay->loops);
    ++*(tuning.ns > 0 ? &replay->timed : &replay->untimed);
    if (tuning.ns > 0)
        add_record(replay, series, GS_RECORD_speed,
                   gs_speed_record(series, &replay->worker.info, &tuning, key.text));
}

static bool run_job(struct replay *replay, const struct job *job)
{
    struct gs_worker *worker = &replay->worker;
    if (!is_same_choice(&worker->library, &job->library)) {
        gs_worker_stop(worker);
        worker->library = job->library;
    }
    if (!gs_worker_start(worker)) {
        gs_print_error("cannot replay: %s", worker->info.error);
        return false;
    }
    struct gs_pool pool = {0};
    tell_differences(replay, job->series->variant, &pool);
    double start = gs_seconds_now();
    struct gs_search search = gs_search(worker, job->series, job->was_wrong, &pool);
    search.seconds = gs_seconds_now() - start;
    replay->done++;
    replay->faulty += job->faulty || search.reproduced;
    replay->reproduced += search.reproduced;
    replay->proved += search.fixed;
    replay->not_tried += search.original.ending == GS_NOT_TRIED;

    add_record(replay, job->series, GS_RECORD_replay,
               gs_replay_record(job->series, &worker->info, &search, &pool));
    if (!replay->options->faulty_only && search.original.ending == GS_RAN)
        for (const struct job *each = job; each; each = each->alike)
            time_series(replay, each->series->whole);
    gs_pool_clear(&pool);
    show_progress(replay);
    return true;
}

static void save(struct replay *replay, const struct gs_model *model)
{
    GS_EACH (process, model->processes) {
        json_t *records = gs_map_get(&replay->unsaved, GS_KEY((uintptr_t)process, 0));
        if (records && !process->log) /* a log is not ours to add to */
            gs_replays_save(process, records);
        json_decref(records);
    }
}

static void tell_counts(struct replay *replay)
{
    const char *text =
        gs_format(&replay->pool, "replayed %s",
                  gs_counted(replay->done - replay->not_tried, "distinct call").text);
    if (replay->faulty)
        text = gs_format(&replay->pool, "%s; of %s, %s reproduced and %s got a proved fix", text,
                         gs_counted(replay->faulty, "fault").text,
                         gs_count(replay->reproduced).text, gs_count(replay->proved).text);
    if (replay->timed || replay->untimed)
        text = gs_format(&replay->pool, "%s; timed changes to %s of %s", text,
                         gs_count(replay->timed).text,
                         gs_counted(replay->timed + replay->untimed, "product").text);
    if (replay->not_tried)
        text = gs_format(&replay->pool, "%s; %s could not be set up", text,
                         gs_count(replay->not_tried).text);
    gs_print_error("%s", text);
}

bool gs_replay(struct gs_analysis *analysis, const struct gs_replay_options *options)
{
    struct replay replay = {.options = options, .shown = time(NULL)};
    const struct gs_problem_entry *only =
        options->problem ? gs_model_find(&analysis->model, options->problem) : NULL;
    if (options->problem && !only)
        return false;
    plan(&replay, analysis, only);
    if (only && !gs_problem_is_understood(&only->values))
        gs_print_error("problem %s has a setting that gemmscope cannot rebuild", only->id);
    replay.loops = gs_loops_of(&analysis->model);
    bool worked = true;
    for (const struct job *job = replay.jobs; job && worked; job = job->next)
        worked = run_job(&replay, job);
    gs_worker_stop(&replay.worker);
    save(&replay, &analysis->model);
    if (worked)
        tell_counts(&replay);
    gs_analysis_judge(analysis);
    gs_map_clear(&replay.said);
    gs_map_clear(&replay.tuned);
    gs_loops_clear(&replay.loops);
    gs_map_clear(&replay.unsaved);
    gs_pool_clear(&replay.pool);
    return worked;
}
