/* The lines of --fingerprint. They stop when their room is used, so the first steps are whole. */
#ifndef GS_SHIM_CHECKING_FINGERPRINTS_H
#define GS_SHIM_CHECKING_FINGERPRINTS_H

#include "core/trace/fingerprint.h"
#include "shim/trace/series.h"

bool gs_fingerprints_have_room(void);
/* Needs the output lock. */
void gs_fingerprint_write(const struct gs_live_series *series, uint32_t step,
                          const struct gs_fingerprint *fingerprint);

#endif
