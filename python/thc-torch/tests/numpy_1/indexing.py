"""Reads and writes with lists as indices. indexing.txt is what this prints with NumPy 1.22.4."""

import warnings

import numpy as np

INDICES = [
    *("[slice(None), [2, 0]]", "[Ellipsis, 1]", "[None, 1]", "[[0, 1], [2, 0]]", "[np.arange(2), np.array([2, 0])]"),
    *("[(0, 1), 2]", "[range(2), range(2)]", "[[True, False, True]]", "[np.array(1), np.array(2)]", "[0, 2]", "[]"),
]


class Subclass(np.ndarray):
    pass


warnings.simplefilter("ignore")
for index in INDICES:
    for kind in (np.ndarray, Subclass):
        array = np.arange(9).reshape(3, 3).view(kind)
        read = array[eval(index)].tolist()
        array[eval(index)] = -1
        print(index, "|", read, "|", *np.flatnonzero(array == -1))
print("fields |", np.zeros((1, 1), "i4,f4,u1")[["f0", "f2"]].tolist())
