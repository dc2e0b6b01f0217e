"""Counting wrong rows, against trying every choice."""

from itertools import combinations

import numpy as np
import pytest

from setmember.estimation.outliers.footprints import Footprints

READS = [[0], [0, 1], [-2, -1, 0, 1], [-3, 0, 1], [-5, -2, -1, 0, 1]]


def all_fewest(pairs, reads):
    rows = sorted({pair + read for pair in pairs for read in reads})
    for count in range(len(pairs) + 1):
        choices = combinations(rows, count)
        hits = [c for c in choices if all(any(row - t in reads for row in c) for t in pairs)]
        if hits:
            return hits
    raise AssertionError


@pytest.mark.parametrize("reads", READS, ids=str)
def test_the_fewest_rows_and_where_they_can_be(reads):
    rng, footprints = np.random.default_rng(0), Footprints(reads)
    for _ in range(40):
        pairs = rng.choice(14, rng.integers(7), replace=False).tolist()
        choices = all_fewest(pairs, reads)
        assert tuple(sorted(footprints.fewest_rows(pairs))) in choices
        assert set(footprints.possible_rows(pairs)) >= {row for c in choices for row in c}


def test_one_wrong_state_can_only_be_its_own_row():
    assert Footprints([-3, -1, 0, 1]).possible_rows([9, 10, 11]).tolist() == [10]


@pytest.mark.parametrize("reads", READS, ids=str)
@pytest.mark.parametrize("count", [2, 7, 60, 500])
def test_groups_share_no_row(reads, count):
    pairs = np.sort(np.random.default_rng(0).choice(400, 350, replace=False))
    footprints = Footprints(reads)
    groups = footprints.groups(pairs, count)
    rows = np.concatenate([footprints.rows_of(pairs[group]) for group in groups])
    assert (len(groups), len(rows)) == (count, len(set(rows)))
    if count < 10:
        assert min(map(len, groups)) > 0.5 * len(pairs) / count
