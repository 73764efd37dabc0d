/* fails SCENARIO: failing calls that need no GPU, against a real or a mock cuBLAS. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdio.h>
#include <string.h>

static const float one = 1;
static float memory[2][4];
static cublasHandle_t handle;

static void multiply(int m, int ldc, int buffer)
{
    float *at = memory[buffer];
    printf("status %d\n", cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, 8, 8, &one, at, 16,
                                      at + 1, 8, &one, at + 2, ldc));
}

static void on_log(int level, const char *function, const char *message)
{
    printf("callback %d %s %s\n", level, function, message);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        if (strcmp(step, "create") == 0)
            printf("status %d\n", cublasCreate(&handle));
        else if (strcmp(step, "refused") == 0)
            multiply(8, 7, 0);
        else if (strcmp(step, "same") == 0)
            multiply(8, 8, 0);
        else if (strcmp(step, "other-shape") == 0)
            multiply(16, 16, 0);
        else if (strcmp(step, "other-memory") == 0)
            multiply(8, 8, 1);
        else if (strcmp(step, "lt") == 0)
            printf("status %d\n", cublasLtCreate(&(cublasLtHandle_t){NULL}));
#ifdef HAS_LOGGER
        else if (strcmp(step, "level") == 0)
            cublasLtLoggerSetLevel(1);
        else if (strcmp(step, "callback") == 0)
            cublasLtLoggerSetCallback(on_log);
#endif
    }
    (void)on_log;
    return 0;
}
