"""`setmember backends`: what is installed, and whether one backend keeps its promise."""

from collections import Counter
from importlib import metadata

import click

from setmember.backends.registry import registry
from setmember.model.errors import BackendError
from setmember.model.text import printable


@click.command()
@click.option("--check", metavar="NAME", help="Run the conformance suite on this backend.")
def backends(check: str | None) -> None:
    """List the installed backends, or check one against the objective that it declares."""
    if check is None:
        _list()
    else:
        _check(check)


def _list() -> None:
    rows = [("backend", "objective", "description", "")]
    for backend in registry.backends().values():
        libraries = ", ".join(map(_with_version, backend.libraries))
        rows.append((backend.name, backend.objective, backend.description, libraries))
    names, objectives = (max(len(row[column]) for row in rows) for column in (0, 1))
    for name, objective, description, libraries in rows:
        about = f"{description} ({libraries})".lstrip() if libraries else description
        click.echo(f"{name:{names}}  {objective:{objectives}}  {about}".rstrip())
    name_broken_plugins()


def name_broken_plugins() -> None:
    for plugin, reason in registry.failures().items():
        click.echo(printable(f"Plugin {plugin!r} failed to load: {reason}"), err=True)


def _with_version(library: str) -> str:
    try:
        return f"{library} {metadata.version(library)}"
    except metadata.PackageNotFoundError:
        return f"{library} is not installed"


def _check(name: str) -> None:
    from setmember.testing import run_checks

    counts: Counter[str] = Counter()
    for outcome in run_checks(name):
        counts[outcome.status] += 1
        status = "FAILED" if outcome.status == "failed" else outcome.status
        click.echo(f"{status:8}{outcome.name}: {outcome.rule}")
        if outcome.detail:
            click.echo(f"{'':8}  {outcome.detail}")
    tally = ", ".join(f"{counts[status]} {status}" for status in ("passed", "skipped", "failed"))
    if counts["failed"]:
        raise BackendError(f"Backend {name!r} does not conform: {tally}.")
    click.echo(f"Backend {name!r} conforms: {tally}.")
