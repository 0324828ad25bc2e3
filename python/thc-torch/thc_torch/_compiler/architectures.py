"""Replaces the GPU architectures that nvcc has dropped, and adds the GPU at hand when no target would run on it."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess

from thc_torch._compiler.options import Option, find_options
from thc_torch._report import report
from thc_torch._settings import ARCH_LIST, USERS_ARCH_LIST

_ARCH = ("-arch", "--gpu-architecture")
_CODE = ("-code", "--gpu-code")
_GENCODE = ("-gencode", "--generate-code")
_TARGET = re.compile(r"(sm|compute|lto)_(\d+)")
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def mend_architectures(nvcc: str, arguments: list[str]) -> list[str]:
    options = find_options(arguments, *_ARCH, *_CODE, *_GENCODE)
    if not options:
        return arguments
    listed = subprocess.run([nvcc, "--list-gpu-arch"], capture_output=True, text=True, check=False).stdout
    supported = _numbers(listed)
    if not supported:
        return arguments

    dead = [option for option in options if any(number < min(supported) for number in _numbers(option.value))]
    if any(option.name not in _GENCODE for option in dead):
        # -arch and -code mean something only together.
        dead = [option for option in options if option in dead or option.name not in _GENCODE]
    live = [option for option in options if option not in dead]
    # A build that names only later GPUs than this one is meant for another machine.
    oldest = min((number for option in options for number in _numbers(option.value)), default=0)
    missing = sorted(number for number in _wanted(supported) if number > oldest and not _runs_on(live, number))
    if not live and not missing:
        if _asked():
            raise ValueError(
                f"{ARCH_LIST} has {_names(_asked())}; this nvcc has nothing older than sm_{min(supported)}"
            )
        missing = [min(supported)]

    dropped = {index for option in dead for index in range(option.start, option.stop)}
    mended = [word for index, word in enumerate(arguments) if index not in dropped]
    if dead:
        old = {number for option in dead for number in _numbers(option.value) if number < min(supported)}
        report(f"dropped {_names(sorted(old))}, which this nvcc no longer supports")
    if {"-ptx", "--ptx", "-cubin", "--cubin"} & set(arguments):
        # These outputs hold one architecture.
        missing = [] if live else missing[:1]
        mended += [f"-arch=sm_{number}" for number in missing]
    else:
        mended += [f"-gencode=arch=compute_{number},code=[sm_{number},compute_{number}]" for number in missing]
    if missing:
        report(f"compiling for {_names(missing)}; {ARCH_LIST} chooses others")
    return mended


def _wanted(supported: list[int]) -> set[int]:
    """The user's list, or else the visible GPUs. One that is newer than nvcc runs the PTX of its newest."""
    return {min(number, max(supported)) for number in _asked() or _gpus() if number >= min(supported)}


def _asked() -> list[int]:
    return [int(major + minor) for major, minor in re.findall(r"(\d+)\.(\d)", os.environ.get(USERS_ARCH_LIST, ""))]


def _numbers(text: str) -> list[int]:
    return [int(number) for _, number in _TARGET.findall(text)]


def _names(numbers: list[int]) -> str:
    return ", ".join(f"sm_{number}" for number in numbers)


def _runs_on(options: list[Option], gpu: int) -> bool:
    """PTX runs on every later GPU, and machine code on later ones of the same major version."""
    has_code = any(option.name in _CODE for option in options)
    for option in options:
        if option.name in _ARCH and has_code:
            continue
        targets = _TARGET.findall(option.value.rpartition("code=")[2])
        # With no number it is native, all or all-major.
        if not targets:
            return True
        for kind, number in targets:
            is_ptx = kind == "compute" or option.name in _ARCH
            if int(number) <= gpu and (is_ptx or int(number) // 10 == gpu // 10):
                return True
    return False


def _gpus() -> list[int]:
    """The compute capability of each visible GPU, as in sm_90."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return []
    capabilities = []
    for device in range(count.value):
        driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        capabilities.append(10 * major.value + minor.value)
    return capabilities
