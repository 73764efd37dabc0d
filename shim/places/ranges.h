/* Makes regions of the program's NVTX ranges. Any other NVTX tool still gets them. */
#ifndef GS_SHIM_PLACES_RANGES_H
#define GS_SHIM_PLACES_RANGES_H

/* Before the program starts. */
void gs_ranges_follow(void);

#endif
