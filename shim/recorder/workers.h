/*
 * Our two threads. The writer empties the queues into the trace. The collector fetches times and
 * verdicts, and is apart because the driver can keep it waiting.
 */
#ifndef GS_SHIM_RECORDER_WORKERS_H
#define GS_SHIM_RECORDER_WORKERS_H

#include <stdbool.h>

/* They end by themselves when no thread that called cuBLAS is left, or they would keep alive a
   process whose main thread has called pthread_exit. */
void gs_workers_start(void);

/* Whether recorded calls would wait for ever, unless their thread writes them. */
bool gs_workers_absent(void);

/* One round of each one's work, on the calling thread. `last` is the round at exit. */
void gs_workers_write(bool with_totals);
void gs_workers_collect(bool last);

/* For a thread that can take no lock: sleeps for as long as each needs for one more round. */
void gs_workers_let_finish(void);

/* Has the writer run the step, and waits some seconds for that. False if there is no writer. */
bool gs_workers_delegate(void (*step)(void));

void gs_workers_forget(void);

#endif
