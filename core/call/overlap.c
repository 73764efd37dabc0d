#include "core/call/footprint.h"

static gs_wide divide_down(gs_wide number, gs_wide by)
{
    return number / by - (number % by < 0);
}

/* Whether distance + q * step lies strictly between -below and above for some q from least to most.
 */
static bool some_step_within(gs_wide distance, gs_wide step, gs_wide least, gs_wide most,
                             gs_wide below, gs_wide above)
{
    gs_wide q = step ? GS_MAX(divide_down(-below - distance, step) + 1, least) : least;
    return q <= most && distance + q * step > -below && distance + q * step < above;
}

/* One matrix of each, the right one `distance` bytes after the left. */
static bool matrices_overlap(const struct gs_footprint *left, const struct gs_footprint *right,
                             gs_wide distance, int64_t *steps)
{
    if (--*steps < 0 || distance >= gs_footprint_span(left) ||
        -distance >= gs_footprint_span(right))
        return false;
    if (left->lines == 1 || right->lines == 1 || left->pitch == right->pitch)
        return some_step_within(distance, left->lines == 1 ? right->pitch : left->pitch,
                                1 - left->lines, right->lines - 1, right->width, left->width);
    for (int64_t line = 0; line < right->lines && --*steps >= 0; line++)
        if (some_step_within(distance + line * right->pitch, left->pitch, 1 - left->lines, 0,
                             right->width, left->width))
            return true;
    return false;
}

bool gs_footprints_overlap(const struct gs_footprint *left, const struct gs_footprint *right,
                           int64_t *steps)
{
    if (gs_footprint_end(left) <= right->start || gs_footprint_end(right) <= left->start)
        return false;
    gs_wide distance = right->start - left->start;
    /* With one stride, only the difference of the two matrices' places matters. */
    bool alike = left->stride == right->stride;
    for (int64_t i = 0; i < (alike || !left->stride ? 1 : left->count) && *steps > 0; i++)
        for (int64_t j = alike ? 1 - left->count : 0; j<right->count && * steps> 0; j++)
            if (matrices_overlap(left, right, distance + j * right->stride - i * left->stride,
                                 steps))
                return true;
    return false;
}

bool gs_footprint_overlaps_itself(const struct gs_footprint *footprint, int64_t *steps)
{
    for (int64_t apart = 1; apart<footprint->count && * steps> 0 &&
                            apart * footprint->stride < gs_footprint_span(footprint);
         apart++)
        if (matrices_overlap(footprint, footprint, apart * footprint->stride, steps))
            return true;
    return false;
}
