"""One structure of a model, with its score."""

from typing import Any, NamedTuple


class Structure(NamedTuple):
    lags: int
    input_lags: int
    """0 if there are no inputs."""
    delays: tuple[int, ...]
    offset: bool

    @property
    def reach(self) -> int:
        """The age of the oldest input that the model reads."""
        return max(self.delays, default=0) + self.input_lags - 1

    def regressors(self, outputs: int) -> int:
        return outputs * self.lags + len(self.delays) * self.input_lags + self.offset

    def keywords(self) -> dict[str, Any]:
        """The arguments of `Problem.from_trajectory` that give this structure."""
        inputs = {"input_lags": self.input_lags, "delay": list(self.delays)} if self.delays else {}
        return {"lags": self.lags, **inputs, "offset": self.offset}


class Candidate(NamedTuple):
    """A structure that `identify` tried."""

    lags: int
    input_lags: int
    delays: tuple[int, ...]
    offset: bool
    score: float
    """`error` raised by a penalty for each unknown. The least wins."""
    error: float
    """The RMSE of its forecasts on the record, as a share of each output's standard deviation:
    a geometric mean over the outputs and the steps up to the horizon, half of it on the first."""
    sensor_noise: bool = False
    """Whether the readings are taken as noisy. Its scores are then those of the next candidate,
    whose longer lags make its forecasts."""
    outliers: bool = False
    """Whether gross rows are set aside."""

    def keywords(self) -> dict[str, Any]:
        """The arguments of `Problem.from_trajectory` that give this model."""
        allowances = {name: "auto" for name in ("sensor_noise", "outliers") if getattr(self, name)}
        return {"noise": "auto", **Structure(*self[:4]).keywords(), **allowances}
