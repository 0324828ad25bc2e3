"""Finds whose results the code that is running now should get."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from thc_torch._project.versions import LIBRARY, Version

# The parts of NumPy that compute in Python for their caller. Not all of it: finfo, for one, caches its results.
NUMPY_DELEGATES = ("numpy.ma.", "numpy.lib.", "numpy._core.numeric")
# These modules act for whoever called them: nn.Upsample, a scheduler, Compose, and the mends themselves.
_DELEGATES = (
    *("torch.nn.modules.", "torch.nn.parallel.", "torch.optim.", "torch.serialization", "torch.utils.data."),
    *(
        "torch.distributions.",
        "torch.nn.init",
        "torch.utils._contextlib",
        "torch.utils.checkpoint",
        "torchvision.transforms.",
        "torchvision.datasets.",
        "thc_torch.",
    ),
    *NUMPY_DELEGATES,
)
# These call a project's layers and transforms from another thread or process, where no frame is the project's.
_WORKERS = ("torch.utils.data._utils.worker", "torch.nn.parallel.parallel_apply", "torch.utils.checkpoint")
_AS_A_LIBRARY = "thc_torch._mends.pickling"

# In place of a version, for their files.
_DELEGATE: Version = (-1, 0, 0)
_WORKER: Version = (-2, 0, 0)
_versions: dict[str, Version] = {}
_seen: set[Version] = set()
_waiting: list[tuple[Callable[[Version], bool], Callable[[], None]]] = []


def version_at(frame: FrameType | None, past_delegates: bool) -> Version:
    while frame:
        try:
            version = _versions[frame.f_globals["__file__"]]
        except KeyError:
            version = _classify(frame.f_globals)
        if version is not _DELEGATE and version is not _WORKER:
            return version
        if not past_delegates:
            break
        if version is _WORKER:
            return _version_of(None)
        frame = frame.f_back
    return LIBRARY


def instance_calling(method: Any) -> Any:
    """Its `self`, if that method is what called the running mend.

    A stand-in for the method itself would keep torch.compile from tracing it, also for a library.
    """
    frame: Any = sys._getframe(1)
    while str(frame.f_globals.get("__name__")).startswith("thc_torch."):
        frame = frame.f_back
    return frame.f_locals["self"] if frame.f_code is getattr(method, "__code__", None) else None


def version_of_module(names: dict[str, Any]) -> Version:
    """By its globals. One that acts for its caller has no version of its own."""
    version = _versions.get(names["__file__"]) or _classify(names)
    return LIBRARY if version is _DELEGATE or version is _WORKER else version


def once_seen(is_wanted: Callable[[Version], bool], act: Callable[[], None]) -> None:
    """Acts once code of such a version has looked up a name that is mended."""
    if any(map(is_wanted, tuple(_seen))):
        act()
    else:
        _waiting.append((is_wanted, act))


def _classify(names: dict[str, Any]) -> Version:
    file, name = names.get("__file__"), str(names.get("__name__"))
    if not file:
        # A notebook's cell, or code that a library has generated.
        return _version_of(None) if name == "__main__" else _DELEGATE
    if name == _AS_A_LIBRARY:
        _versions[file] = LIBRARY
    elif name in _WORKERS:
        _versions[file] = _WORKER
    else:
        _versions[file] = _DELEGATE if name.startswith(_DELEGATES) else _version_of(str(file))
    return _versions[file]


def _version_of(file: str | None) -> Version:
    # Late, so that a Python which uses nothing that is mended does not pay for the import.
    from thc_torch._project import owners

    version = owners.version_of_file(file) if file else owners.main_version()
    if version not in _seen:
        _seen.add(version)
        waiting, _waiting[:] = _waiting[:], []
        for one in waiting:
            once_seen(*one)
    return version
