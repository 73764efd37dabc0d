/* What a record holds. */
#include <gemmscope.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>

#include "products.h"

static cublasStatus_t take_20_ms(void)
{
    sleep_ms(20);
    return CUBLAS_STATUS_SUCCESS;
}

SCENARIO(call_facts)
{
    OK(cublasSetStream_v2(handle(), (cudaStream_t)0x5000));
    gemms(1, 1);
    mock_on_product(take_20_ms);
    OK(scaled_gemm(1, &(float){0.1f}, &zero));
    mock_on_product(refuse);
    CHECK(gemm(1) == CUBLAS_STATUS_NOT_SUPPORTED);
    printf("%d\n", getpid());
}

SCENARIO(handle_settings)
{
    gemms(1, 1);
    OK(cublasSetMathMode(handle(), CUBLAS_TF32_TENSOR_OP_MATH |
                                       CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    OK(cublasSetAtomicsMode(handle(), CUBLAS_ATOMICS_ALLOWED));
    OK(cublasSetSmCountTarget(handle(), 7));
    OK(cublasSetWorkspace_v2(handle(), DEVICE(0), 4096));
    gemms(2, 1);

    CHECK(cublasSetMathMode(handle(), 64) != 0);
    CHECK(cublasSetWorkspace_v2(handle(), DEVICE(1), 512) != 0);
    gemms(3, 1);

    /* cuBLAS goes back to its own pool when the stream is set. */
    OK(cublasSetStream_v2(handle(), NULL));
    gemms(4, 1);

    cublasHandle_t old = handle();
    destroy_handle();
    CHECK(handle() == old);
    gemms(5, 1);
}

SCENARIO(scalars)
{
    size_t page = (size_t)getpagesize();
    char *pages = aligned_alloc(page, 2 * page); /* even the heap may hold a guard page */
    CHECK(pages);
    OK(mprotect(pages + page, page, PROT_NONE));
    float *unreadable = (float *)(pages + page), *last = unreadable - 1;
    *last = 4;

    OK(scaled_gemm(1, &(float){NAN}, &(float){-INFINITY}));
    OK(scaled_gemm(2, last, &(float){-0.0f}));
    OK(scaled_gemm(3, unreadable, NULL));
    OK(scaled_gemm(4, (float *)(pages + page - 2), &one));
    OK(cublasSetPointerMode_v2(handle(), CUBLAS_POINTER_MODE_DEVICE));
    OK(scaled_gemm(5, &one, &zero));
    OK(mprotect(pages + page, page, PROT_READ | PROT_WRITE));
    free(pages);
}

SCENARIO(bad_groups)
{
    static const cublasOperation_t ops[] = {CUBLAS_OP_N};
    static const int sizes[] = {1};
    for (int count = -1; count <= 0; count++)
        CHECK(cublasSgemmGroupedBatched(handle(), ops, ops, sizes, sizes, sizes, &one, NULL, sizes,
                                        NULL, sizes, &one, NULL, sizes, count, sizes) != 0);
    CHECK(cublasSgemmGroupedBatched(NULL, NULL, NULL, DEVICE(0), NULL, NULL, NULL, NULL, NULL, NULL,
                                    NULL, NULL, NULL, NULL, 2, NULL) != 0);
}

SCENARIO(legacy)
{
    OK(cublasInit());
    OK(cublasSetKernelStream((cudaStream_t)0x5000));
    cublasSgemm('n', 'T', 4, 2, 3, 1, DEVICE(0), 4, DEVICE(0), 2, 0, DEVICE(0), 4);
    OK(cublasGetError());
    cublasSgemm('n', 'T', 5, 2, 3, 1, DEVICE(0), 5, DEVICE(0), 2, 0, DEVICE(0), 1);
    CHECK(cublasGetError() == CUBLAS_STATUS_INVALID_VALUE);
    OK(cublasGetError());
}

SCENARIO(triangular_solve)
{
    OK(cublasStrsm_v2(handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                      CUBLAS_DIAG_UNIT, 4, 4, &one, DEVICE(0), 4, DEVICE(0), 4));
    CHECK(mock_products() == 1);
}

SCENARIO(no_handle)
{
    cublasHandle_t made;
    CHECK(cublasCreate_v2(&made) == CUBLAS_STATUS_ALLOC_FAILED);
}

static cublasStatus_t query(struct lt_problem *problem, cublasLtMatmulHeuristicResult_t *result)
{
    cublasLtMatmulPreferenceOpaque_t preference;
    int found;
    OK(cublasLtMatmulPreferenceInit(&preference));
    return cublasLtMatmulAlgoGetHeuristic(problem->handle, &problem->desc, &problem->a, &problem->b,
                                          &problem->c, &problem->c, &preference, 1, result, &found);
}

SCENARIO(lt)
{
    struct lt_problem problem;
    cublasLtMatmulHeuristicResult_t result;
    lt_describe(&problem, MOCK_HOPELESS_ROWS, MOCK_HOPELESS_ROWS);
    OK(query(&problem, &result));
    lt_describe(&problem, 9, 1);
    CHECK(query(&problem, &result) == CUBLAS_STATUS_NOT_SUPPORTED);

    lt_describe(&problem, 8, 8);
    OK(query(&problem, &result));
    OK(cublasLtMatmul(problem.handle, &problem.desc, &one, DEVICE(2), &problem.a, DEVICE(4),
                      &problem.b, &one, DEVICE(8), &problem.c, DEVICE(16), &problem.c, &result.algo,
                      DEVICE(32), 1ull << 32, (cudaStream_t)0x5000));

    lt_describe(&problem, 7, 7);
    OK(cublasLtMatmulDescSetAttribute(&problem.desc, (int)MOCK_NEW_ATTRIBUTE, &one, sizeof one));
    OK(lt_gemm(&problem, NULL));
}

SCENARIO(queries_for_a_stream)
{
    struct lt_problem problem;
    cublasLtMatmulHeuristicResult_t result;
    cublasLtMatmulPreferenceOpaque_t preference;
    OK(cublasLtMatmulPreferenceInit(&preference));
    for (int rows = MOCK_HOPELESS_ROWS - 1, found; rows <= MOCK_HOPELESS_ROWS; rows++) {
        lt_describe(&problem, rows, rows);
        OK(cublasLtMatmulAlgoGetHeuristicForStream(problem.handle, &problem.desc, &problem.a,
                                                   &problem.b, &problem.c, &problem.c, &preference,
                                                   1, &result, &found, (cudaStream_t)0x5000));
    }
}

/* The attribute is set before the descriptor is copied, or with an argument, after. */
SCENARIO(new_attribute_in_a_copy)
{
    struct lt_problem problem, copy;
    lt_describe(&problem, 7, 7);
    copy = problem;
    OK(cublasLtMatmulDescSetAttribute(arguments[0] ? &copy.desc : &problem.desc,
                                      (int)MOCK_NEW_ATTRIBUTE, &one, sizeof one));
    OK(lt_gemm(&copy, NULL));
}

static void *one_gemm(void *m)
{
    gemms((int)(intptr_t)m, 1);
    destroy_handle();
    return NULL;
}

static void gemm_on_another_thread(intptr_t m)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, one_gemm, (void *)m));
    OK(pthread_join(thread, NULL));
}

SCENARIO(regions)
{
    char name[] = "outer";
    gemmscope_region_end(); /* one too many */
    gemmscope_region_begin(name);
    name[0] = 'X';
    gemms(1, 1);
    gemmscope_region_begin("say \"\xc3\xa9\"\n");
    gemms(2, 1);
    gemm_on_another_thread(3);
    gemmscope_region_end();
    gemms(1, 1);
    gemmscope_region_end();
    gemms(1, 4);
}

SCENARIO(odd_regions)
{
    static char long_name[100000];
    memset(long_name, 'x', sizeof long_name - 1);
    const char *names[] = {NULL, "", "\xff\xfe", long_name};
    for (int depth = 0; depth < 1000; depth++) {
        gemmscope_region_begin(names[depth % 4]);
        gemms(1, 1);
    }
    for (int depth = 0; depth < 1000; depth++)
        gemmscope_region_end();
    gemms(2, 1);
}

SCENARIO(pauses)
{
    gemmscope_resume(); /* one too many */
    gemms(1, 1);
    gemmscope_pause();
    gemmscope_pause();
    gemms(2, 1);
    gemmscope_resume();
    gemm_on_another_thread(3);
    OK(cublasSetMathMode(handle(), CUBLAS_PEDANTIC_MATH));
    gemmscope_resume();
    gemms(4, 1);
    CHECK(mock_products() == 3);
}
