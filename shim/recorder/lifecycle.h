/* The start of recording, and what happens to it at a fork and at exit. */
#ifndef GS_SHIM_RECORDER_LIFECYCLE_H
#define GS_SHIM_RECORDER_LIFECYCLE_H

#include "shim/trace/thread.h"

/* This thread's record. Its first use starts the session and our threads, if need be. NULL only
 * when out of memory. */
struct gs_thread *gs_recording_thread(void);

#endif
