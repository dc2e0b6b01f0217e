"""Imports point one way, in the order of the table in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORE = ROOT / "core" / "setmember"
SOLVERS = {"clarabel", "cvxpy", "daqp", "highspy", "osqp", "setmember_plugins"}


def imports():
    """Each file of the core with each module that it imports, inside functions too."""
    for file in sorted(CORE.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{file} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield file.relative_to(CORE), (prefix + alias.name).split(".")


def test_a_layer_imports_only_from_those_before_it():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    folders = " ".join(re.findall(r"^\|([^|]*)\|", page, re.MULTILINE))
    layers = ["arrays", "exit_codes", *re.findall(r"`(\w+)(?:/|\.py)`", folders)]
    layers += ["public", "__init__", "__main__"]
    for file, module in imports():
        if module[0] == "setmember":
            own = file.parts[0].removesuffix(".py")
            used = module[1] if module[1:] and module[1] in layers else "__init__"
            assert layers.index(used) <= layers.index(own), f"{file} imports {'.'.join(module)}"


def test_the_core_imports_each_solver_in_one_place():
    found = {(file.as_posix(), module[0]) for file, module in imports() if module[0] in SOLVERS}
    assert found == {("geometry/programs.py", "daqp"), ("control/inequality.py", "cvxpy")}


def test_only_the_engine_and_the_sets_know_of_blocks_and_sessions():
    inner = ("blocks", "constraints", "coordinates.frames", "samples", "solving.session")
    for file, module in imports():
        if file.parts[0] not in ("engine", "sets") and module[:2] == ["setmember", "engine"]:
            assert not ".".join(module[2:]).startswith(inner), f"{file} imports {module}"


def test_no_algorithm_asks_for_the_kind_of_a_noise_set():
    asks = re.compile(r"isinstance\(.*\b(Box|Polytope|Ellipsoid)\b")
    for folder in ("engine", "sets", "estimation", "online"):
        for file in (CORE / folder).rglob("*.py"):
            assert not asks.search(file.read_text(encoding="utf-8")), file
