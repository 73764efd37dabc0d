#include "analyzer/speed/estimate.h"
struct gs_gains gs_estimate_gains(const struct gs_suspect *suspect)
{
    (void)suspect;
    return (struct gs_gains){0};
}
