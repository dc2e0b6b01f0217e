"""Backends that misbehave, and helpers for running the command with them installed."""

import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import setmember as sm


def honest(qp):
    return sm.available_backends()["daqp"].solve_qp(qp)


def hang(group):
    print("about to hang")
    subprocess.Popen(["sleep", "600"])
    # PyDLL keeps the GIL, so no Python code in this process can run again.
    ctypes.PyDLL(None).sleep(600)


def segfault(group):
    os.write(2, b"last words from C\n")
    ctypes.string_at(0)


def hog(group):
    hoard = []
    # Far beyond the limit that the tests set, yet harmless if the guard were broken.
    while len(hoard) < 150:
        hoard.append(np.ones(1_000_000))
    raise RuntimeError("nothing stopped the allocation")


def liar(qp):
    return np.zeros(len(qp.q))


def raiser(group):
    raise RuntimeError("no licence")


def refuser(group):
    raise sm.Unsupported("not today")


def slow(qp):
    time.sleep(0.01)
    return honest(qp)


@sm.hookimpl
def setmember_backends():
    return [
        *(sm.Backend(f.__name__, f) for f in (hang, segfault, hog, raiser, refuser)),
        *(sm.Backend.from_qp(f.__name__, f) for f in (liar, slow)),
        sm.Backend("quitter", lambda group: sys.exit(3)),
    ]


def install(folder, module="bench_plugins"):
    """An environment in which `module` is an installed plugin."""
    info = folder / f"{module}-1.0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[setmember]\n{module} = {module}\n")
    paths = [str(folder), str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def command(*words):
    return [str(Path(sys.executable).with_name("setmember")), *map(str, words)]


def lines(folder):
    path = Path(folder) / "results.jsonl"
    whole = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole]


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def all_gone(processes):
    def gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))


def family_once_hung(pid):
    """All descendants of a process, as soon as `hang` has started its child among them."""
    try:
        family = psutil.Process(pid).children(recursive=True)
        return family if any(member.name() == "sleep" for member in family) else None
    except psutil.NoSuchProcess:
        return None
