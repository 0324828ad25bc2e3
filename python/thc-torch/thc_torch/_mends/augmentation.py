"""torchvision's random transforms, from when they drew from Python's `random`.

Programs seed that twice, to change a picture and its labels alike.
"""

from __future__ import annotations

import math
import random
from typing import Any

import torch
from torchvision import transforms
from torchvision.transforms import functional

from thc_torch._mends import UNCHANGED

_ATTEMPTS = 10
_ADJUSTMENTS = ("brightness", "contrast", "saturation", "hue")


def flip(new: Any, transform: Any, img: Any) -> Any:
    turn = functional.vflip if isinstance(transform, transforms.RandomVerticalFlip) else functional.hflip
    return turn(img) if random.random() < transform.p else img


def apply(new: Any, transform: Any, img: Any) -> Any:
    return transforms.Compose(transform.transforms)(img) if random.random() <= transform.p else img


def choose(new: Any, transform: Any, /, *pictures: Any) -> Any:
    return random.choice(transform.transforms)(*pictures) if transform.p is None else UNCHANGED


def make_grey(new: Any, transform: Any, img: Any) -> Any:
    channels = functional.get_dimensions(img)[0]
    return functional.rgb_to_grayscale(img, 1 if channels == 1 else 3) if random.random() < transform.p else img


def _window(img: Any, height: int, width: int) -> tuple[int, int, int, int] | None:
    """One of that size at a random place, if it fits."""
    _, rows, columns = functional.get_dimensions(img)
    if not (0 < height <= rows and 0 < width <= columns):
        return None
    return random.randint(0, rows - height), random.randint(0, columns - width), height, width


def _middle(img: Any, narrowest: float, widest: float) -> tuple[int, int, int, int]:
    _, rows, columns = functional.get_dimensions(img)
    height, width = min(rows, round(columns / narrowest)), min(columns, round(rows * widest))
    return (rows - height) // 2, (columns - width) // 2, height, width


def _area(img: Any, scale: Any) -> float:
    return float(random.uniform(*scale) * math.prod(functional.get_dimensions(img)[1:]))


def _sides(area: float, ratio: float) -> tuple[int, int]:
    return round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))


def crop(new: Any, img: Any, output_size: Any) -> Any:
    if list(output_size) == functional.get_dimensions(img)[1:]:
        return UNCHANGED
    return _window(img, *output_size) or UNCHANGED


def crop_either_way_up(new: Any, img: Any, scale: Any, ratio: Any) -> Any:
    for _ in range(_ATTEMPTS):
        height, width = _sides(_area(img, scale), random.uniform(*ratio))
        window = _window(img, width, height) if random.random() < 0.5 else _window(img, height, width)
        if window:
            return window
    return _middle(img, 1, 1)


def crop_by_log_ratio(new: Any, img: Any, scale: Any, ratio: Any) -> Any:
    for _ in range(_ATTEMPTS):
        window = _window(img, *_sides(_area(img, scale), math.exp(random.uniform(*map(math.log, ratio)))))
        if window:
            return window
    return _middle(img, min(ratio), max(ratio))


def _draws_for_itself(transform: Any) -> bool:
    return any("get_params" in vars(kind) for kind in type(transform).__mro__ if "torchvision." not in kind.__module__)


def erase(new: Any, transform: Any, img: Any) -> Any:
    if _draws_for_itself(transform):
        return UNCHANGED
    channels, rows, columns = functional.get_dimensions(img)
    for _ in range(_ATTEMPTS if random.random() < transform.p else 0):
        width, height = _sides(_area(img, transform.scale), random.uniform(*transform.ratio))
        window = _window(img, height, width) if height < rows and width < columns else None
        if window:
            is_noise = isinstance(transform.value, str)
            value = torch.randn(channels, height, width) if is_noise else torch.tensor(transform.value).view(-1, 1, 1)
            return functional.erase(img, *window, value, transform.inplace)
    return img


def erase_by_even_ratio(new: Any, img: Any, scale: Any, ratio: Any, value: Any = None) -> Any:
    """PyTorch's generator had taken over. Today it is the ratio's logarithm that is even."""
    channels, rows, columns = img.shape[-3:]
    for _ in range(_ATTEMPTS):
        width, height = _sides(rows * columns * _torch_uniform(scale), _torch_uniform(ratio))
        if height < rows and width < columns:
            filling = torch.randn(channels, height, width) if value is None else torch.tensor(value).view(-1, 1, 1)
            top, left = (int(torch.randint(room + 1, (1,))) for room in (rows - height, columns - width))
            return top, left, height, width, filling
    return 0, 0, rows, columns, img


def _torch_uniform(span: Any) -> float:
    return float(torch.empty(1, device="cpu").uniform_(*span))


def rotation(new: Any, degrees: Any) -> float:
    return random.uniform(*degrees)


def affine(new: Any, degrees: Any, translate: Any, scale_ranges: Any, shears: Any, img_size: Any) -> Any:
    angle, shift = random.uniform(*degrees), [0, 0]
    if translate is not None:
        shift = [round(random.uniform(-share * side, share * side)) for share, side in zip(translate, img_size)]
    scale = 1.0 if scale_ranges is None else random.uniform(*scale_ranges)
    shear = [random.uniform(*shears[at : at + 2]) if at < len(shears or ()) else 0.0 for at in (0, 2)]
    return angle, tuple(shift), scale, tuple(shear)


def perspective(new: Any, transform: Any, img: Any) -> Any:
    if _draws_for_itself(transform):
        return UNCHANGED
    if random.random() >= transform.p:
        return img
    width, height = functional.get_image_size(img)
    starts = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
    reaches = [int(transform.distortion_scale * (side // 2)) for side in (width, height)]
    ends = [[_inward(edge, reach) for edge, reach in zip(corner, reaches)] for corner in starts]
    # Only Pillow has the old default.
    is_cubic_tensor = isinstance(img, torch.Tensor) and transform.interpolation is transforms.InterpolationMode.BICUBIC
    smoothing = transforms.InterpolationMode.BILINEAR if is_cubic_tensor else transform.interpolation
    return functional.perspective(img, starts, ends, smoothing, transform.fill)


def _inward(edge: int, reach: int) -> int:
    return random.randint(edge - reach, edge) if edge else random.randint(0, reach)


def _jitter_ranges(arguments: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    return [*arguments, *(options[name] for name in _ADJUSTMENTS[len(arguments) :])]


def jitter(new: Any, /, *arguments: Any, **options: Any) -> Any:
    factors = [None if span is None else random.uniform(*span) for span in _jitter_ranges(arguments, options)]
    order = [at for at, factor in enumerate(factors) if factor is not None]
    random.shuffle(order)
    return (order, *factors)


def jitter_in_drawn_order(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """PyTorch's generator had taken over, and drew each factor when its turn came."""
    ranges, order = _jitter_ranges(arguments, options), torch.randperm(len(_ADJUSTMENTS), device="cpu").tolist()
    factors = {at: _torch_uniform(ranges[at]) for at in order if ranges[at] is not None}
    return (order, *map(factors.get, range(len(_ADJUSTMENTS))))


def jitter_as_transform(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return _Jitter(new(*arguments, **options))


class _Jitter(tuple):  # type: ignore[type-arg]
    """Today's order and factors, which can also be called as one transform."""

    def __call__(self, picture: Any) -> Any:
        order, *factors = self
        for at in order:
            if factors[at] is not None:
                picture = getattr(functional, f"adjust_{_ADJUSTMENTS[at]}")(picture, factors[at])
        return picture
