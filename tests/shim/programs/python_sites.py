"""A user's script. The test finds its lines by their comments."""

import sys
import threading

from framework import Blas

blas = Blas(sys.argv[1], holds_gil=sys.argv[2] == "holding")


def layer(m, ldc):
    return blas.gemm(m, ldc)  # layer


def steps():
    yield layer(3, 3)  # generator


for _ in range(100):
    assert layer(1, 1) == 0  # healthy
assert layer(1, 0) != 0  # at fault
assert list(steps()) == [0]
thread = threading.Thread(target=layer, args=(2, 2))
thread.start()
thread.join()

# As a notebook runs its cells: each one's code is freed, and the next may take its address.
names = [f"<cell {letter}>" for letter in "aé数🙂"]
for cell in "blas.gemm(4, 4)", "blas.nested(20, 5)":
    for name in 3 * names:
        exec(compile(cell, name, "exec"))

for m, name in (6, "torch/_inductor/fx_passes/pad_mm.py"), (7, "triton/testing.py"):
    exec(compile(f"blas.nested(20, {m})", f"/site-packages/{name}", "exec"))
