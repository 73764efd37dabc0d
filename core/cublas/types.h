/* The data types of matrices and scalars: cudaDataType, with what each one holds. */
#ifndef GS_CORE_CUBLAS_TYPES_H
#define GS_CORE_CUBLAS_TYPES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/base/util.h"

enum gs_format {
    GS_FORMAT_UNKNOWN,
    GS_FORMAT_SIGNED,
    GS_FORMAT_UNSIGNED,
    GS_FORMAT_IEEE,     /* the top exponent means infinity or NaN */
    GS_FORMAT_ONE_NAN,  /* no infinity; only all ones is NaN */
    GS_FORMAT_FINITE,   /* every pattern is a number */
    GS_FORMAT_EXPONENT, /* an unsigned power of two; all ones is NaN */
};

/* name, number, label, format, parts (2 if complex), then bits a part: all, exponent, fraction */
#define GS_TYPES(X)                                  \
    X(R_32F, 0, "f32", IEEE, 1, 32, 8, 23)           \
    X(R_64F, 1, "f64", IEEE, 1, 64, 11, 52)          \
    X(R_16F, 2, "f16", IEEE, 1, 16, 5, 10)           \
    X(R_8I, 3, "i8", SIGNED, 1, 8, 0, 0)             \
    X(C_32F, 4, "cf32", IEEE, 2, 32, 8, 23)          \
    X(C_64F, 5, "cf64", IEEE, 2, 64, 11, 52)         \
    X(C_16F, 6, "cf16", IEEE, 2, 16, 5, 10)          \
    X(C_8I, 7, "ci8", SIGNED, 2, 8, 0, 0)            \
    X(R_8U, 8, "u8", UNSIGNED, 1, 8, 0, 0)           \
    X(C_8U, 9, "cu8", UNSIGNED, 2, 8, 0, 0)          \
    X(R_32I, 10, "i32", SIGNED, 1, 32, 0, 0)         \
    X(C_32I, 11, "ci32", SIGNED, 2, 32, 0, 0)        \
    X(R_32U, 12, "u32", UNSIGNED, 1, 32, 0, 0)       \
    X(C_32U, 13, "cu32", UNSIGNED, 2, 32, 0, 0)      \
    X(R_16BF, 14, "bf16", IEEE, 1, 16, 8, 7)         \
    X(C_16BF, 15, "cbf16", IEEE, 2, 16, 8, 7)        \
    X(R_4I, 16, "i4", SIGNED, 1, 4, 0, 0)            \
    X(C_4I, 17, "ci4", SIGNED, 2, 4, 0, 0)           \
    X(R_4U, 18, "u4", UNSIGNED, 1, 4, 0, 0)          \
    X(C_4U, 19, "cu4", UNSIGNED, 2, 4, 0, 0)         \
    X(R_16I, 20, "i16", SIGNED, 1, 16, 0, 0)         \
    X(C_16I, 21, "ci16", SIGNED, 2, 16, 0, 0)        \
    X(R_16U, 22, "u16", UNSIGNED, 1, 16, 0, 0)       \
    X(C_16U, 23, "cu16", UNSIGNED, 2, 16, 0, 0)      \
    X(R_64I, 24, "i64", SIGNED, 1, 64, 0, 0)         \
    X(C_64I, 25, "ci64", SIGNED, 2, 64, 0, 0)        \
    X(R_64U, 26, "u64", UNSIGNED, 1, 64, 0, 0)       \
    X(C_64U, 27, "cu64", UNSIGNED, 2, 64, 0, 0)      \
    X(R_8F_E4M3, 28, "e4m3", ONE_NAN, 1, 8, 4, 3)    \
    X(R_8F_E5M2, 29, "e5m2", IEEE, 1, 8, 5, 2)       \
    X(R_8F_UE8M0, 30, "ue8m0", EXPONENT, 1, 8, 8, 0) \
    X(R_6F_E2M3, 31, "e2m3", FINITE, 1, 6, 2, 3)     \
    X(R_6F_E3M2, 32, "e3m2", FINITE, 1, 6, 3, 2)     \
    X(R_4F_E2M1, 33, "e2m1", FINITE, 1, 4, 2, 1)

#define GS_TYPE_CONSTANT(name, number, ...) GS_##name = number,
enum { GS_TYPE_UNSET = -1, GS_TYPES(GS_TYPE_CONSTANT) };

struct gs_type {
    enum gs_format format;
    int parts, bits, exponent_bits, fraction_bits;
};

/* An unknown type has format GS_FORMAT_UNKNOWN and no bits. */
GS_PORTABLE struct gs_type gs_type_of(int64_t type)
{
#define GS_TYPE_CASE(name, number, label, format, parts, bits, exponent, fraction)    \
    case number: {                                                                    \
        struct gs_type known = {GS_FORMAT_##format, parts, bits, exponent, fraction}; \
        return known;                                                                 \
    }
    struct gs_type unknown = {GS_FORMAT_UNKNOWN, 0, 0, 0, 0};
    switch (type) {
        GS_TYPES(GS_TYPE_CASE)
    default:
        return unknown;
    }
}

/* Of a whole element, both parts of a complex one. */
GS_PORTABLE int gs_type_bits(int64_t type)
{
    return gs_type_of(type).parts * gs_type_of(type).bits;
}

/* FP8 and the floating types below it. */
static inline bool gs_is_narrow(int64_t type)
{
    return gs_type_of(type).exponent_bits > 0 && gs_type_bits(type) <= 8;
}

/* The value of one part, given in the low bits of `raw`. */
GS_PORTABLE double gs_type_decode(struct gs_type type, uint64_t raw)
{
    if (type.format == GS_FORMAT_UNKNOWN)
        return NAN;
    int spare = 64 - type.bits;
    raw = raw << spare >> spare;
    if (type.format == GS_FORMAT_SIGNED)
        return (double)((int64_t)(raw << spare) >> spare);
    if (type.format == GS_FORMAT_UNSIGNED)
        return (double)raw;

    int top = (1 << type.exponent_bits) - 1, bias = top >> 1;
    uint64_t one = (uint64_t)1 << type.fraction_bits, fraction = raw & (one - 1);
    int exponent = (int)(raw >> type.fraction_bits) & top;
    if (type.format == GS_FORMAT_EXPONENT)
        return exponent == top ? NAN : ldexp(1.0, exponent - bias);

    double size = ldexp((double)(exponent ? one + fraction : fraction),
                        GS_MAX(exponent, 1) - bias - type.fraction_bits);
    if (exponent == top && type.format == GS_FORMAT_IEEE)
        size = fraction ? NAN : INFINITY;
    if (exponent == top && type.format == GS_FORMAT_ONE_NAN && fraction == one - 1)
        size = NAN;
    return raw >> (type.bits - 1) ? -size : size;
}

#endif
