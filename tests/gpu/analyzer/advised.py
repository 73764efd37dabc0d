"""The programs of test_advice.py. The first argument names one."""

import sys


def random(*shape, dtype="bfloat16"):
    import torch

    return torch.randn(*shape, device="cuda", dtype=getattr(torch, dtype))


def compiled():
    """Inductor times the product with and without padding before the first of five steps."""
    import torch

    step = torch.compile(lambda x, weights: torch.nn.functional.linear(x, weights).sum())
    x, weights = random(4096, 1024), random(50257, 1024)
    return [step(x, weights) for _ in range(5)][-1]


def factorization():
    import cupy
    import numpy

    matrix = cupy.asarray(numpy.random.default_rng(0).random((4095, 4095)))
    return cupy.linalg.qr(matrix)[0][0, 0]


def rotations():
    turns, points = random(4, 1, 3, 3, dtype="float32"), random(4, 750_000, 3, 1, dtype="float32")
    return [turns @ points for _ in range(8)][-1].sum()


def thousand_shapes():
    from torch.nn.functional import linear

    x, weights, bias = random(2048, 1024), random(1024, 1024), random(1024)
    for rows in range(2, 2002, 2):
        y = linear(x[:rows], weights, bias)
    return y[0, 0]


def long_sums():
    import torch

    a, b = random(64, 43528), random(64, 43528)
    c = random(64, 64)
    for _ in range(300):
        torch.mm(a, b.T, out=c)
    return c[0, 0]


print(float(globals()[sys.argv[1]]()))
