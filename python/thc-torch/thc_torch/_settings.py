"""The environment variables. Those with a leading underscore only carry facts from a process to its children."""

from __future__ import annotations

import os

from thc_torch._project.versions import Version, parse

WRITTEN_FOR = "THC_TORCH_WRITTEN_FOR"
ARCH_LIST = "TORCH_CUDA_ARCH_LIST"
USERS_ARCH_LIST = "_THC_TORCH_USERS_ARCH_LIST"
PROJECT_FOLDER = "_THC_TORCH_PROJECT_FOLDER"
INSTALLED_PACKAGES = "_THC_TORCH_INSTALLED_PACKAGES"
UNISOLATED = "_THC_TORCH_UNISOLATED"
LEDGER = "_THC_TORCH_LEDGER"

_ON = ("1", "on", "true", "yes")
_OFF = ("", "0", "off", "false", "no")


def enabled() -> bool:
    value = os.environ.get("THC_TORCH", "")
    word = value.strip().lower()
    if word not in _ON + _OFF:
        raise ValueError(f"THC_TORCH is {value!r}; it accepts {', '.join(_ON + _OFF[1:])}")
    return word in _ON


def written_for() -> Version | None:
    value = os.environ.get(WRITTEN_FOR, "")
    try:
        return parse(value) if value.strip() else None
    except ValueError as error:
        raise ValueError(f"{WRITTEN_FOR}: {error}") from None


def prepend_path(variable: str, entry: str) -> None:
    old = os.environ.get(variable, "")
    if entry not in old.split(":"):
        os.environ[variable] = f"{entry}:{old}" if old else entry
