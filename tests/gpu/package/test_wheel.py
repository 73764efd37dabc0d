"""The wheel of scripts/package beside PyTorch, and the PTX of its kernels, on a GPU."""

import json
import os
import sys
from pathlib import Path

from gpu.on_gpu import GpuTestCase
from support import BUILD

PACKAGE = Path(os.environ.get("GEMMSCOPE_TEST_PACKAGE", BUILD / "package/x86_64"))
PRODUCTS = """import torch
a = torch.randn(512, 512, device="cuda", dtype=torch.bfloat16)
for _ in range(20):
    a @ a
torch.cuda.synchronize()"""
LOAD = """import ctypes as c, sys
cuda, handle = c.CDLL("libcuda.so.1"), c.c_void_p()
print(cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(c.byref(handle), 0),
      cuda.cuCtxSetCurrent(handle), cuda.cuModuleLoad(c.byref(handle), sys.argv[1].encode()))"""


class Wheel(GpuTestCase):
    def setUp(self):
        super().setUp()
        self.wheels = list(PACKAGE.glob("dist/*.whl")) or self.skipTest("run scripts/package")

    def test_it_checks_and_times_pytorch_with_the_cupti_of_its_wheels(self):
        self.need_packages("torch")
        prefix, work = self.folder(), self.folder()
        pip = sys.executable, "-m", "pip", "install", "--no-index", "--ignore-installed"
        self.execute(*pip, "--prefix", prefix, *self.wheels)
        (command,) = prefix.glob("**/bin/gemmscope")
        flags = "--verify", "--timing=all", "--fail-on=failed,wrong"
        run = self.execute(command, "run", *flags, sys.executable, "-c", PRODUCTS, cwd=work)
        print(run.stderr)
        report = json.loads(self.execute(command, "report", "--format=json", cwd=work).stdout)
        (product,) = (one for one in report["problems"] if one["calls"] == one["checked"] == 20)
        self.assertHas(product, {"m": 512, "failed": 0, "clock": "cupti"})

    def test_the_driver_compiles_the_ptx(self):
        env = {"CUDA_FORCE_PTX_JIT": 1, "CUDA_MODULE_LOADING": "EAGER", "CUDA_CACHE_DISABLE": 1}
        run = self.execute(sys.executable, "-c", LOAD, PACKAGE / "verify/kernels.fatbin", env=env)
        self.assertEqual(run.stdout, "0 0 0 0\n")
