#ifndef GS_CORE_UTIL_H
#define GS_CORE_UTIL_H

#define GS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GS_MAX(a, b) ((a) > (b) ? (a) : (b))
/* For sorting: -1, 0 or 1. */
#define GS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Arithmetic that the kernels and the host both compile. */
#ifdef __CUDACC__
#define GS_PORTABLE static inline __host__ __device__
#else
#define GS_PORTABLE static inline
#endif

#endif
