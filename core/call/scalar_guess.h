/* Whether alpha and beta were written as another type than the call reads. */
#ifndef GS_CORE_CALL_SCALAR_GUESS_H
#define GS_CORE_CALL_SCALAR_GUESS_H

#include "core/call/operands.h"

/* A scalar, and what follows it in memory. */
struct gs_scalar_bytes {
    unsigned char bytes[16];
    size_t size; /* how many could be read */
    uintptr_t address;
};

struct gs_scalar_guess {
    enum gs_pointer scalar;
    int64_t type;
    double read, meant;
};

/* True only if, for one of them, `type` gives a number that nobody writes and another type one that
   people do. It makes use of the floating-point unit. */
bool gs_scalar_guess(const struct gs_scalar_bytes *alpha, const struct gs_scalar_bytes *beta,
                     int64_t type, struct gs_scalar_guess *guess);

#endif
