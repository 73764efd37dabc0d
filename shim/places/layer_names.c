#include "shim/places/layer_names.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/base/util.h"
#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/places/interpreter.h"
#include "shim/stack/python.h"

static struct gs_table by_address = {.bits = 19}, by_name = {.bits = 19};

static _Atomic uint32_t surveys;

/* One look at a model, or at a part of it. */
struct survey {
    void *module_class;
    uint32_t model, number;
    bool keeps_names; /* of the modules that the model has named */
    const char *model_class;
    char path[512];
};

static const struct gs_layer_name *name_of(const char *model, const char *path)
{
    size_t path_size = strlen(path) + 1, model_size = strlen(model) + 1;
    uint64_t hash = XXH3_64bits_withSeed(path, path_size, XXH3_64bits(model, model_size));
    struct gs_layer_name *name = (void *)gs_table_get(&by_name, hash);
    if (name || gs_table_is_full(&by_name) ||
        !(name = malloc(sizeof *name + path_size + model_size)))
        return name;
    name->hash = hash;
    name->model = memcpy(mempcpy(name->path, path, path_size), model, model_size);
    gs_table_put(&by_name, hash, (uintptr_t)name);
    return name;
}

/* NULL once it has gone. The program holds it, or one of its callers, while we use it. */
static void *module_of(const struct gs_known_module *known)
{
    void *module =
        known->weak_reference ? gs_py.Object_CallObject(known->weak_reference, NULL) : NULL;
    bool lives = module && strcmp(gs_python_type_name(module), "NoneType") != 0;
    gs_py._DecRef(module);
    return lives ? module : NULL;
}

static struct gs_known_module *find(void *module)
{
    struct gs_known_module *known = (void *)gs_table_get(&by_address, gs_mix(0, (uintptr_t)module));
    return known && module_of(known) == module ? known : NULL;
}

/* For one that `find` lacks. It takes the place of any that had its address. */
static struct gs_known_module *add(void *module)
{
    uint64_t key = gs_mix(0, (uintptr_t)module);
    struct gs_known_module *known = (void *)gs_table_get(&by_address, key);
    if (!known && !gs_table_is_full(&by_address) && (known = malloc(sizeof *known))) {
        known->weak_reference = NULL;
        gs_table_put(&by_address, key, (uintptr_t)known);
    }
    if (!known)
        return NULL;
    static _Atomic uint32_t serials;
    gs_py._DecRef(atomic_exchange(&known->weak_reference, NULL));
    *known = (struct gs_known_module){gs_py.Weakref_NewRef(module, NULL), .serial = ++serials};
    return known;
}

/* These add a level that is no part of the model's own names. */
static bool is_wrapper(void *module)
{
    static const char *const classes[] = {"DistributedDataParallel",  "DataParallel",
                                          "FullyShardedDataParallel", "CheckpointWrapper",
                                          "OptimizedModule",          "DeepSpeedEngine"};
    return gs_name_index(gs_python_type_name(module), classes, GS_COUNT(classes), -1) >= 0;
}

static bool is_module(void *object, void *module_class)
{
    return object && gs_py.Type_IsSubtype(gs_python_type(object), module_class);
}

static const struct gs_layer_name *name_tree(struct survey *survey, void *module, bool is_news);

/* Returns the last one's name. */
static const struct gs_layer_name *name_children(struct survey *survey, void *module, bool is_news)
{
    const struct gs_layer_name *last = NULL;
    size_t length = strlen(survey->path);
    void *dictionary = gs_python_member(module, "_modules");
    void *children = dictionary ? gs_py.Dict_Items(dictionary) : NULL;
    for (ptrdiff_t i = 0; children && i < gs_py.List_Size(children); i++) {
        void *pair = gs_py.List_GetItem(children, i), *child = gs_py.Tuple_GetItem(pair, 1);
        const char *key = gs_py.Unicode_AsUTF8(gs_py.Tuple_GetItem(pair, 0));
        gs_py.Err_Clear();
        if (!key || !is_module(child, survey->module_class) ||
            length + strlen(key) + 2 > sizeof survey->path)
            continue;
        if (!is_wrapper(module))
            sprintf(survey->path + length, "%s%s", length ? "." : "", key);
        last = name_tree(survey, child, is_news);
        survey->path[length] = '\0';
    }
    gs_py._DecRef(children);
    gs_py.Err_Clear();
    return last;
}

/* A module that is held twice keeps its first name. One that has been called finds its own new
   children, unless its place in the model `is_news`. */
static const struct gs_layer_name *name_tree(struct survey *survey, void *module, bool is_news)
{
    struct gs_known_module *known = find(module);
    if (known && survey->keeps_names && known->model == survey->model)
        return known->layer;
    is_news |= !known || known->model != survey->model;
    if (known && (known->survey == survey->number || (!is_news && known->was_called)))
        return known->layer;
    if (!known && !(known = add(module)))
        return NULL;
    known->model = survey->model, known->survey = survey->number, known->is_stray = false;
    if (is_wrapper(module))
        return known->layer = name_children(survey, module, is_news);
    if (!survey->model_class)
        survey->model_class = gs_python_type_name(module);
    if (is_news)
        known->layer = name_of(survey->model_class, survey->path);
    name_children(survey, module, is_news);
    return known->layer;
}

/* Names what is new in a module, or all of it if it is not known. */
static void look_at(void *module, void *module_class)
{
    struct gs_known_module *known = module ? find(module) : NULL;
    struct survey survey = {module_class, .number = ++surveys};
    survey.model = known ? known->model : survey.number;
    if (known && known->layer) {
        survey.model_class = known->layer->model;
        snprintf(survey.path, sizeof survey.path, "%s", known->layer->path);
        known->survey = survey.number;
        name_children(&survey, module, false);
    } else if (module && !known) {
        name_tree(&survey, module, true);
    }
}

/* The module whose method the frame runs, or NULL. */
static void *receiver_of(struct gs_python_frame frame, void *module_class)
{
    void *count = gs_py.Object_GetAttrString(frame.code, "co_argcount");
    void *self = count && gs_py.Long_AsLong(count) > 0 ? frame.first_variable : NULL;
    gs_py._DecRef(count);
    if (self && strcmp(gs_python_type_name(self), "cell") == 0)
        gs_py._DecRef(self = gs_py.Cell_Get(self));
    return is_module(self, module_class) ? self : NULL;
}

/* A program may call a model's forward(), generate() or training_step() without calling the model.
 */
static void look_at_receivers(void *module, void *module_class)
{
    struct gs_python_frame frames[32];
    for (size_t i = gs_python_frames(frames, GS_COUNT(frames)); i-- > 0 && !find(module);)
        look_at(receiver_of(frames[i], module_class), module_class);
}

static GS_RARE struct gs_known_module *
get_to_know(void *module, const struct gs_known_module *caller, void *module_class)
{
    int saved_errno = errno;
    if (caller)
        look_at(module_of(caller), module_class);
    else
        look_at_receivers(module, module_class);
    struct gs_known_module *known = find(module);
    if (known) {
        known->is_stray = caller && known->model != caller->model;
    } else if (!caller) {
        look_at(module, module_class);
        known = find(module);
    } else { /* such as a slice of a Sequential, for which the caller's name says more than a class
              */
        name_tree(&(struct survey){module_class, caller->model, ++surveys, .keeps_names = true},
                  module, true);
        if ((known = find(module)))
            known->layer = NULL, known->is_stray = true;
    }
    gs_py.Err_Clear();
    errno = saved_errno;
    return known;
}

struct gs_known_module *gs_module_known(void *module, const struct gs_known_module *caller,
                                        void *module_class)
{
    struct gs_known_module *known = find(module);
    if (!known || (caller && known->model != caller->model && !known->is_stray))
        known = get_to_know(module, caller, module_class);
    if (known)
        known->was_called = true;
    return known;
}
