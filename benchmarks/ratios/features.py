"""Every feature and interface on unusual inputs, at two sizes.

Usage: [ALL_THREADS=1] python benchmarks/ratios/features.py [inputs features interfaces]
"""

import sys
import tempfile
import tracemalloc
from contextlib import suppress
from functools import partial
from pathlib import Path

from tables import table
from timing import seconds, shown

# isort: split
import numpy as np
from click.testing import CliRunner

import setmember as sm
from setmember.cli import main
from setmember.sklearn import SetMembershipRegressor

sys.path.insert(0, str(Path(__file__).parents[1]))
from workloads import FEATURES, INPUTS, N, fit, pairs, stream

HEADER = [f"n = {N:,}", "× `lstsq`", f"n = {10 * N:,}", "× `lstsq`", "time grows", "memory grows"]


def peak(work):
    tracemalloc.start()
    work()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def at_two_sizes(make, work):
    cells, times, peaks = [], [], []
    for given in (make(N), make(10 * N)):
        work(given)
        times.append(seconds(partial(work, given), 0.2))
        peaks.append(peak(partial(work, given)))
        plain = seconds(partial(np.linalg.lstsq, given["X"], given["Y"]), 0.05)
        cells += [shown(times[-1]), f"{times[-1] / plain:.1f}"]
    return [*cells, f"{times[1] / times[0]:.1f}×", f"{peaks[1] / peaks[0]:.1f}×"]


def inputs():
    table(["input", *HEADER], ([name, *at_two_sizes(make, fit)] for name, make in INPUTS.items()))


def features():
    rows = ([name, *at_two_sizes(pairs, work)] for name, work in FEATURES.items())
    table(["fit and", *HEADER], rows)


def interfaces():
    """The command runs in this process, from a .npy file, so that start-up and parsing drop out."""

    def regressor(given):
        with suppress(sm.InconsistentData):
            SetMembershipRegressor(given["noise"], fit_intercept=False).fit(given["X"], given["Y"])

    def row(name, folder):
        given = INPUTS[name](N)
        X, Y, noise = given["X"], given["Y"], given["noise"]
        works = [partial(fit, given), partial(regressor, given), partial(stream, given, 1000)]
        if isinstance(noise, sm.Box) and X.shape == Y.shape:
            # Separate pairs make a trajectory if a missing row follows each.
            np.save(folder / "x.npy", np.stack([X, Y, np.nan * X], axis=1).reshape(-1, X.shape[1]))
            arguments = ["fit", str(folder / "x.npy"), "--noise", str(noise.upper.max()), "--json"]
            works.append(partial(command, arguments))
        return [name, *(shown(seconds(work, 0.2)) for work in works), ""][:5]

    def command(arguments):
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, result.output

    names = [name for name in INPUTS if name not in ("100 modes", "prior", "inconsistent")]
    with tempfile.TemporaryDirectory() as folder:
        header = ["input", "Python", "scikit-learn", "online, blocks of 1,000", "command line"]
        table(header, (row(name, Path(folder)) for name in names))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (inputs, features, interfaces)}
    for name in sys.argv[1:] or parts:
        parts[name]()
