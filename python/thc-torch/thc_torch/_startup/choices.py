"""Lets the caller decide what a name in a library means.

The choice is made when the name is looked up. So a library, TorchScript and torch.compile get the very object that
PyTorch made, and only an old project's own files get a stand-in.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import ClassMethodDescriptorType, ModuleType
from typing import Any, NamedTuple, cast

from thc_torch._mends import UNCHANGED, Quiet
from thc_torch._project.versions import LIBRARY, Version
from thc_torch._report import report
from thc_torch._startup.callers import version_at
from thc_torch._startup.slots import set_on_class


class Mend(NamedTuple):
    applies: Callable[[Version], bool]
    load: Callable[[], Callable[..., Any]]
    after_error: bool
    says: str


def add_mend(owner: Any, name: str, mend: Mend, past_delegates: bool) -> None:
    """One that is added later runs further inside. A method that the installed version lacks is passed over."""
    if isinstance(owner, ModuleType):
        choice = _function_choice(owner, name)
        choice.mends.append(mend)
        choice.past_delegates = past_delegates
    elif name.endswith("="):
        cast(_PropertyChoice, _method_choice(owner, name[:-1], past_delegates)).setter_mends.append(mend)
    elif hasattr(owner, name):
        _method_choice(owner, name, past_delegates).mends.append(mend)


def add_missing(module: ModuleType, name: str, find: Callable[[], Any]) -> None:
    if name not in vars(module):
        _function_choice(module, name).find_missing = functools.lru_cache(maxsize=None)(find)


def _stand_in(new: Any, mends: list[Mend], version: Version) -> Any:
    for mend in reversed(mends):
        if mend.applies(version):
            wrap = _after_error if mend.after_error else _instead
            new = _looking_like(new, wrap(new, mend.load(), mend.says))
    return new


def _looking_like(original: Any, function: Any) -> Any:
    import inspect

    functools.update_wrapper(function, original)
    # Programs make their options from an optimiser's arguments, by means that do not look behind a wrapper.
    if inspect.isfunction(inspect.unwrap(original)):
        function.__signature__ = inspect.signature(original)
    return function


def _instead(new: Callable[..., Any], mend: Callable[..., Any], says: str) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        result = mend(new, *arguments, **options)
        if result is UNCHANGED:
            return new(*arguments, **options)
        if type(result) is Quiet:
            return result.result
        report(says)
        return result

    return call


def _after_error(new: Callable[..., Any], mend: Callable[..., Any], says: str) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return new(*arguments, **options)
        except Exception as error:
            result = mend(new, error, *arguments, **options)
            if result is UNCHANGED:
                raise
        report(says)
        return result

    return call


class _ByVersion(dict):  # type: ignore[type-arg]
    def __init__(self, make: Callable[[Version], Any]) -> None:
        self.make = make

    def __missing__(self, version: Version) -> Any:
        return self.setdefault(version, self.make(version))


class _MethodChoice:
    def __init__(self, original: Any, past_delegates: bool) -> None:
        # A builtin such as __new__ is static without saying so.
        self.original: Any = original if hasattr(original, "__get__") else staticmethod(original)
        self.past_delegates = past_delegates
        self.mends: list[Mend] = []
        self.chosen = _ByVersion(self.choose)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self.chosen[version_at(sys._getframe().f_back, self.past_delegates)].__get__(instance, owner)

    def choose(self, version: Version) -> Any:
        if not any(mend.applies(version) for mend in self.mends):
            return self.original
        if isinstance(self.original, (staticmethod, classmethod)):
            return type(self.original)(_stand_in(self.original.__func__, self.mends, version))
        if isinstance(self.original, ClassMethodDescriptorType):
            return classmethod(_stand_in(self.original, self.mends, version))
        if hasattr(self.original, "__set__"):
            return property(_stand_in(self.original.__get__, self.mends, version))
        return _stand_in(self.original, self.mends, version)


class _PropertyChoice(_MethodChoice):
    def __init__(self, original: Any, past_delegates: bool) -> None:
        super().__init__(original, past_delegates)
        self.setter_mends: list[Mend] = []
        self.setters = _ByVersion(functools.partial(_stand_in, original.__set__, self.setter_mends))

    def __set__(self, instance: Any, value: Any) -> None:
        self.setters[version_at(sys._getframe().f_back, self.past_delegates)](instance, value)


def _method_choice(owner: type, name: str, past_delegates: bool) -> _MethodChoice:
    own = vars(owner).get(name)
    if isinstance(own, _MethodChoice):
        return own
    original = next(vars(base)[name] for base in owner.__mro__ if name in vars(base))
    if isinstance(original, _MethodChoice):
        inherited, original = original.mends, original.original
    else:
        inherited = []
    choice = (_PropertyChoice if hasattr(original, "__set__") else _MethodChoice)(original, past_delegates)
    choice.mends += inherited
    set_on_class(owner, name, choice)
    return choice


class _Function(functools.partial):  # type: ignore[type-arg]
    """A stand-in that can be pickled, as part of a model or for a loader's workers."""

    __wrapped__: Any
    address: tuple[str, str, Version]

    def __reduce__(self) -> tuple[Any, ...]:
        return function_for, self.address

    def __prepare_scriptable__(self) -> Any:
        return function_for(*self.address[:2], LIBRARY)


class _FunctionChoice:
    def __init__(self, name: str) -> None:
        self.name = name
        self.past_delegates = False
        self.mends: list[Mend] = []
        self.find_missing: Callable[[], Any] | None = None
        self.chosen: dict[Version, tuple[Any, Any]] = {}
        # What was there before anything was put in its place, and what a project last put there.
        self.first: Any = None
        self.projects_own: Any = None

    def __get__(self, module: Any, owner: Any = None) -> Any:
        if module is None:
            return self
        return self.choose(module, version_at(sys._getframe().f_back, self.past_delegates) if self.mends else LIBRARY)

    def choose(self, module: ModuleType, version: Version) -> Any:
        try:
            current = module.__dict__[self.name]
        except KeyError:
            if not self.find_missing:
                raise AttributeError(f"module {module.__name__!r} has no attribute {self.name!r}") from None
            current = self.find_missing()
        made_for, chosen = self.chosen.get(version, (self, None))
        # A library may put its own function there. A project's own calls the stand-in that it read here.
        if made_for is not current:
            chosen = current if current is self.projects_own else _stand_in(current, self.mends, version)
            if chosen is not current:
                chosen = _Function(chosen)
                functools.update_wrapper(chosen, current)
                chosen.address = (module.__name__, self.name, version)
            self.chosen[version] = current, chosen
        return chosen

    def __set__(self, module: ModuleType, value: Any) -> None:
        # What a project has read here and now puts back must not reach the libraries.
        is_ours = isinstance(value, _Function) and value.address[:2] == (module.__name__, self.name)
        if self.first is None:
            self.first = module.__dict__.get(self.name)
        module.__dict__[self.name] = value.__wrapped__ if is_ours else value
        is_new = not is_ours and value is not self.first
        if is_new and self.mends and version_at(sys._getframe().f_back, False) != LIBRARY:
            self.projects_own = value

    def __delete__(self, module: ModuleType) -> None:
        module.__dict__.pop(self.name, None)


def _function_choice(module: ModuleType, name: str) -> _FunctionChoice:
    if "_has_choices" not in vars(type(module)):
        # cloudpickle knows a module only by its exact type.
        attributes = {"_has_choices": True, "__reduce__": lambda one: (importlib.import_module, (one.__name__,))}
        module.__class__ = type("module", (type(module),), attributes)
    if name not in vars(type(module)):
        setattr(type(module), name, _FunctionChoice(name))
    choice: _FunctionChoice = vars(type(module))[name]
    return choice


def function_for(module_name: str, name: str, version: Version) -> Any:
    """Pickles name this function, so it keeps its name and its place."""
    module = importlib.import_module(module_name)
    choice = vars(type(module)).get(name)
    return choice.choose(module, version) if choice else getattr(module, name)
