/* What the host shares with a delay kernel, in pinned memory. */
#ifndef GS_SHIM_TIMING_DELAY_H
#define GS_SHIM_TIMING_DELAY_H

#include <stdint.h>

struct gs_delay {
    uint32_t released; /* set by the host */
    uint32_t spun_ns;  /* set by the kernel: its limit or more, if it ran out */
};

#endif
