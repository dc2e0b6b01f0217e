"""Each kind of thing that is stored: how to get its state, and how to build it from that.

A state is a dict of numbers, text, arrays, containers and other kinds. It holds what was given and
what was found; the engine's objects are built anew. Its keys are the format. To add one, give it a
default in the function that builds, so that older files still open; an older setmember refuses a
key that it does not know. Raise VERSION only if a key changes its meaning.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from setmember.bandits.beliefs import Beliefs
from setmember.bandits.cautious import CautiousBandit
from setmember.bandits.greedy import GreedyBandit
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.sensor.result import SensorEstimate
from setmember.fitting.result import Estimate
from setmember.forecasting.monitor import Monitor
from setmember.model.box import Box
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.errors import InputError
from setmember.model.noise import Auto
from setmember.model.parameters import Parameters
from setmember.model.polytope import Polytope
from setmember.model.prior import Prior
from setmember.model.problem import Problem
from setmember.model.sensor_noise import NoNoise
from setmember.online.estimator import OnlineEstimator
from setmember.sets.feasible_set import FeasibleSet
from setmember.storage import fits, problems, sets, streams

VERSION = 1
FREE_FORM = "info"
"""Under this key a backend may have put objects of its own, which a file keeps as text."""

State = dict[str, Any]


class Kind(NamedTuple):
    name: str
    cls: type
    state: Callable[[Any], State]
    build: Callable[..., Any]
    """Takes the state as keywords."""


KINDS = [
    Kind("box", Box, problems.noise_state, partial(problems.noise, Box)),
    Kind("polytope", Polytope, problems.noise_state, partial(problems.noise, Polytope)),
    Kind("ellipsoid", Ellipsoid, problems.noise_state, partial(problems.noise, Ellipsoid)),
    Kind("no noise", NoNoise, problems.noise_state, partial(problems.noise, NoNoise)),
    Kind("auto", Auto, vars, Auto),
    Kind("prior", Prior, problems.prior_state, problems.prior),
    Kind("parameters", Parameters, problems.parameters_state, problems.parameters),
    Kind("problem", Problem, problems.problem_state, problems.problem),
    Kind("fit", Estimate, fits.fit_state, fits.fit),
    Kind("mode", ModeEstimate, fits.mode_state, fits.mode),
    Kind("mode", SensorEstimate, fits.mode_state, fits.mode),
    Kind("set", FeasibleSet, sets.set_state, sets.feasible_set),
    Kind("online estimator", OnlineEstimator, OnlineEstimator.state, streams.online_estimator),
    Kind("monitor", Monitor, streams.monitor_state, streams.monitor),
    Kind("greedy bandit", GreedyBandit, streams.bandit_state, streams.greedy_bandit),
    Kind("cautious bandit", CautiousBandit, streams.cautious_state, streams.cautious_bandit),
    Kind("beliefs", Beliefs, streams.beliefs_state, streams.beliefs),
    Kind("generator", np.random.Generator, streams.generator_state, streams.generator),
]
KIND_OF = {kind.cls: kind for kind in KINDS}
_BY_NAME = {kind.name: kind for kind in KINDS}


def build(kind: str, state: State) -> Any:
    if kind not in _BY_NAME:
        raise InputError(f"It holds a {kind!r}, which takes a newer setmember.")
    with np.errstate(all="ignore"):
        return _BY_NAME[kind].build(**state)


def require_known_version(version: int) -> None:
    if version > VERSION:
        raise InputError(
            f"It has format {version}, and this setmember reads up to format {VERSION}; upgrade it."
        )
