"""The names that `import setmember` offers."""

from setmember.backends.hooks import hookimpl
from setmember.backends.interface import QP, Backend, Group, QPResult, Solution, Stream
from setmember.backends.registry import registry as _registry
from setmember.bandits.cautious import CautiousBandit
from setmember.bandits.greedy import GreedyBandit
from setmember.control.robust_gain import RobustGain, robust_gain
from setmember.control.step_response import step_response
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.fitting.estimate import estimate, noise_scale
from setmember.fitting.identify import identify
from setmember.fitting.result import Estimate
from setmember.fitting.scorecard import Validation
from setmember.forecasting.band import Band
from setmember.forecasting.monitor import Alarm, Monitor
from setmember.model.box import Box
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.errors import (
    BackendError,
    InconsistentData,
    InputError,
    RefutedModelWarning,
    SetMemberError,
    Stalled,
    Unsupported,
    WrongAnswer,
)
from setmember.model.noise import Auto, NoiseSet
from setmember.model.parameters import Parameters
from setmember.model.polytope import Polytope
from setmember.model.prior import Prior
from setmember.model.problem import Problem
from setmember.model.simulation import simulate
from setmember.online.estimator import OnlineEstimator
from setmember.sets.feasible_set import FeasibleSet
from setmember.storage.saving import load, save
from setmember.structure.candidate import Candidate

register = _registry.register
unregister = _registry.unregister
available_backends = _registry.backends

__all__ = [
    "QP",
    "Alarm",
    "Auto",
    "Backend",
    "BackendError",
    "Band",
    "Box",
    "Candidate",
    "CautiousBandit",
    "Ellipsoid",
    "Estimate",
    "FeasibleSet",
    "GreedyBandit",
    "Group",
    "InconsistentData",
    "InputError",
    "ModeEstimate",
    "Monitor",
    "NoiseSet",
    "OnlineEstimator",
    "Parameters",
    "Polytope",
    "Prior",
    "Problem",
    "QPResult",
    "RefutedModelWarning",
    "RobustGain",
    "SetMemberError",
    "Solution",
    "Stalled",
    "Stream",
    "Unsupported",
    "Validation",
    "WrongAnswer",
    "available_backends",
    "estimate",
    "hookimpl",
    "identify",
    "load",
    "noise_scale",
    "register",
    "robust_gain",
    "save",
    "simulate",
    "step_response",
    "unregister",
]
