#include "analyzer/cublas/replays.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

#include "analyzer/cublas/platform.h"
#include "analyzer/read/file.h"
#include "analyzer/util/messages.h"

struct gs_word gs_replay_key(const struct gs_series *series)
{
    struct gs_variant variant = series->variant->values;
    struct gs_platform platform = gs_platform_of(series->variant);
    variant.library = platform.version;
    variant.gpu = platform.compute_capability;
    char *line = gs_allocated(gs_variant_line(0, 0, &variant, series->problem->values.api));
    json_t *values = gs_allocated(json_loads(line, 0, NULL));
    free(line);
    json_object_del(values, "record");
    json_object_del(values, "variant");
    json_object_del(values, "problem");
    json_object_set_new(values, "status", json_integer(series->status));
    char *text = gs_allocated(json_dumps(values, JSON_SORT_KEYS));
    struct gs_word key;
    snprintf(key.text, sizeof key.text, "%016llx",
             (unsigned long long)XXH3_64bits_withSeed(text, strlen(text),
                                                      gs_problem_hash(&series->problem->values)));
    free(text);
    json_decref(values);
    return key;
}

struct gs_replays gs_replays_of(const struct gs_model *model, enum gs_record kind)
{
    struct gs_replays replays = {0};
    GS_EACH (process, model->processes) {
        size_t i;
        json_t *record;
        json_array_foreach(gs_records_of(process->records, kind), i, record)
        {
            void **slot = gs_map_slot(&replays.by_key,
                                      gs_key_of_text(GS_KEY(0, 0), gs_text_at(record, "key")));
            if (gs_integer_at(record, "when") >= gs_integer_at(*slot, "when"))
                *slot = record;
            replays.any = true;
        }
    }
    return replays;
}

const json_t *gs_replay_with_key(const struct gs_replays *replays, const char *key)
{
    return gs_map_get(&replays->by_key, gs_key_of_text(GS_KEY(0, 0), key));
}

const json_t *gs_replay_of(const struct gs_replays *replays, const struct gs_series *series)
{
    return replays->any ? gs_replay_with_key(replays, gs_replay_key(series).text) : NULL;
}

void gs_replays_clear(struct gs_replays *replays)
{
    gs_map_clear(&replays->by_key);
}

bool gs_replay_was_elsewhere(const json_t *record, const struct gs_series *series)
{
    struct gs_platform traced = gs_platform_of(series->variant);
    return (traced.version &&
            strcmp(gs_text_at(record, "version"), gs_version_text(traced.version).text) != 0) ||
           (traced.compute_capability &&
            gs_integer_at(record, "compute_capability") != traced.compute_capability);
}

const char *gs_replay_place(struct gs_pool *pool, const json_t *record,
                            const struct gs_series *series)
{
    return gs_format(pool, "%s with cuBLAS %s%s", gs_one_line(pool, gs_text_at(record, "gpu_name")),
                     gs_one_line(pool, gs_text_at(record, "version")),
                     gs_replay_was_elsewhere(record, series) ? ", which is not what the trace had"
                                                             : "");
}

/* With no end it may still be recorded, on any host. After its end come exit handlers' calls. */
static bool is_finished(const struct gs_process *process)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    bool may_live = strcmp(host, process->host) == 0 && getpgid((pid_t)process->pid) >= 0;
    return process->ended && !may_live;
}

static bool append(const char *path, const json_t *records)
{
    gzFile file = gzopen(path, "rb");
    bool plain = !file || gzdirect(file);
    gzclose(file);
    if (!(file = gzopen(path, plain ? "abT" : "ab")))
        return false;
    /* Its last newline may be missing. */
    gzputc(file, '\n');
    for (size_t i = 0; i < json_array_size(records); i++) {
        char *line = gs_allocated(json_dumps(json_array_get(records, i), JSON_COMPACT));
        gzputs(file, line);
        gzputc(file, '\n');
        free(line);
    }
    return gzclose(file) == Z_OK;
}

bool gs_replays_save(const struct gs_process *process, const json_t *records)
{
    struct stat info;
    struct gs_pool pool = {0};
    const char *path = process->path, *beside = gs_replays_beside(&pool, path);
    bool is_file = stat(path, &info) == 0 && S_ISREG(info.st_mode);
    /* Once some results lie beside it all do, which keeps them in order. */
    if (is_file && (!is_finished(process) || access(beside, F_OK) == 0))
        path = beside;
    bool saved = is_file && append(path, records);
    if (!saved)
        gs_print_error("the results cannot be saved in %s: %s", path,
                       is_file ? strerror(errno) : "it is not a file");
    gs_pool_clear(&pool);
    return saved;
}
