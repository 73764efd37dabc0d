/* What each pointer of a call points to, so that replay and repro can allocate and fill it. */
#ifndef GS_ANALYZER_CUBLAS_EXTENTS_H
#define GS_ANALYZER_CUBLAS_EXTENTS_H

#include "core/call/operands.h"

struct gs_extent {
    int64_t type;
    int64_t alignment; /* 0 for a null pointer, or a scalar on the host */
    double bytes;      /* a double, as a faulty call's sizes may overflow an integer */
    double before;     /* bytes below the pointer, which a negative stride reaches */
    int64_t matrices;  /* if not 0, an array of so many pointers to `bytes` each */
};

/* What inputs are filled with. */
enum gs_data {
    GS_DATA_NONE,     /* whatever the memory holds */
    GS_DATA_SIGNED,   /* random, so that a misplaced element shows */
    GS_DATA_POSITIVE, /* sums grow with k, so that a lost term or lost low bits show */
    GS_DATA_ROUGH,    /* signed, with every bit in use, so that rounded inputs show */
};

struct gs_extent gs_extent_of(const struct gs_call *call, enum gs_pointer pointer);

#endif
