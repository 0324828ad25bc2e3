"""Names that Python, NumPy and PyTorch have dropped. Each is given only when looking it up has failed."""

from __future__ import annotations

import importlib
import warnings
from typing import Any

from thc_torch._report import report


def _same_names(module: str, names: str) -> dict[str, str]:
    return {name: f"{module}:{name}" for name in names.split()}


# Where each now lives, as module:attribute or as a module alone.
REMOVED_NAMES = {
    "collections": _same_names(
        "collections.abc",
        """AsyncGenerator AsyncIterable AsyncIterator Awaitable Callable Collection Container Coroutine Generator
        Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet
        Reversible Sequence Set Sized ValuesView""",
    ),
    "numpy": {
        **_same_names("builtins", "bool complex float int object str"),
        **dict.fromkeys(["Inf", "Infinity", "PINF", "infty"], "numpy:inf"),
        **dict.fromkeys(["NaN", "NAN"], "numpy:nan"),
        "long": "builtins:int",
        "unicode": "builtins:str",
        "float_": "numpy:float64",
        "complex_": "numpy:complex128",
        "string_": "numpy:bytes_",
        "unicode_": "numpy:str_",
        "alltrue": "numpy:all",
        "sometrue": "numpy:any",
        "product": "numpy:prod",
        "cumproduct": "numpy:cumprod",
        "round_": "numpy:round",
        "row_stack": "numpy:vstack",
        "trapz": "numpy:trapezoid",
    },
    "torch": {"_six": "torch._six"},
    "torch._six": {
        **_same_names("thc_torch._mends.six", "PY2 PY3 PY37 raise_from string_classes with_metaclass"),
        **_same_names("math", "inf nan"),
        "builtins": "builtins",
        "container_abcs": "collections.abc",
        "queue": "queue",
        "imap": "builtins:map",
        "int_classes": "builtins:int",
        "FileNotFoundError": "builtins:FileNotFoundError",
        "StringIO": "io:StringIO",
    },
    "torch._utils": {"_accumulate": "itertools:accumulate"},
    "torch.hub": {"_download_url_to_file": "torch.hub:download_url_to_file"},
    "torch.utils.data.dataloader": _same_names("thc_torch._mends.dataloader", "numpy_type_map"),
    "torch.utils.model_zoo": {
        **_same_names("torch.hub", "HASH_REGEX urlparse"),
        "_download_url_to_file": "torch.hub:download_url_to_file",
    },
    "torchvision.models.utils": _same_names("torch.hub", "load_state_dict_from_url"),
}
REMOVED_MODULES = ("torch._six", "torchvision.models.utils")


def restore_names(module: Any) -> None:
    homes = REMOVED_NAMES[module.__name__]
    own_getattr = vars(module).get("__getattr__")
    restored: dict[str, Any] = {}

    def getattr_or_restore(name: str) -> Any:
        if name not in homes:
            if own_getattr:
                return own_getattr(name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        if name not in restored:
            restored[name] = first_lookup(name)
        return restored[name]

    def first_lookup(name: str) -> Any:
        if own_getattr:
            # NumPy warns about some of these before it refuses them.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FutureWarning)
                try:
                    return own_getattr(name)
                except AttributeError:
                    pass
        home, _, attribute = homes[name].partition(":")
        value = importlib.import_module(home)
        report(f"restored {module.__name__}.{name}")
        return getattr(value, attribute) if attribute else value

    module.__getattr__ = getattr_or_restore
