"""Batches that are broken off, as real processes."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

import dicesim
from dicesim import InputError

COUNT, PATIENCE = 1000, 120
QUICK = {"aim": (0, 0), "speed": 0.1}
COMMAND = [sys.executable, "-m", "dicesim", "throw", "--board", "1", "-n", str(COUNT), "--aim", "0,0"]
COMMAND += ["--speed", "0.1", "--seed", "4", "--out", "run.csv"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "run.csv"
    dicesim.throw(1, COUNT, seed=4, workers=1, out=path, **QUICK)
    return path.read_text()


@contextmanager
def started(command, **options):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def chunks(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("run.csv.unfinished/chunk-*")}


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def resume(folder, count=COUNT, **changes):
    """Gives whether the chunks on the disk were all left as they were until the last had come."""
    kept, untouched = chunks(folder), []

    def progress(task, done, total):
        untouched.append(kept.items() <= chunks(folder).items())

    dicesim.throw(
        1, count, workers=1, out=folder / "run.csv", resume=True, progress=progress, **QUICK | changes
    )
    return all(untouched)


@pytest.mark.parametrize("fault", ["ctrl-c", "kill the parent"])
def test_a_stopped_run_keeps_its_chunks_leaves_no_workers_and_resumes(fault, tmp_path, unbroken):
    with started([*COMMAND, "--workers", "2"], cwd=tmp_path) as parent:
        finished = wait_for(lambda: chunks(tmp_path))
        workers = parent.children(recursive=True)
        os.killpg(parent.pid, signal.SIGINT) if fault == "ctrl-c" else parent.kill()
        wait_for(lambda: not any(map(is_alive, workers)))
        said = parent.stderr.read()
        if fault == "ctrl-c":
            assert (parent.wait(), "--resume" in said, "Traceback" in said) == (130, True, False)
    assert len(workers) >= 2
    assert not (tmp_path / "run.csv").exists()
    assert finished.items() <= chunks(tmp_path).items()
    assert resume(tmp_path)
    assert (tmp_path / "run.csv").read_text() == unbroken
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.csv", "run.csv.json"]


def test_a_killed_worker_is_replaced(tmp_path, unbroken):
    with started([*COMMAND, "--workers", "2"], cwd=tmp_path) as parent:
        wait_for(lambda: chunks(tmp_path))
        workers = [child for child in parent.children() if "--process-name" in child.cmdline()]
        workers[0].kill()
        assert parent.wait(PATIENCE) == 0
        assert not any(map(is_alive, workers))
    assert (tmp_path / "run.csv").read_text() == unbroken


def test_a_full_disk_loses_nothing(tmp_path, unbroken):
    def room_for_chunks_alone():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with started([*COMMAND, "--workers", "1"], cwd=tmp_path, preexec_fn=room_for_chunks_alone) as process:
        said = process.stderr.read()
        assert process.wait() == 2
    assert re.search(r"with --resume\.\nError: run.csv: cannot be written", said)
    assert len(chunks(tmp_path)) == COUNT // 100
    assert resume(tmp_path)
    assert (tmp_path / "run.csv").read_text() == unbroken


def test_a_cluster_gives_the_same_rows_though_a_worker_is_killed(tmp_path, unbroken):
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask, here = [sys.executable, "-m", "dask"], {"cwd": tmp_path}
    with ExitStack() as stack:
        scheduler = stack.enter_context(started([*dask, "scheduler", "--port", "0", *loopback], **here))
        address = next(
            found[1] for line in scheduler.stderr if (found := re.search(r"Scheduler at: +(\S+)", line))
        )
        command = [*dask, "worker", address, "--nthreads", "2", "--no-nanny", *loopback]
        workers = [stack.enter_context(started(command, **here)) for _ in range(2)]
        for worker in workers:
            next(line for line in worker.stderr if "Registered to" in line)
        client = stack.enter_context(started([*COMMAND, "--scheduler", address], **here))
        wait_for(lambda: len(chunks(tmp_path)) > 1)
        workers[0].kill()
        assert len(chunks(tmp_path)) < COUNT // 100
        assert client.wait(PATIENCE) == 0
    assert (tmp_path / "run.csv").read_text() == unbroken


@pytest.fixture
def begun(tmp_path):
    """A folder in which a run of 300 was stopped after two chunks."""

    def stop(task, done, total):
        if done == 200:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dicesim.throw(1, 300, seed=4, workers=1, out=tmp_path / "run.csv", progress=stop, **QUICK)
    return tmp_path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 5}, "seed was 4 and is now 5"),
        ({"count": 400}, "count was 300 and is now 400"),
        ({"until": 0.5}, "until was null"),
        ({"hand": "expert"}, 'hand was "steady"'),
        ({"speed": 0.4}, "speed_m_s was"),
        ({"accuracy": "fast"}, "accuracy was"),
        ({"engine": "numba"}, 'engine was "pybullet" and is now "numba"'),
        ({"start": (0, -0.4)}, "start_mm was null"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(begun, change, message):
    kept = chunks(begun)
    with pytest.raises(InputError, match=f"cannot be resumed, as its {message}"):
        resume(begun, **{"count": 300} | change)
    assert chunks(begun) == kept


def test_a_begun_run_is_neither_replaced_unasked_nor_resumed_on_another_board(begun):
    with pytest.raises(InputError, match="was begun"):
        dicesim.throw(1, 300, out=begun / "run.csv", **QUICK)
    with pytest.raises(InputError, match="board is not the same"):
        dicesim.throw(2, 300, out=begun / "run.csv", resume=True, **QUICK)
    assert len(dicesim.throw(2, 3, out=begun / "run.csv", overwrite=True, **QUICK)) == 3
    assert len(dicesim.load_run(begun / "run.csv")) == 3


def test_a_damaged_chunk_is_made_again_and_a_finished_run_is_left_alone(begun, unbroken):
    damaged = min(chunks(begun))
    damaged.write_bytes(damaged.read_bytes()[:2000] + bytes(500) + damaged.read_bytes()[2500:])
    resume(begun, 300)
    assert (begun / "run.csv").read_text().splitlines() == unbroken.splitlines()[:301]
    written = (begun / "run.csv").stat().st_mtime_ns
    resume(begun, 300)
    assert (begun / "run.csv").stat().st_mtime_ns == written
    with pytest.raises(InputError, match="count was 300"):
        resume(begun, 400)
