"""From the names that the user gave to the backends that run, ready to travel to a worker."""

import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped, unused-ignore]

from setmember.backends.hooks import PROJECT
from setmember.backends.interface import Backend
from setmember.backends.registry import Registry, registry
from setmember.bench.cases import Variant
from setmember.bench.judging.tasks import TASKS
from setmember.bench.running.fingerprint import core_digest, digest
from setmember.bench.running.machine import versions
from setmember.model.errors import InputError

_PLAIN = ":plain"
_DISTRIBUTIONS_IN_QPSOLVERS = {
    "copt": "coptpy",
    "gurobi": "gurobipy",
    "highs": "highspy",
    "jaxopt_osqp": "jaxopt",
    "proxqp": "proxsuite",
    "sip": "sip-qp-python",
}
"""The others are installed under the solver's own name."""


@dataclass(frozen=True)
class Entrant:
    label: str
    series: str
    """The label that the entrants from one list of options share."""
    solver: str
    """The backend's name, with `:plain` if it runs so."""
    options: dict[str, Any]
    objective: str
    presolve: bool
    parcel: str | bytes
    """The name of an installed backend; any other is pickled."""
    distributions: tuple[str, ...]
    digest: str


def choose_entrants(
    task: str,
    names: str | Sequence[str] | None,
    variants: Sequence[Variant],
    always: Sequence[Variant],
    plain: bool,
) -> list[Entrant]:
    """The named backends and variants, or all that can do the task, and those in `always`.

    One of `names` may list several, with commas. `plain` adds `:plain` for each QP backend.
    """
    backends, kind = registry.backends(), TASKS[task]
    labelled = {variant.label: variant for variant in (*variants, *always)}
    for label in labelled:
        if label.removesuffix(_PLAIN) in backends:
            raise InputError(f"The variant {label!r} needs a label that is not a backend's name.")
    known = _by_any_name({name: Variant(name, name) for name in backends} | labelled)
    if names is None:
        chosen = [known[name] for name in (*backends, *labelled)]
        chosen = [each for each in chosen if kind.accepts(*find_backend(each.backend))]
    else:
        texts = [names] if isinstance(names, str) else names
        labels = [label for text in texts for label in _split(text, known)]
        chosen = [*(known.get(label) or Variant(label, label) for label in labels), *always]
    if not chosen:
        raise InputError("There is no backend to run.")
    installed = {name: plugin.module for name, plugin in Registry().plugins().items()}
    core, entrants = core_digest(), dict[str, Entrant]()
    for variant in chosen:
        backend, presolve = find_backend(variant.backend)
        if not kind.accepts(backend, presolve):
            raise InputError(f"The task {task} needs {kind.NEEDS}; {variant.backend!r} is not one.")
        twin = plain and presolve and backend.solve_qp and kind.accepts(backend, False)
        for each in (variant, _plain(variant)) if twin else (variant,):
            entrants |= {e.label: e for e in _entrants(each, task, installed, core)}
    return list(entrants.values())


def find_backend(name: str) -> tuple[Backend, bool]:
    """The backend behind a name such as "osqp:plain", and whether it runs on the prepared path."""
    presolve = name in registry.backends() or not name.endswith(_PLAIN)
    backend = registry.backend(name if presolve else name.removesuffix(_PLAIN))
    if not presolve and backend.solve_qp is None:
        raise InputError(f"{_PLAIN} is for QP backends, and {backend.name!r} is not one.")
    return backend, presolve


def qpsolvers_variants() -> list[Variant]:
    """One for each solver that the qpsolvers package finds installed."""
    # Importing it loads every solver's compiled code, which is kept out of the supervisor.
    script = "from qpsolvers import available_solvers; print(); print(*available_solvers)"
    listing = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    if listing.returncode:
        cause = listing.stderr.strip().rpartition("\n")[2]
        raise InputError(f"qpsolvers does not load ({cause}); it is in the `qpsolvers` extra.")
    return [
        Variant(
            f"qp-{name}",
            "qpsolvers",
            {"solver": name},
            (_DISTRIBUTIONS_IN_QPSOLVERS.get(name, name),),
        )
        for name in listing.stdout.splitlines()[-1].split()
    ]


def pickled(value: Any, what: str, home: Any = None) -> bytes:
    """Code from a notebook, or from a module `home` that no worker could import, goes along."""
    stray = (
        isinstance(home, ModuleType)
        and sys.modules.get(home.__name__) is home
        and not any(
            finder.find_spec(home.__name__.partition(".")[0], None) for finder in sys.meta_path
        )
    )
    if stray:
        cloudpickle.register_pickle_by_value(home)
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"{what} cannot be sent to a worker process ({error}); "
            "put it in a module that Python can import."
        ) from None
    finally:
        if stray:
            cloudpickle.unregister_pickle_by_value(home)


def _plain(variant: Variant) -> Variant:
    return replace(variant, label=variant.label + _PLAIN, backend=variant.backend + _PLAIN)


def _by_any_name(variants: Mapping[str, Variant]) -> dict[str, Variant]:
    """Adds the `:plain` twin of each, and each single table of a list of options."""
    known = {twin.label: twin for twin in map(_plain, variants.values())} | dict(variants)
    singles = {
        label: replace(variant, label=label, options=options)
        for variant in known.values()
        for label, options in variant.by_label().items()
    }
    return singles | known


def _split(text: str, known: Collection[str]) -> Iterator[str]:
    """At each comma that is not part of a known label."""
    pieces = text.split(",")
    while pieces:
        joined = (",".join(pieces[:count]) for count in range(len(pieces), 0, -1))
        label = next((each for each in joined if each in known or each.strip() in known), pieces[0])
        del pieces[: label.count(",") + 1]
        if label.strip():
            yield label if label in known else label.strip()


def _entrants(
    variant: Variant, task: str, installed: Mapping[str, Any], core: str
) -> Iterator[Entrant]:
    backend, presolve = find_backend(variant.backend)
    plugin = next(each for each in registry.plugins().values() if backend in each.backends)
    parcel: str | bytes = backend.name
    distributions = [*backend.libraries, *variant.libraries]
    if installed.get(plugin.name) is plugin.module:
        entries = entry_points(group=PROJECT)
        distributions += [
            e.dist.name for e in entries if e.dist and plugin.name in (e.name, e.value)
        ]
    else:
        parcel = pickled(backend, f"Backend {backend.name!r}", plugin.module)
    module = plugin.module if isinstance(plugin.module, ModuleType) else None
    code = digest(module, backend, presolve, core, versions(distributions))
    for label, options in variant.by_label().items():
        yield Entrant(
            label,
            variant.label,
            variant.backend,
            options,
            TASKS[task].objective(backend),
            presolve,
            parcel,
            tuple(distributions),
            digest(code, sorted(options.items())),
        )
