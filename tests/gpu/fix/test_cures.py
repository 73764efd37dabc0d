"""--fix on the real cuBLAS, whose defects and refusals the cases take to be those of 13.1."""

from gpu.on_gpu import GpuTestCase
from support import BUILD
from verify.fix.cures import Cures


class OnGpu(Cures, GpuTestCase):
    program = BUILD / "tests/gpu/fix/changed_calls"
    random_calls = 20000, 300
    sweeps = 1024, 70000, 8
