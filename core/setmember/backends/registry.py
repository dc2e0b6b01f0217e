"""Finds plugins by their entry points. One that fails is recorded by name and stops no other."""

import threading
from dataclasses import dataclass
from typing import Any

import pluggy

from setmember.backends import hooks
from setmember.backends.interface import Backend
from setmember.model.errors import InputError

_BUILT_IN = "setmember_plugins."


@dataclass(frozen=True)
class Plugin:
    name: str
    module: Any
    backends: tuple[Backend, ...]


class Registry:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._plugins: dict[str, Plugin] = {}
        self._backends: dict[str, Backend] = {}
        self._failures: dict[str, str] = {}
        self._discovered = False

    def register(self, plugin: Any, name: str | None = None) -> None:
        """Add a module or object with hooks, in place of an earlier one of the same name."""
        name = name or self._manager.get_name(plugin) or self._manager.get_canonical_name(plugin)
        with self._lock:
            earlier = self.plugins().get(name)
            self.unregister(name)
            try:
                self._add(plugin, name)
            except Exception as error:
                if earlier:
                    self._add(earlier.module, name)
                raise InputError(f"Plugin {name!r} cannot be registered: {error}") from error

    def unregister(self, plugin: Any) -> None:
        """Remove a plugin, given as itself or by name."""
        with self._lock:
            self._discover()
            name = plugin if isinstance(plugin, str) else self._manager.get_name(plugin) or ""
            if self._manager.has_plugin(name):
                self._manager.unregister(name=name)
            if removed := self._plugins.pop(name, None):
                for backend in removed.backends:
                    del self._backends[backend.name]

    def plugins(self) -> dict[str, Plugin]:
        with self._lock:
            self._discover()
            return dict(self._plugins)

    def backends(self) -> dict[str, Backend]:
        """Every usable backend, by name."""
        with self._lock:
            self._discover()
            return dict(sorted(self._backends.items()))

    def failures(self) -> dict[str, str]:
        """Why each broken plugin did not load, by the plugin's name."""
        with self._lock:
            self._discover()
            return dict(self._failures)

    def backend(self, name: "str | Backend") -> Backend:
        if isinstance(name, Backend):
            return name
        if isinstance(name, str) and (
            found := self._backends.get(name) or self.backends().get(name)
        ):
            return found
        if str(name).endswith(":plain"):
            raise InputError(f"{name!r} is the benchmark's spelling; here, pass presolve=False.")
        broken = "".join(f"; plugin {k!r} failed to load ({v})" for k, v in self.failures().items())
        raise InputError(
            f"There is no backend {name!r}: choose from {', '.join(self.backends())}, "
            f"or install a plugin that provides it{broken}."
        )

    def call(self, plugin: str, hook: str) -> list[Any]:
        """What one plugin returns from `hook`, so that a fault can be laid at its door."""
        others = [each for name, each in self._manager.list_name_plugin() if name != plugin]
        return [
            item for items in self._manager.subset_hook_caller(hook, others)() for item in items
        ]

    def _discover(self) -> None:
        if self._discovered:
            return
        self._discovered = True
        from importlib.metadata import entry_points

        # Built-ins go first, so that a stranger cannot take one of their names.
        found = entry_points(group=hooks.PROJECT)
        for entry in sorted(found, key=lambda e: (not e.value.startswith(_BUILT_IN), e.name)):
            name = entry.value if entry.name in self._plugins else entry.name
            try:
                self._add(entry.load(), name)
            except (Exception, SystemExit) as error:
                self._failures[name] = f"{type(error).__name__}: {error}"

    def _add(self, plugin: Any, name: str) -> None:
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()
            if not self._manager.get_hookcallers(plugin):
                raise ValueError("it has no function marked with @sm.hookimpl")
            offered: dict[str, Backend] = {}
            for backend in self.call(name, "setmember_backends"):
                if not isinstance(backend, Backend):
                    raise TypeError(f"setmember_backends returned {backend!r}, not a Backend")
                if backend.name in self._backends or backend.name in offered:
                    raise ValueError(f"the backend name {backend.name!r} is taken")
                offered[backend.name] = backend
        except BaseException:
            self.unregister(name)
            raise
        self._backends.update(offered)
        self._plugins[name] = Plugin(name, plugin, tuple(offered.values()))


registry = Registry()
