/* The lines of this process's trace, and their shares of its size limit. */
#ifndef GS_SHIM_OUTPUT_OUTPUT_H
#define GS_SHIM_OUTPUT_OUTPUT_H

#include "core/trace/trace.h"
#include "shim/base/session.h"

/*
 * Guards the trace and all totals; a thread may take it again. While it is held the thread cannot
 * be cancelled, and has the C locale and a floating-point state of its own.
 */
void gs_output_lock(void);
void gs_output_unlock(void);
bool gs_output_is_locked(void); /* by this thread */

/* These take the lock themselves, and write at once. A record's keys are consumed. */
void gs_output_write(enum gs_record record, json_t *keys);
__attribute__((format(printf, 3, 4))) void gs_output_notice(bool warns, const char *topic,
                                                            const char *format, ...);

/* A notice in the trace, once for each use of these. A failure of ours also goes to stderr. */
#define gs_trace_notice(...) GS_NOTICE_ONCE(false, __VA_ARGS__)
#define gs_trace_and_warn(...) GS_NOTICE_ONCE(true, __VA_ARGS__)
#define GS_NOTICE_ONCE(...)                                                          \
    do {                                                                             \
        static _Atomic uint64_t last_told; /* in which session */                    \
        uint64_t session = ~gs_session.start_ns;                                     \
        if (last_told != session && atomic_exchange(&last_told, session) != session) \
            gs_output_notice(__VA_ARGS__);                                           \
    } while (0)

/* How much of the room for lines that are never thinned is used: 1 is all of it. Lines that tell of
   a fault may go on to GS_RESERVE. Needs no lock. */
double gs_output_fullness(void);
#define GS_RESERVE 1.125

/* The rest need the lock. */
void gs_output_open(json_t *header);
void gs_output_add(enum gs_record record, json_t *keys);
void gs_output_add_line(enum gs_record record, char *line); /* frees it; NULL adds nothing */
void gs_output_add_text(enum gs_record record, const char *line, const char *end);
/* Counts bytes against that room, for totals that a rewrite will keep. */
void gs_output_reserve(size_t bytes);

bool gs_output_has_room_for_fingerprints(void);

/* Whether thinning keeps the call and gpu_time lines of this call. */
bool gs_output_lists(uint64_t thread, uint64_t call);
void gs_output_flush(void);
/* The trace's path if it has got a line about a fault since the last time, else NULL. */
const char *gs_output_path_if_faulty(void);

/*
 * Does a step of the rewrite that keeps the trace within its limit, if one is due. `add_totals`
 * must add everything that totals lines have said so far.
 */
void gs_output_maintain(void (*add_totals)(void), bool at_leisure);

void gs_output_forget(void);

#endif
