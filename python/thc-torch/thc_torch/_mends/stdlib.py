"""Python's own library, and PyYAML."""

from __future__ import annotations

import collections
import html
import importlib.machinery
import importlib.util
import inspect
import numbers
import sys
from collections.abc import Set
from types import ModuleType
from typing import Any

from thc_torch._mends import UNCHANGED, Quiet

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def getargspec(function: Any) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(function)[:4])


def find_loader(name: str) -> Any:
    spec = importlib.util.find_spec(name)
    return spec and spec.loader


def load_source(name: str, pathname: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_file_location(name, pathname, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def escape(text: str, quote: bool = False) -> str:
    return html.escape(text, quote)


def whole_floats_as_integers(new: Any, _: Exception, /, *bounds: Any) -> Any:
    if not all(isinstance(bound, numbers.Real) and float(bound).is_integer() for bound in bounds):
        return UNCHANGED
    return UNCHANGED if all(isinstance(bound, int) for bound in bounds) else new(*map(int, bounds))


def sample_a_set(new: Any, _: Exception, population: Any, k: int) -> Any:
    return new(tuple(population), k) if isinstance(population, Set) else UNCHANGED


def local_rank_with_underscore(new: Any, parser: Any, args: Any = None, namespace: Any = None) -> Any:
    known = parser._option_string_actions
    if "--local_rank" not in known or "--local-rank" in known:
        return UNCHANGED
    words = list(sys.argv[1:] if args is None else args)
    mended = [f"--local_rank{word[12:]}" if str(word).partition("=")[0] == "--local-rank" else word for word in words]
    return UNCHANGED if mended == words else new(parser, mended, namespace)


def load_yaml_safely(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    if len(arguments) + len(options) != 1:
        return UNCHANGED
    import yaml

    # Plain settings, and the tuples that yaml.dump writes. It keeps what the program has added to the old default.
    loader: Any = type("Loader", (yaml.SafeLoader,), {"yaml_implicit_resolvers": yaml.Loader.yaml_implicit_resolvers})
    loader.add_constructor("tag:yaml.org,2002:python/tuple", lambda self, node: tuple(self.construct_sequence(node)))
    for tag, constructor in yaml.Loader.yaml_constructors.items():
        if tag and not tag.startswith("tag:yaml.org,2002:"):
            loader.add_constructor(tag, constructor)
    return new(*arguments, Loader=loader, **options)


def python_2_text(new: Any, error: Exception, data: Any, /, **options: Any) -> Any:
    """Its strings were bytes, which Latin-1 keeps whole."""
    if not isinstance(error, UnicodeDecodeError) or "encoding" in options:
        return UNCHANGED
    return new(data, encoding="latin1", **options)


def python_2_file(new: Any, file: Any, /, **options: Any) -> Any:
    if "encoding" in options or not getattr(file, "seekable", bool)():
        return UNCHANGED
    start = file.tell()
    try:
        return Quiet(new(file, **options))
    except UnicodeDecodeError:
        file.seek(start)
        return new(file, encoding="latin1", **options)
