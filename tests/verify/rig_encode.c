#include <stdlib.h>

#include "tests/verify/rig.h"

/* To the nearest. Types of eight bits or fewer saturate, and INT32 wraps. */
uint64_t rig_encode(int type, double value)
{
    struct gs_type it = gs_type_of(type);
    if (it.bits == 0 || (it.format != GS_FORMAT_SIGNED && it.exponent_bits == 0))
        abort();
    uint64_t all = UINT64_MAX >> (64 - it.bits), sign = signbit(value) ? all / 2 + 1 : 0, raw;
    if (it.format == GS_FORMAT_SIGNED)
        return (uint64_t)llrint(it.bits == 8 ? fmin(fmax(value, -128), 127) : value) & all;
    if (it.bits == 64) {
        memcpy(&raw, &value, sizeof raw);
        return raw;
    }
    if (isnan(value))
        return all / 2;
    int least = 2 - (1 << (it.exponent_bits - 1));
    double size = fmin(fabs(value), 0x1p200);
    int exponent = size == 0 ? least : GS_MAX(ilogb(size), least);
    raw = ((uint64_t)(exponent - least) << it.fraction_bits) +
          (uint64_t)llrint(ldexp(size, it.fraction_bits - exponent));
    uint64_t top = it.format == GS_FORMAT_IEEE ? all / 2 >> it.fraction_bits << it.fraction_bits
                                               : all / 2 + (it.format == GS_FORMAT_FINITE);
    return sign | GS_MIN(raw, it.bits <= 8 ? top - 1 : top);
}
