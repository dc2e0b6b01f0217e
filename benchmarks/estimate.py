"""`estimate` over the project's history, on the cases and measures of setmember.bench.

asv files results under the position of a parameter, so these lists are fixed, and a backend that
a commit lacks is skipped. Lower always counts as better, and NaN as skipped.
"""

import math

import setmember as sm
from setmember.bench import family_case
from setmember.bench.judging.judge import Judge
from setmember.bench.judging.observed import observe

BACKENDS = ["daqp", "osqp", "clarabel", "cvxpy", "highs", "recursive", "obe", "ols", "textbook"]
LARGEST_N = {"textbook": 100, "recursive": 3000, "obe": 3000}
"""One timeout would cost `asv continuous` its whole table."""
TOLERANCE = 1e-8


class _OnStableCases:
    params = (BACKENDS, [100, 3000, 100_000], [4, 10])
    param_names = ("backend", "n", "d")
    timeout = 120

    def setup(self, backend, n, d):
        if backend not in sm.available_backends() or n > LARGEST_N.get(backend, n):
            raise NotImplementedError
        self.instance = family_case("stable", n=n, d=d).build()


class Cost(_OnStableCases):
    repeat = (3, 10, 3.0)

    def setup(self, backend, n, d):
        super().setup(backend, n, d)
        try:
            # This also pays for the backend's imports.
            self.time_estimate(backend, n, d)
        except sm.BackendError:
            # A wrong answer has no time; `track_failure` reports it.
            raise NotImplementedError from None

    def time_estimate(self, backend, n, d):
        sm.estimate(self.instance.problem, backend=backend, tolerance=TOLERANCE)

    def peakmem_estimate(self, backend, n, d):
        self.time_estimate(backend, n, d)


class Accuracy(_OnStableCases):
    def setup(self, backend, n, d):
        super().setup(backend, n, d)
        method = sm.available_backends()[backend]
        try:
            seen = observe(self.instance.problem, method, True, TOLERANCE, {})
        except sm.Unsupported:
            raise NotImplementedError from None
        except sm.BackendError as error:
            self.result = {"status": "failed", "violation": getattr(error, "violation", None)}
        else:
            self.result = Judge(self.instance, method, TOLERANCE)(seen)

    def track_failure(self, *_):
        return int(self.result["status"] != "solved")

    def track_error(self, *_):
        return self._measure("error", floor=1e-9)

    def track_violation(self, *_):
        return self._measure("violation", floor=1e-9)

    def track_distance(self, *_):
        return self._measure("distance", floor=1e-6)

    def track_width(self, *_):
        return self._measure("width", floor=1.0)

    track_failure.unit = "failures"
    track_error.unit = "relative error"
    track_violation.unit = "share of W's width"
    track_distance.unit = "half-widths of W"
    track_width.unit = "times the exact width"

    def _measure(self, name, floor):
        """Below the floor, rounding would pass for a regression. Infinity hangs `asv publish`."""
        value = self.result.get(name)
        return math.nan if value is None else min(max(value, floor), 1e12)
