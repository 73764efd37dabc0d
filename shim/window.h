/*
 * When timing is on. During a window every kernel of the process is measured. One opens for each
 * problem's first calls, and others at random times, as often as a small budget allows.
 */
#ifndef GS_SHIM_WINDOW_H
#define GS_SHIM_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether the call that this thread is about to make lies in a window. For an `unseen` problem one
 * is opened, and kept open until gs_window_leave. `cost` is in launches, beyond those that CUPTI
 * counts.
 */
bool gs_window_enter(bool unseen, uint64_t cost);
void gs_window_leave(void);

/* The collector's round: it closes the window, or opens one that is due. */
void gs_window_tick(bool last);

/* Whether windows switch CUPTI on and off. */
void gs_window_use_cupti(bool use);

#endif
