"""The states of online estimators, monitors and bandits: what changes as samples arrive."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from setmember.bandits.bandit import Bandit
from setmember.bandits.beliefs import Beliefs
from setmember.bandits.cautious import CautiousBandit
from setmember.bandits.greedy import GreedyBandit
from setmember.fitting.result import Estimate
from setmember.forecasting.monitor import Monitor
from setmember.model.noise import NoiseSet
from setmember.online.estimator import OnlineEstimator

_Thing = TypeVar("_Thing")

# The attributes that are stored, each under its name less the underscore.
_MONITOR = [
    "readings",
    "watching",
    "_states",
    "_inputs",
    "_drives",
    "_codes",
    "_forecasts",
    "_mode",
]
_BANDIT = ["check", "_rng", "estimators", "_verdicts", "_radii", "_choice"]
_CAUTIOUS = [*_BANDIT, *["_beliefs", "_candidates", "_latest", "_attempts"]]
_BELIEFS = [
    "_centres",
    "_deviations",
    "_units",
    "_sizes",
    "_factors",
    "_state",
    "_observations",
    "_search_length",
    "_draws",
]

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
}


def online_estimator(**state: Any) -> OnlineEstimator:
    estimator = OnlineEstimator.from_state(state)
    if unknown := state.keys() - estimator.state().keys():
        raise KeyError(*unknown)
    return estimator


def monitor_state(monitor: Monitor) -> dict[str, Any]:
    return {"fit": monitor.fit, "horizon": monitor.horizon} | _state(monitor, _MONITOR)


def monitor(fit: Estimate, horizon: int, **state: Any) -> Monitor:
    return _filled(fit.monitor(horizon), _MONITOR, state)


def bandit_state(bandit: Bandit) -> dict[str, Any]:
    return {"noise": bandit._noise} | _state(bandit, _BANDIT)


def greedy_bandit(noise: list[NoiseSet], **state: Any) -> GreedyBandit:
    return _filled(GreedyBandit(len(noise), dict(enumerate(noise))), _BANDIT, state)


def cautious_state(bandit: CautiousBandit) -> dict[str, Any]:
    return {"noise": bandit._noise} | _state(bandit, _CAUTIOUS)


def cautious_bandit(noise: list[NoiseSet], **state: Any) -> CautiousBandit:
    return _filled(CautiousBandit(len(noise), dict(enumerate(noise))), _CAUTIOUS, state)


def beliefs_state(beliefs: Beliefs) -> dict[str, Any]:
    return _state(beliefs, _BELIEFS)


def beliefs(**state: Any) -> Beliefs:
    empty = object.__new__(Beliefs)
    empty._posteriors = {}
    return _filled(empty, _BELIEFS, state)


def generator_state(rng: np.random.Generator) -> dict[str, Any]:
    return dict(rng.bit_generator.state)


def generator(**state: Any) -> np.random.Generator:
    bits = _BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)


def _state(thing: Any, attributes: Sequence[str]) -> dict[str, Any]:
    return {name.lstrip("_"): getattr(thing, name) for name in attributes}


def _filled(thing: _Thing, attributes: Sequence[str], state: dict[str, Any]) -> _Thing:
    names = {name.lstrip("_"): name for name in attributes}
    for key, value in state.items():
        # Updates write into the arrays, so a shallow copy must not share them.
        setattr(thing, names[key], value.copy() if isinstance(value, np.ndarray) else value)
    return thing
