"""Facts about the machine and the process that a trial runs in."""

import ctypes
import gc
import os
import platform
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import psutil

_LINUX = sys.platform == "linux"
_SCHEDULER_STATISTICS = Path("/proc/thread-self/schedstat")
_YARDSTICK_RUNS = 10


@cache
def describe_machine() -> dict[str, Any]:
    model = _LINUX and re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return {
        "host": platform.node(),
        "cpu": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "memory": psutil.virtual_memory().total,
        "system": f"{platform.system()} {platform.release()}",
    }


def versions(distributions: Iterable[str]) -> dict[str, str | None]:
    """None for one that is not installed."""
    found: dict[str, str | None] = {"python": platform.python_version()}
    for name in ("setmember", "numpy", "scipy", *distributions):
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            found[name] = None
    return found


def yardstick() -> float:
    """Seconds for a fixed mix of Python and small matrices: the processor's pace just now."""
    matrix, times = np.linspace(0, 1, 2000).reshape(4, 500), []
    for _ in range(_YARDSTICK_RUNS):
        start = perf_counter()
        for _ in range(10):
            gram = matrix @ matrix.T + np.eye(4)
            sorted(np.abs(np.linalg.solve(gram, matrix[:, :20])).max(axis=0).tolist())
        times.append(perf_counter() - start)
    return min(times)


def seconds_waited() -> float:
    """How long this thread has been ready to run without a processor. Only Linux can tell."""
    try:
        return int(_SCHEDULER_STATISTICS.read_bytes().split()[1]) / 1e9
    except OSError:
        return 0.0


class PeakMemory:
    """How far resident memory rises from now on, C libraries included. Only Linux can tell."""

    def __init__(self) -> None:
        self._start: int | None = None
        gc.collect()
        if _LINUX and os.access("/proc/self/clear_refs", os.W_OK):
            # Memory that malloc has kept from earlier trials would be reused unseen.
            if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
                trim(0)
            Path("/proc/self/clear_refs").write_text("5")
            self._start = _high_water_mark()

    def growth(self) -> int | None:
        return None if self._start is None else max(_high_water_mark() - self._start, 0)


def _high_water_mark() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
