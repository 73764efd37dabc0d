/*
 * cuBLAS on the host, with the roundings of a Hopper GPU: tensor cores that truncate, FP8's short
 * accumulator, and split k. An algorithm's custom option deals k out to the splits in tiles of that
 * many terms. It shares no code with the verifier.
 */
#ifndef GS_TESTS_VERIFY_SIMULATION_H
#define GS_TESTS_VERIFY_SIMULATION_H

#include "core/call/problem.h"

void simulate(const struct gs_call *call);

#endif
