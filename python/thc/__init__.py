"""A small Python client of libTHC: streams, events, and tensors that cross to other libraries by DLPack."""

from ._library import Error, backend, bind
from .streams import Event, Stream
from .tensors import Tensor, from_dlpack

__all__ = ["Error", "Event", "Stream", "Tensor", "backend", "bind", "from_dlpack"]
