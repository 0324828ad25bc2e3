"""A frame of this file counts as a library's, so the names that it looks up give PyTorch's own objects."""

from __future__ import annotations

from typing import Any

from thc_torch._mends import Quiet


def as_a_library(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Pickle checks that a function's name leads back to that function."""
    return Quiet(new(*arguments, **options))
