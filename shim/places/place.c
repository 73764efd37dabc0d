#include "shim/places/place.h"

#include <stdio.h>
#include <stdlib.h>

#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/output/output.h"
#include "shim/places/pytorch.h"
#include "shim/places/ranges.h"
#include "shim/places/regions.h"
#include "shim/places/tests.h"

_Atomic uint32_t gs_round = 1;

/* The trace's numbers by hash, and each layer by its number. */
static struct gs_table regions = {.bits = 17}, layers = {.bits = 17}, layer_names = {.bits = 17};

/* The ranges and modules begin long before the first call of cuBLAS. */
__attribute__((constructor)) static void follow_the_program(void)
{
    struct gs_options options;
    gs_options_read(&options, NULL);
    if (options.layers != GS_LAYERS_ON)
        return;
    gs_places_matter = true;
    gs_pytorch_follow();
    gs_ranges_follow();
}

void gs_places_start(void)
{
    if (gs_tests_start())
        gs_places_matter = true;
}

/* Gives it a number and a line. Takes over the keys. */
static uint32_t describe(struct gs_table *table, uint64_t hash, enum gs_record record, json_t *keys)
{
    gs_output_lock();
    uint32_t number = (uint32_t)gs_table_get(table, hash);
    if (!number && gs_table_put(table, hash, table->used + 1)) {
        json_t *line = json_pack("{si}", gs_record_names[record], number = (uint32_t)table->used);
        json_object_update(line, keys);
        gs_output_add(record, line);
    }
    gs_output_unlock();
    json_decref(keys);
    return number;
}

static GS_RARE uint32_t describe_layer(const struct gs_layer_name *name)
{
    uint32_t number = describe(&layers, name->hash, GS_RECORD_layer,
                               json_pack("{so so}", "model", gs_text_to_json(name->model), "name",
                                         gs_text_to_json(name->path)));
    gs_table_put(&layer_names, gs_mix(0, number), number ? (uintptr_t)name : 0);
    return number;
}

static GS_RARE uint32_t describe_region(uint64_t hash, struct gs_test_name test,
                                        const struct gs_region_path *const paths[2])
{
    char *id = strndup(test.hash ? test.text : "", (size_t)test.length), *name = NULL;
    /* Another thread may be changing its path. */
    const char *outer = paths[0] && paths[0]->hash ? paths[0]->text : "";
    const char *inner = paths[1] && paths[1]->hash ? paths[1]->text : "";
    uint32_t number = 0;
    if (id && asprintf(&name, "%s%s%.511s%s%s", id, *id && *outer ? "/" : "", outer,
                       (*id || *outer) && *inner ? "/" : "", inner) >= 0) {
        number = describe(&regions, hash, GS_RECORD_region,
                          json_pack("{so so*}", "name", gs_text_to_json(name), "test",
                                    *id ? gs_text_to_json(id) : NULL));
        free(name);
    }
    free(id);
    return number;
}

static bool has_room(struct gs_table *table)
{
    bool room = !gs_table_is_full(table) && gs_output_fullness() < 1;
    if (!room)
        gs_trace_notice("folded",
                        "there were too many regions or layers: later ones are not named");
    return room;
}

static uint32_t layer_number(const struct gs_layer_name *name)
{
    uint32_t number = name ? (uint32_t)gs_table_get(&layers, name->hash) : 0;
    return number || !name || !has_room(&layers) ? number : describe_layer(name);
}

/* The test, then the regions of the thread that waits for this backward pass, then our own. */
static uint32_t region_number(struct gs_test_name test, const struct gs_region_path *waiting)
{
    const struct gs_region_path *const paths[2] = {waiting, gs_regions_here()};
    uint64_t hash = test.hash;
    for (size_t i = 0; i < GS_COUNT(paths); i++)
        hash = paths[i] && paths[i]->hash ? gs_mix(hash, paths[i]->hash) : hash;
    uint32_t number = hash ? (uint32_t)gs_table_get(&regions, hash) : 0;
    return number || !hash || !has_room(&regions) ? number : describe_region(hash, test, paths);
}

static uint32_t use_step(bool capturing)
{
    struct gs_open_step *of_module = &gs_module_scope.step, *of_region = gs_region_step();
    bool by_module = of_module->counter || !of_region;
    if (by_module && of_region && !capturing)
        of_region->has_run = true;
    return gs_step_use(by_module ? of_module : of_region, capturing);
}

static __attribute__((noinline)) struct gs_call_place find_place(bool computes, bool capturing)
{
    const struct gs_module_scope *scope = &gs_module_scope;
    const void *node = gs_autograd_node();
    bool in_module = scope->module && scope->node == node;
    struct gs_node_origin origin = node && !in_module ? gs_autograd_origin(node) : scope->origin;
    struct gs_test_name test = gs_test_now();
    struct gs_call_place place = {region_number(test, origin.regions),
                                  layer_number(origin.layer),
                                  .model = origin.model,
                                  .scaler_updates = gs_scaler_updates,
                                  .scalers_made = gs_scalers_made,
                                  .test = (uint32_t)test.hash};
    if (gs_session.options.layers == GS_LAYERS_ON)
        place.pass = node ? GS_BACKWARD : in_module ? GS_FORWARD : GS_NO_PASS;
    if (node && !in_module && origin.layer)
        gs_autograd_mark_latest(origin);
    const struct gs_region_path *around = origin.regions ? origin.regions : gs_regions_here();
    if (node && !capturing)
        place.step = origin.step ? origin.step : around ? around->step : 0;
    else if (!node && computes)
        place.step = use_step(capturing);
    else if (!capturing) /* a query */
        place.step = scope->step.counter ? scope->step.number : around ? around->step : 0;
    place.round = gs_round;
    return place;
}

struct gs_call_place gs_place_of_call(bool computes, bool capturing)
{
    return atomic_load_explicit(&gs_places_matter, memory_order_relaxed)
               ? find_place(computes, capturing)
               : (struct gs_call_place){0};
}

struct gs_step_counter *gs_place_counter(void)
{
    return gs_module_scope.module && !gs_module_scope.node ? gs_module_scope.step.counter : NULL;
}

struct gs_call_place gs_place_of_launch(struct gs_step_counter *counter)
{
    if (counter && !gs_module_scope.module) {
        gs_module_scope.step = gs_step_begin(counter);
        gs_module_scope.origin.step = gs_module_scope.step.number;
        gs_autograd_mark(gs_module_scope.origin);
    }
    return gs_place_of_call(true, false);
}

json_t *gs_place_to_json(const struct gs_call_place *place)
{
#define IF_KNOWN(number) ((number) ? json_integer(number) : NULL)
    return json_pack("{so* so* ss* so*}", "region", IF_KNOWN(place->region), "layer",
                     IF_KNOWN(place->layer), "pass", gs_pass_name(place->pass), "step",
                     IF_KNOWN(place->step));
}

struct gs_place_text gs_place_in_words(const struct gs_call_place *place)
{
    const struct gs_layer_name *name = (void *)gs_table_get(&layer_names, gs_mix(0, place->layer));
    struct gs_place_text words = {""};
    char *at = words.text;
    if (name)
        at += sprintf(at, " in %.600s%s", *name->path ? name->path : name->model,
                      place->pass || place->step ? "," : "");
    if (place->pass)
        at += sprintf(at, "%s %s pass", name ? "" : " in the", gs_pass_name(place->pass));
    if (place->step)
        sprintf(at, " %s step %u", place->pass ? "of" : "in", place->step);
    return words;
}

void gs_places_forget(void)
{
    gs_table_clear(&regions);
    gs_table_clear(&layers);
    gs_table_clear(&layer_names);
}
