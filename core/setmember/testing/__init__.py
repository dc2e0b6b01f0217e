"""The conformance suite, which holds a backend to the objective that it declares.

A plugin's tests need two lines:

    from setmember.testing import conformance_tests

    test_mysolver = conformance_tests("mysolver")
"""

from setmember.testing.agreement import agreement_tests
from setmember.testing.check import Check, Outcome
from setmember.testing.suite import checks_for, conformance_tests, run_checks

__all__ = ["Check", "Outcome", "agreement_tests", "checks_for", "conformance_tests", "run_checks"]
