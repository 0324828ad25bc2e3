"""What a row of `_table` is made of.

An *owner* is MODULE:PATH, the object at that path once that module is imported, and `{a,b}` in it stands for each in
turn. A *mend* is MODULE.FUNCTION, and a *home* is MODULE:PATH or a module alone. A module of `_mends` goes by its
last name.
"""

from __future__ import annotations

import enum
from typing import NamedTuple, Union

from thc_torch._project.versions import LIBRARY, Version, within


class Verdict(enum.Enum):
    MENDED = "will be mended"
    DIFFERS = "silently differs"
    LEFT = "will not be mended"


class Source(enum.Enum):
    """What a sign is matched against."""

    PYTHON = enum.auto()
    # The start of each full name, such as numpy.float, that a file takes from a package which is not the project's.
    NAME = enum.auto()
    CYTHON = enum.auto()
    BUILD = enum.auto()
    NATIVE = enum.auto()
    # C++ that does not also have the new warp functions, or HIP's, behind an #if.
    WARP = enum.auto()


MENDED, DIFFERS, LEFT = Verdict
PYTHON, NAME, CYTHON, BUILD, NATIVE, WARP = Source


class Call(NamedTuple):
    """Stands in for these functions of the owner, when a project's own file calls them. `NAME=` sets a property."""

    owner: str
    names: str
    mend: str
    # For what only turns an error into a result, and which an old dependency needs too.
    for_libraries: bool = False


class Retry(Call):
    """The same, once the function has raised."""


class LateCall(Call):
    """For a name that libraries read very often, so that they pay only once a file of the row's versions has run."""


class Restore(NamedTuple):
    """Gives each name its home's value, for any caller, where the owner lacks it."""

    owner: str
    homes: dict[str, str]
    # The module itself may be gone.
    supply: bool = False
    # The name may be there still, but only raises.
    replace: bool = False


class Setup(NamedTuple):
    """Calls the mend with the module, once that is imported."""

    module: str
    mend: str
    in_place_of_module: bool = False


class Operands(NamedTuple):
    """Lets the mend replace the operands of NumPy's "promotion", "indexing", "assignment" or "division".

    That is in a project's own file. The mend gets the ufunc, if there is one, and the two operands. Those of an
    assignment are the array and a value that has overflowed.
    """

    subject: str
    mend: str


Action = Union[Call, Operands, Restore, Setup]


class Row:
    def __init__(
        self,
        says: str,
        *actions: Action,
        versions: str = "",
        sign: str = "",
        seen_in: Source = PYTHON,
        verdict: Verdict = MENDED,
    ) -> None:
        """`versions` has spans such as `..1.0 1.2..1.3`. With none, the row holds for any project."""
        self.says, self.actions, self.versions = says, actions, versions.split()
        self.sign, self.seen_in, self.verdict = sign, seen_in, verdict

    def holds_for(self, version: Version) -> bool:
        return any(within(version, span) for span in self.versions) if self.versions else version != LIBRARY


def same(module: str, names: str) -> dict[str, str]:
    return {name: f"{module}:{name}" for name in names.split()}


def expand(owner: str) -> list[str]:
    before, _, rest = owner.partition("{")
    choices, _, after = rest.partition("}")
    return [f"{before}{choice}{after}" for choice in choices.split(",")]
