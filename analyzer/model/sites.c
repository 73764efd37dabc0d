#include "analyzer/model/sites.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>
#include <utlist.h>

#include "analyzer/model/finish.h"
#include "analyzer/model/symbols.h"
#include "analyzer/util/text.h"

/* A wrapper, its caller, and one more for a wrapper of the wrapper. */
enum { USER_FRAMES_SHOWN = 3 };
/* Calls that differ only in later frames may share a site. */
enum { TELLING_FRAMES = 8 };

static const char *const c_library[] = {"libc.so*", "libc-*.so", "libpthread*", "ld-linux*", NULL};
static const char *const foreign_names[] = {"libtorch*",    "libc10*",       "libggml*",
                                            "libcublas*",   "libcusolver*",  "libcusparse*",
                                            "libcudnn*",    "libcudart*",    "libcutensor*",
                                            "libnvblas*",   "libpython*",    "python",
                                            "python[23]*",  "libffi*",       "libstdc++*",
                                            "libgomp*",     "libomp*",       "libiomp*",
                                            "lib[at]san.*", "libgemmscope*", NULL};
static const char *const foreign_paths[] = {"*/site-packages/*", "*/dist-packages/*",
                                            "*/lib-dynload/*",   "/usr/lib/*",
                                            "/usr/lib64/*",      "/lib/*",
                                            "/lib64/*",          "/usr/local/cuda*/*",
                                            "/usr/include/*",    NULL};
/* Python files that only pass a call on: every Linear layer has the same line in them. */
static const char *const plumbing[] = {"*/torch/*", "*/jax/*", "*/cupy/*", "<*>", NULL};

static bool matches(const char *const *patterns, const char *text)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns;
}

/* Frames beyond the C library's are the start-up code of the process or the thread. */
static void mark_user_frames(struct gs_site *site)
{
    for (size_t i = 0; i < site->native_count; i++) {
        const char *module = site->native[i].module, *name = gs_base_name(module);
        if (matches(c_library, name))
            break;
        site->native[i].user =
            *module && !matches(foreign_names, name) && !matches(foreign_paths, module);
    }
}

struct module {
    struct gs_lookup *lookups;
    struct module *next;
};

struct resolver {
    struct gs_map known;
    struct module *modules;
    int64_t run_ns;
};

static struct gs_lookup *lookup_of(struct resolver *resolver, const struct gs_frame *frame)
{
    struct gs_map *known = &resolver->known;
    struct module *module =
        GS_MAP_OBJECT(known, GS_KEY(frame->module, frame->build_id), struct module);
    if (!module->lookups)
        LL_PREPEND(resolver->modules, module);
    struct gs_lookup *lookup =
        GS_MAP_OBJECT(known, GS_KEY(module, frame->address), struct gs_lookup);
    if (!lookup->frames[0].module) {
        *lookup = (struct gs_lookup){.frames[0] = *frame, .run_ns = resolver->run_ns};
        DL_APPEND(module->lookups, lookup);
    }
    return lookup;
}

/* What one frame of the trace stands for. */
static const struct gs_frame *expand(struct resolver *resolver, const struct gs_frame *frame,
                                     size_t *count)
{
    const struct gs_lookup *lookup = frame->user ? lookup_of(resolver, frame) : NULL;
    *count = lookup && lookup->count ? lookup->count : 1;
    return lookup ? lookup->frames : frame;
}

static void replace_frames(struct resolver *resolver, struct gs_pool *pool, struct gs_site *site)
{
    size_t total = 0, count;
    for (size_t i = 0; i < site->native_count; i++, total += count)
        expand(resolver, &site->native[i], &count);
    struct gs_frame *frames = GS_NEW(pool, struct gs_frame, total), *next = frames;
    for (size_t i = 0; i < site->native_count; i++, next += count) {
        const struct gs_frame *expanded = expand(resolver, &site->native[i], &count);
        memcpy(next, expanded, count * sizeof *next);
    }
    for (size_t i = 0; i < total; i++)
        frames[i].user &= !matches(foreign_paths, frames[i].file);
    site->native = frames;
    site->native_count = total;
}

/* PyTorch does not export its tuners, so only its file's own table names them. */
static const char *tuner_in_torch(struct resolver *resolver, const struct gs_site *site)
{
    const char *tuner = NULL;
    for (size_t i = 0; i < GS_MIN(site->native_count, (size_t)TELLING_FRAMES); i++) {
        if (strcmp(gs_base_name(site->native[i].module), "libtorch_cuda.so") != 0)
            continue;
        const struct gs_lookup *lookup = lookup_of(resolver, &site->native[i]);
        const char *function = lookup->count ? lookup->frames[lookup->count - 1].function : "";
        if (fnmatch("*tunable::TunableOp<*>::FindFastest(*", function, 0) == 0)
            tuner = "TunableOp";
        else if (strstr(function, "cudnn_frontend::time_sorted_plan<"))
            tuner = "cuDNN";
    }
    return tuner;
}

static const char *native_tuner(struct resolver *resolver, const struct gs_site *site, bool timed)
{
    if (site->routine && fnmatch("cudnnFind*", site->routine, 0) == 0)
        return "cuDNN";
    return timed ? tuner_in_torch(resolver, site) : NULL;
}

/* Every tuner does, so other runs need not read PyTorch's symbols. */
static bool timed_its_own_calls(const struct gs_model *model)
{
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series)
            if (series->totals.spared)
                return true;
    return false;
}

/* The earliest start of this host's processes, or 0 if none ran here. */
static int64_t start_here(const struct gs_model *model)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    int64_t start = 0;
    GS_EACH (process, model->processes)
        if (!strcmp(process->host, host) && (!start || process->started_ns < start))
            start = process->started_ns;
    return start;
}

static const char *frame_text(struct gs_pool *pool, const struct gs_frame *frame)
{
    const char *place =
        *frame->file
            ? gs_format(pool, "%s:%" PRId64, gs_base_name(frame->file), frame->line)
            : gs_format(pool, "%s+0x%" PRIx64, gs_base_name(frame->module), frame->address);
    if (!*frame->function || strcmp(frame->function, "<module>") == 0)
        return place;
    /* A C++ function's parameters would fill the line. */
    int length = (int)(strchrnul(frame->function + 1, '(') - frame->function);
    return gs_format(pool, "%s in %.*s", place, length, frame->function);
}

static const char *add_user_frames(struct gs_pool *pool, const char *text,
                                   const struct gs_frame *frames, size_t count, size_t most)
{
    for (size_t i = 0, shown = 0; i < count && shown < most; i++) {
        if (!frames[i].user)
            continue;
        text = gs_join(pool, text, ", from ", frame_text(pool, &frames[i]));
        shown++;
    }
    return text;
}

/* Inside the user's line, the innermost frame that says which layer of a model made the call. */
static const struct gs_frame *library_frame(const struct gs_site *site)
{
    for (size_t i = 0; i < site->python_count && !site->python[i].user; i++)
        if (!matches(plumbing, site->python[i].file))
            return &site->python[i];
    return site->python_count > 0 && !site->python[0].user ? site->python : NULL;
}

/* Autograd's threads begin in libtorch_python, and have no Python frames. */
static bool is_backward_pass(const struct gs_site *site)
{
    static const char *const thread_starters[] = {"libstdc++*", "libtorch.so", NULL};
    size_t count = site->native_count;
    while (count > 0 && (matches(c_library, gs_base_name(site->native[count - 1].module)) ||
                         matches(thread_starters, gs_base_name(site->native[count - 1].module))))
        count--;
    return count > 0 && count < site->native_count &&
           strcmp(gs_base_name(site->native[count - 1].module), "libtorch_python.so") == 0;
}

/* Inductor names a file by its hash, wherever its cache is. */
static bool is_generated(const char *file)
{
    enum { HASH_LENGTH = 52 };
    static const char *const paths[] = {"*/torchinductor_*/*", "*/torch/_inductor/*", NULL};
    const char *name = gs_base_name(file);
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz234567");
    return matches(paths, file) || (length == HASH_LENGTH && strcmp(name + length, ".py") == 0);
}

/* Compiled code may call a module eagerly, which then has its own name. */
static bool is_compiled(const struct gs_site *site)
{
    for (size_t i = 0; i < site->python_count; i++) {
        if (is_generated(site->python[i].file))
            return true;
        if (fnmatch("*/torch/nn/modules/*", site->python[i].file, 0) == 0)
            break;
    }
    return false;
}

static const char *site_text(struct gs_pool *pool, const struct gs_site *site, size_t most)
{
    if (site->native_count + site->python_count == 0)
        return NULL;
    const char *text = site->routine ? gs_format(pool, "in %s", site->routine) : NULL;
    text = add_user_frames(pool, text, site->native, site->native_count, most);
    text = add_user_frames(pool, text, site->python, site->python_count, most);
    const struct gs_frame *library = library_frame(site);
    if (library && !(site->routine && gs_site_frame(site)->user))
        return gs_join(pool, text, ", via ", frame_text(pool, library));
    if (text)
        return text;
    return is_backward_pass(site) ? "PyTorch's backward pass" : frame_text(pool, site->native);
}

void gs_sites_resolve(struct gs_model *model)
{
    struct resolver resolver = {.run_ns = start_here(model)};
    bool timed = timed_its_own_calls(model), found_tuner = false;
    GS_EACH (site, model->sites) {
        mark_user_frames(site);
        native_tuner(&resolver, site, timed); /* for its lookups */
        for (size_t i = 0; i < site->native_count; i++)
            if (site->native[i].user)
                lookup_of(&resolver, &site->native[i]);
    }
    GS_EACH (module, resolver.modules)
        gs_symbols_look_up(&model->pool, module->lookups);
    GS_EACH (site, model->sites) {
        const char *tuner = native_tuner(&resolver, site, timed);
        site->tuner = tuner ? tuner : site->tuner;
        found_tuner |= tuner != NULL;
        replace_frames(&resolver, &model->pool, site);
        site->text = site_text(&model->pool, site, USER_FRAMES_SHOWN);
        site->compiled = is_compiled(site);
        site->backward = is_backward_pass(site);
    }
    gs_map_clear(&resolver.known);
    if (found_tuner)
        gs_model_finish(model);
}

const char *gs_site_text(const struct gs_site *site)
{
    return site ? site->text : NULL;
}

const char *gs_site_preposition(const struct gs_site *site)
{
    return site->routine ? "" : "at ";
}

const char *gs_site_text_within(struct gs_pool *pool, const struct gs_site *site, int columns)
{
    const char *text = site->text;
    for (size_t most = USER_FRAMES_SHOWN - 1; most > 0 && gs_text_columns(text) > columns; most--)
        text = site_text(pool, site, most);
    return text;
}

const struct gs_frame *gs_site_frame(const struct gs_site *site)
{
    for (size_t i = 0; i < site->native_count; i++)
        if (site->native[i].user)
            return &site->native[i];
    for (size_t i = 0; i < site->python_count; i++)
        if (site->python[i].user)
            return &site->python[i];
    return site->python_count > 0 ? library_frame(site) : site->native;
}
