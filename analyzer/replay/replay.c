#include "analyzer/replay/replay.h"

#include <limits.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/replay/schedule.h"
#include "analyzer/util/messages.h"

/* The rest of the limit is for reading the trace, and for saving and reporting the results. */
static const double USUAL_LIMIT_SECONDS = 60, WORKING_SHARE = 0.9;

struct replay {
    const struct gs_replay_options *options;
    struct gs_replay_job *jobs;
    size_t count, done, faulty, reproduced, proved, not_tried;
    struct gs_worker worker;
    struct gs_map said, unsaved, tuned;
    struct gs_loops loops;
    size_t timed, untimed, inconclusive;
    double limit, start, shown; /* in seconds */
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

static bool start_worker(struct replay *replay, const struct gs_series *series)
{
    struct gs_worker *worker = &replay->worker;
    struct gs_library_choice library = choose_library(replay, series);
    if (!is_same_choice(&worker->library, &library)) {
        gs_worker_stop(worker);
        worker->library = library;
    }
    if (gs_worker_start(worker))
        return true;
    gs_print_error("cannot replay: %s", worker->info.error);
    return false;
}

/* The worker has the first job's library. Another job may have one of its own. */
static bool is_from_here(const struct replay *replay, const json_t *record,
                         const struct gs_series *series)
{
    const struct gs_worker_info *info = &replay->worker.info;
    return record && strcmp(gs_text_at(record, "gpu_name"), info->gpu_name) == 0 &&
           (!strcmp(gs_text_at(record, "version"), gs_version_text(info->platform.version).text) ||
            !(replay->options->cublas || gs_replay_was_elsewhere(record, series)));
}

static void mark_done(struct replay *replay, const struct gs_model *model)
{
    struct gs_replays replays = gs_replays_of(model, GS_RECORD_replay),
                      speeds = gs_replays_of(model, GS_RECORD_speed);
    GS_EACH (job, replay->jobs) {
        const struct gs_series *whole = job->series->whole;
        const json_t *record = gs_replay_of(&replays, job->series);
        /* --faults checks a wrong call and does not time it. */
        bool lacks_timing = job->was_wrong && !replay->options->faulty_only &&
                            gs_has_setup(whole) &&
                            !gs_replay_with_key(&speeds, gs_setup_key(whole, &replay->loops).text);
        job->done = is_from_here(replay, record, job->series) && !lacks_timing;
    }
    gs_replays_clear(&replays);
    gs_replays_clear(&speeds);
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
    double now = gs_seconds_now();
    if (now - replay->shown < (terminal ? 1 : 10))
        return;
    replay->shown = now;
    fprintf(stderr, "gemmscope: replayed %s of %s in %.0f s%s", gs_count(replay->done).text,
            gs_count(replay->count).text, now - replay->start, terminal ? "\r" : "\n");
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
    if (gs_worker_is_late(&replay->worker))
        return;
    ++*(tuning.ns > 0 ? &replay->timed : &replay->untimed);
    replay->inconclusive += tuning.inconclusive;
    if (tuning.ns > 0)
        add_record(replay, series, GS_RECORD_speed,
                   gs_speed_record(series, &replay->worker.info, &tuning, key.text));
}

static void run_job(struct replay *replay, struct gs_replay_job *job)
{
    struct gs_worker *worker = &replay->worker;
    struct gs_pool pool = {0};
    tell_differences(replay, job->series->variant, &pool);
    double start = gs_seconds_now();
    struct gs_search search = gs_search(worker, job->series, job->was_wrong, &pool);
    if (gs_worker_is_late(worker))
        search = (struct gs_search){.original = {.ending = GS_NOT_TRIED, .what = GS_OUT_OF_TIME}};
    search.seconds = gs_seconds_now() - start;
    if (!replay->options->faulty_only && search.original.ending == GS_RAN)
        for (const struct gs_replay_job *each = job; each; each = each->alike)
            time_series(replay, each->series->whole);

    /* One that had most of the time would hold up every later replay too. */
    bool late = gs_worker_is_late(worker),
         too_long = late && start - replay->start < worker->deadline - start;
    if (too_long)
        gs_print_error("problem %s needs more time, which `gemmscope replay --problem %s` gives it",
                       job->series->problem->id, job->series->problem->id);
    job->done = !late || too_long;
    if (job->done) {
        replay->done++;
        replay->faulty += job->faulty || search.reproduced;
        replay->reproduced += search.reproduced;
        replay->proved += search.fixed;
        replay->not_tried += search.original.ending == GS_NOT_TRIED;
        add_record(replay, job->series, GS_RECORD_replay,
                   gs_replay_record(job->series, &worker->info, &search, &pool));
    }
    gs_pool_clear(&pool);
    show_progress(replay);
}

static bool run_jobs(struct replay *replay, const struct gs_model *model)
{
    if (!replay->jobs)
        return true;
    if (!start_worker(replay, replay->jobs->series))
        return false;
    bool asks_for_one = replay->options->problem;
    if (!asks_for_one)
        mark_done(replay, model);
    replay->count = gs_jobs_choose(replay->jobs, asks_for_one || replay->options->limit > 0);
    GS_EACH (job, replay->jobs) {
        if (!job->wanted || gs_worker_is_late(&replay->worker))
            continue;
        if (!start_worker(replay, job->series))
            return false;
        run_job(replay, job);
    }
    return true;
}

static bool save(struct replay *replay, const struct gs_model *model)
{
    bool saved = true;
    GS_EACH (process, model->processes) {
        json_t *records = gs_map_get(&replay->unsaved, GS_KEY((uintptr_t)process, 0));
        if (records) /* a log is not ours to add to */
            saved &= !process->log && gs_replays_save(process, records);
        json_decref(records);
    }
    return saved;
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
    if (replay->inconclusive)
        text = gs_format(&replay->pool, "%s, %s of them amid too much noise to rule out a gain",
                         text, gs_count(replay->inconclusive).text);
    if (replay->not_tried)
        text = gs_format(&replay->pool, "%s; %s could not be tried", text,
                         gs_count(replay->not_tried).text);
    gs_print_error("%s", text);
}

static void tell_what_is_left(struct replay *replay, const struct gs_model *model, bool saved)
{
    uint64_t for_time = 0, unsampled = 0, faults = 0;
    double ns = 0;
    GS_EACH (job, replay->jobs) {
        if (job->done)
            continue;
        ++*(job->wanted ? &for_time : &unsampled);
        faults += job->faulty;
        ns += job->faulty ? 0 : job->ns;
    }
    if (for_time + unsampled == 0)
        return;
    struct gs_pool *pool = &replay->pool;
    const char *why = "";
    if (for_time)
        why = gs_format(pool, "%s at the limit of %g s%s", gs_count(for_time).text, replay->limit,
                        faults ? gs_format(pool, " (%s)", gs_counted(faults, "fault").text) : "");
    if (unsampled)
        why = gs_join(pool, why, " and ",
                      gs_format(pool, "%s in families that are sampled", gs_count(unsampled).text));
    if (ns > 0)
        why = gs_format(pool, "%s, with %s of the GEMM time", why,
                        gs_percent(ns, model->time.total_ns).text);
    gs_print_error("left out %s; %s", why,
                   saved ? "another `gemmscope replay` goes on with them"
                         : "`gemmscope replay --limit none` leaves out nothing");
}

bool gs_replay(struct gs_analysis *analysis, const struct gs_replay_options *options)
{
    struct gs_model *model = &analysis->model;
    const struct gs_problem_entry *only =
        options->problem ? gs_model_find(model, options->problem) : NULL;
    if (options->problem && !only)
        return false;
    if (only && !gs_problem_is_understood(&only->values))
        gs_print_error("problem %s has a setting that gemmscope cannot rebuild", only->id);
    struct replay replay = {.options = options, .loops = gs_loops_of(model)};
    replay.start = replay.shown = gs_seconds_now();
    replay.limit = options->limit > 0 ? options->limit : only ? INFINITY : USUAL_LIMIT_SECONDS;
    replay.worker.deadline = replay.start + WORKING_SHARE * replay.limit;
    replay.jobs = gs_jobs_of(&replay.pool, model, &analysis->findings, only, options->faulty_only);
    bool worked = run_jobs(&replay, model);
    gs_worker_stop(&replay.worker);
    bool saved = save(&replay, model);
    if (worked) {
        tell_counts(&replay);
        tell_what_is_left(&replay, model, saved);
    }
    gs_analysis_judge(analysis);
    gs_map_clear(&replay.said);
    gs_map_clear(&replay.tuned);
    gs_loops_clear(&replay.loops);
    gs_map_clear(&replay.unsaved);
    gs_pool_clear(&replay.pool);
    return worked;
}
