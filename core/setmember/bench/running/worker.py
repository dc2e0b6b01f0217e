"""A process that performs trials, and its supervision: a time limit, a memory limit, a crash."""

import faulthandler
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from time import monotonic
from typing import Any

import psutil

from setmember.bench.running.import_clock import PATIENCE, Phase
from setmember.bench.running.trial import Trial, perform

IDLE_SECONDS = 120.0
"""A worker that nobody has spoken to for this long ends itself."""
_POLL_SECONDS, _CENSUS_SECONDS = 0.01, 0.25
_KEPT_OUTPUT = 1500
_THREAD_VARIABLES = [
    *(f"{pool}_NUM_THREADS" for pool in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "RAYON")),
    "VECLIB_MAXIMUM_THREADS",
]
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from setmember.bench.running.worker import serve; serve(int(sys.argv[1]))"
)


class Worker:
    def __init__(self, threads: int) -> None:
        # The guard kills the whole process group when its input closes. That happens however
        # this process ends, SIGKILL included, and needs no help from a worker that is stuck in C.
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                env=os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads)),
                process_group=self._guard.pid,
            )
        self.last_used = monotonic()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, trial: Trial) -> dict[str, Any]:
        """The fields of the result. After a crash or a broken limit the worker is dead."""
        self._output.truncate(0)
        self._phase: Phase = "start-up"
        try:
            self._connection.send(trial)
            fields = self._supervise(trial.settings.timeout, trial.settings.memory)
        except (EOFError, OSError, psutil.NoSuchProcess):
            fields = {"status": "failed", "message": self._cause_of_death()}
        if fields["status"] in ("failed", "timeout", "out-of-memory"):
            if fields["status"] != "failed":
                self.kill()
            fields["message"] = f"{fields['message']}\n{self._last_output()}".strip()
        self.last_used = monotonic()
        return {"phase": self._phase, **fields}

    def kill(self) -> None:
        """Ends the worker and whatever it started. Any thread may call this."""
        assert self._guard.stdin is not None
        self._guard.stdin.close()
        self._process.kill()
        self._guard.wait()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._connection.close()
        self._output.close()

    def _supervise(self, timeout: float, memory: int) -> dict[str, Any]:
        own = psutil.Process(self._process.pid)
        deadline, census, offspring = monotonic() + PATIENCE, monotonic() + _CENSUS_SECONDS, 0
        while True:
            if self._connection.poll(_POLL_SECONDS):
                message = self._connection.recv()
                if isinstance(message, dict):
                    return message
                self._phase, allowed = message
                deadline = monotonic() + allowed
                # A timed solve is starting, so keep off the processor.
                if allowed > 0 and monotonic() < census:
                    continue
            elif not self.alive:
                raise EOFError
            if monotonic() > deadline:
                limit = timeout if self._phase == "solve" else PATIENCE
                return {"status": "timeout", "message": f"Stopped at the limit of {limit:g} s."}
            if monotonic() > census:
                census, offspring = monotonic() + _CENSUS_SECONDS, _memory_of_children(own)
            if own.memory_info().rss + offspring > memory:
                said = f"Stopped at the limit of {memory / 1e9:g} GB."
                return {"status": "out-of-memory", "message": said}

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self.kill()
        code = self._process.returncode
        if code >= 0:
            return f"The process exited with code {code}."
        return f"The process was ended by signal {-code} ({signal.strsignal(-code)})."

    def _last_output(self) -> str:
        self._output.seek(0)
        start = self._output.read(_KEPT_OUTPUT)
        size = self._output.seek(0, os.SEEK_END)
        self._output.seek(max(size - _KEPT_OUTPUT, len(start)))
        gap = b"\n[...]\n" if size > 2 * _KEPT_OUTPUT else b""
        return (start + gap + self._output.read()).decode(errors="replace")


def _memory_of_children(process: psutil.Process) -> int:
    total = 0
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_info().rss
    return total


def serve(descriptor: int) -> None:
    """The worker's side: perform trials until told nothing more."""
    faulthandler.enable()
    connection: Connection[Any, Any] = Connection(descriptor)
    with suppress(EOFError):
        while connection.poll(IDLE_SECONDS):
            connection.send(perform(connection.recv(), lambda *news: connection.send(news)))
    os.killpg(0, signal.SIGKILL)
