"""Loading data, and scattering it."""

from __future__ import annotations

from typing import Any

import torch

from thc_torch._mends import UNCHANGED

numpy_type_map = {
    "float64": torch.DoubleTensor,
    "float32": torch.FloatTensor,
    "float16": torch.HalfTensor,
    "int64": torch.LongTensor,
    "int32": torch.IntTensor,
    "int16": torch.ShortTensor,
    "int8": torch.CharTensor,
    "uint8": torch.ByteTensor,
}


def ignore_source(new: Any, sampler: Any, /, *arguments: Any, **options: Any) -> Any:
    has_source = len(arguments) + len(options) == 1 and set(options) <= {"data_source"}
    return new(sampler) if has_source else UNCHANGED


def shuffle_on_the_cpu(new: Any, sampler: Any) -> Any:
    """Its generator is the CPU's, whatever the default type of tensors."""
    if (
        torch.empty(0).device.type == "cpu"
        or getattr(getattr(sampler.generator, "device", None), "type", "cpu") != "cpu"
    ):
        return UNCHANGED
    with torch.device("cpu"):
        return iter(list(new(sampler)))


def stream_by_number(new: Any, device: Any) -> Any:
    if not isinstance(device, int) or torch.__version__ < "2.1":
        return UNCHANGED
    return new(torch.device("cpu") if device < 0 else torch.device("cuda", device))
