/*
 * When timing is on. During a window every kernel of the process is measured. The first is open
 * from the start. Others open for new problems and at random times, as often as a budget allows.
 */
#ifndef GS_SHIM_WINDOW_H
#define GS_SHIM_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

/* What a call asks of the window. */
enum gs_urge { GS_URGE_NONE, GS_URGE_PROLONG, GS_URGE_OPEN, GS_URGE_CAPTURE };

/* Whether the launch or the call that this thread is about to make lies in a window. */
bool gs_window_enter(enum gs_urge urge);

/* Work in this window that costs as much as timing so many kernels. */
void gs_window_count(uint64_t count);
void gs_window_count_attach(void);
uint32_t gs_window_attaches(void);

/* The collector's round: it tells the next launch that a window is due. */
void gs_window_tick(void);

#endif
