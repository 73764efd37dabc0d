/* Call sites in words. */
#ifndef GS_ANALYZER_MODEL_SITES_H
#define GS_ANALYZER_MODEL_SITES_H

#include "analyzer/model/model.h"

/* Marks the user's own native frames, gives them files and lines where their modules are still
   here, finds the autotuners among them, and puts each site into words. It runs addr2line. */
void gs_sites_resolve(struct gs_model *model);

/* "gemm.c:12 in gemm, from main.c:88 in main"; NULL for a site that is NULL or has no frames. */
const char *gs_site_text(const struct gs_site *site);

/* What goes before that text: "at ", or nothing before "in cusolverDnXsyevd, from main.c:88". */
const char *gs_site_preposition(const struct gs_site *site);

/* For a site that has a text: with fewer callers, if it is longer than this. */
const char *gs_site_text_within(struct gs_pool *pool, const struct gs_site *site, int columns);

/* The first frame in that text. */
const struct gs_frame *gs_site_frame(const struct gs_site *site);

#endif
