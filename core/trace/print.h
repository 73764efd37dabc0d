/*
 * JSON for the lines that a program's own thread writes, where building and dumping a tree would
 * cost several times the call. They hold only numbers and names from our tables, so nothing needs
 * escaping. Each of these returns the end of what it wrote.
 */
#ifndef GS_CORE_TRACE_PRINT_H
#define GS_CORE_TRACE_PRINT_H

#include <stdint.h>
#include <string.h>

#define GS_PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))
#define GS_PUT_KEY(at, key, value) gs_put_integer(GS_PUT(at, ",\"" key "\":"), (int64_t)(value))

static inline char *gs_put_integer(char *at, int64_t value)
{
    char digits[20], *first = digits + sizeof digits;
    uint64_t left = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + left % 10);
    while (left /= 10);
    if (value < 0)
        *at++ = '-';
    return mempcpy(at, first, (size_t)(digits + sizeof digits - first));
}

static inline char *gs_put_name(char *at, const char *name)
{
    return GS_PUT(stpcpy(GS_PUT(at, "\""), name), "\"");
}

#endif
