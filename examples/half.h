/* C has no FP16. The examples' values are integers below 2,048, which it holds exactly. */
#ifndef GS_EXAMPLES_HALF_H
#define GS_EXAMPLES_HALF_H

#include <stdint.h>
#include <string.h>

typedef uint16_t half_bits;

static inline half_bits to_half(int integer)
{
    float value = (float)integer;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t size = integer ? ((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10) : 0;
    return (half_bits)((bits >> 16 & 0x8000) | size);
}

static inline float from_half(half_bits half)
{
    uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7fff) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112F;
}

#endif
