"""What a benchmark is made of: cases, the suites that list them, and variants of backends."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    build: Callable[..., Instance]
    n: int
    d: int
    family: str = ""
    """Cases of one family differ only in size or seed. By default a case is its own family."""
    seed: int | None = None
    """If given, `build` takes another as the keyword `seed`, and `--seeds` draws the case again."""

    def __post_init__(self) -> None:
        _require_name(self.name, "case")
        if not callable(self.build):
            raise InputError(f"Case {self.name!r} needs a function that builds its Instance.")
        for size in ("n", "d"):
            object.__setattr__(self, size, checks.whole_number(getattr(self, size), size, 1))
        object.__setattr__(self, "family", str(self.family or self.name))
        if self.seed is not None:
            object.__setattr__(self, "seed", checks.whole_number(self.seed, "seed", 0))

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

    def with_seed(self, seed: int) -> "Case":
        """Another draw of a case that has a seed."""
        if seed == self.seed:
            return self
        name = seeded_name(unseeded_name(self.name, self.seed or 0), seed)
        return replace(self, name=name, build=partial(self.build, seed=seed), seed=seed)

    def outgrows(self, other: "Case") -> bool:
        """Whether this is a larger case of the same family."""
        no_smaller = self.family == other.family and self.n >= other.n and self.d >= other.d
        return no_smaller and (self.n, self.d) != (other.n, other.d)


def seeded_name(name: str, seed: int) -> str:
    return f"{name}-seed{seed}" if seed else name


def unseeded_name(name: str, seed: int) -> str:
    """The name that all draws of a case share."""
    return name.removesuffix(f"-seed{seed}") if seed else name


@dataclass(frozen=True)
class Variant:
    """A backend, such as "osqp" or "osqp:plain", with options and under a label of its own.

    A list of tables of options runs each, under a label such as `short[max_iter=25]`.
    """

    label: str
    backend: str
    options: Mapping[str, Any] | Sequence[Mapping[str, Any]] = field(default_factory=dict)
    libraries: tuple[str, ...] = field(default=(), repr=False)
    """Distributions that these options bring in, whose versions are recorded too."""

    def __post_init__(self) -> None:
        _require_name(self.label, "variant")
        _require_name(self.backend, "backend")
        try:
            self.by_label()
        except (TypeError, ValueError):
            raise InputError(
                f"The options of variant {self.label!r} must be a table of finite numbers, text, "
                f"flags and lists, or a list of such tables, not {self.options!r}."
            ) from None

    def by_label(self) -> dict[str, dict[str, Any]]:
        """Each table of options, under a label that names the options in which they differ."""
        tables: Any = [self.options] if isinstance(self.options, Mapping) else self.options
        first, *others = tables = [{**table} for table in tables]
        json.dumps(tables, allow_nan=False)
        if not others:
            return {self.label: first}

        def label(table: dict[str, Any]) -> str:
            varying = [k for k in table if any(other.get(k) != table[k] for other in tables)]
            return f"{self.label}[{' '.join(f'{k}={table[k]}' for k in varying)}]"

        return {label(table): table for table in tables}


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
