#include "analyzer/read/compact_line.h"

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

enum { LONGEST_TOKEN = 32, DEEPEST = 4, SHAPES = 4096, LONGEST_SHAPE = 240 };

/* These return the end of what they passed, or NULL. The line's last brace stops a token. */

static const char *pass_token(const char *at)
{
    const char *start = at;
    while ((*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'z') || *at == '_' || *at == '-' ||
           *at == '.')
        at++;
    return at > start && at - start <= LONGEST_TOKEN ? at : NULL;
}

static const char *pass_word(const char *at)
{
    return *at == '"' && (at = pass_token(at + 1)) && *at == '"' ? at + 1 : NULL;
}

static const char *pass_value(const char *at, const char *end, int depth)
{
    bool is_object = *at == '{';
    if (!is_object && *at != '[')
        return *at == '"' ? pass_word(at) : pass_token(at);
    do {
        at++;
        if (is_object && !((at = pass_word(at)) && *at++ == ':'))
            return NULL;
        if (depth == DEEPEST || !(at = pass_value(at, end, depth + 1)) || at == end)
            return NULL;
    } while (*at == ',');
    return *at == (is_object ? '}' : ']') ? at + 1 : NULL;
}

typedef unsigned char bytes __attribute__((vector_size(16)));

static void blur_digits(char *to, const char *from)
{
    bytes text;
    memcpy(&text, from, sizeof text);
    bytes digit = text - '0';
    text -= digit & (bytes)(digit < 10);
    memcpy(to, &text, sizeof text);
}

/* The same for lines that differ only in their digits. */
static uint64_t shape_of(const char *text, size_t length)
{
    char blurred[LONGEST_SHAPE];
    size_t last = length - sizeof(bytes);
    for (size_t i = 0; i < last; i += sizeof(bytes))
        blur_digits(blurred + i, text + i);
    blur_digits(blurred + last, text + last);
    return XXH3_64bits(blurred, length);
}

bool gs_line_is_compact(const char *text, size_t length)
{
    /* Millions of lines have a few shapes, so each of those is looked at once. */
    static uint64_t compact[SHAPES];
    uint64_t shape =
        length >= sizeof(bytes) && length <= LONGEST_SHAPE ? shape_of(text, length) : 0;
    if (shape && compact[shape % SHAPES] == shape)
        return true;
    if (length == 0 || text[length - 1] != '}' ||
        pass_value(text, text + length, 0) != text + length)
        return false;
    compact[shape % SHAPES] = shape;
    return true;
}
