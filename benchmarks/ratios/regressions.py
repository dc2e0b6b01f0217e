"""Whether planted regressions are caught, and nothing else.

python benchmarks/ratios/regressions.py compare   # ten runs of the same code, then slower
python benchmarks/ratios/regressions.py asv       # the example plugin's asv, over two commits
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

from tables import table

import setmember as sm
from setmember.bench import compare, run

ROOT = Path(__file__).parents[2]
SOLVERS = ("daqp", "osqp")
RUNS_OF_THE_SAME_CODE, SLOWED_RUNS, SLOWDOWN = 10, 3, 1.3


def slowed(solve_qp, factor, qp):
    start = perf_counter()
    answer = solve_qp(qp)
    end = start + factor * (perf_counter() - start)
    while perf_counter() < end:
        pass
    return answer


class Slowed:
    def __init__(self, factor):
        self.factor = factor

    @sm.hookimpl
    def setmember_backends(self):
        solve = {name: sm.available_backends()[name].solve_qp for name in SOLVERS}
        return [
            sm.Backend.from_qp(f"my-{n}", partial(slowed, f, self.factor)) for n, f in solve.items()
        ]


def compared_runs(folder):
    for number, factor in enumerate([1] * (1 + RUNS_OF_THE_SAME_CODE) + [SLOWDOWN] * SLOWED_RUNS):
        sm.register(Slowed(factor), "slowed")
        run("smoke", folder / str(number), backends=[f"my-{name}" for name in SOLVERS])
        if number:
            found = compare(folder / "0", folder / str(number))
            ratios = [cell.text for line in found.table.lines for cell in line[-2:]]
            yield factor, *ratios, " ".join(found.worse) or "none"


def plugin_asv(folder):
    def call(*words):
        subprocess.run(words, cwd=plugin, check=True, stdout=subprocess.DEVNULL)

    def commit(message):
        call("git", "add", "-A")
        call("git", "-c", "user.name=nobody", "-c", "user.email=", "commit", "-m", message)

    plugin = Path(shutil.copytree(ROOT / "examples" / "setmember-piqp", folder / "plugin"))
    call("git", "init", "-q")
    commit("As it is")
    source = plugin / "setmember_piqp.py"
    solve = "    status = solver.solve()\n"
    source.write_text(source.read_text().replace(solve, 3 * solve))
    commit("Solve each program three times")
    # The plugin must get this setmember, not one from an index.
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    (folder / "constraints.txt").write_text(f"setmember @ {wheel.as_uri()}\n")
    os.environ["PIP_CONSTRAINT"] = str(folder / "constraints.txt")
    call(sys.executable, "-m", "asv", "machine", "--yes")
    done = subprocess.run([sys.executable, "-m", "asv", "continuous", "HEAD~", "HEAD"], cwd=plugin)
    print(f"asv exited with {done.returncode}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["asv"]:
            plugin_asv(Path(scratch))
        else:
            ratios = [f"{name}, {time}" for name in SOLVERS for time in ("whole", "solver's")]
            table(["planted", *ratios, "alarms"], compared_runs(Path(scratch)))
