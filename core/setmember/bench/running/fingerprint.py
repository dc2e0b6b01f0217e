"""Digests of code and data, which tell a rerun what has changed."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_CORE = Path(__file__).resolve().parents[2]
_TRIAL = Path(__file__).with_name("trial.py")
_NOT_IN_A_SOLVE = {"bandits", "bench", "cli", "files", "paper", "plots", "sklearn.py", "testing"}
_LIBRARIES = tuple(
    Path(folder).resolve()
    for folder in (
        *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
        # An environment may also see the user's packages, or those of another environment.
        *(entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")),
    )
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


def judge_digest() -> str:
    """What decides a trial's status and measures."""
    sources = [*sorted((_CORE / "bench" / "judging").glob("*.py")), _TRIAL]
    return digest([path.read_bytes() for path in sources])


def _pieces(value: Any, seen: dict[Any, Any]) -> Iterator[bytes]:
    if isinstance(value, bytes):
        yield value
    elif value is None or isinstance(value, str | int | float | np.generic | Path):
        yield repr(value).encode()
    elif type(value) is np.ndarray and not value.dtype.hasobject:
        yield repr((value.shape, value.dtype)).encode() + value.tobytes()
    elif id(value) in seen:
        yield b"seen %d" % seen[id(value)][0]
    else:
        # Holding the value keeps its id from being reused.
        seen[id(value)] = len(seen), value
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
        path = Path(getattr(value, "__file__", None) or "").resolve()
        if path.is_file() and any(map(path.is_relative_to, _LIBRARIES)):
            # Reading all of numpy or pandas would take seconds for each case.
            package = sys.modules.get(value.__name__.partition(".")[0])
            return [value.__name__, getattr(package, "__version__", None), path.read_bytes()]
        return [value.__name__, *_sources(path, seen)]
    if isinstance(value, FunctionType):
        return _function_parts(value, seen)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        return _class_parts(value)
    if type(value).__module__.startswith("setmember."):
        return [getattr(value, "__dict__", None)]
    return [_state(value), type(value)]


def _function_parts(function: FunctionType, seen: dict[Any, Any]) -> list[Any]:
    code, path = function.__code__, Path(function.__code__.co_filename)
    parts = [cell.cell_contents for cell in function.__closure__ or ()]
    parts += [function.__qualname__, function.__defaults__, function.__kwdefaults__]
    parts += _sources(path, seen)
    if function.__module__ == "__main__" or not path.is_file():
        # A script or a notebook sets its globals as it runs, so no file tells what they hold.
        parts += [code, *map(function.__globals__.get, _names(code))]
    return parts


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _class_parts(kind: type) -> list[Any]:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if kind.__module__.partition(".")[0] in {"setmember", *sys.stdlib_module_names}:
        return [kind.__qualname__]
    if file and kind.__module__ != "__main__":
        return [kind.__qualname__, sys.modules[kind.__module__], vars(kind).get("__call__")]
    members = vars(kind).items()
    own = {name: member for name, member in members if name[:2] != "__" or callable(member)}
    return [kind.__qualname__, kind.__bases__, own]


def _state(value: Any) -> Any:
    """What pickle would keep, since a table's or a generator's data are not in its `__dict__`."""
    try:
        reduced = value.__reduce_ex__(4)
    except TypeError:
        return getattr(value, "__dict__", None)
    if isinstance(reduced, str):
        return [reduced, getattr(value, "__wrapped__", None)]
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
    try:
        tree = ast.parse(source)
    except SyntaxError:
        # It fails the trials that import it, if there are any.
        return
    for node in ast.walk(tree):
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
