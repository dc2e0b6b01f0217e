"""The programs that a QP backend is handed, as files that other tools can read."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from setmember.backends.interface import QP
from setmember.bench.cases import Suite
from setmember.bench.judging.tasks import TASKS, outcome_of
from setmember.bench.running.entrants import find_backend
from setmember.bench.suites import choose_cases, find_suite
from setmember.engine.tolerances import TOLERANCE
from setmember.model.errors import InputError, SetMemberError
from setmember.writing import whole_file, whole_files


class Exported(NamedTuple):
    case: str
    files: list[Path]
    """In the order in which the backend got them."""
    fault: str | None
    """Why the backend did not get to the end, if it did not."""


def write_program(program: QP, path: str | Path) -> None:
    """Writes a program, such as a BackendError's `program`, as .npz, .mat or .mps."""
    if not isinstance(program, QP):
        raise InputError(f"write_program needs a QP, not {program!r:.60}.")
    write = _writer(Path(path).suffix.lower().removeprefix("."))
    with whole_file(path) as draft:
        write(program, draft)


def export(
    suite: str | Path | Suite,
    out: str | Path,
    *,
    format: str = "npz",
    backend: str = "daqp",
    options: dict[str, Any] | None = None,
    task: str = "estimate",
    cases: Sequence[str] | None = None,
    seeds: int = 1,
    tolerance: float = TOLERANCE,
) -> list[Exported]:
    """Runs `backend` on each case in this process, and writes each program before it is solved.

    So the last file of a case holds the program on which the backend failed, even by a crash. The
    arguments are those of `setmember export`.
    """
    write, (method, presolve) = _writer(format), find_backend(backend)
    if method.solve_qp is None or not TASKS[task].accepts(method, presolve):
        raise InputError(f"{backend!r} is handed no programs in the task {task}.")
    exported, stems = [], set[str]()
    for case in choose_cases(find_suite(suite), cases, seeds):
        stem = re.sub(r"[^\w.-]+", "_", case.name).strip(".")
        while stem.lower() in stems:
            stem += "_"
        stems.add(stem.lower())
        recorder, fault = _Recorder(Path(out), f"{stem}-{{:03d}}.{format}", write), None
        try:
            TASKS[task](case.build(), method, presolve, tolerance, options or {}).attempt(recorder)
        except InputError:
            raise
        except SetMemberError as error:
            fault = "{status}: {message}".format(**outcome_of(error))
        if recorder.error:
            raise recorder.error
        exported.append(Exported(case.name, recorder.files, fault))
    return exported


class _Recorder:
    def __init__(self, folder: Path, pattern: str, write: Callable[[QP, Path], None]) -> None:
        self._folder, self._pattern, self._write = folder, pattern, write
        self.files: list[Path] = []
        self.error: OSError | None = None
        """Kept here, as the core would take it for a fault of the backend."""

    def __call__(self, program: QP) -> None:
        name = self._pattern.format(len(self.files) + 1)
        try:
            with whole_files(self._folder, [name]) as drafts:
                self._write(program, drafts[name])
        except OSError as error:
            self.error = error
            raise
        self.files.append(self._folder / name)


def _writer(format: str) -> Callable[[QP, Path], None]:
    writers = {"npz": _write_npz, "mat": _write_mat, "mps": _write_mps}
    if format not in writers:
        raise InputError(f"There is no format {format!r}: choose from {', '.join(writers)}.")
    return writers[format]


def _arrays(program: QP) -> dict[str, Any]:
    return {name: getattr(program, name) for name in ("P", "q", "G", "lower", "upper", "tolerance")}


def _write_npz(program: QP, path: Path) -> None:
    """A sparse matrix goes in as the parts of its csc_matrix, such as G_data."""
    arrays = _arrays(program)
    if not isinstance(program.G, np.ndarray):
        for name in ("P", "G"):
            matrix = arrays.pop(name)
            parts = ("data", "indices", "indptr", "shape")
            arrays |= {f"{name}_{part}": getattr(matrix, part) for part in parts}
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def _write_mat(program: QP, path: Path) -> None:
    from scipy.io import savemat

    savemat(path, _arrays(program), appendmat=False, do_compression=True, oned_as="column")


def _write_mps(program: QP, path: Path) -> None:
    with path.open("w", encoding="ascii") as file:
        file.writelines(f"{line}\n" for line in _mps_lines(program))


def _mps_lines(program: QP) -> Iterator[str]:
    """Free format, with every digit. Constraints are one-sided, since RANGES would round them."""
    from scipy.sparse import csc_matrix, tril

    A, b = program.one_sided()
    A, columns = csc_matrix(A), range(len(program.q))
    yield from ("NAME setmember", "ROWS", " N cost", *(f" L r{i}" for i in range(len(b))))
    yield "COLUMNS"
    for j, cost in enumerate(program.q.tolist()):
        own = slice(A.indptr[j], A.indptr[j + 1])
        yield f" x{j} cost {cost!r}"
        entries = zip(A.indices[own], A.data[own].tolist(), strict=True)
        yield from (f" x{j} r{i} {value!r}" for i, value in entries)
    yield from ("RHS", *(f" rhs r{i} {value!r}" for i, value in enumerate(b.tolist())))
    yield from ("BOUNDS", *(f" FR bound x{j}" for j in columns))
    hessian = tril(csc_matrix(program.P), format="csc").tocoo()
    if hessian.nnz:
        terms = zip(hessian.col, hessian.row, hessian.data.tolist(), strict=True)
        yield from ("QUADOBJ", *(f" x{j} x{i} {value!r}" for j, i, value in terms))
    yield "ENDATA"
