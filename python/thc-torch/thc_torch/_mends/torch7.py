"""Reads Torch7's binary files. Nothing in them is run: a layer comes back as a table of its fields."""

from __future__ import annotations

import os
import re
import struct
from typing import Any, BinaryIO

import torch

_NIL, _NUMBER, _STRING, _TABLE, _OBJECT, _BOOLEAN, _FUNCTION, _OLD_CLOSURE, _CLOSURE = range(9)
_DTYPES = {
    **{"Byte": torch.uint8, "Char": torch.int8, "Short": torch.int16, "Int": torch.int32, "Long": torch.int64},
    **{"Half": torch.float16, "Float": torch.float32, "Double": torch.float64, "": torch.float32},
}


class Table(dict):  # type: ignore[type-arg]
    """Its keys are attributes too, as in Lua."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Layer(Table):
    def get(self, position: Any, default: Any = None) -> Any:
        return self.modules[position] if isinstance(position, int) else super().get(position, default)

    def forward(self, *_: Any) -> Any:
        raise NotImplementedError(
            f"{self._typename} holds its weights, but cannot run: copy them into torch.nn's layers"
        )


def load_lua(filename: str, unknown_classes: bool = True, long_size: int | None = None, **_: Any) -> Any:
    with open(filename, "rb") as file:
        try:
            return _Reader(file, "i" if long_size == 4 else "q").value()
        except (ValueError, RuntimeError) as error:
            raise ValueError(
                f"{filename} is no whole binary Torch7 file, with longs of {long_size or 8} bytes: {error}"
            ) from None


class _Reader:
    def __init__(self, file: BinaryIO, long: str) -> None:
        self.file, self.long = file, long
        self.left = os.fstat(file.fileno()).st_size
        self.seen: dict[int, Any] = {}

    def take(self, count: int) -> bytearray:
        if not 0 <= count <= self.left:
            raise ValueError("it ends early")
        self.left -= count
        data = bytearray(count)
        self.file.readinto(data)  # type: ignore[attr-defined]
        return data

    def number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self.take(struct.calcsize(f"<{code}")))[0]

    def text(self) -> str:
        return self.take(self.number("i")).decode(errors="surrogateescape")

    def value(self) -> Any:
        kind = self.number("i")
        if kind == _NIL:
            return None
        if kind == _NUMBER:
            number = self.number("d")
            return int(number) if number.is_integer() else number
        if kind == _STRING:
            return self.text()
        if kind == _BOOLEAN:
            return self.number("i") == 1
        if kind == _FUNCTION:
            return self.function()
        if kind not in (_TABLE, _OBJECT, _OLD_CLOSURE, _CLOSURE):
            raise ValueError(f"it has a value of type {kind}")
        index = self.number("i")
        if index not in self.seen:
            self.seen[index] = None
            self.seen[index] = (
                self.table(index) if kind == _TABLE else self.instance() if kind == _OBJECT else self.function()
            )
        return self.seen[index]

    def function(self) -> Table:
        return Table(dumped=bytes(self.take(self.number("i"))), upvalues=self.value())

    def table(self, index: int) -> Any:
        table = self.seen[index] = Table()
        for _ in range(self.number("i")):
            key = self.value()
            table[tuple(key) if isinstance(key, list) else key] = self.value()
        positions = range(1, len(table) + 1)
        return [table[at] for at in positions] if all(at in table for at in positions) else table

    def instance(self) -> Any:
        name = self.text()
        name = self.text() if name.startswith("V ") else name
        match = re.fullmatch(rf"torch\.(?:Cuda)?({'|'.join(_DTYPES)})(Tensor|Storage)", name)
        if match:
            return self.tensor(_DTYPES[match[1]]) if match[2] == "Tensor" else self.storage(_DTYPES[match[1]])
        if name.startswith("tds."):
            raise ValueError(f"it has a {name}, which writes itself in a way of its own")
        return Layer(self.value() or {}, _typename=name)

    def storage(self, dtype: Any) -> Any:
        """As a tensor of all its elements."""
        empty = torch.empty(0, dtype=dtype, device="cpu")
        data = self.take(self.number(self.long) * empty.element_size())
        return torch.frombuffer(data, dtype=dtype).clone() if data else empty

    def tensor(self, dtype: Any) -> Any:
        dimensions = range(self.number("i"))
        sizes, strides = ([self.number(self.long) for _ in dimensions] for _ in range(2))
        offset, storage = self.number(self.long) - 1, self.value()
        if not sizes or storage is None:
            return torch.empty(0, dtype=dtype, device="cpu")
        return storage.as_strided(sizes, strides, offset)
