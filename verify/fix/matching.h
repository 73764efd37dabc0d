/*
 * An algorithm that gives a row the same bits in any batch. The reference is the unsplit algorithm
 * of a large product with the same k, so it follows from the layer, the GPU and the library alone.
 * The candidates are tried against it on a stream of our own, and the caller waits for that.
 */
#ifndef GS_VERIFY_FIX_MATCHING_H
#define GS_VERIFY_FIX_MATCHING_H

#include "verify/fix/algorithms.h"
#include "verify/verifier/verifier.h"

/* The fastest that matches; false if none does, or none could be tried. */
bool gs_algorithm_match(const struct gs_cublas *cublas, struct gs_verifier *verifier,
                        const struct gs_request *request, struct gs_call tile, uint64_t defects,
                        struct gs_heuristic *chosen);

#endif
