"""The GPUs to compile for, each numbered as in sm_90."""

from __future__ import annotations

import ctypes
import os
import re
from typing import NamedTuple

from thc_torch._settings import ARCH_LIST, USERS_ARCH_LIST

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76
# PyTorch's names.
_NAMED = {
    **{"kepler": [35], "kepler+tesla": [37], "maxwell": [50, 52], "maxwell+tegra": [53], "pascal": [60, 61]},
    **{"volta": [70], "volta+tegra": [72], "turing": [75], "ampere": [80, 86], "ampere+tegra": [87], "ada": [89]},
    **{"hopper": [90], "blackwell": [100, 103, 120, 121], "blackwell+tegra": [110]},
}
# What CMake's users write for the GPUs at hand, or for all.
_NOT_A_CHOICE = ("auto", "native", "common", "all")


class Gpus(NamedTuple):
    numbers: list[int]
    # Its version, such as 12020, if these GPUs are this machine's.
    driver: int = 0


def wanted_gpus() -> Gpus:
    """The user's list, or else the visible GPUs."""
    words = re.findall(r"[^\s;,\"']+", os.environ.get(USERS_ARCH_LIST, "").lower().replace("+ptx", ""))
    asked = {number for word in words if word not in _NOT_A_CHOICE for number in _numbers_in(word)}
    return Gpus(sorted(asked)) if asked else _visible()


def names(numbers: list[int]) -> str:
    return ", ".join(f"sm_{number}" for number in numbers)


def _numbers_in(word: str) -> list[int]:
    if number := re.fullmatch(r"(?:sm_|compute_)?(\d+)\.?(\d)[af]?", word):
        return [int(number[1] + number[2])]
    if word not in _NAMED:
        raise ValueError(f"{ARCH_LIST} has {word!r}; it accepts numbers such as 8.6, and names such as Ampere")
    return _NAMED[word]


def _visible() -> Gpus:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return Gpus([])
    count, major, minor, version = (ctypes.c_int() for _ in range(4))
    if driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return Gpus([])
    numbers = set()
    for device in range(count.value):
        driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        numbers.add(10 * major.value + minor.value)
    driver.cuDriverGetVersion(ctypes.byref(version))
    return Gpus(sorted(numbers), version.value)
