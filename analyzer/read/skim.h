/* A look at a line that is much quicker than parsing it. */
#ifndef GS_ANALYZER_READ_SKIM_H
#define GS_ANALYZER_READ_SKIM_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether the line is one compact object of numbers and short words, as the shim prints its
 * frequent records. Then no other record, nor the remains of one, can lie in it. Any other line
 * must be parsed.
 */
bool gs_skim_is_sound(const char *text, size_t length);

#endif
