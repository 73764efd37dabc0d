#ifndef GS_CORE_BASE_UTIL_H
#define GS_CORE_BASE_UTIL_H

#include <stdint.h>
#include <string.h>

#define GS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GS_MAX(a, b) ((a) > (b) ? (a) : (b))
/* For a macro's argument that is a list in parentheses. */
#define GS_UNPACK(...) __VA_ARGS__
/* For sorting: -1, 0 or 1. */
#define GS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Where `name`, which may be NULL, stands among `names`; else `fallback`. */
static inline int gs_name_index(const char *name, const char *const *names, int count, int fallback)
{
    for (int i = 0; name && i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return fallback;
}

/* Arithmetic that the kernels and the host both compile. */
#ifdef __CUDACC__
#define GS_PORTABLE static inline __host__ __device__
#else
#define GS_PORTABLE static inline
#endif

GS_PORTABLE int64_t gs_ceiling(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

GS_PORTABLE int64_t gs_round_up(int64_t count, int64_t step)
{
    return gs_ceiling(count, step) * step;
}

GS_PORTABLE uint64_t gs_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93;
    return bits ^ bits >> 32;
}

#endif
