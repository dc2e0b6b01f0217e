"""Holds an answer to its backend's objective, and measures it. The same for every backend."""

from functools import cached_property
from typing import Any

import numpy as np

from setmember.arrays import Array, norms
from setmember.backends.interface import QP, Backend
from setmember.backends.registry import registry
from setmember.bench.cases import Instance
from setmember.bench.judging.observed import Observed
from setmember.bench.judging.optimum import Optimum, prove_optimum
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.fitting.estimate import estimate
from setmember.fitting.result import Estimate
from setmember.model.errors import BackendError, InconsistentData, InputError, Label

_PROPOSERS = ("daqp", "clarabel")
"""They only propose the optimum; `prove_optimum` decides."""
_GOOD_PROOF = 1e-3


def allowed_distance(tolerance: float) -> float:
    """A loss that is right to the tolerance fixes Θ only to its square root."""
    return 10 * float(np.sqrt(tolerance))


class Judge:
    def __init__(self, instance: Instance, backend: Backend, tolerance: float):
        self._problem, self._truth = instance
        self._backend, self._tolerance = backend, tolerance

    def __call__(self, seen: Observed) -> dict[str, Any]:
        """The status and the measures of quality, as fields of a result."""
        if seen.fit is None:
            if self._truth is not None:
                raise InputError("The case has a true Θ, yet no Θ fits its data within W.")
            return self._verdict(seen)
        if not self._backend.promises_membership and self._optima is None:
            return self._no_verdict()
        fields = self._measures(seen.fit)
        if self._backend.objective == "least-squares":
            fields |= self._suboptimality(seen.fit)
        if all(mode.lower is not None for mode in seen.fit.values()):
            fields |= _width(list(seen.fit.values()))
        return {"status": "solved", **fields}

    @cached_property
    def _optima(self) -> dict[Label, Optimum] | None:
        """For each mode where one could be proved; None if the data are inconsistent."""
        optima: dict[Label, Optimum] = {}
        modes = self._problem.by_mode()
        for proposer in (name for name in _PROPOSERS if name in registry.backends()):
            try:
                fit = estimate(self._problem, backend=proposer, check=False)
            except InconsistentData:
                return None
            except BackendError:
                continue
            for label, data in modes.items():
                found = prove_optimum(data, fit[label])
                if found and (label not in optima or found.doubt < optima[label].doubt):
                    optima[label] = found
            if len(optima) == len(modes) and all(o.doubt < _GOOD_PROOF for o in optima.values()):
                break
        return optima

    def _measures(self, fit: Estimate) -> dict[str, Any]:
        optima, modes = self._optima or {}, fit.values()
        fields: dict[str, Any] = {
            "violation": max(mode.violation for mode in modes),
            "determined": all(mode.determined for mode in modes),
            "theta": {str(mode.label): mode.theta.tolist() for mode in modes},
        }
        if len(optima) == len(fit):
            fields["distance"] = max(optima[mode.label].distance(mode.theta) for mode in modes)
            fields["deviation"] = {
                str(label): _rounded(optima[label].deviation(fit[label].theta)) for label in fit
            }
        if self._truth is not None and fields["determined"]:
            fields["error"] = max(_error(mode.theta, self._truth[mode.label]) for mode in modes)
            if len(optima) == len(fit):
                usual = max(_error(optima[label].theta, self._truth[label]) for label in fit)
                fields["error_ratio"] = fields["error"] / usual if usual else None
        return fields

    def _suboptimality(self, fit: Estimate) -> dict[str, Any]:
        for label, optimum in (self._optima or {}).items():
            theta, limit = fit[label].theta, allowed_distance(self._tolerance) + optimum.doubt
            # A lower loss is legitimate: it comes from the tolerance on the constraints.
            if (distance := optimum.distance(theta)) > limit and optimum.excess_loss(theta) > 0:
                return {
                    "status": "wrong",
                    "message": f"Θ is in the set but is not the minimiser: it lies {distance:.3g} "
                    f"from the verified optimum of mode {label!r}, and {limit:.2g} is allowed.",
                }
        return {}

    def _verdict(self, seen: Observed) -> dict[str, Any]:
        """The core proves inconsistency after any fault, so only the backend's own word counts."""
        if seen.errors:
            said = f"{type(seen.errors[0]).__name__}: {seen.errors[0]}"
            return {"status": "failed", "message": f"No verdict on inconsistent data. {said}"}
        if seen.said_infeasible or seen.last_call is None or self._scale_exceeds_one(seen):
            return {"status": "solved", "inconsistent": True}
        if not self._backend.promises_membership:
            return self._no_verdict()
        return {"status": "wrong", "message": "It gave an answer, but the data are inconsistent."}

    def _scale_exceeds_one(self, seen: Observed) -> bool:
        """On inconsistent data, every point of the smallest-scale LP says so by its scale."""
        assert seen.last_call is not None
        qp, x = seen.last_call
        if self._backend.objective != "feasibility" or not isinstance(qp, QP):
            return False
        A, b = qp.one_sided()
        try:
            return bool((A @ np.asarray(x, dtype=float) <= b + 100 * self._tolerance).all())
        except (TypeError, ValueError):
            return False

    def _no_verdict(self) -> dict[str, Any]:
        why = f"The data are inconsistent, and {self._backend.objective} promises no verdict."
        return {"status": "unsupported", "message": why}


def _rounded(values: Array) -> list[float]:
    """Far finer than any allowed distance, and short in the results file."""
    rounded: list[float] = values.round(7).tolist()
    return rounded


def _error(theta: Array, truth: Array) -> float:
    return float(norms((theta - truth).ravel()) / (norms(np.ravel(truth)) or 1.0))


def _width(modes: list[ModeEstimate]) -> dict[str, Any]:
    """Entry by entry, as the entries of Θ need not share a unit."""
    exact = np.concatenate([np.subtract(*mode.set.bounds()[::-1]) for mode in modes])
    given = np.concatenate([np.subtract(mode.upper, mode.lower) for mode in modes])  # type: ignore[arg-type]
    return width_against(exact, given)


def width_against(exact: Array, given: Array) -> dict[str, Any]:
    """The fields `width` and `unbounded_entries`, from the lengths of two sets of intervals."""
    scored = np.isfinite(exact) & (exact > 0)
    ratios = np.maximum(given[scored] / exact[scored], 1.0)
    finite = ratios[np.isfinite(ratios)]
    return {
        "width": float(np.exp(np.log(finite).mean())) if len(finite) else None,
        "unbounded_entries": len(ratios) - len(finite),
    }
