"""Set-membership regression as a scikit-learn estimator. It needs the `sklearn` extra."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from setmember.arrays import Array
from setmember.estimation.noise_bound import samples_needed
from setmember.fitting.estimate import estimate
from setmember.model.box import Box
from setmember.model.checks import finite_array, flag, precision
from setmember.model.errors import InputError
from setmember.model.labels import column_names, row_names
from setmember.model.noise import Auto, NoiseSet, noise_or_auto
from setmember.model.problem import Problem

try:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ImportError(
        "setmember.sklearn needs scikit-learn: pip install 'setmember[sklearn]'."
    ) from error


class SetMembershipRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """y = coef_ x + intercept_ + w, with w in a bounded set.

    Parameters
    ----------
    noise : "auto", Auto, a bound on |w|, a bound for each output, or a noise set
        "auto" estimates the bound, which takes 16 more samples than there are unknowns in a row.
        With a given one, `fit` raises InconsistentData if no coefficients explain the data.
    fit_intercept : bool
    outliers : int or "auto"
        At most this many samples are wrong in any way; "auto" finds gross ones.
    point, backend, options, check
        As in `setmember.estimate`.

    Attributes
    ----------
    coef_ : array of shape (n_features,), or (n_outputs, n_features) if y has two dimensions
    intercept_ : float, or array of shape (n_outputs,)
    outliers_ : list of int
        The samples that were set aside.
    estimate_ : ModeEstimate
        With the feasible `set`, the `noise` in use, and whether the data have `refuted` the model.
        The intercept is the last column of its Θ.
    """

    def __init__(
        self,
        noise: Any = "auto",
        *,
        fit_intercept: bool = True,
        outliers: int | str = 0,
        point: str = "least-squares",
        backend: Any = "daqp",
        options: Mapping[str, Any] | None = None,
        check: bool = True,
    ) -> None:
        self.noise = noise
        self.fit_intercept = fit_intercept
        self.outliers = outliers
        self.point = point
        self.backend = backend
        self.options = options
        self.check = check

    def fit(self, X: Any, y: Any) -> Self:
        flag(self.fit_intercept, "fit_intercept")
        # A fit that fails must not leave an older answer under the new feature names.
        for name in ("estimate_", "coef_", "intercept_", "outliers_"):
            self.__dict__.pop(name, None)
        noise = self.noise
        if not isinstance(noise, str | Auto | NoiseSet):
            noise = Box(noise if row_names(noise) else finite_array(noise, "noise"))
        features, targets = validate_data(self, X, y, multi_output=True, y_numeric=True)
        problem = Problem.from_pairs(
            _regressors(features, self.fit_intercept), targets, noise, outliers=self.outliers
        )
        needed = samples_needed(problem.layout.regressors)
        if isinstance(problem.noise[0], Auto) and len(problem) < needed:
            raise InputError(
                f"Estimating a noise bound for n_features={self.n_features_in_} takes {needed} "
                f"samples, and n_samples={len(problem)}; state the bound, as in noise=0.5."
            )
        names = column_names(X) or [f"x{k}" for k in range(self.n_features_in_)]
        layout = problem.layout._replace(
            output_names=column_names(y),
            input_names=(*names, *["intercept"] * bool(self.fit_intercept)),
        )
        problem = replace(
            problem,
            layout=layout,
            noise={0: noise_or_auto(noise, layout)},
            # scikit-learn casts a frame's columns to one type, which hides the coarser rounding.
            precision=max(precision(X, features), precision(y, targets), problem.precision),
        )
        fit = estimate(
            problem, backend=self.backend, point=self.point, options=self.options, check=self.check
        )
        self.estimate_, self.outliers_ = fit[0], fit[0].outliers
        self._flat, self._has_intercept = targets.ndim == 1, self.fit_intercept
        self.coef_, self.intercept_ = self._split(self.estimate_.theta)
        return self

    def predict(self, X: Any) -> Array:
        prediction: Array = self._features(X) @ self.coef_.T + self.intercept_
        return prediction

    def predict_interval(self, X: Any) -> tuple[Array, Array]:
        """Limits on y, noise included, over all the coefficients that explain the training data."""
        regressors = _regressors(self._features(X), self._has_intercept)
        lower, upper = self.estimate_.set.predict(regressors)
        return (lower[:, 0], upper[:, 0]) if self._flat else (lower, upper)

    def coef_bounds(self) -> tuple[Array, Array]:
        """The least and the largest value of each coefficient; ±inf where the data say nothing."""
        check_is_fitted(self)
        lower, upper = (self._split(limit)[0] for limit in self.estimate_.set.bounds())
        return lower, upper

    def intercept_bounds(self) -> tuple[Any, Any]:
        """The same for `intercept_`."""
        check_is_fitted(self)
        lower, upper = (self._split(limit)[1] for limit in self.estimate_.set.bounds())
        return lower, upper

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimate_")

    def _features(self, X: Any) -> Array:
        check_is_fitted(self)
        features: Array = validate_data(self, X, reset=False)
        return features

    def _split(self, theta: Array) -> tuple[Array, Any]:
        coef = theta[:, : self.n_features_in_].copy()
        intercept = theta[:, -1].copy() if self._has_intercept else np.zeros(len(theta))
        return (coef[0], float(intercept[0])) if self._flat else (coef, intercept)


def _regressors(features: Array, intercept: bool) -> Array:
    if not intercept:
        return features
    # Stored by columns, as a Problem stores them, so that its copy is a plain one.
    regressors = np.ones((len(features), features.shape[1] + 1), features.dtype, order="F")
    regressors[:, :-1] = features
    return regressors
