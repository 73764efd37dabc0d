/*
 * NaN and infinity spread to all later products, so only the first such call of each step is
 * recorded, with the facts that core/trace/spell.h judges by. These need the output lock.
 */
#ifndef GS_SHIM_CHECKING_SPELLS_H
#define GS_SHIM_CHECKING_SPELLS_H

#include "shim/checking/episodes.h"

/* Each call with a result, in the order in which they were made. */
void gs_spells_note_clean(const struct gs_checked_call *call);
void gs_spells_note(const struct gs_checked_call *call, const struct gs_verdict *verdict);
/* No more will come. */
void gs_spells_end(void);

/* One has begun, and it is not yet known whether it lasts. Needs no lock. */
bool gs_spell_is_in_doubt(void);

#endif
