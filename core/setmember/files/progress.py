"""The progress bar of a long read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

DELAY = 1.0
"""Seconds before the bar appears, so that a quick read shows none."""


def progress_bar(
    path: str, shown: bool, rows: int | None, over: Iterable[Any] | None = None
) -> Any:
    return tqdm(
        over,
        desc=f"Reading {Path(path).name}",
        total=rows,
        unit=" rows",
        unit_scale=True,
        delay=DELAY,
        leave=False,
        disable=not shown,
    )
