"""A verdict on stability holds for the truth and for the estimate."""

import setmember as sm
from fuzz.scenario import draw_scenario, spectral_radius

WEIGHT = 5


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, source="trajectory", modes=1)
    found = sm.estimate(scenario.problem, check=False)[0]
    verdict = found.set.stability()
    for theta in (scenario.modes[0].truth, found.theta):
        radius = spectral_radius(theta, scenario.choices["lags"])
        assert verdict in ("undecided", "stable" if radius < 1 else "unstable"), (verdict, radius)
