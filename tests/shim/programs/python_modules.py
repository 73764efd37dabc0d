"""Modules in the ways that programs arrange them. Each case's products have a size of their own."""

import contextlib
import sys
import threading
import weakref

from framework import Blas
from torch.autograd.profiler import record_function
from torch.nn.modules.module import Module

blas = Blas(sys.argv[1], holds_gil=False)


class Linear(Module):
    def forward(self, m):
        assert blas.gemm(m, m) == 0


class Chain(Module):
    def forward(self, m):
        for child in self._modules.values():
            child(m)


class Net(Module):
    def __init__(self):
        super().__init__(blocks=Module(a=Chain(up=Linear()), b=Chain(up=Linear())), head=Linear())

    def forward(self, m):
        for block in self.blocks._modules.values():
            block(m)
        self.head(m)


class DistributedDataParallel(Chain):
    pass


class Odd(Module):
    def forward(self, m):
        Linear()(m)
        with contextlib.suppress(AttributeError):
            self.broken(m)
        blas.gemm(m, m)


net = DistributedDataParallel(module=Net())
for _ in range(100):  # enough for the interpreter to specialize the calls
    net(1)

direct = Net()
for _ in range(3):
    direct.forward(2)


class Broken(Module):
    def forward(self, m):
        raise AttributeError


Chain(odd=Odd(broken=Broken()))(3)

# A new model's modules take the addresses of an old one's.
for name in "abc":
    model = Chain(**{name: Linear()})
    model(4)
    alive = weakref.ref(model)
    del model
    assert alive() is None

growing = Chain(old=Linear())
growing(5)
growing._modules["new é"] = Linear()
growing(5)


class Sliced(Module):
    def forward(self, m):
        Chain(first=self.layers.second)(m)


sliced = Sliced(layers=Chain(second=Linear()))
for _ in range(2):
    sliced(9)

assert hash(record_function.__exit__) and record_function.__exit__.__name__ == "__exit__"

thread = threading.Thread(target=Net(), args=(6,))
thread.start()
thread.join()

for _ in range(100):
    with record_function("outer"), record_function("inner"):
        blas.gemm(7, 7)
    blas.gemm(8, 8)
