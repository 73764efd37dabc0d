#include "analyzer/read/load.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/model/finish.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"
#include "core/run/options.h"

enum { RUNS_NAMED = 3 };

struct loader {
    struct gs_model *model;
    const struct gs_input *input;
    const char *run; /* NULL unless the user chose one run */
    struct gs_pool pool;
    struct gs_map files_read, other_runs;
};

struct candidate {
    const char *path, *run;
    int64_t started_ns;
};

/* A file that is named twice, or once beside its folder, still counts once. */
static bool read_once(struct loader *loader, const char *path, const char *run)
{
    struct stat file;
    if (stat(path, &file) == 0 &&
        !gs_map_add(&loader->files_read, GS_KEY(file.st_dev, file.st_ino)))
        return true;
    return gs_file_read(loader->model, path, run, loader->input->events,
                        loader->input->log_platform);
}

static int is_trace_name(const struct dirent *entry)
{
    return fnmatch("*.jsonl", entry->d_name, FNM_PERIOD) == 0 ||
           fnmatch("*.jsonl.gz", entry->d_name, FNM_PERIOD) == 0;
}

static bool has_changed_since(const struct stat *file, int64_t ns)
{
    const int64_t second = 1000000000;
    return file->st_mtim.tv_sec != ns / second ? file->st_mtim.tv_sec > ns / second
                                               : file->st_mtim.tv_nsec >= ns % second;
}

/* A full disk or a crash leaves such files. Another rank's may only seem so from this host. */
static void note_if_empty(struct loader *loader, const char *path, int64_t since_ns)
{
    struct stat file;
    if (!loader->input->one_rank && stat(path, &file) == 0 && file.st_size == 0 &&
        has_changed_since(&file, since_ns))
        gs_model_note_damage(loader->model, path, 1, "the file is empty");
}

static bool peek(struct loader *loader, const char *path, struct candidate *candidate)
{
    const char *why;
    json_t *header = gs_file_header(path, &why);
    if (!header) {
        struct stat file;
        if (why && (!loader->input->wanted ||
                    (stat(path, &file) == 0 && has_changed_since(&file, loader->input->since_ns))))
            gs_model_note_damage(loader->model, path, 1, why);
        return false;
    }
    *candidate = (struct candidate){path, gs_format(&loader->pool, "%s", gs_text_at(header, "run")),
                                    gs_integer_at(header, "started_ns")};
    bool wanted = !loader->input->wanted || loader->input->wanted(header, loader->input->context);
    json_decref(header);
    return wanted;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct candidate *one = left, *other = right;
    int order = GS_COMPARE(other->started_ns, one->started_ns);
    return order ? order : strcmp(one->path, other->path);
}

static void note_other_run(struct loader *loader, const char *run)
{
    struct gs_model *model = loader->model;
    if (!gs_map_add(&loader->other_runs, gs_text_key(run)) || ++model->other_runs > RUNS_NAMED + 1)
        return;
    run = model->other_runs > RUNS_NAMED ? "..." : gs_one_line(&model->pool, run);
    model->other_run_ids = gs_join(&model->pool, model->other_run_ids, ", ", run);
}

/* Lowers *since_ns to the start of each. */
static bool read_chosen(struct loader *loader, struct candidate *candidates, size_t count,
                        int64_t *since_ns)
{
    qsort(candidates, count, sizeof *candidates, compare_newest_first);
    const char *run = loader->input->run ? loader->run : candidates->run;
    for (size_t i = 0; i < count; i++) {
        if (run && strcmp(candidates[i].run, run) != 0)
            note_other_run(loader, candidates[i].run);
        else if (read_once(loader, candidates[i].path, loader->run))
            *since_ns = GS_MIN(*since_ns, candidates[i].started_ns);
        else
            return false;
    }
    return true;
}

static bool read_path(struct loader *loader, const char *path)
{
    struct dirent **entries;
    int names = scandir(path, &entries, is_trace_name, alphasort);
    if (names < 0)
        return loader->input->wanted || read_once(loader, path, loader->run);

    struct candidate *candidates = GS_NEW(&loader->pool, struct candidate, (size_t)names);
    const char **files = GS_NEW(&loader->pool, const char *, (size_t)names);
    size_t count = 0;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < names; i++) {
        files[i] = gs_format(&loader->pool, "%s%s%s", path, slash, entries[i]->d_name);
        count += peek(loader, files[i], &candidates[count]);
        free(entries[i]);
    }
    free(entries);
    if (count == 0 && !loader->input->wanted) {
        gs_print_error("%s: the folder holds no trace (*.jsonl); `gemmscope run` records one",
                       path);
        return false;
    }
    int64_t since_ns = loader->input->wanted ? loader->input->since_ns : INT64_MAX;
    if (count > 0 && !read_chosen(loader, candidates, count, &since_ns))
        return false;
    for (int i = 0; i < names; i++)
        note_if_empty(loader, files[i], since_ns);
    return true;
}

/* A shell's wildcard also names the files beside traces, which are read with those. */
static bool is_read_with_another(struct loader *loader, const char *path)
{
    if (fnmatch("*" GS_REPLAYS_SUFFIX, path, 0) != 0)
        return false;
    for (int i = 0; i < loader->input->count; i++)
        if (strcmp(gs_replays_beside(&loader->pool, loader->input->paths[i]), path) == 0)
            return true;
    return false;
}

bool gs_input_take_flag(struct gs_input *input, const struct gs_given_flag *given)
{
    const char *value = given->value;
    struct gs_library parts = {.minor = -1};
    gs_library_set_version(&parts, value);
    bool is_version = parts.major > 0 && parts.minor >= 0 && !value[strspn(value, "0123456789.")];
    if (gs_flag_is(given, "run")) {
        input->run = value;
    } else if (gs_flag_is(given, "log-cublas")) {
        input->log_platform.cublas = value;
        return is_version || gs_flag_refuse(given, "a version such as 12.4.5");
    } else if (gs_flag_is(given, "log-gpu")) {
        input->log_platform.compute_capability = parts.major * 10 + parts.minor;
        return (is_version && parts.minor < 10) ||
               gs_flag_refuse(given, "a compute capability such as 9.0");
    }
    return true;
}

const char *gs_default_folder(void)
{
    struct gs_options options;
    gs_options_reset(&options);
    const char *chosen = getenv("GEMMSCOPE_OUT");
    return chosen && *chosen ? chosen : options.out;
}

bool gs_model_load(struct gs_model *model, const struct gs_input *input)
{
    bool one_run = input->run && strcmp(input->run, "all") != 0;
    struct loader loader = {.model = model, .input = input, .run = one_run ? input->run : NULL};
    model->one_rank = input->one_rank;
    if (input->count == 0 && access(gs_default_folder(), F_OK) != 0) {
        gs_print_error("no trace was named, and there is no folder %s; `gemmscope run` records one",
                       gs_default_folder());
        return false;
    }
    bool loaded = input->count > 0 || read_path(&loader, gs_default_folder());
    for (int i = 0; loaded && i < input->count; i++)
        loaded =
            is_read_with_another(&loader, input->paths[i]) || read_path(&loader, input->paths[i]);
    if (loaded && !model->processes && !input->wanted) {
        gs_print_error("no trace belongs to the run '%s'%s%s", input->run,
                       model->other_runs ? "; the runs, newest first, are " : "",
                       model->other_runs ? model->other_run_ids : "");
        loaded = false;
    }
    gs_map_clear(&loader.files_read);
    gs_map_clear(&loader.other_runs);
    gs_pool_clear(&loader.pool);
    if (loaded)
        gs_model_finish(model);
    gs_progress_wipe();
    return loaded;
}
