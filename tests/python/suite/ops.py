"""A user's tests. All pass without gemmscope, but for the one that asserts False."""

import math
import subprocess
import sys
import unittest

import pytest
from blas import multiply


@pytest.mark.parametrize("dropped", [0, 8, 4], ids=["0", "8", "a b/c,*"])
def test_terms(dropped):
    assert multiply(dropped=dropped) == 0


def test_healthy():
    assert multiply() == 0


def test_no_product():
    pass


@pytest.mark.gemmscope_expect("nan")
def test_planned_nan():
    assert multiply(scale=math.nan) == 0


def test_stray_nan():
    assert multiply(scale=math.nan) == 0


@pytest.mark.gemmscope_expect("refusal")
def test_planned_refusal():
    assert multiply(ldc=1) != 0


@pytest.mark.gemmscope_expect("nan")
def test_stray_refusal():
    assert multiply(ldc=1) != 0


@pytest.mark.gemmscope_expect("nan", "refusal")
def test_wrong_is_never_expected():
    assert multiply(dropped=8) == 0


@pytest.mark.gemmscope_expect("NaN")
def test_misspelt():
    pass


def test_own_failure():
    multiply(dropped=8)
    raise AssertionError("its own")


@pytest.fixture
def wrong_before():
    multiply(dropped=8)


@pytest.fixture
def wrong_after():
    yield
    multiply(dropped=8)


def test_fixture_before(wrong_before):
    pass


def test_fixture_after(wrong_after):
    pass


def test_child_process():
    code = "import blas; blas.multiply(dropped=8)"
    subprocess.run([sys.executable, "-c", code], cwd=__file__.rpartition("/")[0], check=True)


class Classic(unittest.TestCase):
    def test_case(self):
        multiply(dropped=8)
