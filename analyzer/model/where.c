#include "analyzer/model/where.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/util/text.h"

struct region {
    const char *name, *test;
};

void gs_places_add_region(struct gs_places *places, int64_t number, const char *name,
                          const char *test)
{
    *GS_MAP_OBJECT(&places->regions, GS_KEY(0, number), struct region) =
        (struct region){name, test};
}

void gs_places_add_layer(struct gs_places *places, int64_t number, const struct gs_layer *layer)
{
    *gs_map_slot(&places->layers, GS_KEY(0, number)) = (void *)layer;
}

void gs_places_clear(struct gs_places *places)
{
    gs_map_clear(&places->regions);
    gs_map_clear(&places->layers);
}

struct gs_where gs_where_read(const struct gs_places *places, const json_t *object,
                              struct gs_where known)
{
    const struct region *region =
        gs_map_get(&places->regions, GS_KEY(0, gs_integer_at(object, "region")));
    const struct gs_layer *layer =
        gs_map_get(&places->layers, GS_KEY(0, gs_integer_at(object, "layer")));
    if (region) {
        known.region = region->name;
        known.test = region->test;
    }
    if (layer)
        known.layer = layer;
    for (enum gs_pass pass = GS_FORWARD; pass < GS_PASSES; pass++)
        if (strcmp(gs_text_at(object, "pass"), gs_pass_name(pass)) == 0)
            known.pass = pass;
    if (gs_integer_at(object, "step") > 0)
        known.step = gs_integer_at(object, "step");
    return known;
}

bool gs_where_is_known(const struct gs_where *where)
{
    return where->layer || where->pass || where->step || where->region;
}

const char *gs_where_text(struct gs_pool *pool, const struct gs_where *where)
{
    const char *pass = where->pass ? gs_format(pool, "%s pass", gs_pass_name(where->pass)) : NULL;
    const char *step = where->step ? gs_format(pool, "step %" PRId64, where->step) : NULL;
    return gs_join(pool, where->layer ? gs_one_line(pool, where->layer->text) : NULL, ", ",
                   gs_join(pool, pass, " of ", step));
}
