/* Random bytes mostly break a line's syntax, so half the time a number is made extreme instead. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/util.h"

__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                                                      size_t most, unsigned seed);

static const char *const values[] = {
    "0",
    "1",
    "2",
    "-1",
    "7",
    "65536",
    "2147483647",
    "2147483648",
    "-2147483649",
    "4294967296",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775808",
    "1e308",
    "1e-320",
    "0.5",
    "null",
    "true",
    "\"\"",
    "\"nan\"",
    "\"inf\"",
    "[]",
    "{}",
};

static size_t replace_number(uint8_t *data, size_t size, size_t most, unsigned *seed)
{
    size_t start = 1 + (size_t)rand_r(seed) % size;
    while (start < size && !(isdigit(data[start]) && strchr(":=[,", data[start - 1])))
        start++;
    size_t end = start;
    while (end < size && isdigit(data[end]))
        end++;
    const char *value = values[(size_t)rand_r(seed) % GS_COUNT(values)];
    size_t length = strlen(value), changed = size - (end - start) + length;
    if (start == end || changed > most)
        return size;
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, value, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return changed;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (size == 0 || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, most);
    for (int left = 1 + rand_r(&seed) % 8; left > 0; left--)
        size = replace_number(data, size, most, &seed);
    return size;
}
