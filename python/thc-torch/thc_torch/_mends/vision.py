"""torchvision."""

from __future__ import annotations

import random
from typing import Any

import torch
import torchvision

from thc_torch._mends import UNCHANGED, Quiet, by_name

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


def draw_from_pythons_generator(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Programs seed `random` twice, to crop a picture and its labels alike."""
    generator = torch.default_generator
    state = generator.get_state()
    generator.manual_seed(random.getrandbits(63))
    try:
        return new(*arguments, **options)
    finally:
        generator.set_state(state)


def flip_by_pythons_generator(new: Any, flip: Any, picture: Any) -> Any:
    functional = torchvision.transforms.functional
    turn = functional.vflip if isinstance(flip, torchvision.transforms.RandomVerticalFlip) else functional.hflip
    return turn(picture) if random.random() < flip.p else picture


def jitter_as_transform(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return _Jitter(new(*arguments, **options))


class _Jitter(tuple):  # type: ignore[type-arg]
    """Today's order and factors, which can also be called as one transform."""

    def __call__(self, picture: Any) -> Any:
        order, *factors = self
        for at in order:
            if factors[at] is not None:
                name = ("brightness", "contrast", "saturation", "hue")[at]
                picture = getattr(torchvision.transforms.functional, f"adjust_{name}")(picture, factors[at])
        return picture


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
