"""Pillow, OpenCV's drawing, and the functions that SciPy had as covers of Pillow."""

from __future__ import annotations

import numbers
from typing import Any

import numpy

from thc_torch._mends import UNCHANGED, argument

_FILTERS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}


def resize_to_nearest(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if argument(arguments, options, 2, "resample") is not None or len(arguments) > 2:
        return UNCHANGED
    return new(*arguments, **{**options, "resample": _FILTERS["nearest"]})


def textsize(draw: Any, text: str, font: Any = None, spacing: int = 4) -> Any:
    return draw.textbbox((0, 0), text, font, spacing=spacing)[2:]


def getsize(font: Any, text: str) -> Any:
    return font.getbbox(text)[2:]


def draw_at_whole_points(new: Any, _: Exception, picture: Any, /, *arguments: Any, **options: Any) -> Any:
    given = (*arguments, *options.values())
    whole = [_as_integers(value) for value in given]
    if all(after is before for after, before in zip(whole, given)):
        return UNCHANGED
    return new(picture, *whole[: len(arguments)], **dict(zip(options, whole[len(arguments) :])))


def _as_integers(value: Any) -> Any:
    """A point, or a colour of NumPy's or PyTorch's numbers."""
    if not isinstance(value, (tuple, list)) or all(type(part) is int for part in value):
        return value
    is_number = (isinstance(part, numbers.Real) or getattr(part, "shape", None) in ((), (1,)) for part in value)
    return tuple(int(getattr(part, "item", part.__float__)()) for part in value) if all(is_number) else value


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> Any:
    from PIL import Image

    with Image.open(name) as picture:
        return fromimage(picture, flatten, mode)


def fromimage(im: Any, flatten: bool = False, mode: str | None = None) -> Any:
    if mode or im.mode == "P":
        im = im.convert(mode or ("RGBA" if "transparency" in im.info else "RGB"))
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return numpy.array(im)


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> Any:
    """All but bytes were stretched over the whole range."""
    if data.dtype == numpy.uint8:
        return data
    least, most = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
    scaled = (data - least) * (float(high - low) / ((most - least) or 1)) + low
    return (scaled.clip(low, high) + 0.5).astype(numpy.uint8)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    mode: Any = None,
    channel_axis: Any = None,
) -> Any:
    from PIL import Image

    data = numpy.asarray(arr)
    if data.ndim == 2 and mode == "F":
        return Image.fromarray(data.astype(numpy.float32))
    if data.ndim == 3:
        axis = data.shape.index(3 if 3 in data.shape else 4) if channel_axis is None else channel_axis
        data = numpy.moveaxis(data, axis, 2)
    pixels = numpy.ascontiguousarray(bytescale(data, cmin, cmax, high, low))
    bands = {(): "L", (3,): "RGB", (4,): "RGBA"}[pixels.shape[2:]]
    return Image.frombytes(mode or bands, pixels.shape[1::-1], pixels.tobytes())


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> Any:
    picture = toimage(arr, mode=mode)
    if isinstance(size, numbers.Real):
        # An integer is a percentage.
        factor = float(size) / 100 if isinstance(size, numbers.Integral) else float(size)
        size = int(picture.height * factor), int(picture.width * factor)
    return fromimage(picture.resize((int(size[1]), int(size[0])), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))
