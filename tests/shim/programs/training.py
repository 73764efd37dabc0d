"""usage: training.py BUILD [NAME=VALUE]...

Trains a small model on the CPU with the real PyTorch, and shows each product, as PyTorch has
computed it, to the mock cuBLAS. The settings are the members of `Settings`.
"""

import ctypes
import sys
import threading
from ast import literal_eval
from dataclasses import dataclass

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint


@dataclass
class Settings:
    steps: int = 3
    half: bool = False
    scale: float = 0  # a GradScaler's first
    growth: int = 2000
    accumulate: int = 1
    varying: bool = False
    reentrant: bool | None = None  # of checkpointing, if any
    other_thread: bool = False  # runs the backward pass, as on a GPU
    region: bool = False
    second_order: bool = False
    evaluations: int = 0  # after the last step
    models: int = 1  # trained one after the other, each with a new scaler; the first has the fault
    fault: str = ""  # in block 1
    first: int = 0
    last: int = 10**9


build, *words = sys.argv[1:]
settings = Settings(**{k: literal_eval(v) for k, v in (word.split("=") for word in words)})
driver = ctypes.CDLL(f"{build}/tests/mocks/computing_driver/libcuda.so.1")
major = 13 if str(torch.version.cuda).startswith("12") else 12  # PyTorch has loaded the other
cublas = ctypes.CDLL(f"{build}/tests/mocks/{major}/libcublas.so.{major}")
shim = ctypes.CDLL(None)
context, handle = ctypes.c_void_p(), ctypes.c_void_p()
assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
assert not driver.cuCtxSetCurrent(context) and not cublas.cublasCreate_v2(ctypes.byref(handle))


class Products(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        if operator is not torch.ops.aten.mm.default:
            return operator(*arguments, **(keywords or {}))
        left, right = (one.contiguous() for one in arguments)
        result = (left.double() @ right.double()).to(left.dtype)
        (n, k), m, kind = left.shape, right.shape[1], 2 * (left.dtype == torch.half)
        a, b, d = (ctypes.c_void_p(one.data_ptr()) for one in (right, left, result))
        alpha, beta = (ctypes.byref(ctypes.c_float(value)) for value in (1, 0))
        operands = alpha, a, kind, m, b, kind, k, beta, d, kind, m
        assert not cublas.cublasGemmEx(handle, 0, 0, m, n, k, *operands, 68, -1)
        return result


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(8, 8, bias=False), nn.Linear(8, 8, bias=False)
        self.fault = ""

    def forward(self, x):
        hidden = self.up(x).tanh()
        if self.fault == "forward":
            hidden = hidden * torch.nan
        if self.fault == "backward":
            hidden = hidden + (0 * hidden).sqrt()
        return x + self.down(hidden * 6e4 if self.fault == "overflow" else hidden)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(Block() for _ in range(3))

    def forward(self, x):
        for block in self.blocks:
            whole = settings.reentrant is None
            x = block(x) if whole else checkpoint(block, x, use_reentrant=settings.reentrant)
        return x


def backward(loss):
    driver.cuCtxSetCurrent(context)
    with Products():
        loss.backward()


def train(step):
    faulty = settings.first <= step <= settings.last and model == 0
    net.blocks[1].fault = settings.fault if faulty else ""
    if net.blocks[1].fault == "overflow":
        nn.init.constant_(net.blocks[1].down.weight, 100)
    x = torch.randn(4 + step * settings.varying, 8, requires_grad=True)
    with Products(), torch.autocast("cpu", torch.half, settings.half):
        loss = net(x).float().square().mean()
        if settings.second_order:
            loss = torch.autograd.grad(loss, x, create_graph=True)[0].square().sum()
    if settings.other_thread:
        thread = threading.Thread(target=backward, args=[scaler.scale(loss)])
        thread.start()
        thread.join()
    else:
        backward(scaler.scale(loss))
    if step % settings.accumulate == 0:
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()


torch.manual_seed(0)
torch.set_num_threads(1)
for model in range(settings.models):  # noqa: B007
    net = Net()
    optimizer = torch.optim.SGD(net.parameters(), 1e-3)
    scaler = torch.amp.GradScaler(
        "cpu", settings.scale or 1, growth_interval=settings.growth, enabled=settings.scale > 0
    )
    for step in range(1, settings.steps + 1):
        with torch.profiler.record_function("training") if settings.region else torch.enable_grad():
            train(step)
        shim.gemmscope_v1_settle()  # so that no verdict comes later than its step
        print(step, flush=True)
with Products(), torch.no_grad():
    net.blocks[1].fault = ""
    for _ in range(settings.evaluations):
        net(torch.randn(4, 8))
