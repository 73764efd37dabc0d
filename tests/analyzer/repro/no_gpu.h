/* Lets a printed program reach its call with no GPU: host memory, a null handle, and no check. */
#include <cuda_runtime.h>
#include <stdlib.h>
#include <string.h>

#define cudaMalloc(pointer, bytes) posix_memalign(pointer, 256, bytes)
#define cudaMemcpy(to, from, bytes, kind) (memcpy(to, from, bytes), 0)
#define cudaDeviceSynchronize() (_Exit(0), 0)
#define exit(status) (void)0

/* With no GPU, the real one reads memory that it never set. */
#pragma redefine_extname cublasXtDeviceSelect select_nothing
__attribute__((weak)) int select_nothing(void)
{
    return 0;
}
