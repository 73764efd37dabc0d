/* Seeded random products of both APIs, some in conditions that can make a product slow. */
#ifndef GS_TESTS_ANALYZER_SPEED_GENERATOR_H
#define GS_TESTS_ANALYZER_SPEED_GENERATOR_H

#include "analyzer/speed/setup.h"

/* The same for a seed and an index on every machine. */
struct gs_setup generate_product(uint32_t seed, uint32_t index);

#endif
