"""Results that no run made, for the tests of what is done with results."""

from setmember.bench.reporting.contests import contests
from setmember.bench.reporting.tables import ranking_tables
from setmember.bench.results import FIELDS, ResultLog


def row(backend, case, seconds=None, status="solved", host="here", seed=0, **fields):
    return {
        **dict.fromkeys(FIELDS),
        **{"suite": "made-up", "task": "estimate", "objective": "least-squares", "options": {}},
        **{"backend": backend, "solver": backend, "series": backend, "family": case},
        **{"case": f"{case}-seed{seed}" if seed else case, "seed": seed, "n": 10, "d": 2},
        **{"status": status, "seconds": seconds, "solver_seconds": seconds, "phase": "solve"},
        **{"tolerance": 1e-8, "timeout": 10.0, "memory": 10**9, "threads": 1, "jobs": 1},
        **{"finished": "2025-01-01T00:00:00+00:00", "versions": {}, "remaining": 0},
        "machine": {"host": host, "cpu": "chip", "cores": 2, "memory": 8e9, "system": "Linux"},
        **fields,
    }


def growing(backend="b", sizes=(100, 1000, 10_000), factor=1.0, **fields):
    return [
        row(backend, f"n{n}", factor * 1e-9 * n**1.5, family="f", n=n, error=3 / n, **fields)
        for n in sizes
    ]


def saved(folder, rows):
    log = ResultLog(folder)
    for each in rows:
        log.append(each)
    log.close()
    return str(folder)


def ranked(rows, clock="whole"):
    """The text of each cell of the first contest's rankings, by backend and by heading."""
    return {
        line[0].text: dict(zip(table.heads, (cell.text for cell in line), strict=True))
        for table in ranking_tables(contests(rows)[0], clock)
        for line in table.lines
    }
