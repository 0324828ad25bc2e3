"""Functions whose results have changed. results.txt is what this prints with NumPy 1.22.4."""

import numpy as np

small = np.array([1, 3, 200], "u1")
tied = np.arange(40, dtype="f4") * 7 % 3
square = np.array([[2.0, 1], [1, 3]])
EXPRESSIONS = """
    np.floor(small); np.ceil(3); np.trunc(np.int16(3)); np.fix(small); np.floor(tied[:2])
    np.argsort(tied); tied.argsort()[::-1]; np.argsort(list(tied)); tied.reshape(20, 2).astype(int).argsort(0)[:, 1]
    np.argsort(tied.reshape(2, 20), axis=None); tied.argsort(kind="mergesort"); np.argsort([3.0, 1, 2])
    np.argpartition(np.arange(300.0) * 7 % 300, 9)[:9]
    np.unique(square, return_inverse=True)[1]; np.unique(square, True, True, True)[2]; np.unique(square)
    np.linalg.solve([square, square], square); np.linalg.solve(square, square)
    np.linalg.lstsq([[1, 0], [0, 3e-16], [0, 0]], [1, 1, 1])[2]
    np.histogram(np.tile([1, 2, 3], 500), "auto")[0]; np.histogram(np.append(tied, 30), bins="auto")[0]
    np.histogram_bin_edges(small, "sqrt", (0, 4)); np.histogram(small, 2)[0]
    np.sign(np.array([-3 + 4j, 2j])).real; np.sign(-2.0); small.ptp()
    np.array([-1, 300], "u1"); np.full(2, -1, "u1"); np.full_like(small, 300)
    np.meshgrid([1], [2]) + [[[3]]]; np.gradient(square)[:1] + [square]; np.gradient([1.0, 4])
"""

for expression in EXPRESSIONS.strip().replace("\n", ";").split(";"):
    result = np.asarray(eval(expression.strip()))
    print(expression.strip(), "|", result.dtype, result.shape, *(f"{float(value):.10g}" for value in result.flat))
print([np.float32(0.1), np.float64(1e-9), small[0], np.True_, np.str_("a"), np.bytes_(b"b"), np.complex64(1)])
small[small > 100], small[:2] = -1, [256, -2]
print(small)
