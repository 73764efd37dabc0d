/*
 * Lets a program name regions of its work, and pause recording. There is nothing to link: without
 * libgemmscope.so in the process, each function is one test of a null pointer.
 */
#ifndef GEMMSCOPE_H
#define GEMMSCOPE_H

#ifdef __cplusplus
extern "C" {
#endif

/* What libgemmscope.so exports, for callers through ctypes and the like. */
#define GEMMSCOPE_IMPORT __attribute__((weak, visibility("default")))
GEMMSCOPE_IMPORT void gemmscope_v1_region_begin(const char *name);
GEMMSCOPE_IMPORT void gemmscope_v1_region_end(void);
GEMMSCOPE_IMPORT void gemmscope_v1_pause(void);
GEMMSCOPE_IMPORT void gemmscope_v1_resume(void);

/* Until the matching end, this thread's calls belong to the region. Regions nest. Copies `name`. */
static inline void gemmscope_region_begin(const char *name)
{
    if (gemmscope_v1_region_begin)
        gemmscope_v1_region_begin(name);
}

static inline void gemmscope_region_end(void)
{
    if (gemmscope_v1_region_end)
        gemmscope_v1_region_end();
}

/* Until the matching resume, no thread's calls are recorded or checked. Pauses nest. */
static inline void gemmscope_pause(void)
{
    if (gemmscope_v1_pause)
        gemmscope_v1_pause();
}

static inline void gemmscope_resume(void)
{
    if (gemmscope_v1_resume)
        gemmscope_v1_resume();
}

#ifdef __cplusplus
}
#endif

#endif
