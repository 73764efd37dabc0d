/* Runs of like verdicts, and their lines in the trace. All of this needs the output lock. */
#ifndef GS_SHIM_CHECKING_EPISODES_H
#define GS_SHIM_CHECKING_EPISODES_H

#include "shim/checking/check_state.h"

/* A call whose verdict has come. */
struct gs_checked_call {
    struct gs_check_state *state;
    struct gs_call_place place;
    bool follows_gap; /* the call before it was not checked */
};

struct gs_open_episode {
    struct gs_episode episode;
    struct gs_checked_call call, after; /* its first; and the clean one before an onset, if any */
    uint64_t due, pause;                /* each line waits twice as long as the one before */
    bool changed, is_on_trial;
    struct gs_open_episode *next, *previous_changed, *next_changed;
};

/* NULL if there is no room for it. It is written at the next flush. */
struct gs_open_episode *gs_episode_open(const struct gs_checked_call *call,
                                        const struct gs_verdict *verdict);
void gs_episode_extend(struct gs_open_episode *open);
/* `is_urgent`: its last line would mislead if the process died now. */
void gs_episode_changed(struct gs_open_episode *open, bool is_urgent);
/* Writes it, if it has changed, and frees it. */
void gs_episode_close(struct gs_open_episode *open);

/* Writes the episodes that have changed: those that are due, or all. */
void gs_episodes_flush(bool all);

#endif
