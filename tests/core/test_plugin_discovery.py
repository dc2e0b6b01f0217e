"""Entry points, lazy imports and `sm.register`."""

import json
import os
import subprocess
import sys
from types import ModuleType

import pytest

import setmember as sm

PROBLEM = sm.Problem.from_pairs([1], [0], sm.Box(1))
OFFER = """import setmember as sm
@sm.hookimpl
def {hook}():
    return [{backend}]
"""


def offer(name):
    backend = f"sm.Backend({name!r}, lambda group: [[0.25]], 'feasibility')"
    return OFFER.format(hook="setmember_backends", backend=backend)


BROKEN = {
    "a_missing_library": ("import no_such_library", "no_such_library"),
    "b_syntax": ("def (", "SyntaxError"),
    "c_exits": ("raise SystemExit('no licence')", "no licence"),
    "d_misspelt": (OFFER.format(hook="setmember_backend", backend=""), "setmember_backend"),
    "e_raises": (OFFER.format(hook="setmember_backends", backend="1 / 0"), "ZeroDivisionError"),
    "f_not_a_backend": (OFFER.format(hook="setmember_backends", backend="3"), "not a Backend"),
    "g_usurper": (offer("daqp"), "'daqp' is taken"),
    "h_empty": ("", "hookimpl"),
}


def in_fresh_process(code, path=""):
    done = subprocess.run(
        [sys.executable, "-c", f"import json, sys, setmember as sm\n{code}"],
        env={**os.environ, "PYTHONPATH": str(path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_broken_plugins_are_named_and_stop_no_other(tmp_path):
    sources = {name: source for name, (source, _) in BROKEN.items()} | {"z_good": offer("good")}
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    metadata = tmp_path / "strangers-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: strangers\nVersion: 1.0\n")
    entries = "".join(f"{name} = {name}\n" for name in sources)
    (metadata / "entry_points.txt").write_text(f"[setmember]\n{entries}")
    thetas, message = in_fresh_process(
        """
problem = sm.Problem.from_pairs([1], [0], sm.Box(1))
thetas = [sm.estimate(problem, backend=name)[0].theta.item() for name in ("daqp", "good")]
try:
    sm.estimate(problem, backend="wanted")
except sm.InputError as error:
    print(json.dumps([thetas, str(error)]))
""",
        tmp_path,
    )
    assert thetas == [0, 0.25]
    reports = {part.split("'")[0]: part for part in message.split("plugin '")[1:]}
    assert set(reports) == set(BROKEN)
    for name, (_, reason) in BROKEN.items():
        assert reason in reports[name]


def test_libraries_load_only_when_they_solve():
    heavy = {"scipy", "cvxpy", "osqp", "clarabel", "highspy", "pandas", "matplotlib", "click"}
    imported, solved, after_osqp = in_fresh_process("""
stages = [list(sys.modules)]
problem = sm.Problem.from_pairs([1, 1, 1, 1], [0, 0, 0, 1.5], sm.Box(1))
for backend in ("daqp", "osqp"):
    sm.estimate(problem, backend=backend)
    stages.append(list(sys.modules))
print(json.dumps(stages))
""")
    assert not (heavy | {"setmember_plugins"}) & set(imported)
    assert not heavy & set(solved)
    assert heavy & set(after_osqp) == {"osqp", "scipy"}


def test_the_built_in_backends_declare_their_objectives():
    expected = dict.fromkeys(["daqp", "osqp", "clarabel", "cvxpy", "textbook"], "least-squares")
    expected |= {"highs": "feasibility", "ols": "unconstrained"}
    assert {name: sm.available_backends()[name].objective for name in expected} == expected


def plugin(name, value=0.0):
    backend = sm.Backend(name, lambda group: [[value]], "feasibility")
    module = ModuleType("notebook")
    module.setmember_backends = sm.hookimpl(lambda: [backend])
    return module


def test_registering_again_replaces_and_unregistering_removes():
    try:
        for value in (0.25, 0.5):
            sm.register(plugin("mine", value))
            assert sm.estimate(PROBLEM, backend="mine")[0].theta.item() == value
    finally:
        sm.unregister("notebook")
    assert "mine" not in sm.available_backends()


def test_a_refused_plugin_leaves_no_trace():
    before = sm.available_backends()
    with pytest.raises(sm.InputError, match=r"'notebook'.*'daqp' is taken"):
        sm.register(plugin("daqp"))
    assert sm.available_backends() == before


def test_a_refused_replacement_keeps_the_earlier_plugin():
    sm.register(plugin("mine", 0.25))
    try:
        with pytest.raises(sm.InputError, match="taken"):
            sm.register(plugin("daqp"))
        assert sm.estimate(PROBLEM, backend="mine")[0].theta.item() == 0.25
    finally:
        sm.unregister("notebook")


def test_an_installed_plugin_can_be_removed_before_any_use():
    names = in_fresh_process("sm.unregister('obe'); print(json.dumps([*sm.available_backends()]))")
    assert "daqp" in names
    assert "obe" not in names
