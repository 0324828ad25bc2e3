"""Masked arrays, functions and short integers. functions.txt is what this prints with NumPy 1.22.4."""

import operator  # noqa: F401

import numpy as np
from numpy import add as plus  # noqa: F401

singles, small = np.array([0.1, 0.7, 3], "f4"), np.array([1, 3, 200], "u1")
masked_singles, masked_bytes = (np.ma.array(one, mask=[0, 1, 0]) for one in (singles, small))
double, single, byte = np.float64(0.1), np.float32(0.1), np.uint8(200)
EXPRESSIONS = """
    masked_singles * 2; masked_singles == double; masked_bytes + 100; masked_bytes * -1
    np.ma.where(singles > 1, masked_singles, double); np.ma.maximum(masked_singles, double)
    plus(byte, 100); operator.floordiv(singles, double); operator.eq(singles, double)
    np.isclose(singles, double, 0, 0); np.isin(singles, double); np.percentile(singles, 50); np.cov(small)
    np.select([singles > 1], [singles], double); np.choose([1, 1, 0], [small, 300])
    np.zeros(1, np.result_type(small, 300)); np.linspace(single, 1, 3); np.linspace(singles, double, 2)
    np.logspace(single, 1, 3); np.histogram(singles, 2, density=True)[0]
    np.fft.rfft(singles).real; np.fft.ifft2([singles]).real
    byte / np.uint8(3); np.int16(1) / byte; byte / np.int16(3); np.int8(3) / byte
    np.einsum("i,->i", singles, 0.1); np.einsum(singles, [0], double, [], [0]); np.add.outer(singles, 0.1)
    np.add.outer(double, singles); np.concatenate([small, 300], None); np.union1d(small, 300)
    np.can_cast(3, "i1"); np.can_cast(np.int64(300), "u1"); np.can_cast(double, "f4"); np.ma.clip(singles, double, 1)
    np.arange(single, 3); np.arange(single, 2, 0.7); np.arange(single, 1, singles[1]); np.arange(byte, 300, 40)
    np.mgrid[single:singles[1]:3j]; np.r_[single:singles[1]:3j]; np.linspace(small, single, 3)
    np.linspace(singles, small, 3); np.quantile(singles, np.array([0.25, 0.5], "f4")); np.linspace(singles, 1, 3)
    byte / 3; small / byte; np.divide(byte, np.uint8(3))
"""

for expression in EXPRESSIONS.strip().replace("\n", ";").split(";"):
    result = np.asarray(eval(expression.strip()))
    print(expression.strip(), "|", result.dtype, *(f"{float(value):.10g}" for value in result.flat))
