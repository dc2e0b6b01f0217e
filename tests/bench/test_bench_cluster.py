"""A real Dask scheduler and two workers, on loopback."""

import json
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import bench_plugins
import psutil
import pytest
from bench_plugins import all_gone, command, family_once_hung, install, lines, wait_for

import setmember as sm
from setmember.bench import run

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    environment, file = install(folder), folder / "scheduler.json"
    with ExitStack() as stack:

        def start(*words):
            dask = [Path(sys.executable).with_name("dask"), *words, *LOOPBACK]
            process = subprocess.Popen([*dask, "--scheduler-file", file], env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, workers, environment


def test_ctrl_c_ends_the_trials_on_the_cluster(cluster, tmp_path):
    address, workers, environment = cluster
    words = command("bench", "--suite", "smoke", "--backends", "hang", "--timeout", 300)
    with subprocess.Popen(
        [*words, "--scheduler", address, "--out", tmp_path],
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_for(lambda: all(family_once_hung(worker.pid) for worker in workers))
            family = [member for worker in workers for member in family_once_hung(worker.pid)]
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    wait_for(lambda: all_gone(family))


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_local_run(cluster, tmp_path):
    address, workers, environment = cluster
    names = ["slow", "liar", "daqp:plain"]
    words = command("bench", "--suite", "smoke", "--backends", ",".join(names), "--repeats", 1)
    with subprocess.Popen(
        [*words, "--scheduler", address, "--out", tmp_path], env=environment
    ) as p:
        try:
            wait_for(lambda: len(lines(tmp_path)) >= 3)
            orphans = wait_for(psutil.Process(workers[0].pid).children)
            workers[0].kill()
            assert len(lines(tmp_path)) < 39
            assert p.wait(120) == 0
        finally:
            p.kill()
    wait_for(lambda: all_gone(orphans))
    sm.register(bench_plugins)
    try:
        local = run("smoke", tmp_path / "local", backends=names, repeats=1)
    finally:
        sm.unregister(bench_plugins)

    def outcomes(rows):
        return sorted((row["backend"], row["case"], row["status"], row["error"]) for row in rows)

    assert outcomes(lines(tmp_path)) == outcomes(local)
    assert Counter((row["backend"], row["status"]) for row in local) == {
        ("slow", "solved"): 13,
        ("liar", "wrong"): 13,
        ("daqp:plain", "solved"): 12,
        ("daqp:plain", "failed"): 1,
    }
