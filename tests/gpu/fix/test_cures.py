"""--fix on the real cuBLAS, whose defects and refusals the cases take to be those of 13.1."""

from gpu.on_gpu import GpuTestCase
from support import BUILD
from verify.fix.cures import Cures, RandomCalls, SweepOfK

PROGRAM = BUILD / "tests/gpu/fix/changed_calls"


class Cases(Cures, GpuTestCase):
    program = PROGRAM


class Sweep(SweepOfK, GpuTestCase):
    program = PROGRAM
    sweeps = 1024, 70000, 8
    ways_that_drop = 1, 5  # TN, through each API


class Random(RandomCalls, GpuTestCase):
    program = PROGRAM
    random_calls = 20000, 300
