/* What the examples share. Each needs only this file, cuBLAS 12 or later, and the CUDA runtime. */
#ifndef GS_EXAMPLES_EXAMPLE_H
#define GS_EXAMPLES_EXAMPLE_H

#include <cuda_runtime.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For calls of CUDA and of cuBLAS alike: both return 0 on success. */
#define CHECK(call) check_status((int)(call), #call, __FILE__, __LINE__)

static inline void check_status(int status, const char *call, const char *file, int line)
{
    if (status == 0)
        return;
    fprintf(stderr, "%s:%d: status %d from %s\n", file, line, status, call);
    exit(1);
}

static inline void *device_memory(size_t bytes)
{
    void *device;
    CHECK(cudaMalloc(&device, bytes));
    return device;
}

static inline void *upload(const void *host, size_t bytes)
{
    void *device = device_memory(bytes);
    CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    return device;
}

static inline bool wants_fix(int argc, char **argv)
{
    if (argc == 1 || (argc == 2 && strcmp(argv[1], "--fix") == 0))
        return argc == 2;
    fprintf(stderr, "usage: %s [--fix]\n", argv[0]);
    exit(2);
}

#endif
