/* What the user hears at once: a line on stderr, or under --stop-on the program's end. These need
   the output lock. */
#ifndef GS_SHIM_CHECKING_ALARMS_H
#define GS_SHIM_CHECKING_ALARMS_H

#include "shim/checking/episodes.h"

void gs_alarm_wrong(const struct gs_checked_call *call, const struct gs_verdict *verdict);
/* Of a spell's origin. One that does not yet last is worth only a stop. */
void gs_alarm_not_finite(const struct gs_open_episode *origin, bool lasts);

/* Whether the program is to be ended, once the trace is whole. */
bool gs_alarm_stops(void);

#endif
