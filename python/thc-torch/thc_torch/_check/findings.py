"""`thc-torch check`: reads a project's files, and neither runs them nor needs PyTorch."""

from __future__ import annotations

import ast
import collections
import functools
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from thc_torch import _classic_folders, get_include
from thc_torch._check import rules
from thc_torch._check.rules import Rule, Verdict
from thc_torch._mends.removed_names import REMOVED_NAMES

_NATIVE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".cuh")
_C_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_PYTHON_COMMENT_OR_STRING = re.compile(
    r"#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'", re.DOTALL
)
_TH_CALL = re.compile(r"\bTH(?:C|Cuda)?(?:[A-Z][a-z]+)*(?:Tensor|Storage|Blas|State|Random|Stream|NN)_\w+(?= *\()")
_TH_TYPE = re.compile(r"^TH(Cuda)?(?:Byte|Char|Short|Int|Long|Half|Float|Double)?(?=Tensor_|Storage_)")
_FORWARDED = ("add", "sub", "mul", "div", "cadd", "csub", "cmul", "cdiv")


class Finding(NamedTuple):
    line: int
    verdict: Verdict
    message: str


def print_findings(folder: Path) -> int:
    """Return the exit status."""
    lines: dict[Verdict, list[str]] = collections.defaultdict(list)
    files = list(_files_in(folder))
    own_headers = {path.name for path in files}
    for path in files:
        for finding in sorted(set(_check_file(path, own_headers)), key=lambda found: (found.line, found.message)):
            lines[finding.verdict].append(f"{path}:{finding.line}: {finding.verdict.value}: {finding.message}")
    # What needs the reader comes last, where a terminal leaves it in sight.
    for verdict in Verdict:
        for line in lines[verdict]:
            print(os.fsencode(line).decode(errors="replace"))
    print(", ".join(f"{verdict.value}: {len(lines[verdict])}" for verdict in Verdict))
    return 1 if lines[Verdict.NOT_MENDED] else 0


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(parent, name)))
        yield from (path for path in (Path(parent, name) for name in sorted(names)) if path.is_file())


def _is_foreign(folder: Path) -> bool:
    """Whether it is hidden, an environment, or what setuptools has built."""
    is_environment = any(os.path.exists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))
    return folder.name.startswith((".", "lib.linux-", "temp.linux-")) or is_environment


def _check_file(path: Path, own_headers: set[str]) -> Iterable[Finding]:
    is_script = path.suffix in (".sh", ".mk", ".cmake") or path.name in ("Makefile", "makefile", "CMakeLists.txt")
    if not is_script and path.suffix not in (".py", ".pyx", *_NATIVE_SUFFIXES):
        return []
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        return [Finding(1, Verdict.NOT_MENDED, f"cannot be read: {error.strerror}")]
    if is_script:
        return _apply(rules.BUILD, re.sub(r"(?m)(^|[ \t])#.*", "", text))
    if path.suffix in _NATIVE_SUFFIXES:
        return _check_native(path, _blank(_C_COMMENT_OR_STRING, text, "/"), own_headers)
    code = _blank(_PYTHON_COMMENT_OR_STRING, text, "#", '"""', "'''")
    if path.suffix == ".pyx":
        return _apply(rules.CYTHON, code)
    builds = re.search(r"\b(cpp_extension|setuptools|distutils|create_extension|nvcc)\b", code)
    return [*_apply([*rules.PYTHON, *(rules.BUILD if builds else [])], code), *_check_python(text, code)]


def _blank(tokens: re.Pattern[str], text: str, *starts: str) -> str:
    """Remove the tokens that start so, and keep the lines."""
    return tokens.sub(lambda token: "\n" * token[0].count("\n") if token[0].startswith(starts) else token[0], text)


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _apply(chosen: list[Rule], text: str) -> Iterator[Finding]:
    for pattern, verdict, message in chosen:
        for match in pattern.finditer(text):
            yield Finding(_line_of(match), verdict, message.format(match[0]))


def _check_python(text: str, code: str) -> Iterator[Finding]:
    yield from _removed_names(code)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except (SyntaxError, ValueError) as error:
        is_async = re.search(r"\basync *=", getattr(error, "text", None) or "")
        message = "async is a keyword now: use non_blocking" if is_async else f"Python 2, or broken: {error.args[0]}"
        yield Finding(getattr(error, "lineno", None) or 1, Verdict.NOT_MENDED, message)
        for call in re.finditer(r"\b(grid_sample|affine_grid)\((?!.*align_corners)", code):
            yield _corners_moved(_line_of(call), call[1])
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef) and _is_old_function(node):
            yield Finding(node.lineno, Verdict.MENDED, f"{node.name} is an old-style autograd Function")
        elif isinstance(node, ast.Call):
            name = _last_name(node.func)
            position = {"grid_sample": 4, "affine_grid": 2}.get(name)
            is_named = any(option.arg in ("align_corners", None) for option in node.keywords)
            if position and len(node.args) <= position and not is_named:
                yield _corners_moved(node.lineno, name)


def _corners_moved(line: int, function: str) -> Finding:
    return Finding(line, Verdict.DIFFERS, f"{function} had align_corners=True before PyTorch 1.3: pass it")


def _removed_names(code: str) -> Iterator[Finding]:
    for module, names in REMOVED_NAMES.items():
        spelling = "(?:np|numpy)" if module == "numpy" else re.escape(module)
        for use in re.finditer(rf"\b{spelling}\.(\w+)|from {spelling} import (\([^)]*|.*)", code):
            # torch._six has a rule of its own.
            for name in set(re.findall(r"\w+", use[1] or use[2])) & names.keys() - {"_six"}:
                yield Finding(_line_of(use), Verdict.MENDED, f"{module}.{name} is restored where it is missing")


def _last_name(node: ast.expr) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _is_old_function(node: ast.ClassDef) -> bool:
    is_function = any(_last_name(base) in ("Function", "InplaceFunction") for base in node.bases)
    forwards = (one for one in node.body if isinstance(one, ast.FunctionDef) and one.name == "forward")
    return is_function and any(not forward.decorator_list for forward in forwards)


def _check_native(path: Path, code: str, own_headers: set[str]) -> Iterator[Finding]:
    yield from _apply(rules.NATIVE, code)
    if not re.search(r"\b__\w+_sync\b|HIP", code):
        yield from _apply(rules.WARP, code)
    uses_aten = bool(re.search(r"\b(at|torch)::|include *[<\"](ATen|torch)/", code))
    # A header or a kernel may belong to either era, so it has the benefit of the doubt.
    folders = [] if uses_aten else _classic_folders()
    if path.suffix != ".c":
        folders.append(get_include())

    for include in re.finditer(r"(?m)^[ \t]*#[ \t]*include *[<\"]([^>\"\n]+)", code):
        name = include[1]
        if name == "ATen/Functions.h":
            # PyTorch still has it. Ours only adds to it.
            continue
        if any(Path(folder, name).is_file() for folder in folders):
            yield Finding(_line_of(include), Verdict.MENDED, f"{name} is supplied")
        elif re.match(r"THC?/|THCUNN|THNN|THC?[A-Z][a-z]+\w*\.(h|cuh)$", name) and Path(name).name not in own_headers:
            yield Finding(_line_of(include), Verdict.NOT_MENDED, f"{name} is not supplied")
    known = _functions_in(tuple(folders))
    for call in _TH_CALL.finditer(code):
        generic = _TH_TYPE.sub(lambda kind: "THC" if kind[1] else "TH", call[0])
        if call[0] not in known and generic not in known:
            yield Finding(_line_of(call), Verdict.NOT_MENDED, f"{call[0]} is not supplied")


@functools.lru_cache(maxsize=None)
def _functions_in(folders: tuple[str, ...]) -> set[str]:
    """The functions that these headers declare. One that exists for every element type is given without a type."""
    headers = {path for folder in folders for path in Path(folder).rglob("*.h")}
    text = "\n".join(path.read_text() for path in headers)
    names = {kind + name for kind, name in re.findall(r"\b(THC?(?:Tensor|Storage)_)\((\w+)\)", text)}
    names.update(re.findall(r"\bTH\w+", text))
    if "THC_FORWARDED_INC" in names:
        names.update(f"{kind}Tensor_{name}" for kind in ("TH", "THC") for name in _FORWARDED)
    # The headers for PyTorch 1.x paste these names together.
    for name in re.findall(r"##Blas_(\w+)", text):
        names.update((f"THFloatBlas_{name}", f"THDoubleBlas_{name}"))
    for name in re.findall(r"THCudaBlas_##P##(\w+)", text):
        names.update((f"THCudaBlas_S{name}", f"THCudaBlas_D{name}"))
    return names
