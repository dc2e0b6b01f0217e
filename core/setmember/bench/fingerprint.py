"""Digests of code and data, which tell a rerun what has changed."""

import ast
import hashlib
import marshal
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_CORE = Path(__file__).resolve().parents[1]
_NOT_IN_A_SOLVE = {"bandits", "bench", "cli", "files", "paper", "plots", "sklearn.py", "testing"}
_LIBRARIES = tuple(
    Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")
)


def digest(*values: Any) -> str:
    """Follows functions to their source files, and to the values that they have captured."""
    summary = hashlib.sha256()
    for piece in _pieces(values, {}):
        summary.update(hashlib.sha256(piece).digest())
    return summary.hexdigest()[:16]


def core_digest() -> str:
    """The core does part of every backend's work."""
    sources = sorted(_CORE.rglob("*.py"))
    used = [path for path in sources if path.relative_to(_CORE).parts[0] not in _NOT_IN_A_SOLVE]
    return digest([path.read_bytes() for path in used])


def _pieces(value: Any, seen: dict[Any, Any]) -> Iterator[bytes]:
    if isinstance(value, bytes):
        yield value
    elif value is None or isinstance(value, str | int | float | np.generic | Path):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield repr((value.shape, value.dtype)).encode() + value.tobytes()
    elif id(value) not in seen:
        seen[id(value)] = value
        yield type(value).__name__.encode()
        for part in _parts(value, seen):
            yield from _pieces(part, seen)


def _parts(value: Any, seen: dict[Any, Any]) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Set):
        return sorted(map(digest, value))
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, ModuleType):
        path = getattr(value, "__file__", None)
        return [value.__name__, *(_sources(Path(path), seen) if path else ())]
    if isinstance(value, FunctionType):
        code = value.__code__
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        captured += [value.__qualname__, value.__defaults__, value.__kwdefaults__]
        if Path(code.co_filename).is_file():
            return [*captured, *_sources(Path(code.co_filename), seen)]
        # Typed into a notebook: its code and the globals that it names are all there is.
        named = [value.__globals__.get(name) for name in code.co_names]
        return [*captured, marshal.dumps(code, 2), *named]
    if isinstance(value, type):
        return [value.__qualname__]
    if type(value).__module__.startswith("setmember."):
        return [getattr(value, "__dict__", None)]
    methods = [member for member in vars(type(value)).values() if isinstance(member, FunctionType)]
    return [_state(value), *methods]


def _state(value: Any) -> Any:
    """What pickle would keep, since a table's or a generator's data are not in its `__dict__`."""
    try:
        reduced = value.__reduce_ex__(4)
    except TypeError:
        return getattr(value, "__dict__", None)
    if isinstance(reduced, str):
        return reduced
    return [reduced[1:3], *(list(items or ()) for items in reduced[3:5])]


def _sources(path: Path, seen: dict[Any, Any]) -> Iterator[bytes]:
    """A file, then those that it imports from its own package or from outside any library."""
    path = path.resolve()
    if path in seen or not path.is_file():
        return
    seen[path] = None
    yield (source := path.read_bytes())
    if path.suffix != ".py" or path.is_relative_to(_CORE):
        return
    top = path
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    for imported in _imported_files(path, source, top.parent):
        if imported.is_relative_to(top) or not any(
            map(imported.is_relative_to, (_CORE, *_LIBRARIES))
        ):
            yield from _sources(imported, seen)


def _imported_files(path: Path, source: bytes, root: Path) -> Iterator[Path]:
    """Read from the syntax, as backends import inside their functions."""
    for node in ast.walk(ast.parse(source)):
        roots = (
            [root, *map(Path, sys.path)] if isinstance(node, ast.Import | ast.ImportFrom) else []
        )
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = node.module or ""
            names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
            roots = [path.parents[node.level - 1]] if node.level else roots
        else:
            continue
        for name in names:
            stems = [folder.joinpath(*name.split(".")) for folder in roots]
            files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
            if found := next(filter(Path.is_file, files), None):
                yield found.resolve()
