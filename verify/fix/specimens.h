/* A product like a given one, on specimen operands in scratch memory. */
#ifndef GS_VERIFY_FIX_SPECIMENS_H
#define GS_VERIFY_FIX_SPECIMENS_H

#include "verify/fix_kernels/specimen.h"
#include "verify/verifier/verifier.h"

/* The call with other sizes. Leading dimensions and strides stay as aligned as they were. */
struct gs_call gs_call_resized(struct gs_call call, struct gs_shape shape);

/* Points the call at memory from `base` on, and at nothing of the program's but its handle and its
   scalars on the host. Returns the bytes that it takes. */
size_t gs_specimen_place(struct gs_call *call, uintptr_t base);

/* These queue kernels on the call's stream, and are false if one was not launched. */
bool gs_specimen_fill(const struct gs_verifier *verifier, const struct gs_call *call,
                      int64_t terms);
/* Apart from the rest, since a product in place overwrites it. */
bool gs_specimen_fill_c(const struct gs_verifier *verifier, const struct gs_call *call);
bool gs_specimen_compare(const struct gs_verifier *verifier, const struct gs_call *call,
                         const void *reference, unsigned *differs);

#endif
