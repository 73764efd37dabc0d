/* A look at a line that is much quicker than parsing it. */
#ifndef GS_ANALYZER_READ_COMPACT_LINE_H
#define GS_ANALYZER_READ_COMPACT_LINE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether the line is one compact object of numbers and short words, as the shim prints its
 * frequent records. Then no other record, nor the remains of one, can lie in it. Any other line
 * must be parsed.
 */
bool gs_line_is_compact(const char *text, size_t length);

#endif
