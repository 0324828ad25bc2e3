"""Mends torch.utils.cpp_extension where a compiler's command line does not show what is wrong."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from thc_torch._report import report
from thc_torch._settings import ARCH_LIST, PROJECT_FOLDER, USERS_ARCH_LIST


def mend(module: Any) -> None:
    for name in ("include_paths", "library_paths"):
        function = getattr(module, name)
        if "cuda" not in inspect.signature(function).parameters:
            setattr(module, name, _accepting_cuda(function))
    module._get_cuda_arch_flags = _reading_only_targets(_keeping_users_list(module._get_cuda_arch_flags))
    module._run_ninja_build = _naming_project_folder(module._run_ninja_build)
    module._import_module_from_library = _entering_module(module._import_module_from_library)


@contextlib.contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    old = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if old is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = old


def _accepting_cuda(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def paths(*arguments: Any, **options: Any) -> Any:
        if "cuda" in options:
            arguments = (bool(options.pop("cuda")), *arguments)
        if arguments and isinstance(arguments[0], bool):
            device = "cuda" if arguments[0] else "cpu"
            report(f"replaced {function.__name__}(cuda={arguments[0]}) with {function.__name__}({device!r})")
            arguments = (device, *arguments[1:])
        return function(*arguments, **options)

    return paths


def _keeping_users_list(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def flags(*arguments: Any, **options: Any) -> Any:
        users, projects = os.environ.get(USERS_ARCH_LIST, ""), os.environ.get(ARCH_LIST, "")
        if projects == users:
            return function(*arguments, **options)
        if not users:
            # Unless PyTorch refuses the project's list, it stands, and nvcc drops what is dead in it.
            with contextlib.suppress(ValueError):
                return function(*arguments, **options)
        report(
            f"replaced the project's {ARCH_LIST} of {projects!r} with {repr(users) if users else 'the visible GPUs'}"
        )
        with _variable(ARCH_LIST, users):
            return function(*arguments, **options)

    return flags


def _reading_only_targets(function: Callable[..., Any]) -> Callable[..., Any]:
    """PyTorch takes any flag with the letters "arch" for a choice of architecture, such as -I/research."""

    @functools.wraps(function)
    def flags(cflags: list[str] | None = None) -> Any:
        return function([flag for flag in cflags or [] if re.search(r"(^|[\s'\"=-])arch\b|--gpu-architecture", flag)])

    return flags


def _entering_module(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def load(*arguments: Any, **options: Any) -> Any:
        loaded = function(*arguments, **options)
        if inspect.ismodule(loaded):
            sys.modules.setdefault(loaded.__name__, loaded)
        return loaded

    return load


def _naming_project_folder(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def build(*arguments: Any, **options: Any) -> Any:
        # Not undone afterwards, because setuptools may build several extensions at once, on threads.
        os.environ[PROJECT_FOLDER] = os.getcwd()
        return function(*arguments, **options)

    return build
