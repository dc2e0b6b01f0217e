"""identify, forecasts and the monitor on a plant with two lags, a delay and a noisy sensor.

asv tracks them, and ratios/forecasts.py prints them beside plain least squares.
"""

from functools import cached_property

import numpy as np
from scipy.signal import lfilter

import setmember as sm
from setmember.bench.asv import Brief

READINGS = 1000


class Recording:
    def __init__(self, n):
        rng = np.random.default_rng(n)
        self.u = np.repeat(rng.uniform(-1, 1, 2 * n // 5 + 10), 5)
        pushes = np.roll(self.u, 4) + rng.uniform(-0.05, 0.05, len(self.u))
        self.y = lfilter([0.1], [1, -1.6, 0.68], pushes) + rng.normal(0, 0.02, len(self.u)) + 5
        self.n = n

    @cached_property
    def fit(self):
        return self.identify()

    @cached_property
    def fresh(self):
        later, structure = slice(self.n, 2 * self.n), self.fit.candidates[0].keywords()
        return sm.Problem.from_trajectory(self.y[later], inputs=self.u[later], **structure)

    def identify(self):
        return sm.identify(self.y[: self.n], self.u[: self.n])

    def first_forecast(self):
        vars(self.fit).pop("forecaster", None)
        return self.next_forecast()

    def next_forecast(self):
        return self.fit.forecast(self.y[: self.n], self.u)

    def validate(self):
        return self.fit.validate(self.fresh, horizon=20)

    def monitor(self):
        monitor, later = self.fit.monitor(), slice(self.n, self.n + READINGS)
        return [monitor.update(y, u) for y, u in zip(self.y[later], self.u[later], strict=True)]


TASKS = ["identify", "first_forecast", "next_forecast", "validate", "monitor"]


class Forecasting(Brief):
    params = (TASKS,)
    param_names = ("task",)

    def setup_cache(self):
        """The model is chosen once, as asv would repeat `setup` before every sample."""
        recording = Recording(READINGS)
        recording.next_forecast()
        return recording

    def setup(self, recording, task):
        self.recording = recording
        recording.next_forecast()

    def time_task(self, recording, task):
        getattr(self.recording, task)()
