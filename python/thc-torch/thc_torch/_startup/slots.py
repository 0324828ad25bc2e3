"""Sets an attribute of a class where setattr alone will not do. CPython has no interface for that."""

from __future__ import annotations

import ctypes
from typing import Any

# In a PyTypeObject, in words after its header, and in PySequenceMethods.
_AS_SEQUENCE, _FLAGS, _ITEM = 11, 19, 3
_IMMUTABLE = 1 << 8


def set_on_class(owner: type, name: str, value: Any) -> None:
    flags = _word(id(owner) + object.__basicsize__, _FLAGS)
    if flags.value != owner.__flags__:
        raise RuntimeError(f"thc-torch cannot mend {owner.__name__}.{name} in this Python")
    sequence = _word(id(owner) + object.__basicsize__, _AS_SEQUENCE).value
    was_sequence = sequence and _word(sequence, _ITEM).value
    # NumPy's array is immutable.
    immutable = flags.value & _IMMUTABLE
    flags.value &= ~_IMMUTABLE
    try:
        setattr(owner, name, value)
    finally:
        flags.value |= immutable
    # A __getitem__ written in Python makes C code take a tensor for a sequence, and ask a scalar for its length.
    if name == "__getitem__" and not was_sequence:
        _stop_being_sequence(owner)
        _stop_later_subclasses(owner)


def _stop_later_subclasses(owner: Any) -> None:
    def start(subclass: Any, /, **options: Any) -> None:
        super(owner, subclass).__init_subclass__(**options)
        _stop_being_sequence(subclass)

    owner.__init_subclass__ = classmethod(start)


def _stop_being_sequence(owner: Any) -> None:
    source = next(base for base in owner.__mro__ if "__getitem__" in vars(base))
    # A subclass with a function of its own was a sequence anyway.
    if not callable(vars(source)["__getitem__"]):
        _word(_word(id(owner) + object.__basicsize__, _AS_SEQUENCE).value, _ITEM).value = 0
        for subclass in owner.__subclasses__():
            _stop_being_sequence(subclass)


def _word(address: int, index: int) -> ctypes.c_size_t:
    return ctypes.c_size_t.from_address(address + index * ctypes.sizeof(ctypes.c_size_t))
