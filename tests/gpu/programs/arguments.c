/* Calls that cuBLAS accepts and should not. Each is in a region that names its fault. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gpu/programs/gemm.h"

static char *freed_memory(void)
{
    void *memory;
    CHECK(cudaMalloc(&memory, 64 << 20));
    CHECK(cudaFree(memory));
    return memory;
}

static void finish(void)
{
    printf("the GPU says %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

static void *upload(const void *bytes, size_t size)
{
    void *device = device_numbers(size);
    CHECK(cudaMemcpy(device, bytes, size, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return device;
}

static void harmless_to_the_gpu(void)
{
    char *large = device_numbers((size_t)4 * BYTES);
    RUN_WITH("float-alpha", g.half_sums = true);
    RUN_WITH("double-alpha", g.alpha = &(const double[]){1, 0}[0],
             g.beta = &(const double[]){0}[0]);
    RUN_WITH("output-is-input", g.c.at = g.a.at);
    RUN_WITH("output-in-input", g.b.at = large, g.c.at = large + BYTES - 256);
    RUN_WITH("one-output-for-all", g.batch = 2);
    RUN_WITH("workspace-is-output", g.c.at = g.workspace = large, g.workspace_bytes = BYTES);
    finish();
}

/* The stream is held, so that the first fault does not end the others' chance. Kernels are loaded
   beforehand, since loading one waits for the GPU. */
static void fatal_to_the_gpu(void)
{
    char *small = device_numbers(64), *pair = device_numbers((size_t)2 * BYTES),
         *host = calloc(1, BYTES + 256);
    void *scalars = upload((const float[]){1, 0}, 8);
    RUN_WITH("warm-up", (void)g);
    RUN_WITH("warm-up", g.batch = 2, g.c = (struct operand){pair, SIZE, ELEMENTS});
    RUN_WITH("warm-up", g.batch = 2, g.c = (struct operand){pair, SIZE, ELEMENTS}, g.a = g.c,
             g.a.at = device_numbers((size_t)2 * BYTES));
    RUN_WITH("warm-up", g.bias = pair);
    RUN_WITH("warm-up", g.device_scalars = true, g.alpha = scalars, g.beta = (float *)scalars + 1);
    hold_gpu(healthy_gemm().stream);
    let_gpu_go();
    char *freed = freed_memory();
    hold_gpu(healthy_gemm().stream);

    RUN_WITH("short-bias", g.bias = small);
    RUN_WITH("short-workspace", g.workspace = small, g.workspace_bytes = 1 << 20);
    RUN_WITH("wide-ld", g.b.ld = 2 * SIZE);
    RUN_WITH("freed", g.a.at = freed + (32 << 20));
    RUN_WITH("host-operand", g.b.at = host + 256 - (size_t)host % 256);
    RUN_WITH("host-scalars", g.device_scalars = true);
    RUN_WITH("wrapped-stride", g.batch = 2, g.c = (struct operand){pair, SIZE, ELEMENTS},
             g.a.stride = -(1LL << 31));
    let_gpu_go();
    finish();
    free(host);
}

static void misaligned(void)
{
    char *large = device_numbers((size_t)2 * BYTES);
    RUN_WITH("misaligned", g.a.at = large + (uses_lt() ? 2 : 1));
    finish();
}

static void device_scalars_in_host_mode(void)
{
    float *scalars = upload((const float[]){1, 0}, 8);
    RUN_WITH("device-scalars", g.alpha = scalars, g.beta = scalars + 1);
    finish();
}

static void run_batch(const char *name, const void *second_a, void *second_c)
{
    struct gemm g = healthy_gemm();
    g.pointer_arrays = true;
    g.batch = 2;
    g.a.at = upload((const void *[]){g.a.at, second_a ? second_a : g.a.at}, 16);
    g.b.at = upload((const void *[]){g.b.at, g.b.at}, 16);
    g.c.at = upload((const void *[]){g.c.at, second_c}, 16);
    run_gemm(name, g);
}

static void on_the_device(void)
{
    char *other = device_numbers(BYTES), *small = device_numbers(BYTES - 512);
    float *scalars = upload((const float[]){1, 0}, 8);
    run_batch("healthy-array", NULL, other);
    run_batch("repeated-output", NULL, healthy_gemm().c.at);
    RUN_WITH("float-on-device", g.half_sums = g.device_scalars = true, g.alpha = scalars,
             g.beta = scalars + 1);
    run_batch("short-item", small, other);
    run_batch("freed-item", freed_memory() + (32 << 20), other);
    finish();
}

static void misaligned_item(void)
{
    run_batch("misaligned-item", (char *)device_numbers((size_t)2 * BYTES) + 2,
              device_numbers(BYTES));
    finish();
}

static void share(const char *name, struct gemm first, struct gemm second)
{
    for (int round = 0; round < 20; round++) {
        run_gemm(name, first);
        run_gemm(name, second);
    }
    finish();
}

static void shared_workspace(void)
{
    share("shared-workspace", long_gemm(), long_gemm());
}

static void shared_output(void)
{
    struct gemm first = long_gemm(), second = long_gemm();
    second.c = first.c;
    CHECK(cudaMalloc(&second.workspace, second.workspace_bytes));
    share("shared-output", first, second);
}

enum { CALLS_EACH = 500 };

/* A call may land on the other thread's stream, and so run beside its own thread's last. Each has
   an output of its own, so that the handle is all that they share. */
static void *keep_multiplying(void *first)
{
    struct gemm gemm = *(struct gemm *)first;
    for (int i = 0; i < CALLS_EACH; i++, gemm.c.at = (char *)gemm.c.at + BYTES)
        run_gemm("shared-handle", gemm);
    return NULL;
}

static void shared_handle(void)
{
    struct gemm first = healthy_gemm(), second = first;
    second.stream = new_stream();
    first.c.at = device_numbers((size_t)CALLS_EACH * BYTES);
    second.c.at = device_numbers((size_t)CALLS_EACH * BYTES);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_multiplying, &second));
    keep_multiplying(&first);
    CHECK(pthread_join(thread, NULL));
    finish();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"harmless", harmless_to_the_gpu},
        {"fatal", fatal_to_the_gpu},
        {"misaligned", misaligned},
        {"misaligned-item", misaligned_item},
        {"crash", device_scalars_in_host_mode},
        {"on-device", on_the_device},
        {"shared-workspace", shared_workspace},
        {"shared-output", shared_output},
        {"shared-handle", shared_handle},
        {"legal", legal_arguments},
        {"in-turn", workspace_in_turn},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
