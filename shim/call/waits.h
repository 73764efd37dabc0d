/* Counts the time that the program's threads wait for a GPU. */
#ifndef GS_SHIM_CALL_WAITS_H
#define GS_SHIM_CALL_WAITS_H

/* For a hook on a function of the driver's that may wait. */
int gs_forward_waiting(void *real, void *const word[6]);

#endif
