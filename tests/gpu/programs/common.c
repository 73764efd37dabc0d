#include "tests/gpu/programs/common.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

void check_status(int status, const char *call, const char *file, int line)
{
    if (status == 0)
        return;
    fprintf(stderr, "%s:%d: %s gave %d; the last CUDA error is %s\n", file, line, call, status,
            cudaGetErrorName(cudaGetLastError()));
    exit(1);
}

void *device_numbers(size_t bytes)
{
    unsigned char *host = malloc(bytes);
    if (!host)
        abort();
    uint32_t state = 1;
    for (size_t i = 0; i < bytes; i++) {
        state = state * 1664525 + 1013904223;
        host[i] = 0x34 + (state >> 29);
    }
    void *device;
    CHECK(cudaMalloc(&device, bytes));
    CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    /* A copy from pageable memory may return before it is done. */
    CHECK(cudaDeviceSynchronize());
    free(host);
    return device;
}

void print_digest(const void *device, size_t bytes)
{
    void *host = malloc(bytes);
    if (!host)
        abort();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaGetLastError());
    printf("digest %016" PRIx64 "\n", (uint64_t)XXH64(host, bytes, 0));
    free(host);
}

cudaStream_t new_stream(void)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

CUfunction load_kernel(const char *name)
{
    CUmodule module;
    CUfunction kernel;
    CUcontext context = NULL;
    if (cuCtxGetCurrent(&context) != CUDA_SUCCESS || !context)
        CHECK(cudaSetDevice(0));
    CHECK(cuModuleLoad(&module, KERNELS_PATH));
    CHECK(cuModuleGetFunction(&kernel, module, name));
    return kernel;
}

void launch_kernel(CUfunction kernel, cudaStream_t stream, void **arguments)
{
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
}

enum { RELEASED, RUNNING, GAVE_UP, FLAG_COUNT };
static volatile int *flags;

void hold_gpu(cudaStream_t stream)
{
    unsigned long long limit_ns = 8000000000;
    void *memory;
    CHECK(cudaHostAlloc(&memory, FLAG_COUNT * sizeof *flags, cudaHostAllocMapped));
    flags = memory;
    flags[RELEASED] = flags[RUNNING] = flags[GAVE_UP] = 0;
    launch_kernel(load_kernel("wait_for_host"), stream, (void *[]){&memory, &limit_ns});
    while (!flags[RUNNING])
        usleep(1000);
}

bool let_gpu_go(void)
{
    flags[RELEASED] = 1;
    return !flags[GAVE_UP];
}

void *look_up(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function) {
        fprintf(stderr, "%s: %s\n", name, dlerror());
        exit(1);
    }
    return function;
}

/* The shim's hooks have hidden versions, which only its own dlsym gives out. */
void *look_past_shim(const char *name)
{
    __typeof__(dlsym) *plain_dlsym = look_up(dlopen(LIBDL_SO, RTLD_LAZY), "dlsym");
    void *function = plain_dlsym(RTLD_DEFAULT, name);
    CHECK(!function);
    return function;
}

int run_scenario(const struct scenario *scenarios, int argc, char **argv)
{
    setlinebuf(stdout);
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        if (argc == 2 && strcmp(argv[1], scenario->name) == 0) {
            scenario->run();
            return 0;
        }
    }
    fprintf(stderr, "%s takes one of:\n", argv[0]);
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        fprintf(stderr, "  %s\n", scenario->name);
    return 2;
}
