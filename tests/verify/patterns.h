/* Operands with structure, on which rounding errors are anything but random. */
#ifndef GS_TESTS_VERIFY_PATTERNS_H
#define GS_TESTS_VERIFY_PATTERNS_H

#include <stdio.h>

#include "core/call/problem.h"

#define PATTERN_SHAPES(X) \
    X(constant)           \
    X(pulses)             \
    X(square)             \
    X(alternating)        \
    X(sine)               \
    X(fourier)            \
    X(hadamard)           \
    X(ramp)               \
    X(sawtooth)           \
    X(decay)              \
    X(triangle)           \
    X(one_hot)            \
    X(sparse)             \
    X(integers)           \
    X(uniform)            \
    X(signs)
#define PATTERN_SHAPE_CONSTANT(name) PATTERN_##name,
enum pattern_shape { PATTERN_SHAPES(PATTERN_SHAPE_CONSTANT) PATTERN_SHAPE_COUNT };

/* The rows of op(A), or the columns of op(B). Zero is the plain choice throughout. */
struct pattern {
    enum pattern_shape shape;
    int64_t period, shift; /* each line begins `shift` terms further on, as in a Toeplitz matrix */
    int64_t distinct;      /* lines, after which they repeat */
    int bits;              /* that the values are rounded to, before the next two */
    bool scaled;           /* each line by a factor of its own, from 1 to 2 */
    double jitter;         /* relative */
    double first, last;    /* take the place of those terms */
    double wobble;         /* their jitter */
    uint64_t seed;
};

struct pattern pattern_choose(uint64_t *state);
void pattern_print(FILE *out, const struct pattern *it);
/* The operand on the device, in parts of the real type `type`. It lasts until the next one. */
const char *pattern_operand(const struct pattern *it, const struct gs_layout *layout, int type,
                            bool of_b, bool transposed, size_t count);

#endif
