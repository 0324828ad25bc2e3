"""torchvision, but for its random transforms."""

from __future__ import annotations

import math
from typing import Any

import torch
import torchvision

from thc_torch._mends import UNCHANGED, Quiet, argument, by_name

_RENAMED = {"range": "value_range", "resample": "interpolation", "fillcolor": "fill"}


def rename_arguments(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if not options.keys() & _RENAMED.keys():
        return UNCHANGED
    if "resample" in options:
        # False was the default, and stood for the nearest pixel.
        options["resample"] = options["resample"] or 0
    renamed = {_RENAMED.get(name, name): value for name, value in options.items() if value is not None}
    return new(*arguments, **renamed)


def no_antialias(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    if "antialias" in named or not isinstance(named.get("img"), torch.Tensor):
        return UNCHANGED
    return new(*arguments, antialias=False, **options)


def make_without_antialias(new: Any, transform: Any, /, *arguments: Any, **options: Any) -> Any:
    # None leaves Pillow's pictures as they were, with no warning.
    if "antialias" in by_name(new, (transform, *arguments), options):
        return UNCHANGED
    return Quiet(new(transform, *arguments, antialias=None, **options))


def normalise_first_channels(
    new: Any, _: Exception, tensor: Any, mean: Any, std: Any, *rest: Any, **options: Any
) -> Any:
    count = tensor.shape[0] if isinstance(tensor, torch.Tensor) and tensor.dim() == 3 else None
    if count is None or not isinstance(mean, (tuple, list)) or len(mean) <= count:
        return UNCHANGED
    return new(tensor, mean[:count], std[:count], *rest, **options)


def normalise_in_place(new: Any, tensor: Any, mean: Any, std: Any, inplace: bool = False) -> Any:
    # Autograd would refuse some of these, and no result of theirs depends on it.
    return UNCHANGED if getattr(tensor, "requires_grad", True) else new(tensor, mean, std, True)


def turn_about_next_pixel(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    if isinstance(named["img"], torch.Tensor) or named.get("center") is not None:
        return UNCHANGED
    return new(**{**named, "center": [(side + 1) / 2 for side in named["img"].size]})


def shear_turns_each_axis(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Each axis kept its length. These are the arguments that give the same matrix today."""
    named = by_name(new, arguments, options)
    across, down = (*named["shear"], 0)[:2] if isinstance(named["shear"], (list, tuple)) else (named["shear"], 0)
    between = math.radians(across - down)
    if not (across or down) or math.cos(between) <= 0:
        return UNCHANGED
    shrink = math.sqrt(math.cos(between))
    tilt = math.acos(shrink)
    shear = [math.degrees(math.atan(math.sin(between) - shrink * math.sin(tilt))), math.degrees(tilt)]
    return new(**{**named, "angle": named["angle"] + down + shear[1], "scale": named["scale"] * shrink, "shear": shear})


def floats_stay_floats(new: Any, pic: Any, mode: str | None = None) -> Any:
    is_grey = (
        not isinstance(pic, torch.Tensor) and getattr(pic, "dtype", None) == "float32" and pic.shape[2:] in ((), (1,))
    )
    return new(pic, "F") if is_grey and mode is None else UNCHANGED


def suppress_at_threshold(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return _with_threshold(new, by_name(new, arguments, options), lambda rounded: rounded.nextafter(rounded - 1))


def round_threshold(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return _with_threshold(new, by_name(new, arguments, options), lambda rounded: rounded)


def _with_threshold(new: Any, named: dict[str, Any], change: Any) -> Any:
    if not named["boxes"].is_cpu:
        return UNCHANGED
    rounded = torch.tensor(float(named["iou_threshold"]), dtype=torch.float32, device="cpu")
    return new(**{**named, "iou_threshold": change(rounded).item()})


def warp_cubically(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if "interpolation" in by_name(new, arguments, options) or isinstance(
        argument(arguments, options, 0, "img"), torch.Tensor
    ):
        return UNCHANGED
    return new(*arguments, interpolation=torchvision.transforms.InterpolationMode.BICUBIC, **options)


def squeeze_one_picture(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    grid = new(tensor, *arguments, **options)
    is_one = isinstance(tensor, torch.Tensor) and (tensor.dim() < 4 or len(tensor) == 1)
    return grid.squeeze() if is_one and 1 in grid.shape else Quiet(grid)


def _addresses() -> dict[str, str]:
    found = {
        name: torchvision.models.get_model_weights(name) for name in torchvision.models.list_models(torchvision.models)
    }
    urls = {name: weights.IMAGENET1K_V1.url for name, weights in found.items() if hasattr(weights, "IMAGENET1K_V1")}
    return {**urls, "inception_v3_google": urls["inception_v3"]}


def __getattr__(name: str) -> Any:
    # One table serves every family of models. It needs a torchvision that has dropped the old ones.
    if name == "model_urls":
        return _addresses()
    raise AttributeError(name)
