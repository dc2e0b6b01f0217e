"""Where trials run: on this machine, or on a Dask cluster."""

from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from uuid import uuid4

from setmember.bench.running.crew import end_run, run_trial
from setmember.bench.running.trial import Trial
from setmember.model.errors import InputError

Pending = Future[dict[str, Any]]
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60


class LocalPool:
    def __init__(self, jobs: int) -> None:
        self._run, self._jobs, self._threads = uuid4().hex, jobs, ThreadPoolExecutor(jobs)

    def capacity(self) -> int:
        return self._jobs

    def submit(self, trial: Trial, family: str) -> Pending | None:
        return self._threads.submit(run_trial, self._run, trial)

    def result(self, pending: Pending) -> dict[str, Any]:
        return pending.result()

    def close(self) -> None:
        end_run(self._run)
        self._threads.shutdown(cancel_futures=True)


class ClusterPool:
    """Keeps each family on one host, so that its times can be compared with one another."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "A scheduler needs dask.distributed: install setmember's `cluster` extra."
            ) from None
        connect: Any = Client
        self._run, self._address = uuid4().hex, address
        self._slots: Counter[str] = Counter()
        self._homes: dict[str, str] = {}
        self._hosts: dict[Pending, str] = {}
        try:
            self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            self._client.close()
            raise InputError(f"The scheduler at {address!r} has no workers.") from None

    def capacity(self) -> int:
        """Workers may come and go during a run."""
        self._require_scheduler()
        self._slots = Counter()
        for worker in self._client.scheduler_info(n_workers=-1)["workers"].values():
            self._slots[worker["host"]] += worker["nthreads"]
        return self._slots.total()

    def submit(self, trial: Trial, family: str) -> Pending | None:
        """None if the family's host is busy."""
        free = self._slots - Counter(self._hosts.values())
        if free and self._homes.get(family) not in self._slots:
            self._homes[family] = free.most_common(1)[0][0]
        if (host := self._homes.get(family, "")) not in free:
            return None
        executor = self._client.get_executor(workers=[host], allow_other_workers=True, pure=False)
        pending: Pending = executor.submit(run_trial, self._run, trial)
        self._hosts[pending] = host
        return pending

    def result(self, pending: Pending) -> dict[str, Any]:
        del self._hosts[pending]
        try:
            return pending.result()
        except Exception as error:
            self._require_scheduler()
            said = f"The cluster could not run the trial. {type(error).__name__}: {error}"
            return {"status": "failed", "phase": "cluster", "message": said}

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(end_run, self._run, on_error="ignore")
        self._client.close()

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise InputError(f"The scheduler at {self._address!r} is gone; rerun to continue.")
