"""What a benchmark is made of: cases, the suites that list them, and variants of backends."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from setmember.arrays import Array
from setmember.model import checks
from setmember.model.errors import InputError, Label
from setmember.model.problem import Problem


class Instance(NamedTuple):
    """A case's data."""

    problem: Problem
    truth: Mapping[Label, Array] | None = None
    """The Θ of each mode that made the data, if it is known and W holds its noise."""


@dataclass(frozen=True)
class Case:
    """A named problem with n samples and d outputs. `build()` makes it, the same every time."""

    name: str
    build: Callable[[], Instance]
    n: int
    d: int
    family: str = ""
    """Cases of one family differ only in size or seed. By default a case is its own family."""

    def __post_init__(self) -> None:
        _require_name(self.name, "case")
        if not callable(self.build):
            raise InputError(f"Case {self.name!r} needs a function that builds its Instance.")
        for size in ("n", "d"):
            object.__setattr__(self, size, checks.whole_number(getattr(self, size), size, 1))
        object.__setattr__(self, "family", str(self.family or self.name))

    @classmethod
    def from_problem(
        cls, name: str, problem: Problem, *, truth: Any = None, family: str = ""
    ) -> "Case":
        """A case on data at hand. `truth` is one Θ, or a dict of them by mode."""
        shape = (problem.layout.outputs, problem.layout.regressors)
        if truth is not None:
            truth = {
                label: checks.shaped_array(checks.for_mode(truth, label, "truth"), "truth", shape)
                for label in problem.noise
            }
        return cls(name, partial(Instance, problem, truth), len(problem), shape[0], family)

    def outgrows(self, other: "Case") -> bool:
        """Whether this is a larger case of the same family."""
        no_smaller = self.family == other.family and self.n >= other.n and self.d >= other.d
        return no_smaller and (self.n, self.d) != (other.n, other.d)


@dataclass(frozen=True)
class Variant:
    """A backend, such as "osqp" or "osqp:plain", with options and under a label of its own."""

    label: str
    backend: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_name(self.label, "variant")
        _require_name(self.backend, "backend")
        try:
            json.dumps({**self.options}, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError(
                f"The options of variant {self.label!r} must be a table of finite numbers, text, "
                f"flags and lists, not {self.options!r}."
            ) from None


@dataclass(frozen=True)
class Suite:
    """Cases to run, and the variants that run on them beside the installed backends."""

    name: str
    cases: Sequence[Case]
    variants: Sequence[Variant] = ()

    def __post_init__(self) -> None:
        _require_name(self.name, "suite")
        object.__setattr__(self, "cases", tuple(self.cases))
        if not self.cases or not all(isinstance(case, Case) for case in self.cases):
            raise InputError(f"Suite {self.name!r} needs a list of one or more Cases.")
        name, count = Counter(case.name for case in self.cases).most_common(1)[0]
        if count > 1:
            raise InputError(f"Suite {self.name!r} has {count} cases named {name!r}.")


def _require_name(name: Any, kind: str) -> None:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"The name of a {kind} must be text, not {name!r}.")
