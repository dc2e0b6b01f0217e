"""The built-in backends go through the suite that plugins use."""

import setmember as sm
from setmember.testing import conformance_tests, run_checks

test_built_in = conformance_tests(*(name for name in sm.available_backends() if name != "textbook"))


def test_the_textbook_baseline_passes_on_ordinary_data_and_fails_on_hard_data():
    statuses = {outcome.name: outcome.status for outcome in run_checks("textbook")}
    assert {statuses[name] for name in ("one-output", "box", "polytope")} == {"passed"}
    assert {statuses[name] for name in ("small-units", "exploding", "collinear")} == {"failed"}
