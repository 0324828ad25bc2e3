"""Finds the pins in a project's requirements that cannot be installed, or would replace PyTorch."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib import metadata

from thc_torch._check.findings import Finding
from thc_torch._project.files import line_of
from thc_torch._rows import LEFT

# pip's and conda's forms. A lower bound does no harm.
_PIN = re.compile(
    r"(?m)(?:^[ \t]*(?:-[ \t]+)?|[\"'])(?P<name>[A-Za-z][\w.-]*)(?:\[[^\]\n]*\])? *(?:>=? *[\d.]+ *, *)?"
    r"(?P<operator>===?|~=|<=?|(?<! )=(?! ))[ ]*(?P<version>\d+(?:\.\d+)*)"
)
_PYTORCH = {"torch": "torch", "pytorch": "torch", "torchvision": "torchvision", "torchaudio": "torchaudio"}
_FIRST_PYTHON = 8
# Of packages that are compiled, the first release with a wheel for Python 3.8, for 3.9, and so on.
_FIRST_WHEELS = {
    "numpy": "1.17.3 1.19.3 1.21.2 1.23.2 1.26.0 2.1.0 2.3.2",
    "scipy": "1.3.2 1.5.4 1.7.2 1.9.2 1.11.2 1.14.1 1.16.1",
    "pandas": "0.25.2 1.1.3 1.3.3 1.5.0 2.1.1 2.2.3 2.3.3",
    "matplotlib": "3.1.2 3.3.3 3.5.0 3.6.0 3.7.3 3.9.2 3.10.5",
    "pillow": "6.2.1 8.0.0 8.3.2 9.2.0 10.0.0 10.4.0 11.3.0",
    "scikit-learn": "0.22 0.24.0 1.0.2 1.1.3 1.3.1 1.5.2 1.7.2",
    "scikit-image": "0.16.2 0.18.0 0.19.0 0.20.0 0.22.0 0.25.0 0.26.0",
    "h5py": "2.9.0 3.0.0 3.6.0 3.8.0 3.10.0 3.12.0 3.15.0",
    "shapely": "1.7.0 1.7.1 1.8.0 1.8.5 2.0.2 2.0.6 2.1.2",
    "numba": "0.47.0 0.53.0 0.55.0 0.57.0 0.59.0 0.61.0 0.63.0",
    "llvmlite": "0.31.0 0.36.0 0.38.0 0.40.0 0.42.0 0.44.0 0.46.0",
    "opencv-python": "3.4.8.29 3.4.11.45 3.4.16.57 3.4.17.63 3.4.17.63 3.4.17.63 3.4.17.63",
    "tensorflow": "2.2.0 2.5.0 2.8.0 2.12.0 2.16.1 2.20.0 2.22.0",
    "open3d": "0.10.0.0 0.14.1 0.16.0 0.18.0 0.19.0 0.20.0 0.20.0",
    "spacy": "2.2.2 2.3.3 2.3.8 2.3.8 3.7.0 3.8.7 3.8.10",
    "tokenizers": "0.0.2 0.9.4 0.11.5 0.13.2 0.14.0 0.15.1 0.20.4",
    "sentencepiece": "0.1.85 0.1.94 0.1.96 0.1.98 0.2.0 0.2.1 0.2.1",
    "lxml": "4.4.1 4.5.2 4.6.3 4.9.1 4.9.3 5.3.0 6.0.1",
    "grpcio": "1.24.3 1.33.1 1.41.0 1.49.0 1.59.0 1.66.2 1.75.1",
}
_SAME_RELEASES = {
    **dict.fromkeys(("opencv-python-headless", "opencv-contrib-python"), "opencv-python"),
    "tensorflow-gpu": "tensorflow",
}


def check_requirements(text: str) -> Iterator[Finding]:
    for pin in _PIN.finditer(re.sub(r"(?m)(^|[ \t])#.*", "", text)):
        name = re.sub(r"[_.]", "-", pin["name"].lower())
        spelling = f"{pin['name']}{pin['operator']}{pin['version']}"
        if name in _PYTORCH:
            if not _allows(pin, _installed(_PYTORCH[name]), exactly=True):
                yield Finding(line_of(pin), LEFT, f"{spelling} would replace today's: leave it out")
            continue
        releases = _FIRST_WHEELS.get(_SAME_RELEASES.get(name, name), "").split()
        first = releases[min(sys.version_info[1] - _FIRST_PYTHON, len(releases) - 1)] if releases else None
        if first and not _allows(pin, first, exactly=False):
            python = ".".join(map(str, sys.version_info[:2]))
            yield Finding(line_of(pin), LEFT, f"{spelling} has no wheel for Python {python}: install today's {name}")


def _installed(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "99"


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version.partition("+")[0])]


def _allows(pin: re.Match[str], version: str, exactly: bool) -> bool:
    """Whether it allows that version, or unless `exactly` some later one."""
    pinned = _numbers(pin["version"])
    if pin["operator"] == "~=":
        pinned = pinned[:-1]
    given = _numbers(version)
    if pin["operator"] == "<":
        return given < pinned
    given = given[: len(pinned)]
    return given == pinned if exactly and pin["operator"] != "<=" else given <= pinned
