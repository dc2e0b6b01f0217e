"""Names a problem's rows by the lines of the user's files."""

import shlex
from collections.abc import Iterable

from setmember.files import Recordings
from setmember.model.text import listed

_MOST_PLACES = 24


def steps(data: Recordings, samples: Iterable[int], name_file: bool = False) -> str:
    """The lines that these samples step from and to, as in "lines 12-13, 40-41"."""
    spans: dict[str, list[str]] = {}
    for sample in samples:
        (path, start), (_, end) = data.locate(sample), data.locate(sample + 1)
        spans.setdefault(path, []).append(f"{start}-{end}")
    return _places(data, spans, name_file)


def lines(data: Recordings, rows: Iterable[int]) -> str:
    return _places(data, _by_file(data, rows))


def drop_option(data: Recordings, rows: Iterable[int]) -> str:
    """The option that leaves these rows out, safe to paste into a shell."""
    return " ".join(
        "--drop " + shlex.quote(f"{path}:" * (len(data.sources) > 1) + ",".join(numbers))
        for path, numbers in _by_file(data, rows).items()
    )


def _by_file(data: Recordings, rows: Iterable[int]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path, line in map(data.locate, rows):
        found.setdefault(path, []).append(str(line))
    return found


def _places(data: Recordings, found: dict[str, list[str]], name_file: bool = False) -> str:
    units = {source.path: source.unit for source in data.sources}
    return "; ".join(
        f"{units[path]}{'s' * (len(items) > 1 or '-' in items[0])} {listed(items, _MOST_PLACES)}"
        + f" of {path}" * (name_file or len(data.sources) > 1)
        for path, items in found.items()
    )
