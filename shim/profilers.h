/* Other tools that watch the program's kernels. */
#ifndef GS_SHIM_PROFILERS_H
#define GS_SHIM_PROFILERS_H

#include <stdbool.h>

/* Nsight Systems, Nsight Compute, compute-sanitizer or their like started the program. */
bool gs_profiler_is_injected(void);

/* That, or the program has CUPTI record its kernels now. */
bool gs_profiler_records(void);

#endif
