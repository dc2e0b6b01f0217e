"""Runs a trial by its name, such as "queries:17", and says how it ended."""

import importlib
import itertools
import pkgutil
import traceback
import warnings
import zlib
from typing import NamedTuple

import numpy as np

import setmember as sm
from fuzz import features
from fuzz.oracle import Undecided

FEATURES = {
    module.name: importlib.import_module(f"{features.__name__}.{module.name}")
    for module in pkgutil.iter_modules(features.__path__)
}


class Outcome(NamedTuple):
    kind: str
    """ "right", "refused" (a clear error on extreme data), "undecided" (the oracle failed),
    "loud" (an error on ordinary data, or a crash) or "wrong" (a false answer)."""
    detail: str = ""

    @property
    def failed(self):
        return self.kind in ("loud", "wrong")


def is_extreme(name):
    """Every third seed draws data at the limits of floating point."""
    return int(name.split(":")[1]) % 3 == 2


def trial_names(chosen, first_seed=0):
    """An endless list of trials, in which each feature comes as often as its weight says."""
    for turn in itertools.count():
        for feature in chosen:
            weight = FEATURES[feature].WEIGHT
            for seed in range(turn * weight, (turn + 1) * weight):
                yield f"{feature}:{first_seed + seed}"


def run(name):
    feature, seed = name.split(":")
    rng = np.random.default_rng([zlib.crc32(feature.encode()), int(seed)])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("ignore", sm.RefutedModelWarning)
            FEATURES[feature].trial(rng, is_extreme(name))
    except Undecided:
        return Outcome("undecided", traceback.format_exc())
    except (AssertionError, sm.InconsistentData):
        return Outcome("wrong", traceback.format_exc())
    except sm.SetMemberError:
        return Outcome("refused" if is_extreme(name) else "loud", traceback.format_exc())
    except Exception:
        return Outcome("loud", traceback.format_exc())
    return Outcome("right")
