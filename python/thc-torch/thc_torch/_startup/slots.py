"""Changes a class where setattr alone will not do. CPython has no interface for that."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import sys
from collections.abc import Iterator
from typing import Any

# In words after the header of a PyTypeObject, and of a PyWrapperDescrObject.
_VECTORCALL_OFFSET, _AS_NUMBER, _AS_SEQUENCE, _AS_MAPPING, _FLAGS, _RICHCOMPARE = 5, 10, 11, 12, 19, 23
_WRAPPED = 4
# In PySequenceMethods and PyMappingMethods.
_ITEM = 3
_MAPPING = {"__getitem__": 1, "__setitem__": 2}
_IMMUTABLE, _ON_HEAP = 1 << 8, 1 << 9


def set_on_class(owner: type, name: str, value: Any) -> None:
    flags = _field(owner, _FLAGS)
    sequence = _field(owner, _AS_SEQUENCE).value
    was_sequence = sequence and _word(sequence, _ITEM).value
    # NumPy's array is immutable.
    with _mutable(flags):
        setattr(owner, name, value)
    # A __getitem__ written in Python makes C code take a tensor for a sequence, and ask a scalar for its length.
    if name == "__getitem__" and not was_sequence:
        _stop_being_sequence(owner)
        _stop_later_subclasses(owner)


@contextlib.contextmanager
def _mutable(flags: ctypes.c_size_t) -> Iterator[None]:
    # Before Python 3.10, only a class on the heap can be changed. The collector must not see one that pretends.
    flipped = flags.value & _IMMUTABLE if sys.version_info >= (3, 10) else ~flags.value & _ON_HEAP
    was_collecting = gc.isenabled()
    gc.disable()
    flags.value ^= flipped
    try:
        yield
    finally:
        flags.value ^= flipped
        if was_collecting:
            gc.enable()


def _stop_later_subclasses(owner: Any) -> None:
    def start(subclass: Any, /, **options: Any) -> None:
        super(owner, subclass).__init_subclass__(**options)
        _stop_being_sequence(subclass)

    owner.__init_subclass__ = classmethod(start)


def _stop_being_sequence(owner: Any) -> None:
    source = next(base for base in owner.__mro__ if "__getitem__" in vars(base))
    # A subclass with a function of its own was a sequence anyway.
    if not callable(vars(source)["__getitem__"]):
        _word(_field(owner, _AS_SEQUENCE).value, _ITEM).value = 0
        for subclass in owner.__subclasses__():
            _stop_being_sequence(subclass)


def number_slot(owner: type, index: int) -> ctypes.c_size_t:
    return _word(_field(owner, _AS_NUMBER).value, index)


def comparison_slot(owner: type) -> ctypes.c_size_t:
    return _field(owner, _RICHCOMPARE)


def mapping_slot(owner: type, method: str) -> ctypes.c_size_t:
    return _word(_field(owner, _AS_MAPPING).value, _MAPPING[method])


def call_slot(function: Any) -> ctypes.c_size_t:
    return _word(id(function) + _field(type(function), _VECTORCALL_OFFSET).value, 0)


def replace_mapping_slot(owner: type, method: str, address: int) -> None:
    """Also in the subclasses that inherit it."""
    original = mapping_slot(owner, method).value
    # Later subclasses fill their slot from here.
    places = [_word(id(vars(owner)[method]) + object.__basicsize__, _WRAPPED)]
    owners = [owner]
    for one in owners:
        owners += type.__subclasses__(one)
        places.append(mapping_slot(one, method))
    for place in places:
        if place.value == original:
            place.value = address


def _field(owner: type, index: int) -> ctypes.c_size_t:
    start = id(owner) + object.__basicsize__
    if _word(start, _FLAGS).value != owner.__flags__:
        raise RuntimeError(f"thc-torch cannot mend {owner.__name__} in this Python")
    return _word(start, index)


def _word(address: int, index: int) -> ctypes.c_size_t:
    return ctypes.c_size_t.from_address(address + index * ctypes.sizeof(ctypes.c_size_t))
