"""Gathers the checks, and runs them with or without pytest."""

from collections.abc import Callable, Iterator
from typing import Any

from setmember.backends.interface import Backend
from setmember.backends.registry import registry
from setmember.testing.check import Check, Outcome
from setmember.testing.manners import MANNERS
from setmember.testing.programs import program_checks
from setmember.testing.promises import promise_checks


def checks_for(backend: str | Backend) -> list[Check]:
    """The checks that apply to this backend's objective and interface."""
    found = registry.backend(backend)
    return [*program_checks(found), *promise_checks(found), *MANNERS]


def run_checks(backend: str | Backend) -> Iterator[Outcome]:
    """Each check's outcome, as it ends. A backend conforms if none has failed."""
    found = registry.backend(backend)
    return (check.run(found) for check in checks_for(found))


def conformance_tests(*backends: str | Backend) -> Callable[..., None]:
    """A pytest function with a test for each check of each backend; name it `test_…`."""
    import pytest

    found = [registry.backend(backend) for backend in backends]
    if not found:
        raise TypeError("conformance_tests needs a backend, or the name of one.")
    cases: list[Any] = [
        pytest.param(backend, check, id=f"{backend.name}-{check.name}")
        for backend in found
        for check in checks_for(backend)
    ]

    @pytest.mark.parametrize(("backend", "check"), cases)
    def test(backend: Backend, check: Check) -> None:
        outcome = check.run(backend)
        if outcome.status == "skipped":
            pytest.skip(outcome.detail)
        if outcome.status == "failed":
            raise AssertionError(f"{outcome.detail}\nThe rule: {check.rule}") from outcome.error

    return test
