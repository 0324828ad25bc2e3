"""Prints a line for each operation: the types of its results over a grid of operands, and a checksum of the values.

promotion.txt is what this prints with NumPy 1.26.4.
"""

import collections
import warnings
import zlib

import numpy as np

TYPES = ("u1", "i1", "u2", "i4", "i8", "f2", "f4", "f8")
ARRAYS = [np.array([1, 3, 100], code) for code in ("?", *TYPES)] + [np.array([0.1, 0.7, 2**24], "f4")]
SCALARS = [np.dtype(code).type(100) for code in TYPES] + [np.int64(-1), np.int64(300), np.float64(0.1), np.float32(0.1)]
NUMBERS = [True, 3, -1, 127, 128, 200, 300, -200, 40000, 2**24 + 1, 2**40, 0.1, 7e4, 1e39]
OTHERS = [*SCALARS, *NUMBERS, np.array(0.1), np.array(3)]
PAIRS = [pair for one in ARRAYS + SCALARS for other in OTHERS for pair in ((one, other), (other, one))]
OPERATIONS = [
    *(f"c = a {sign} b" for sign in ("+", "-", "*", "/", "//", "%", "**", "&", "|", "^", ">>", "<", ">=", "==", "!=")),
    *(f"c = a; c {sign}= b" for sign in "+-*/"),
    *(f"c = np.{name}(a, b)" for name in ("add", "minimum", "true_divide", "mod", "equal")),
    *("c = divmod(a, b)[1]", "c = sum([a, b])", "c = np.where([True, False, True], a, b)"),
    *("c = np.clip(a, None, b)", "c = np.asarray(a).clip(min=b)", "c = np.multiply(a, b, dtype='f8')"),
]


def outcome(code, a, b):
    names = {**globals(), "a": a.copy() if isinstance(a, np.ndarray) else a, "b": b}
    try:
        exec(code, names)
    except (TypeError, ValueError, OverflowError):
        return "raises", ""
    result = np.asarray(names["c"])
    return result.dtype.str[1:], result.tolist()


warnings.simplefilter("ignore")
for operation in OPERATIONS:
    code = compile(operation, __file__, "exec")
    outcomes = [outcome(code, a, b) for a, b in PAIRS]
    types = sorted(collections.Counter(name for name, _ in outcomes).items())
    # The last digit of a power depends on the processor.
    checksum = zlib.crc32(repr([name for name, _ in outcomes] if "**" in operation else outcomes).encode())
    print(operation, "|", *(f"{name}:{count}" for name, count in types), "|", checksum)
large = np.ones(1 << 17, "f4")
# NumPy reuses a large temporary for the result.
print("large |", ((large + large) * np.float64(2)).dtype, ((large + large) * 100000).dtype)
print("more than 64 bits |", np.int64(3) * 2**70, np.uint8(3) + 2**64)
print("bytes |", np.uint8(200) + 100, sum(np.array([200, 100], "u1")), np.array([200], "u1") * -1)
