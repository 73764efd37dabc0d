"""A user's tests, which all pass, for test_places.py to run under pytest."""

import pytest
import torch


@pytest.mark.parametrize("k", [1024, 43528, 2048])
def test_gram(k, record_property):
    a, b = torch.randn(2, 64, k, device="cuda", dtype=torch.bfloat16)
    product, exact = (a @ b.T).cpu(), a.cpu().double() @ b.cpu().double().T
    record_property("drops_terms", bool((product - exact).norm() > 2**-7 * exact.norm()))
    assert product.isfinite().all()


def square_nan():
    matrix = torch.full((64, 64), torch.nan, device="cuda")
    assert (matrix @ matrix).isnan().all()


def test_nan_propagates():
    square_nan()


@pytest.mark.gemmscope_expect("nan")
def test_nan_is_declared():
    square_nan()
