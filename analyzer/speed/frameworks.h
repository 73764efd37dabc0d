/* How a change is made in the framework that made the call. */
#ifndef GS_ANALYZER_SPEED_FRAMEWORKS_H
#define GS_ANALYZER_SPEED_FRAMEWORKS_H

#include "analyzer/model/model.h"
#include "core/call/operands.h"

enum gs_remedy {
    GS_REMEDY_MOVE,
    GS_REMEDY_BATCH,
    GS_REMEDY_ELEMENTWISE,
    GS_REMEDY_TF32,
    GS_REMEDY_FP16,
    GS_REMEDY_TRANSPOSE,
    GS_REMEDY_PAD,
    GS_REMEDY_PAD_LENGTH,
    GS_REMEDY_PACK,
    GS_REMEDY_COPY,
    GS_REMEDY_GROUP,
    GS_REMEDY_FEWER_SHAPES,
    GS_REMEDY_GRAPH,
    GS_REMEDIES
};

/* `otherwise` if there is no framework, or it has no such words. */
const char *gs_remedy_words(const struct gs_series *series, enum gs_remedy remedy,
                            const char *otherwise);
/* The same, for a finding about all processes. */
const char *gs_remedy_words_of_run(const struct gs_model *model, enum gs_remedy remedy,
                                   const char *otherwise);

/* What a constant size is in the user's model, and how to make it a multiple of `unit`; or NULL. */
const char *gs_size_in_model(struct gs_pool *pool, const struct gs_series *series,
                             enum gs_size size, int64_t unit);

#endif
