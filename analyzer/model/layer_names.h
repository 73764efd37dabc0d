/* The names of repeated layers, folded as in "blocks.{0-7}.down". */
#ifndef GS_ANALYZER_MODEL_LAYER_NAMES_H
#define GS_ANALYZER_MODEL_LAYER_NAMES_H

#include "analyzer/model/attribution.h"

/* What stands between two dots. "5" and "expert_5" are numbered, with the stems "" and "expert_".
 */
struct gs_name_piece {
    const char *text;
    int length, stem_length;
    int64_t number; /* -1 if it has none */
};

/* Takes the first piece off a name, which is empty after its last. */
struct gs_name_piece gs_name_take(const char **name);

/* The same for names that differ only in their pieces' numbers. */
struct gs_key gs_name_pattern(struct gs_key seed, const char *name);

/* The piece with these numbers for its own: "expert_{0-3,7}", or "expert_5". It sorts them. */
const char *gs_name_fold(struct gs_pool *pool, struct gs_name_piece piece, int64_t *numbers,
                         size_t count);

/* The layer's text, after its model's if that is to be told from others. */
const char *gs_layer_text(struct gs_pool *pool, const struct gs_layer *layer, bool with_model);

/* From mentions of layers, one for each pattern with their sums, sorted. They live in `seen`. */
struct gs_mention *gs_layers_fold(struct gs_map *seen, const struct gs_mention *layers);

#endif
