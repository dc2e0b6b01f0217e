"""The workers that one process supervises. Local threads and Dask workers both call `run_trial`."""

import threading
from concurrent.futures import CancelledError
from time import monotonic
from typing import Any

from setmember.bench.running.machine import describe_machine, versions
from setmember.bench.running.trial import Trial
from setmember.bench.running.worker import IDLE_SECONDS, Worker

_lock = threading.Lock()
_idle: dict[Worker, tuple[str, str | bytes]] = {}
_busy: dict[Worker, str] = {}
_ended: set[str] = set()


def run_trial(run: str, trial: Trial) -> dict[str, Any]:
    """A worker serves one backend in one run, so that no backend inherits another's damage."""
    purpose = run, trial.backend
    with _lock:
        if run in _ended:
            raise CancelledError
        worker = _reuse(purpose) or Worker(trial.settings.threads)
        _busy[worker] = run
    try:
        fields = worker.run(trial)
    except BaseException:
        worker.kill()
        raise
    finally:
        with _lock:
            del _busy[worker]
            if worker.alive:
                _idle[worker] = purpose
            else:
                worker.close()
    return fields | {"machine": describe_machine(), "versions": versions(trial.distributions)}


def end_run(run: str) -> None:
    """Kills the run's workers, busy or not, and lets it start no more."""
    with _lock:
        _ended.add(run)
        for worker in [worker for worker, owner in _busy.items() if owner == run]:
            worker.kill()
        for worker in [worker for worker, (owner, _) in _idle.items() if owner == run]:
            del _idle[worker]
            worker.close()


def _reuse(purpose: tuple[str, str | bytes]) -> Worker | None:
    for worker, its_purpose in _idle.items():
        fresh = monotonic() - worker.last_used < IDLE_SECONDS / 2
        if its_purpose == purpose and fresh and worker.alive:
            del _idle[worker]
            return worker
    if _idle:
        # The one that has waited longest makes room, so there are never more workers than jobs.
        oldest = next(iter(_idle))
        del _idle[oldest]
        oldest.close()
    return None
