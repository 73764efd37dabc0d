"""From calls to where two runs part, on a GPU."""

from gpu.on_gpu import GpuTestCase
from support import BUILD
from verify.partings import Partings


class OnGpu(Partings, GpuTestCase):
    program = BUILD / "tests/gpu/verify/diverging"
