/* The API without handles, whose status waits in cublasGetError until it is read. */
#include <cublas.h>
#include <stdio.h>

#include "tests/gpu/programs/common.h"

enum { SIZE = 64, BAD_LD = 8 };

static float *a, *c;

static void multiply(int ld)
{
    cublasSgemm('n', 't', SIZE, SIZE, SIZE, 2, a, ld, a, SIZE, 0.5F, c, SIZE);
}

static void print_error(const char *after)
{
    printf("error after %s: %d\n", after, (int)cublasGetError());
}

int main(void)
{
    size_t bytes = sizeof(float) * SIZE * SIZE;
    setlinebuf(stdout);
    a = device_numbers(bytes);
    c = device_numbers(bytes);
    CHECK(cublasInit());
    CHECK(cublasSetKernelStream(new_stream()));
    multiply(SIZE);
    print_error("a good call");
    multiply(BAD_LD);
    print_error("a bad call");
    print_error("reading it");
    multiply(BAD_LD);
    multiply(SIZE);
    print_error("a bad and a good call");
    print_digest(c, bytes);
    CHECK(cublasShutdown());
    return 0;
}
