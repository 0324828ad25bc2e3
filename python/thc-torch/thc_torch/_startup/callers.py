"""Finds whose results the code that is running now should get."""

from __future__ import annotations

from types import FrameType

from thc_torch._project.versions import LIBRARY, Version

# These modules act for whoever called them: nn.Upsample, a scheduler, Compose, and the mends themselves.
_DELEGATES = (
    *("torch.nn.modules.", "torch.nn.parallel.", "torch.optim.", "torch.serialization", "torch.utils.data."),
    *("torch.utils._contextlib", "torch.utils.checkpoint", "torchvision.transforms.", "torchvision.datasets.", "thc_torch."),
)
# These call a project's layers and transforms from another thread or process, where no frame is the project's.
_WORKERS = ("torch.utils.data._utils.worker", "torch.nn.parallel.parallel_apply", "torch.utils.checkpoint")

# By a module's file, with None for a delegate.
_versions: dict[str | None, Version | None] = {None: None}


def version_at(frame: FrameType | None, past_delegates: bool) -> Version:
    while frame:
        names = frame.f_globals
        file = names.get("__file__")
        try:
            version = _versions[file]
        except KeyError:
            is_delegate = str(names.get("__name__")).startswith(_DELEGATES)
            version = _versions[file] = None if is_delegate else _version_of(str(file))
        if version:
            return version
        # A notebook's cell has no file.
        if names.get("__name__") == "__main__" or (past_delegates and names.get("__name__") in _WORKERS):
            return _version_of(None)
        if not past_delegates:
            break
        frame = frame.f_back
    return LIBRARY


def _version_of(file: str | None) -> Version:
    # Late, so that a Python which uses nothing that is mended does not pay for the import.
    from thc_torch._project import owners

    return owners.version_of_file(file) if file else owners.main_version()
