/* Arguments that take two GPUs, or threads in step, to get wrong. */
#include <pthread.h>

#include "gpus.h"

static void declare_operands(CUdevice device, bool shared_with_peers)
{
    mock_declare((struct mock_allocation){DEVICE(0), 1 << 20, device, shared_with_peers});
}

static void multiply(cublasHandle_t with, const float *a)
{
    OK(cublasSgemm_v2(with, CUBLAS_OP_N, CUBLAS_OP_N, 4, 2, 3, &one, a, 4, DEVICE(1024), 3, &zero,
                      DEVICE(2048), 4));
}

SCENARIO(memory_of_another_gpu)
{
    use_gpu(0);
    declare_operands(1, argument_is(0, "peer"));
    multiply(handle(), DEVICE(0));
}

SCENARIO(handle_of_another_gpu)
{
    use_gpu(1);
    handle();
    use_gpu(0);
    declare_operands(0, false);
    multiply(handle(), DEVICE(0));
}

SCENARIO(stream_of_another_gpu)
{
    static struct CUstream_st stream = {.device = 1};
    use_gpu(0);
    declare_operands(0, false);
    OK(cublasSetStream_v2(handle(), &stream));
    multiply(handle(), DEVICE(0));
}

/* The mock's GPUs read pageable memory. */
SCENARIO(pageable_memory)
{
    static float a[12];
    use_gpu(0);
    declare_operands(0, false);
    multiply(handle(), a);
}

/* Only calls from the given one on leave the allocation. */
SCENARIO(goes_astray)
{
    use_gpu(0);
    declare_operands(0, false);
    for (long i = 0; i < 10000; i++)
        multiply(handle(), DEVICE(i < number_argument(0) ? (1 << 20) - 80 : (1 << 20) - 16));
}

/* Takes beta, which lies on the device. C has twice the size of D, and D's pointer: PyTorch's FP8
   products give such a C with a beta of zero. */
SCENARIO(c_stands_in)
{
    static float scalars[2] = {1};
    struct lt_problem problem;
    cublasLtMatrixLayoutOpaque_t d;
    int mode = CUBLASLT_POINTER_MODE_DEVICE;
    scalars[1] = (float)number_argument(0);
    use_gpu(0);
    declare_operands(0, false);
    mock_declare((struct mock_allocation){scalars, sizeof scalars, .device = 0});
    lt_describe(&problem, 4, 4);
    OK(cublasLtMatrixLayoutInit(&d, CUDA_R_16F, 4, 2, 4));
    OK(cublasLtMatmulDescSetAttribute(&problem.desc, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode,
                                      sizeof mode));
    void *outputs[] = {DEVICE(2048), DEVICE((1 << 20) - 16)};
    for (int i = 0; i < 2; i++)
        OK(cublasLtMatmul(problem.handle, &problem.desc, &scalars[0], DEVICE(0), &problem.a,
                          DEVICE(1024), &problem.b, &scalars[1], outputs[i], &problem.c, outputs[i],
                          &d, NULL, NULL, 0, NULL));
}

SCENARIO(scalars_on_the_device)
{
    static float scalars[2] = {1};
    struct lt_problem problem;
    int mode = CUBLASLT_POINTER_MODE_DEVICE;
    use_gpu(0);
    declare_operands(0, false);
    mock_declare((struct mock_allocation){scalars, sizeof scalars, .device = 0});
    lt_describe(&problem, 4, 4);
    OK(cublasLtMatmulDescSetAttribute(&problem.desc, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode,
                                      sizeof mode));
    for (volatile int i = 0; i < 3; i++)
        OK(cublasLtMatmul(problem.handle, &problem.desc, &scalars[0], DEVICE(0), &problem.a,
                          DEVICE(1024), &problem.b, &scalars[1], DEVICE(2048), &problem.c,
                          DEVICE(2048), &problem.c, NULL, NULL, 0, NULL));
}

SCENARIO(alpha_is_a_vector)
{
    struct lt_problem problem;
    int mode = CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
    use_gpu(0);
    declare_operands(0, false);
    lt_describe(&problem, 4, 4);
    OK(cublasLtMatmulDescSetAttribute(&problem.desc, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode,
                                      sizeof mode));
    OK(cublasLtMatmul(problem.handle, &problem.desc, DEVICE(4096), DEVICE(0), &problem.a,
                      DEVICE(1024), &problem.b, &zero, DEVICE(2048), &problem.c, DEVICE(2048),
                      &problem.c, NULL, NULL, 0, NULL));
}

static __attribute__((noinline)) void through_wrappers(int depth,
                                                       const float *a) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        through_wrappers(depth - 1, a);
    else
        multiply(handle(), a);
    fflush(stdout); /* keeps the frame */
}

SCENARIO(second_caller_goes_astray)
{
    use_gpu(0);
    declare_operands(0, false);
    through_wrappers(12, DEVICE(0));
    through_wrappers(12, DEVICE((1 << 20) - 16)); /* at fault */
    fflush(stdout);
}

SCENARIO(refused_on_no_stream)
{
    struct lt_problem refused;
    use_gpu(0);
    lt_describe(&refused, 2, 1);
    CHECK(lt_gemm(&refused, (cudaStream_t)0x1000) == CUBLAS_STATUS_INVALID_VALUE);
}

static cublasHandle_t shared;

static void *intrude(void *unused)
{
    use_gpu(0);
    if (argument_is(0, "setting"))
        OK(cublasSetPointerMode_v2(shared, CUBLAS_POINTER_MODE_DEVICE));
    else
        multiply(shared, DEVICE(0));
    return unused;
}

static cublasStatus_t let_another_thread_in(void)
{
    pthread_t thread;
    mock_on_product(NULL);
    OK(pthread_create(&thread, NULL, intrude, NULL));
    OK(pthread_join(thread, NULL));
    return CUBLAS_STATUS_SUCCESS;
}

SCENARIO(shares_a_handle)
{
    use_gpu(0);
    declare_operands(0, false);
    shared = handle();
    if (!argument_is(0, "plain"))
        OK(cublasSetWorkspace_v2(shared, DEVICE(4096), 4096));
    if (!argument_is(0, "in-turn"))
        mock_on_product(let_another_thread_in);
    multiply(shared, DEVICE(0));
    if (argument_is(0, "in-turn"))
        let_another_thread_in();
}
