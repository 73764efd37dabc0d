/* Where in the user's model, and when, a call was made. */
#ifndef GS_ANALYZER_MODEL_WHERE_H
#define GS_ANALYZER_MODEL_WHERE_H

#include "analyzer/util/map.h"
#include "analyzer/util/record.h"
#include "core/trace/where.h"

/* Equal layers are one pointer, and so are equal texts. */
struct gs_layer {
    const char *model; /* the class of the outermost module */
    const char *name;  /* "blocks.5.down"; empty for the model itself */
    const char *text;  /* what users see: the name, or else the model */
};

/* Each member is zero where it is unknown. Equal texts are one pointer. */
struct gs_where {
    const struct gs_layer *layer;
    enum gs_pass pass;
    int64_t step; /* from 1 */
    const char *region, *test;
};

/* A process's regions and layers, by their numbers in its trace. All zeros is empty. */
struct gs_places {
    struct gs_map regions, layers;
};

void gs_places_add_region(struct gs_places *places, int64_t number, const char *name,
                          const char *test);
void gs_places_add_layer(struct gs_places *places, int64_t number, const struct gs_layer *layer);
void gs_places_clear(struct gs_places *places);

/* From the keys region, layer, pass and step. The object may be NULL; `known` fills its gaps. */
struct gs_where gs_where_read(const struct gs_places *places, const json_t *object,
                              struct gs_where known);

bool gs_where_is_known(const struct gs_where *where);

/* "blocks.5.down, forward pass of step 26", or the parts that are known. NULL if none is. */
const char *gs_where_text(struct gs_pool *pool, const struct gs_where *where);

#endif
