"""Runs both experiments and writes them out, as pictures, tables and a summary."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from setmember.arrays import Array
from setmember.paper import experiments, figures
from setmember.paper.experiments import CHECKPOINTS, SETTLED, STEPS, Comparison, Switching
from setmember.writing import whole_files

_TABLES = ("figure1.csv", "figure2a.csv", "figure2b.csv", "figure2c.csv")


def reproduce(folder: Path, seeds: Sequence[int], progress: bool = False) -> str:
    """Writes the figures and their data to `folder`, and returns what they show."""
    comparisons, switchings = [], []
    with whole_files(folder, [*_TABLES, "figure1.png", "figure2.png"]) as drafts:
        for seed in tqdm(seeds, unit=" seeds", leave=False, disable=not progress):
            comparisons.append(experiments.compare_with_ols(seed))
            switchings.append(experiments.run_algorithm_1(seed))
        for name, table in zip(_TABLES, _tables(seeds, comparisons, switchings), strict=True):
            table.to_csv(drafts[name])
        figures.figure_1(comparisons).savefig(drafts["figure1.png"])
        figures.figure_2(switchings).savefig(drafts["figure2.png"])
    return _summary(comparisons, switchings)


def _tables(
    seeds: Sequence[int], comparisons: list[Comparison], switchings: list[Switching]
) -> list[pd.DataFrame]:
    def table(steps: Array, **columns: Array) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([list(seeds), steps.tolist()], names=["seed", "step"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    constrained, ols = map(np.array, zip(*comparisons, strict=True))
    errors, modes, norms = map(np.array, zip(*(run[:3] for run in switchings), strict=True))
    names, steps = np.array(["A1", "A2", "A3", "A4"]), np.arange(1, STEPS + 1)
    return [
        table(CHECKPOINTS, set_membership=constrained, ols=ols),
        table(steps, **{name: errors[..., k] for k, name in enumerate(names)}),
        table(steps, mode=names[modes]),
        table(steps, norm=norms),
    ]


def _summary(comparisons: list[Comparison], switchings: list[Switching]) -> str:
    constrained, ols = np.median(comparisons, axis=0)[:, -1]
    settled = sum(experiments.settled_on(0, run.modes) for run in switchings)
    proved = sum(0 in run.proved_stable for run in switchings)
    peak = np.median([run.norms.max() for run in switchings])
    return (
        f"Figure 1: after {STEPS} steps the median error is {constrained:.3f} for estimator (4) "
        f"and {ols:.3f} for ordinary least squares.\n"
        f"Figure 2: the last {SETTLED} choices are all A1 in {settled} of {len(switchings)} runs, "
        f"and A1 is proved stable in {proved}.\n"
        f"The median peak of the state's norm is {peak:.0f}."
    )
