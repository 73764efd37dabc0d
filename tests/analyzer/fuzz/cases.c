/* Gives each named file to every command. A crash, a leak or a sanitizer's report fails. */
#include <stdio.h>

#include "tests/analyzer/fuzz/input.h"

int main(int argc, char **argv)
{
    static uint8_t data[1 << 20];
    if (argc < 2 || !freopen("/dev/null", "w", stdout))
        return 1;
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return 1;
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        for (size_t command = 0; command < GS_FUZZ_COMMANDS; command++)
            gs_fuzz_one(data, size, command);
    }
    return 0;
}
