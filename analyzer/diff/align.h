/* Which call of one process is which of another, by their fingerprints. */
#ifndef GS_ANALYZER_DIFF_ALIGN_H
#define GS_ANALYZER_DIFF_ALIGN_H

#include "analyzer/diff/diff.h"

#define GS_UNPAIRED UINT32_MAX

/* For each of the new calls, the index of the old one or GS_UNPAIRED. The caller frees it.
   Neither list is empty. */
uint32_t *gs_align(const struct gs_prints *old, const struct gs_prints *new);

#endif
