"""The layer, pass and step of a model's products, from PyTorch's own hooks and not from gemmscope.

Watching changes a program's stacks, so it is done in a run that gemmscope does not record.
"""

import ctypes
from collections import Counter, defaultdict
from contextlib import contextmanager

import torch
from torch.utils._python_dispatch import TorchDispatchMode

PRODUCTS = {getattr(torch.ops.aten, name) for name in ("mm", "addmm", "bmm", "baddbmm")}


@contextmanager
def paused():
    """gemmscope, if it is loaded, records nothing in here."""
    process = ctypes.CDLL(None)
    getattr(process, "gemmscope_v1_pause", lambda: None)()
    yield
    getattr(process, "gemmscope_v1_resume", lambda: None)()


class Oracle(TorchDispatchMode):
    def __init__(self, model):
        super().__init__()
        self.counts = Counter()  # by "LAYER PASS"
        self.not_finite = defaultdict(list)  # by step: layers and passes, in order
        self.step, self._entered, self._latest = 0, [], None
        for name, module in model.named_modules():
            module.register_forward_pre_hook(lambda *_, name=name: self._enter(name))
            module.register_forward_hook(self._leave, always_call=True)

    def _enter(self, name):
        self.step += name == ""
        self._entered.append(name)

    def _leave(self, *_):
        self._entered.pop()

    def _mark_latest(self):
        """A product's result gets its node in the autograd graph only after we have returned."""
        if self._latest and self._latest[0].grad_fn:
            self._latest[0].grad_fn.metadata["layer"] = self._latest[1]
        self._latest = None

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self._mark_latest()
        result = function(*arguments, **(options or {}))
        if function.overloadpacket in PRODUCTS:
            node = torch._C._current_autograd_node()
            layer = self._entered[-1] if self._entered else node.metadata["layer"]
            which = "backward" if node else "forward"
            self._latest = result, layer
            self.counts[f"{layer} {which}"] += 1
            if not all(tensor.isfinite().all() for tensor in (*arguments, result)):
                self.not_finite[self.step].append((layer, which))
        return result
