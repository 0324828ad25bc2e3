"""Reads from a project's notes, code and history which PyTorch it was written for."""

from __future__ import annotations

import contextlib
import enum
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from thc_torch._project.files import NATIVE_SUFFIXES, REQUIREMENTS, files_in, line_of, read, without_comments
from thc_torch._project.versions import RELEASED, TODAY, Version, parse, show

_NOTES = re.compile(r"(?i)(readme|install|getting.started).*|dockerfile.*")
_STATEMENT = re.compile(
    r"(?i)(?<![a-z_])(?:py)?torch(?:\]\(\S*\))?(?P<between>(?:[-\s:=<>~^(\[*`\"'|_]|version|v(?=\d)){0,14}?)"
    r"(?P<version>\d\.\d\d?(?:\.\d)?)(?!\d)"
)
_ASIDE = re.compile(r"(?i)\b(branch|tag|not|no longer|older|previous|legacy)\b|n't\b")
_DEMAND = re.compile(r"(?i)requir|install|depend|\bneeds?\b|tested")
# What no earlier version could run. Notes go stale, and code does not.
_NEEDS = {
    "0.4.0": r"\btorch\.(no_grad|device|tensor|set_grad_enabled)\(",
    "0.4.1": r"\b(F|functional)\.interpolate\(",
    "1.0": r"torch/extension\.h|\btorch\.jit\.script",
    "1.1": r"\btorch\.utils\.tensorboard|\b(F|functional)\.one_hot\(",
    "1.2": r"\btorch\.bool\b|\.bool\(\)|\boptim\.AdamW\(|\bnn\.Transformer",
    "1.3": r"\b(grid_sample|affine_grid)\((?:[^()]|\([^()]*\))*align_corners|\blr_scheduler\.OneCycleLR\(",
    "1.4": r"\.get_last_lr\(|\bnn\.GELU\(",
    "1.5": r"\btorch\.(true|floor)_divide\(|\brecompute_scale_factor *=",
    "1.6": r"\btorch\.cuda\.amp\b",
    "1.7": r"\bset_to_none *=|\bnn\.SiLU\(|\btorch\.(linalg|fft)\.\w",
    "1.8": r"\brounding_mode *=|\btorch\.fx\b",
    "1.9": r"\btorch\.inference_mode\(",
    "1.10": r"\btorch\.autocast\(|\btorch\.meshgrid\(.*indexing *=",
    "1.12": r"\btorch\.backends\.mps\b",
    "1.13": r"\btorch\.load\(.*weights_only *=",
    "2.0": r"\btorch\.(compile|set_default_device)\b|\b(F|functional)\.scaled_dot_product_attention\(",
    "2.3": r"\btorch\.(amp\.GradScaler|accelerator)\b",
}
_TESTS_VERSION = re.compile(r"torch\.__version__|hasattr\( *(torch|nn|F)\b")
_USES_TORCH = re.compile(r"\b(import|from) +torch")
_USES_FFI = re.compile(r"torch\.utils\.ffi|from torch\.utils import ffi")
_USES_THC = re.compile(r"include *[<\"]THC/\w+\.\w+")
_LAST_WITH_FFI, _LAST_WITH_THC = parse("0.4"), parse("1.10")
# Data sets lie deep in folders that hold no code, and are not worth a walk.
_MOST_FOLDERS_WITHOUT_CODE = 3
_LARGEST_FILE_BYTES = 1 << 20


class Weight(enum.IntEnum):
    """Of a statement in the notes. The lightest comes last."""

    PINNED = 0
    REQUIRED = 1
    MENTIONED = 2
    # In another folder, and so about a demo, or about code that was copied in.
    ELSEWHERE = 3
    ASIDE = 4


class Clue(NamedTuple):
    version: Version
    source: str


_NO_CLUE = Clue(TODAY, "its files name no version: --written-for gives one")


class Age(NamedTuple):
    """The version that a project is written for."""

    project: str
    version: Version
    reason: str
    # The least that its code needs.
    floor: Version

    def as_asked(self, version: Version) -> Age:
        return self._replace(version=version, reason="you asked for that")

    def __str__(self) -> str:
        results = "today's results" if self.version == TODAY else f"the results of PyTorch {show(self.version)}"
        return f"{self.project} gets {results}, as {self.reason}"


def find_version(root: Path, with_folders: bool = True) -> Age:
    stated: list[tuple[Weight, Clue]] = []
    floors, ceilings, uses_torch = [Clue(parse("0.1.0"), "")], [], False
    for path, text in _texts(root, with_folders):
        name = str(path.relative_to(root))
        if _is_note(path):
            stated += _statements(name, text)
        if path.suffix in (".py", *NATIVE_SUFFIXES) and re.search("torch|THC", text):
            code = without_comments(path, text)
            uses_torch = uses_torch or bool(_USES_TORCH.search(code))
            floors += _needs(name, code)
            for sign, last in ((_USES_FFI, _LAST_WITH_FFI), (_USES_THC, _LAST_WITH_THC)):
                ceilings += [Clue(last, f"{_place(name, use)} uses {_text(use)}") for use in sign.finditer(code)]
    floor = max(floors, key=_version)
    clue = _from_notes(stated, floor) or _from_age(root, uses_torch, min(ceilings, key=_version, default=None), floor)
    if clue.version < floor.version:
        clue = Clue(floor.version, f"{floor.source}, though {clue.source}")
    return Age(root.name or "/", *clue, floor.version)


def states_a_version(folder: Path) -> bool:
    """Whether the notes in this very folder do."""
    return any(_statements(path.name, text) for path, text in _texts(folder, False, only_notes=True))


def _is_note(path: Path) -> bool:
    return bool(_NOTES.fullmatch(path.name) or REQUIREMENTS.fullmatch(path.name) or path.parent.name == "requirements")


def _texts(root: Path, with_folders: bool, only_notes: bool = False) -> Iterator[tuple[Path, str]]:
    with_code = {root}

    def enters(folder: Path) -> bool:
        is_near_code = any(parent in with_code for parent in list(folder.parents)[:_MOST_FOLDERS_WITHOUT_CODE])
        return with_folders and is_near_code and not (folder / ".git").is_dir()

    for path in files_in(root, enters, lambda _: None):
        is_code = path.suffix in (".py", *NATIVE_SUFFIXES)
        if is_code:
            with_code.add(path.parent)
        if _is_note(path) or (is_code and not only_notes):
            with contextlib.suppress(OSError):
                if path.is_file() and path.stat().st_size < _LARGEST_FILE_BYTES:
                    yield path, read(path)


def _statements(name: str, text: str) -> list[tuple[Weight, Clue]]:
    found = []
    for match in _STATEMENT.finditer(text):
        with contextlib.suppress(ValueError):
            found.append(
                (_weight(name, match), Clue(parse(match["version"]), f"{_place(name, match)} says {_text(match)}"))
            )
    return found


def _weight(name: str, match: re.Match[str]) -> Weight:
    before = re.split(r"[();\n]|[.!] ", match.string[max(0, match.start() - 200) : match.start()])[-1]
    after = re.split(r"[();\n]|[.!] ", match.string[match.end() : match.end() + 200])[0]
    between = match["between"]
    if "=" in between:
        after = after.partition(",")[0]
    if _ASIDE.search(f"{before} {after}") or "<" in between:
        return Weight.ASIDE
    if "/" in name and not name.startswith("requirements/"):
        return Weight.ELSEWHERE
    if "=" in between and ">" not in between and REQUIREMENTS.fullmatch(name):
        return Weight.PINNED
    is_required = "=" in between or _DEMAND.search(f"{before} {after}") or not re.search(r"\w", before)
    return Weight.REQUIRED if is_required else Weight.MENTIONED


def _needs(name: str, code: str) -> Iterator[Clue]:
    # Such a file may use what is new only where it exists.
    if not _TESTS_VERSION.search(code):
        for version, sign in _NEEDS.items():
            use = re.search(sign, code)
            if use:
                yield Clue(parse(version, patch=0), f"{_place(name, use)} needs it for {_text(use)}")


def _from_notes(stated: list[tuple[Weight, Clue]], floor: Clue) -> Clue | None:
    """The first of the weightiest statements that the code allows. It allows any lower bound."""
    stated = sorted(stated, key=lambda pair: (pair[0], not pair[1].source.lower().startswith(("install", "readme"))))
    claims = [pair for pair in stated if pair[0] != Weight.ASIDE] or stated
    if not claims:
        return None
    allowed = [clue for _, clue in claims if clue.version >= floor.version or ">" in clue.source]
    chosen = allowed[0] if allowed else claims[0][1]
    if chosen.version < floor.version:
        return chosen
    other = next((clue for _, clue in claims if clue.version[:2] != chosen.version[:2]), None)
    return Clue(chosen.version, f"{chosen.source}, though {other.source}") if other else chosen


def _from_age(root: Path, uses_torch: bool, ceiling: Clue | None, floor: Clue) -> Clue:
    dated = _from_history(root) if uses_torch else _NO_CLUE
    if not ceiling or dated.version <= ceiling.version:
        return dated
    if ceiling.version == _LAST_WITH_FFI or dated.version != TODAY or floor.version > ceiling.version:
        return ceiling
    # THC's headers served from 1.0 to 1.10, and the code shows no sign of anything later than its floor.
    return Clue(max(parse("1.0"), floor.version), ceiling.source)


def _from_history(root: Path) -> Clue:
    """By the middle commit, since a late fix, or the user's own, does not make a project new."""
    if not (root / ".git").exists():
        return _NO_CLUE
    log = ["log", "--no-show-signature", "--max-count=5000", "--format=%ad", "--date=format:%Y-%m", "--", "*.py"]
    try:
        months = sorted(
            subprocess.run(["git", *log], cwd=root, capture_output=True, text=True, check=True).stdout.split()
        )
    except (OSError, subprocess.CalledProcessError):
        return Clue(TODAY, f"git cannot read its history, and {_NO_CLUE.source}")
    if not months:
        return _NO_CLUE
    month = months[(len(months) - 1) // 2]
    version = max((parse(name) for name, released in RELEASED.items() if released <= month), default=parse("0.1"))
    return Clue(version, f"its commits date from about {month}")


def _version(clue: Clue) -> Version:
    return clue.version


def _place(name: str, match: re.Match[str]) -> str:
    return f"{name}:{line_of(match)}"


def _text(match: re.Match[str]) -> str:
    return repr(" ".join(match[0].split())[:60])
