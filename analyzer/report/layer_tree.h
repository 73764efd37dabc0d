/* The time of a run by layer, with repeated blocks folded into one row unless one stands out. */
#ifndef GS_ANALYZER_REPORT_LAYER_TREE_H
#define GS_ANALYZER_REPORT_LAYER_TREE_H

#include "analyzer/model/attribution.h"

/* Its sums are over all the modules that it folds, and all that is inside them. */
struct gs_layer_row {
    const char *model; /* NULL outside any module */
    const char *name;  /* below its parent's: "blocks.{0-31}" */
    const char *path;  /* from the model down */
    int depth;
    size_t repeats;
    double ratio; /* of one module's time to its usual sibling's, if it stands out; else 0 */
    uint64_t calls;
    struct gs_time time;
    double pass_ns[GS_PASSES];
    struct gs_layer_row *prev, *next;
};

/* All zeros is that of a run without layers. */
struct gs_layer_tree {
    struct gs_layer_row *rows; /* each before its children, and siblings by time */
    struct gs_mention *layers; /* each with calls, once */
    bool several_models;
    struct gs_map memory;
};

#define GS_OUTSIDE_MODULES "(outside any module)"

void gs_layer_tree_make(struct gs_layer_tree *tree, const struct gs_model *model);
void gs_layer_tree_clear(struct gs_layer_tree *tree);

#endif
