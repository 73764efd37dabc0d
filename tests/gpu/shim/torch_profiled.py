"""Makes 70 products, 20 of them in each of two profiles, and prints the kernels that each saw.

With `early` the first profile begins before cuBLAS's first call, and with `late` after it.
"""

import sys
import time

import torch
from torch.profiler import DeviceType, ProfilerActivity, profile

matrix = torch.randn(512, 512, dtype=torch.float16, device="cuda")


def multiply(count, columns=512):
    for _ in range(count):
        matrix @ matrix[:, :columns]
    torch.cuda.synchronize()


def multiply_profiled():
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
        # The profiler drops a kernel that clock skew puts outside its window.
        time.sleep(0.05)
        multiply(20)
        time.sleep(0.05)
    on_gpu = [event for event in profiler.events() if event.device_type == DeviceType.CUDA]
    kernels = [event for event in on_gpu if not event.name.startswith("Mem")]
    print("kernels", sum(kernel.time_range.elapsed_us() > 0 for kernel in kernels))


unprofiled_first = {"early": 0, "late": 10}[sys.argv[1]]
multiply(unprofiled_first)
multiply_profiled()
multiply(20 - unprofiled_first)
multiply_profiled()
# A new problem, which a tool that samples will want to time.
multiply(10, columns=256)
