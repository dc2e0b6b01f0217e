"""How long the command takes beside what any Python tool must do, as ratios in one run.

python benchmarks/ratios/command_line.py [ROWS]
"""

import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from tables import table

REPEATS = 5
SETMEMBER = shutil.which("setmember", path=sysconfig.get_path("scripts")) or "setmember"


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(case: str, arguments: list[str], peer: str, target: float) -> list[object]:
    """The medians of alternating runs, after one run of each has warmed the caches."""
    commands = [SETMEMBER, *arguments], [sys.executable, "-c", peer]
    runs = [[seconds(command) for command in commands] for _ in range(REPEATS + 1)][1:]
    own, other = map(statistics.median, zip(*runs, strict=True))
    return [case, f"{own:.2f} s", f"{other:.2f} s", f"{own / other:.2f}", target]


def comparisons(rows: int) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        # Both sides run from bytecode, as installed packages do, even in an editable checkout.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
        yield compare("`--help`, against importing numpy", ["--help"], "import numpy", 3)
        exact, logged = (str(Path(folder, name)) for name in ("exact.csv", "logged.csv"))
        seconds([SETMEMBER, "simulate", "--steps", str(rows), "--out", exact])
        # A logger's short numbers are the quickest for pandas, so the hardest comparison.
        log = pd.read_csv(exact).round(3)
        log.insert(0, "time", log.index / 100)
        log.to_csv(logged, index=False)
        for case, path, noise in (
            ("17 digits", exact, "1"),
            ("3 decimals and a time column", logged, "1.01"),
        ):
            yield compare(
                f"`fit`, {rows:,} rows, {case}, against reading them with pandas",
                ["fit", path, "--mode", "mode", "--noise", noise],
                f"import pandas; pandas.read_csv({path!r})",
                1.5,
            )


if __name__ == "__main__":
    count = int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_000_000
    table(["case", "setmember", "peer", "ratio", "at most"], comparisons(count))
