"""From the names that the user gave to the backends that run, ready to travel to a worker."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped, unused-ignore]

from setmember.backends.hooks import PROJECT
from setmember.backends.interface import Backend
from setmember.backends.registry import Registry, registry
from setmember.bench.cases import Variant
from setmember.bench.running.fingerprint import core_digest, digest
from setmember.bench.running.machine import versions
from setmember.model.errors import InputError

_PLAIN = ":plain"


@dataclass(frozen=True)
class Entrant:
    variant: Variant
    backend: Backend
    presolve: bool
    parcel: str | bytes
    """The name of an installed backend; any other is pickled."""
    distributions: tuple[str, ...]
    digest: str


def choose_entrants(
    names: Sequence[str] | None, variants: Sequence[Variant], plain: bool
) -> list[Entrant]:
    """Without names, every backend and variant. `plain` adds `:plain` for each QP backend."""
    backends, labelled = registry.backends(), {variant.label: variant for variant in variants}
    for label in labelled:
        if label.removesuffix(_PLAIN) in backends:
            raise InputError(f"The variant {label!r} needs a label that is not a backend's name.")
    labels = []
    for name in [*backends, *labelled] if names is None else names:
        twin = plain and name in backends and backends[name].solve_qp is not None
        labels += [name, name + _PLAIN] if twin else [name]
    if not labels:
        raise InputError("There is no backend to run.")
    installed = {name: plugin.module for name, plugin in Registry().plugins().items()}
    core = core_digest()
    return [
        _entrant(labelled.get(label) or Variant(label, label), installed, core)
        for label in dict.fromkeys(labels)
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


def _entrant(variant: Variant, installed: Mapping[str, Any], core: str) -> Entrant:
    presolve = variant.backend in registry.backends() or not variant.backend.endswith(_PLAIN)
    backend = registry.backend(variant.backend if presolve else variant.backend[: -len(_PLAIN)])
    if not presolve and backend.solve_qp is None:
        raise InputError(f"{_PLAIN} is for QP backends, and {backend.name!r} is not one.")
    plugin = next(each for each in registry.plugins().values() if backend in each.backends)
    parcel: str | bytes = backend.name
    distributions = list(backend.libraries)
    if installed.get(plugin.name) is plugin.module:
        entries = entry_points(group=PROJECT)
        distributions += [
            e.dist.name for e in entries if e.dist and plugin.name in (e.name, e.value)
        ]
    else:
        parcel = pickled(backend, f"Backend {backend.name!r}", plugin.module)
    code = digest(
        plugin.module if isinstance(plugin.module, ModuleType) else None,
        (backend.name, backend.objective, backend.solve, backend.solve_qp),
        (presolve, sorted(variant.options.items())),
        (core, versions(distributions)),
    )
    return Entrant(variant, backend, presolve, parcel, tuple(distributions), code)
