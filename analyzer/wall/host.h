/* Findings about a host that keeps the GPU waiting. */
#ifndef GS_ANALYZER_WALL_HOST_H
#define GS_ANALYZER_WALL_HOST_H

#include "analyzer/model/findings.h"
#include "analyzer/wall/wall_time.h"

/* `explained_ns` of the steady state is the host's time that other findings would save. */
void gs_find_host_causes(const struct gs_model *model, const struct gs_wall_time *wall,
                         double explained_ns, struct gs_findings *findings);

#endif
