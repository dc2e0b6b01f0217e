"""Descends from a few structures, changing one thing at a time, and ranks all that it met."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from tqdm import tqdm

from setmember.model.record import Record
from setmember.structure.candidate import Candidate, Structure
from setmember.structure.delays import likely_delays
from setmember.structure.noisy_sensor import MOST_PLANT_LAGS, SensorScorer
from setmember.structure.scorer import Scorer
from setmember.structure.spikes import without_spikes
from setmember.structure.window import excerpts, widest_pairs

_FIRST_LAGS = (1, 2, 4, 8)
_DEPTHS = (1, 2, 3, 4, 5, 6, 8, 10, 12)
# Fits to the whole horizon cost as much as fifty by least squares, so only the best get one.
_REFINED = 4
# Seconds before the progress bar appears, so that a quick search shows none.
_QUIET = 1.0


class Search:
    """The search over one set of records."""

    @np.errstate(all="ignore")
    def __init__(self, records: Sequence[Record], horizon: int) -> None:
        records = excerpts(records, horizon)
        # Without the delays, the answer to a rare step would pass for a spike.
        delays = likely_delays(records)
        records = [without_spikes(record, delays) for record in records]
        self._delays = likely_delays(records)
        widest, self._pairs = widest_pairs(records, horizon, max(self._delays, default=0))
        precision = max(record.precision for record in records)
        self._scorer = Scorer(self._pairs, widest, horizon, precision)

    @np.errstate(all="ignore")
    def candidates(self, progress: bool = False) -> list[Candidate]:
        """The structures that were tried on the readings as they are, best first."""
        scorer, delays = self._scorer, self._delays
        firsts = [Structure(lags, lags * bool(delays), delays, True) for lags in _FIRST_LAGS]
        firsts.append(Structure(1, int(bool(delays)), (0,) * len(delays), True))
        with tqdm(
            desc="Choosing a structure",
            total=len(firsts) + 2 * _REFINED,
            delay=_QUIET,
            leave=False,
            disable=not progress,
        ) as bar:
            for first in firsts:
                _descend(scorer, first)
                bar.update()
            for structure in _finalists(scorer):
                scorer.refine(structure)
                bar.update()
        return sorted(scorer.scored.values(), key=lambda candidate: candidate.score)

    @np.errstate(all="ignore")
    def behind_noisy_sensor(self, best: Candidate) -> list[Structure]:
        """Small structures that, with sensor noise, do better than `best`.

        There is at most one for each number of lags, and the best comes first.
        """
        scorer = SensorScorer(self._pairs, self._scorer, min(best.lags, MOST_PLANT_LAGS))
        for first in range(1, MOST_PLANT_LAGS + 1):
            structure = Structure(first, min(first, best.input_lags), best.delays, True)
            if math.isfinite(scorer.score(structure)):
                _descend(scorer, structure)
        if not scorer.scored:
            return []
        to_beat = scorer.score_without_sensor_noise(Structure(*best[:4]))
        return [each for each in _best_by_lags(scorer) if scorer.score(each) < to_beat]


def _descend(scorer: Scorer | SensorScorer, structure: Structure) -> None:
    before = None
    while structure != before:
        before = structure
        for i in range(len(structure.delays)):
            structure = min(
                structure, *_delays(structure, i, scorer.widest.reach), key=scorer.score
            )
        lags = (structure._replace(lags=depth) for depth in _DEPTHS)
        structure = min(structure, *lags, key=scorer.score)
        input_lags = (structure._replace(input_lags=depth) for depth in _DEPTHS)
        structure = min(structure, *input_lags, key=scorer.score)
        structure = min(structure, *_neighbours(structure), key=scorer.score)


def _delays(structure: Structure, i: int, reach: int) -> Iterator[Structure]:
    """Other delays of input `i`: the short ones, and those near its present one."""
    delays, near = structure.delays, structure.delays[i] + np.arange(-4, 5)
    for delay in sorted({*range(-1, min(reach, _DEPTHS[-1]) + 1), *near.tolist()}):
        yield structure._replace(delays=(*delays[:i], delay, *delays[i + 1 :]))


def _neighbours(structure: Structure) -> Iterator[Structure]:
    """Small changes that help only together, such as one more input lag at the recent end."""
    lags, input_lags, delays, _ = structure
    ends = (0, 0), (1, 0), (1, -1), (-1, 0), (-1, 1)
    for more, (wider, later), offset in product((-1, 0, 1), ends, (False, True)):
        moved = tuple(delay + later for delay in delays)
        yield Structure(lags + more, input_lags + wider, moved, offset)


def _best_by_lags(scorer: Scorer | SensorScorer) -> list[Structure]:
    by_lags: dict[int, Structure] = {}
    for structure in sorted(scorer.scored, key=scorer.score):
        by_lags.setdefault(structure.lags, structure)
    return list(by_lags.values())


def _finalists(scorer: Scorer) -> list[Structure]:
    """The best with each number of lags: of the best numbers, and of the fewest.

    Sensor noise biases least squares most where the lags are few.
    """
    ranked = _best_by_lags(scorer)
    return list(dict.fromkeys(ranked[:_REFINED] + sorted(ranked)[:_REFINED]))
