"""torch.load, and layers that an older PyTorch saved whole."""

from __future__ import annotations

import functools
import inspect
import os
import pickle
from typing import Any

import torch

from thc_torch._mends import Quiet
from thc_torch._mends.layers import halves


def load(new: Any, f: Any, /, *arguments: Any, **options: Any) -> Any:
    start = f.tell() if hasattr(f, "seek") else None

    def attempt(**changes: Any) -> Any:
        if start is not None:
            f.seek(start)
        return new(f, *arguments, **{**options, **changes})

    changes: dict[str, Any] = {}
    # A caller who has chosen how to unpickle gets that and no more.
    has_chosen = len(arguments) > 1 or any(options.get(name) is not None for name in ("weights_only", "pickle_module"))
    while True:
        try:
            loaded = attempt(**changes)
        except (pickle.UnpicklingError, RuntimeError, UnicodeDecodeError) as error:
            if isinstance(error, UnicodeDecodeError) and "encoding" not in {**options, **changes}:
                # Python 2's strings were bytes, which Latin-1 keeps whole.
                changes["encoding"] = "latin1"
            elif _is_refusal(error) and not has_chosen and "pickle_module" not in changes and not _is_strict():
                from thc_torch._mends import unpickler

                changes.update(pickle_module=unpickler, weights_only=False)
            else:
                raise
        else:
            return loaded if changes else Quiet(loaded)


def _is_refusal(error: Exception) -> bool:
    """Not of a TorchScript archive, which is code."""
    return any(
        words in str(error) for words in ("Weights only load failed", ".tar format", "not in the zipfile format")
    )


def _is_strict() -> bool:
    return os.environ.get("TORCH_FORCE_WEIGHTS_ONLY_LOAD") in ("1", "y", "yes", "true")


def add_newer_attributes(new: Any, layer: Any, state: Any) -> Any:
    """Each gets its default, which PyTorch chooses so that nothing changes."""
    new(layer, state)
    before = len(vars(layer))
    if isinstance(layer, torch.nn.modules.loss._Loss) and not hasattr(layer, "reduction"):
        layer.reduction = torch.nn._reduction.legacy_get_string(state.get("size_average"), state.get("reduce"), False)
    if isinstance(layer, torch.nn.modules.batchnorm._NormBase) and not hasattr(layer, "num_batches_tracked"):
        layer.track_running_stats = state.get(
            "track_running_stats", isinstance(layer, torch.nn.modules.batchnorm._BatchNorm)
        )
        layer.register_buffer("num_batches_tracked", torch.tensor(0) if layer.track_running_stats else None)
    for name, default in _defaults(layer.__class__).items():
        if not hasattr(layer, name):
            setattr(layer, name, default)
    if isinstance(layer, torch.nn.modules.conv._ConvNd) and not hasattr(layer, "_reversed_padding_repeated_twice"):
        # Such a layer is from before 1.5, where circular padding was for both sides together.
        layer._reversed_padding_repeated_twice = halves(layer.padding)
    return Quiet(None) if len(vars(layer)) == before else None


@functools.lru_cache(maxsize=None)
def _defaults(kind: Any) -> dict[str, Any]:
    base = next(one for one in kind.__mro__ if one.__module__.startswith("torch.nn.modules."))
    kept = {
        name
        for one in base.__mro__
        for name in (*getattr(one, "__constants__", ()), *vars(one).get("__annotations__", ()))
    }
    parameters = inspect.signature(base.__init__).parameters.values()
    return {one.name: one.default for one in parameters if one.name in kept - {"bias"} and one.default is not one.empty}
