#ifndef GS_TESTS_ANALYZER_FUZZ_INPUT_H
#define GS_TESTS_ANALYZER_FUZZ_INPUT_H

#include <stddef.h>
#include <stdint.h>

enum { GS_FUZZ_COMMANDS = 8 };

void gs_fuzz_one(const uint8_t *data, size_t size, size_t command);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
