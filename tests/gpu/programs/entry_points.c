/* Calls every classic product once, and prints its name, its status and a digest of its output. */
#include "core/cublas/api.h" /* before cublas_v2.h, whose macros rename the legacy entry points */

#include <cublasXt.h>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>

#include "core/cublas/signatures.h"
#include "tests/gpu/programs/common.h"

enum { M = 48, N = 32, K = 16, LD = 64, STRIDE = LD * LD, BATCH = 2, WIDEST_ELEMENT = 16 };
enum { MATRIX_BYTES = STRIDE * WIDEST_ELEMENT, BYTES = BATCH * MATRIX_BYTES };

struct operand {
    char *matrices;
    void *pointers;
};

/* Each entry point has an output of its own, so that none can hide what another wrote. */
static struct operand a, b, outputs[GS_API_COUNT];
static cublasHandle_t handle;
static cublasXtHandle_t xt_handle;

static void allocate(struct operand *operands, size_t count)
{
    char *matrices = device_numbers(count * BYTES), *pointers[GS_API_COUNT][BATCH];
    char *(*device_pointers)[BATCH];
    CHECK(cudaMalloc((void **)&device_pointers, sizeof pointers));
    for (size_t i = 0; i < count; i++) {
        operands[i] = (struct operand){matrices + i * BYTES, device_pointers[i]};
        for (size_t j = 0; j < BATCH; j++)
            pointers[i][j] = operands[i].matrices + j * MATRIX_BYTES;
    }
    CHECK(cudaMemcpy(device_pointers, pointers, count * sizeof *pointers, cudaMemcpyHostToDevice));
}

static const void *one_of_type(int type)
{
    static const _Alignas(16) uint16_t half[] = {0x3c00};
    static const _Alignas(16) float single[] = {1, 0};
    static const _Alignas(16) double twice[] = {1, 0};
    if (type == GS_R_16F)
        return half;
    return type == GS_R_64F || type == GS_C_64F ? (const void *)twice : single;
}

/* A grouped call has one group. Little-endian order lets an int64_t stand for an int too. */
static void set_group(struct gs_classic_arguments *arguments)
{
    static const int operation = CUBLAS_OP_N;
    static const int64_t m = M, n = N, k = K, ld = LD, size = BATCH;
    arguments->group_count = 1;
    arguments->transa_array = arguments->transb_array = &operation;
    arguments->m_array = &m;
    arguments->n_array = &n;
    arguments->k_array = &k;
    arguments->lda_array = arguments->ldb_array = arguments->ldc_array = &ld;
    arguments->size_array = &size;
}

static struct gs_classic_arguments arguments_for(const struct gs_api *api, const struct operand *c)
{
    static const _Alignas(16) double zero[2];
    bool indirect = api->traits & GS_TRAIT_POINTER_ARRAY;
    int step = api->traits & GS_TRAIT_GEMV ? 1 : LD;
    int type = api->scale_type == GS_C_32F ? CUDA_C_32F : CUDA_R_32F;
    struct gs_classic_arguments arguments = {
        .handle = api->signature == GS_SIGNATURE_xt_gemm ? (void *)xt_handle : handle,
        .alpha = one_of_type(api->scale_type),
        .beta = zero,
        .a = indirect ? a.pointers : a.matrices,
        .b = indirect ? b.pointers : b.matrices,
        .c = indirect ? c->pointers : c->matrices,
        .m = M,
        .n = N,
        .k = K,
        .lda = LD,
        .batch = BATCH,
        .compute_type = CUBLAS_COMPUTE_32F,
        .algo = CUBLAS_GEMM_DEFAULT,
        .multiplier = 1,
        .shift = 8,
    };
    arguments.ldb = arguments.ldc = step;
    arguments.stride_a = arguments.stride_b = arguments.stride_c = STRIDE;
    arguments.type_a = arguments.type_b = arguments.type_c = type;
    arguments.transa_letter = arguments.transb_letter = 'N';
    if (api->scale_type == GS_R_64F || api->scale_type == GS_C_64F)
        arguments.alpha_Z = (gs_scalar_Z){1, 0};
    else
        arguments.alpha_C = (gs_scalar_C){1, 0};
    set_group(&arguments);
    return arguments;
}

#define TYPE_OF(type, name) type
#define VALUE_OF(type, name) arguments->name
#define CALL(result, signature, parameter)                               \
    ((result(*)(GS_ARGUMENTS_##signature(TYPE_OF, parameter)))function)( \
        GS_ARGUMENTS_##signature(VALUE_OF, parameter))
#define SIZED(signature)           \
    case GS_SIGNATURE_##signature: \
        return api->integer_bits == 64 ? CALL(int, signature, int64_t) : CALL(int, signature, int);
#define LEGACY(signature, letter)             \
    case GS_SIGNATURE_##signature##_##letter: \
        CALL(void, signature, letter);        \
        return ((int (*)(void))look_up(RTLD_DEFAULT, "cublasGetError"))();
#define LEGACY_PAIR(letter) LEGACY(legacy_gemm, letter) LEGACY(legacy_gemv, letter)

static int call(const struct gs_api *api, void *function,
                const struct gs_classic_arguments *arguments)
{
    switch (api->signature) {
        GS_SIZED_SIGNATURES(SIZED)
        SIZED(xt_gemm)
        SIZED(uint8_gemm)
        LEGACY_PAIR(S)
        LEGACY_PAIR(D)
        LEGACY_PAIR(C)
        LEGACY_PAIR(Z)
    default:
        return -1;
    }
}

int main(void)
{
    allocate(&a, 1);
    allocate(&b, 1);
    allocate(outputs, GS_API_COUNT);
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasCreate(&handle));
    CHECK(((int (*)(void))look_up(RTLD_DEFAULT, "cublasInit"))());
    CHECK(cublasXtCreate(&xt_handle));
    CHECK(cublasXtDeviceSelect(xt_handle, 1, (int[]){0}));

    int statuses[GS_API_COUNT];
    bool called[GS_API_COUNT] = {0};
    for (int i = 0; i < GS_API_COUNT; i++) {
        const struct gs_api *api = &gs_apis[i];
        /* Older libraries lack some. */
        void *function = dlsym(RTLD_DEFAULT, api->name);
        called[i] = function && api->kind == GS_KIND_PRODUCT && !(api->traits & GS_TRAIT_LT);
        if (!called[i])
            continue;
        fprintf(stderr, "%s\n", api->name);
        struct gs_classic_arguments arguments = arguments_for(api, &outputs[i]);
        statuses[i] = call(api, function, &arguments);
    }
    for (int i = 0; i < GS_API_COUNT; i++) {
        if (called[i]) {
            printf("called %s status %d ", gs_apis[i].name, statuses[i]);
            print_digest(outputs[i].matrices, BYTES);
        }
    }
    return 0;
}
