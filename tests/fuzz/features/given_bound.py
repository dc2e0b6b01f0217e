"""The checks of a given W end on any data, and believe the W that a conflict recommends."""

import setmember as sm
from fuzz.scenario import draw_scenario

WEIGHT = 1


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, modes=1)
    mode = scenario.modes[0]
    found = sm.estimate(scenario.problem)[0]
    assert found.room > 1 - 1e-6, found.room
    assert "No Θ explains" not in (found.refutation or "")
    if not mode.precise or found.room > 1e3:
        return
    small = found.noise.scaled(rng.uniform(0.01, 0.9) / found.room)
    try:
        sm.estimate(mode.problem(small))
    except sm.InconsistentData as conflict:
        refitted = sm.estimate(mode.problem(small.scaled(conflict.recommended)))[0]
        assert not refitted.refuted, refitted.refutation
    else:
        raise AssertionError(f"W has the room {found.room}, yet a smaller one than that fits.")
