"""A framework on the mocks, whose library computes in Python and can be told to err."""

import ctypes
import math
import os
from ctypes import byref, c_float, c_size_t, c_void_p

MOCKS = os.environ["MOCKS"]
M, K = 8, 64
driver = ctypes.CDLL(f"{MOCKS}/computing_driver/libcuda.so.1")
cublas = ctypes.CDLL(f"{MOCKS}/13/libcublas.so.13")
context, handle = c_void_p(), c_void_p()
assert driver.cuDevicePrimaryCtxRetain(byref(context), 1) == 0
assert driver.cuCtxSetCurrent(context) == 0
assert cublas.cublasCreate_v2(byref(handle)) == 0


def matrix(size):
    address = c_void_p()
    assert driver.cuMemAlloc_v2(byref(address), c_size_t(4 * size)) == 0
    return (c_float * size).from_address(address.value)


a, b, c = matrix(M * K), matrix(K * M), matrix(M * M)


def multiply(scale=1.0, dropped=0, ldc=M):
    """Returns cuBLAS's status."""
    a[:] = [scale * math.sin(i * i) for i in range(M * K)]
    b[:] = [math.cos(i * i) for i in range(K * M)]

    @ctypes.CFUNCTYPE(ctypes.c_int)
    def compute():
        terms = range(K - dropped)
        c[:] = [sum(a[i + M * t] * b[t + K * j] for t in terms) for j in range(M) for i in range(M)]
        return 0

    cublas.mock_on_product(compute)
    one, zero = byref(c_float(1)), byref(c_float(0))
    return cublas.cublasSgemm_v2(handle, 0, 0, M, M, K, one, a, M, b, K, zero, c, ldc)
