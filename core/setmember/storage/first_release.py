"""The states of what version 0.1.0 pickled, which was each object's attributes.

The old names here must never follow a refactoring. The values are still inert, and are built later.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from setmember.storage.inert import Call, numpy_value
from setmember.storage.kinds import State

Attributes = dict[str, Any]

_LAYOUT = [
    "outputs",
    "regressors",
    "lags",
    "inputs",
    "input_lags",
    "delay",
    "offset",
    "output_names",
    "input_names",
]
_SAMPLES = ["X", "Y", "prior", "precision", "rows", "huge", "widening"]
_REFUTED = "The data refute the model. "


class Unbuilt(NamedTuple):
    """A part of a state that was no object of its own."""

    kind: str
    state: State


def _picking(*names: str) -> Callable[[Attributes], State]:
    return lambda old: {name: old[name] for name in names}


def _all_but(*names: str) -> Callable[[Attributes], State]:
    return lambda old: {name.lstrip("_"): old[name] for name in old if name not in names}


def _layout(old: Call) -> State:
    layout = dict(zip(_LAYOUT, old.arguments, strict=True))
    layout["delays"] = (layout.pop("delay"),) * layout["inputs"]
    return layout


def _samples(region: Call) -> State:
    return dict(zip(_SAMPLES, region.state["data"].arguments, strict=True))


def _problem(old: Attributes) -> State:
    changed = {"layout": _layout(old["layout"]), "left_out": {"missing": old["missing"]}}
    return _all_but("missing")(old) | changed


def _fit(old: Attributes) -> State:
    answers = {label: _answer(mode.state) for label, mode in old["_modes"].items()}
    return _picking("problem", "backend", "point")(old) | {"answers": answers}


def _answer(mode: Attributes) -> State:
    """An estimated bound stays as it was, and so does the verdict on it if one was drawn."""
    answer = _picking("theta", "lower", "upper", "info")(mode)
    answer |= _picking("noise", "tolerance")(mode["region"].state)
    if estimated := mode["noise_estimate"] and mode["noise_estimate"].state:
        answer["smallest"] = estimated["_found"].arguments[0]
        if "_refutation" in estimated:
            text = estimated["_refutation"]
            answer["reasons"] = [text.removeprefix(_REFUTED)] if text else []
    return answer


def _mode(old: Attributes) -> State:
    """A mode had no problem, so its samples become one."""
    label, samples, estimated = old["label"], _samples(old["region"]), old["noise_estimate"]
    data = np.vstack([numpy_value(samples["X"]), numpy_value(samples["Y"])])
    rows = samples["rows"] and numpy_value(samples["rows"])
    problem = {
        "layout": _layout(old["layout"]),
        "noise": {label: estimated.state["_auto"] if estimated else old["region"].state["noise"]},
        "prior": {label: samples["prior"]},
        "precision": samples["precision"],
        "lengths": (data.shape[1] + 1 if rows is None else int(rows[-1]) + 2,),
        "data": data,
        "huge": samples["huge"],
        "rows": rows,
        "left_out": {"missing": old["missing"]},
    }
    return {
        "problem": Unbuilt("problem", problem),
        "answers": {label: _answer(old)},
        "label": label,
    }


def _set(old: Attributes) -> State:
    region, checked_by = old["_region"], None
    if old["_doubt"]:
        # It was a method of the mode's NoiseEstimate, whose check needs no particular Θ.
        estimated = old["_doubt"].arguments[0]
        whole = estimated.state["_region"]
        mode = dict.fromkeys(["lower", "upper", "info"]) | {"label": 0, "missing": 0}
        mode |= {"region": whole, "theta": whole.state["origin"], "noise_estimate": estimated}
        checked_by = Unbuilt("mode", _mode(mode | {"layout": estimated.state["_layout"]}))
    return _picking("noise", "tolerance")(region.state) | {
        "samples": _samples(region),
        "layout": _layout(old["layout"]),
        "magnitude": region.state.get("magnitude"),
        "member": old["_support"].state["member"],
        "checked_by": checked_by,
        "is_row": old["_is_row"],
    }


def _online_estimator(old: Attributes) -> State:
    """It goes on unchecked, as it has dropped samples that the checks would need."""
    (outputs, regressors, *_), (buffer, places, *_) = (
        old["layout"].arguments,
        old["_store"].arguments,
    )
    state = _picking("noise", "window", "drift", "prior", "count")(old) | {
        "outputs": outputs,
        "regressors": regressors,
        "precision": old["_precision"],
        "check": False,
        "samples": numpy_value(buffer).T,
        "places": places,
        "witness": old["_witness"],
        "theta": None,
    }
    if old["window"] is None:
        state["pruning_limit"] = old["_most_stored"]
    if factor := old["_factor"] and old["_factor"].state:
        state["loss_rows"] = numpy_value(factor["_rows"])[: factor["_used"]]
        state["magnitude"] = old["_magnitude"]
        state["latest"] = np.zeros((0, regressors + outputs))
    return state


def _bandit(old: Attributes) -> State:
    return _all_but("modes")(old) | {"check": False}


STATES: dict[str, tuple[str, Callable[[Attributes], State]]] = {
    "Box": ("box", _picking("lower", "upper")),
    "Polytope": ("polytope", _picking("H", "h")),
    "Ellipsoid": ("ellipsoid", _picking("S")),
    "Auto": ("auto", _picking("margin")),
    "Prior": ("prior", _picking("lower", "upper")),
    "Problem": ("problem", _problem),
    "Estimate": ("fit", _fit),
    "ModeEstimate": ("mode", _mode),
    "FeasibleSet": ("set", _set),
    "OnlineEstimator": ("online estimator", _online_estimator),
    "GreedyBandit": ("greedy bandit", _bandit),
    "CautiousBandit": ("cautious bandit", _bandit),
    "Beliefs": ("beliefs", _all_but("_posteriors")),
}
"""By the name of the class: its kind, and how its attributes become a state."""
