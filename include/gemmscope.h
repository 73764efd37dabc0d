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
/* For test runners: that a test means to cause this fault, "nan" or "refusal". */
GEMMSCOPE_IMPORT void gemmscope_v1_expect(const char *test, const char *fault);
/* Waits some seconds at most for the checks so far, and writes all out. Returns the trace's path if
   a call may have had a fault since the last time, else NULL. */
GEMMSCOPE_IMPORT const char *gemmscope_v1_settle(void);

/* In a program that is not position-independent the linker would settle a weak function as null,
   unless its address is taken from the global offset table. */
#if !defined(__PIC__) && defined(__x86_64__)
#define GEMMSCOPE_FIND(name, into)                                                         \
    __asm__(".weak " #name "\n\t{movq " #name "@GOTPCREL(%%rip), %0|mov %0, [rip + " #name \
            "@GOTPCREL]}"                                                                  \
            : "=r"(into))
#elif !defined(__PIC__) && defined(__aarch64__)
#define GEMMSCOPE_FIND(name, into)                                                            \
    __asm__(".weak " #name "\n\tadrp %0, :got:" #name "\n\tldr %0, [%0, :got_lo12:" #name "]" \
            : "=r"(into))
#else
#define GEMMSCOPE_FIND(name, into) ((into) = (name))
#endif

#define GEMMSCOPE_CALL(name, arguments) \
    do {                                \
        __typeof__(name) *found;        \
        GEMMSCOPE_FIND(name, found);    \
        if (found)                      \
            found arguments;            \
    } while (0)

/* Until the matching end, this thread's calls belong to the region. Regions nest. Copies `name`. */
static inline void gemmscope_region_begin(const char *name)
{
    GEMMSCOPE_CALL(gemmscope_v1_region_begin, (name));
}

static inline void gemmscope_region_end(void)
{
    GEMMSCOPE_CALL(gemmscope_v1_region_end, ());
}

/* Until the matching resume, no thread's calls are recorded or checked. Pauses nest. */
static inline void gemmscope_pause(void)
{
    GEMMSCOPE_CALL(gemmscope_v1_pause, ());
}

static inline void gemmscope_resume(void)
{
    GEMMSCOPE_CALL(gemmscope_v1_resume, ());
}

#ifdef __cplusplus
}
#endif

#endif
