/*
 * A spell is a run of steps with NaN or infinity. This says which of its onsets is to blame, and
 * whether it is more than a loss scaler's doing: for the report, and for the shim's alarms.
 */
#ifndef GS_CORE_TRACE_SPELL_H
#define GS_CORE_TRACE_SPELL_H

#include "core/trace/verdict.h"

/* All zeros before its first onset. */
struct gs_spell {
    const struct gs_episode *origin;
    int64_t steps, scales; /* from the origin on */
};

/* In the order of their numbers. `has_scaler`: an earlier spell was a scaler's, and passed. */
void gs_spell_add(struct gs_spell *spell, const struct gs_episode *onset, bool has_scaler);

/* Of one that has not ended. While the program runs, more is needed, since it still may. */
bool gs_spell_lasts(const struct gs_spell *spell, bool program_runs);

/* An attention mask adds minus infinity on purpose, and is no part of a spell. */
bool gs_verdict_is_mask(const struct gs_verdict *verdict);

#endif
