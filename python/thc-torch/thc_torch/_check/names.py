"""Lists the names that Python source takes from other packages."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple


class Use(NamedTuple):
    line: int
    # In full, as in torch.nn.functional.relu.
    name: str
    # The code has another way where the name is missing.
    is_guarded: bool


def uses_in(tree: ast.AST) -> list[Use]:
    imported = {alias: name for node in ast.walk(tree) for alias, name, _ in _imports(node)}
    # A name that also means something else here cannot be followed.
    for node in ast.walk(tree):
        is_bound = isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        if is_bound or isinstance(node, (ast.arg, ast.FunctionDef, ast.ClassDef)):
            imported.pop(getattr(node, "id", None) or getattr(node, "arg", None) or getattr(node, "name", ""), None)
    return list(_uses(tree, imported))


def assigned_in(tree: ast.AST) -> set[str]:
    """What the project itself adds to a package, as in `np.float = float`."""
    imported = {alias: name for node in ast.walk(tree) for alias, name, _ in _imports(node)}
    stores = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return {_full_name(node, imported) for node in stores} - {""}


def _imports(node: ast.AST) -> Iterator[tuple[str, str, str]]:
    """The name that it binds, what that stands for, and what it imports. A relative import stands for nothing."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top, alias.name
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            name = "" if node.level else f"{node.module}.{alias.name}".replace(".*", "")
            yield alias.asname or alias.name, name, name


def _uses(tree: ast.AST, imported: dict[str, str]) -> Iterator[Use]:
    pending = [(tree, False)]
    while pending:
        node, is_guarded = pending.pop()
        names = [name for _, _, name in _imports(node)] or [_full_name(node, imported)]
        if any(names):
            yield from (Use(getattr(node, "lineno", 1), name, is_guarded) for name in names)
        else:
            pending += [(child, is_guarded or _is_guard(node)) for child in ast.iter_child_nodes(node)]


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        caught = "".join(ast.dump(handler.type) if handler.type else "'Exception'" for handler in node.handlers)
        return any(name in caught for name in ("ImportError", "ModuleNotFoundError", "AttributeError", "'Exception'"))
    tests = ("version", "hasattr", "'py2'", "'py3'", "platform")
    return isinstance(node, (ast.If, ast.IfExp)) and any(word in ast.dump(node.test).lower() for word in tests)


def _full_name(node: ast.AST, imported: dict[str, str]) -> str:
    path = []
    while isinstance(node, ast.Attribute):
        path.append(node.attr)
        node = node.value
    start = imported.get(node.id) if isinstance(node, ast.Name) and path else None
    return ".".join([start, *reversed(path)]) if start else ""
