/* What each pointer of a call points to, so that replay and repro can allocate and fill it. */
#ifndef GS_ANALYZER_EXTENTS_H
#define GS_ANALYZER_EXTENTS_H

#include "core/problem.h"

/* The members of struct gs_pointers and struct gs_alignments, by position. */
#define GS_POINTER_CONSTANT(name) GS_POINTER_##name,
enum gs_pointer { GS_POINTERS(GS_POINTER_CONSTANT) GS_POINTER_COUNT };

extern const char *const gs_pointer_names[GS_POINTER_COUNT];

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
};

struct gs_extent gs_extent_of(const struct gs_call *call, enum gs_pointer pointer);

/* The least leading dimension that the layout's order allows. */
int64_t gs_least_ld(const struct gs_layout *layout);

/* Elements from one matrix's first to the end of its last line. */
double gs_matrix_span(const struct gs_layout *layout);

/* The bias vector's type: the descriptor's, or the library's default for the problem. */
int64_t gs_bias_type(const struct gs_problem *problem);

/* Whether alpha, or beta, is read from device memory. */
bool gs_scalar_on_device(const struct gs_problem *problem, enum gs_pointer scalar);

/* The scalar of this type with a real value that the type holds exactly. */
struct gs_scalar gs_scalar_of(int64_t type, double real, double imaginary);

#endif
