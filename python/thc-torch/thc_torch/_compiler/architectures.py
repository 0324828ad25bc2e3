"""Leaves nvcc only architectures that it knows, and adds the GPU at hand when no target would run on it."""

from __future__ import annotations

import re
import subprocess

from thc_torch._compiler.gpus import Gpus, names, wanted_gpus
from thc_torch._compiler.options import Command, Option
from thc_torch._report import report
from thc_torch._settings import ARCH_LIST

_ARCH = ("-arch", "--gpu-architecture")
_CODE = ("-code", "--gpu-code")
_GENCODE = ("-gencode", "--generate-code")
_TARGET = re.compile(r"(sm|compute|lto)_(\d+)")
_LONG_THE_DEFAULT = 52


def mend_architectures(command: Command) -> None:
    options = command.find(*_ARCH, *_CODE, *_GENCODE)
    if not options and not command.compiles_cuda() and not command.has("-dlink"):
        return
    known = _numbers(_ask(command, "--list-gpu-arch"))
    if not known:
        return
    gpus = wanted_gpus()

    # An unknown one that is not the GPU's may be a mistake, which is for nvcc to report.
    named = {number for option in options for number in _numbers(option.value)}
    unknown = {number for number in named - set(known) if number < min(known) or number in gpus.numbers}
    dead = [option for option in options if unknown & set(_numbers(option.value))]
    if any(option.name not in _GENCODE for option in dead):
        # -arch and -code mean something only together.
        dead = [option for option in options if option in dead or option.name not in _GENCODE]
    live = [option for option in options if option not in dead]
    if not live:
        _refuse_if_too_old(gpus, min(known))

    targets = live if options else [Option(_ARCH[0], f"sm_{max(min(known), _LONG_THE_DEFAULT)}", 0, 0)]
    with_ptx = not gpus.driver or gpus.driver >= _release(command)
    # A build that names only later GPUs than this one is meant for another machine.
    first = max(min(known), min(named, default=0))
    lacking = (gpu for gpu in gpus.numbers if gpu >= first and not _runs_on(targets, gpu, with_ptx))
    missing = sorted({_best_for(gpu, known) for gpu in lacking}) or ([] if targets else [min(known)])

    for option in reversed(dead):
        command.replace(option)
    if unknown:
        report(f"dropped {names(sorted(unknown))}, which this nvcc does not support")
    if command.has("-ptx", "--ptx", "-cubin", "--cubin"):
        # These outputs hold one architecture.
        missing = [] if live else missing[:1]
        command.words += [f"-arch=sm_{number}" for number in missing]
    else:
        command.words += [f"-gencode=arch=compute_{number},code=[sm_{number},compute_{number}]" for number in missing]
    if missing:
        report(f"compiling for {names(missing)}; {ARCH_LIST} chooses others")


def _refuse_if_too_old(gpus: Gpus, oldest: int) -> None:
    if gpus.numbers and max(gpus.numbers) < oldest:
        raise ValueError(
            f"{'the GPU is' if gpus.driver else f'{ARCH_LIST} has'} {names(gpus.numbers)}, and this nvcc has nothing "
            f"older than sm_{oldest}: use an older CUDA toolkit, or name a later GPU in {ARCH_LIST}"
        )


def _best_for(gpu: int, known: list[int]) -> int:
    """Machine code for the first of its major version runs on it, and so does any earlier PTX."""
    choices = (gpu, gpu // 10 * 10, *sorted((number for number in known if number < gpu), reverse=True))
    return next(number for number in choices if number in known)


def _ask(command: Command, question: str) -> str:
    return subprocess.run([command.compiler, question], capture_output=True, text=True, check=False).stdout


def _release(command: Command) -> int:
    """Numbered as the driver's version is."""
    release = re.search(r"release (\d+)\.(\d+)", _ask(command, "--version"))
    return 1000 * int(release[1]) + 10 * int(release[2]) if release else 0


def _numbers(text: str) -> list[int]:
    return [int(number) for _, number in _TARGET.findall(text)]


def _runs_on(options: list[Option], gpu: int, with_ptx: bool) -> bool:
    """Machine code runs on later GPUs of its major version, and PTX on any, if the driver is as new as nvcc."""
    has_code = any(option.name in _CODE for option in options)
    for option in options:
        if option.name in _ARCH and has_code:
            continue
        targets = _TARGET.findall(option.value.rpartition("code=")[2])
        # With no number it is native, all or all-major.
        if not targets:
            return True
        for kind, number in targets:
            as_ptx = with_ptx and (kind == "compute" or option.name in _ARCH)
            as_machine_code = kind != "compute" and int(number) // 10 == gpu // 10
            if int(number) <= gpu and (as_ptx or as_machine_code):
                return True
    return False
