#include "analyzer/read/load.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "analyzer/read/file.h"
#include "analyzer/text.h"
#include "core/options.h"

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
    return gs_file_read(loader->model, path, run);
}

static int is_trace_name(const struct dirent *entry)
{
    return fnmatch("*.jsonl", entry->d_name, FNM_PERIOD) == 0 ||
           fnmatch("*.jsonl.gz", entry->d_name, FNM_PERIOD) == 0;
}

static bool peek(struct loader *loader, const char *path, struct candidate *candidate)
{
    const char *why;
    json_t *header = gs_file_header(path, &why);
    if (!header) {
        if (why && !loader->input->wanted)
            gs_complain("%s: %s; the file is passed over", path, why);
        return false;
    }
    const char *run = json_string_value(json_object_get(header, "run"));
    *candidate = (struct candidate){path, gs_format(&loader->pool, "%s", run ? run : ""),
                                    json_integer_value(json_object_get(header, "started_ns"))};
    bool wanted = !loader->input->wanted || loader->input->wanted(header, loader->input->context);
    json_decref(header);
    return wanted;
}

static bool read_chosen(struct loader *loader, const struct candidate *candidates, size_t count)
{
    const struct candidate *newest = candidates;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].started_ns >= newest->started_ns)
            newest = &candidates[i];
    const char *run = loader->input->run || count == 0 ? loader->run : newest->run;
    for (size_t i = 0; i < count; i++) {
        if (!run || strcmp(candidates[i].run, run) == 0) {
            if (!read_once(loader, candidates[i].path, loader->run))
                return false;
        } else if (!loader->input->run) {
            struct gs_key other = gs_key_of_text(GS_KEY(0, 0), candidates[i].run);
            loader->model->other_runs += gs_map_add(&loader->other_runs, other);
        }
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
    size_t count = 0;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < names; i++) {
        const char *file = gs_format(&loader->pool, "%s%s%s", path, slash, entries[i]->d_name);
        count += peek(loader, file, &candidates[count]);
        free(entries[i]);
    }
    free(entries);
    if (count > 0 || loader->input->wanted)
        return read_chosen(loader, candidates, count);
    gs_complain("%s: the folder holds no trace (*.jsonl); `gemmscope run` records one", path);
    return false;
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
    bool loaded = input->count > 0 || read_path(&loader, gs_default_folder());
    for (int i = 0; loaded && i < input->count; i++)
        loaded = read_path(&loader, input->paths[i]);
    if (loaded && !model->processes && !input->wanted) {
        gs_complain("no trace belongs to the run '%s'; `--run all` reads every run", input->run);
        loaded = false;
    }
    gs_map_clear(&loader.files_read);
    gs_map_clear(&loader.other_runs);
    gs_pool_clear(&loader.pool);
    if (loaded)
        gs_model_finish(model);
    return loaded;
}
