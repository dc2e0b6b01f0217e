"""The built-in suites, and the search for a suite by name."""

import re
from collections.abc import Sequence
from pathlib import Path

from setmember.backends.registry import registry
from setmember.bench.cases import Case, Suite
from setmember.bench.families import REALISTIC_FAMILIES
from setmember.bench.families import family_case as case
from setmember.bench.suite_file import read_suite
from setmember.model.checks import whole_number
from setmember.model.errors import InputError


def built_in_suites() -> list[Suite]:
    smoke = [
        *(case("stable", n=n) for n in (100, 300, 1000)),
        *(case("stable", n=300, d=d) for d in (2, 8)),
        case("stable", n=200, d=3, noise="polytope", distribution="gaussian"),
        case("marginal", n=300),
        case("explosive", n=150),
        case("switched", n=300),
        case("inputs", n=300, distribution="gaussian"),
        case("badly-scaled", n=200),
        case("deficient", n=200),
        case("inconsistent", n=200),
    ]
    scale_n = [
        *(case("stable", n=10**power) for power in range(2, 8)),
        *(case("stable", n=10**power, noise="polytope") for power in range(2, 7)),
    ]
    scale_d = [
        *(case("stable", n=2000, d=d) for d in (2, 5, 10, 20, 50, 100)),
        *(case("stable", n=2000, d=d, noise="polytope") for d in (2, 5, 10, 20)),
    ]
    hard = [
        case(family, n=n, noise=noise, distribution=distribution)
        for noise, distribution in (("box", "uniform"), ("polytope", "gaussian"))
        for family, sizes in {
            "explosive": (100, 200, 400, 1000),
            "marginal": (10_000,),
            "switched": (3000,),
            "badly-scaled": (1000,),
            "deficient": (3, 1000),
            "inconsistent": (1000,),
        }.items()
        for n in sizes
    ]
    realistic = [
        case(family, n=n, d=1 if family == "sensor-noise" else 4)
        for family in REALISTIC_FAMILIES
        for n in (300, 3000)
    ]
    named = {
        "smoke": smoke,
        "scale-n": scale_n,
        "scale-d": scale_d,
        "hard": hard,
        "realistic": realistic,
    }
    return [Suite(name, cases) for name, cases in named.items()]


def find_suite(name: str | Path | Suite) -> Suite:
    """A built-in suite, a plugin's, or the one in a TOML file."""
    if isinstance(name, Suite):
        return name
    if Path(name).suffix.lower() == ".toml":
        return read_suite(Path(name))
    suites, faults = {suite.name: suite for suite in built_in_suites()}, registry.failures()
    if name in suites:
        return suites[str(name)]
    for plugin in registry.plugins():
        try:
            for suite in registry.call(plugin, "setmember_suites"):
                if not isinstance(suite, Suite):
                    raise TypeError(f"setmember_suites returned {suite!r:.60}, not a Suite")
                suites.setdefault(suite.name, suite)
        except Exception as error:
            faults[plugin] = f"{type(error).__name__}: {error}"
    if name in suites:
        return suites[str(name)]
    broken = "".join(f"; plugin {plugin!r} failed ({why})" for plugin, why in faults.items())
    raise InputError(
        f"There is no suite {str(name)!r}: choose from {', '.join(suites)}, "
        f"or give a .toml file{broken}."
    )


def choose_cases(suite: Suite, names: Sequence[str] | None, seeds: int = 1) -> list[Case]:
    """The named cases, or all; each that has a seed is drawn with `seeds` seeds from its own on."""
    seeds = whole_number(seeds, "seeds", 1)
    named = [_named(suite, name) for name in names] if names else suite.cases
    chosen = {each.name: each for each in named}
    for each in named:
        if each.seed is not None:
            for seed in range(each.seed + 1, each.seed + seeds):
                drawn = each.with_seed(seed)
                chosen.setdefault(drawn.name, drawn)
    return list(chosen.values())


def _named(suite: Suite, name: str) -> Case:
    """A name such as `…-seed3` also finds a draw that the suite does not list."""
    known = {each.name: each for each in suite.cases}
    if name in known:
        return known[name]
    if seed := re.search(r"-seed(\d+)$", name):
        for each in suite.cases:
            if each.seed is not None and (drawn := each.with_seed(int(seed[1]))).name == name:
                return drawn
    raise InputError(f"Suite {suite.name!r} has no case {name!r}: choose from {', '.join(known)}.")
