"""Batches that are broken off, as real processes."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

import dicesim
from dicesim import InputError
from dicesim.physics import Physics

COUNT, CHUNK, PATIENCE = 1000, 100, 120
QUICK = {"aim": (0, 0), "speed": 0.1}
# The command, held after its second chunk for as long as there is a file "hold". So it cannot finish
# before a test has done its damage, however fast the engine is.
HELD = f"""
import itertools, os, signal, time
from dicesim.batch.checkpoints import CheckpointStore
from dicesim.cli import main
from dicesim.physics import Physics

def put(*chunk, put=CheckpointStore.put, numbers=itertools.count(1)):
    put(*chunk)
    while os.path.exists("hold") and next(numbers) >= 2:
        time.sleep(0.01)

CheckpointStore.put, Physics.throws_a_second = put, {CHUNK}
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests run in the background inherit it ignored
main()
"""
COMMAND = [sys.executable, "-c", HELD, "throw", "--board", "1", "-n", str(COUNT), "--aim", "0,0"]
COMMAND += ["--speed", "0.1", "--seed", "4", "--out", "run.csv"]


@pytest.fixture(autouse=True)
def chunk_size(throws_in_a_chunk):
    throws_in_a_chunk(CHUNK)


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


@contextmanager
def held(folder, *arguments):
    """The command, with two chunks saved. It goes on when the file "hold" is removed."""
    (folder / "hold").touch()
    with started([*COMMAND, *arguments], cwd=folder) as process:
        wait_for(lambda: len(chunks(folder)) == 2)
        yield process
    (folder / "hold").unlink(missing_ok=True)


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
    with held(tmp_path, "--workers", "2") as parent:
        finished = chunks(tmp_path)
        workers = parent.children(recursive=True)
        os.killpg(parent.pid, signal.SIGINT) if fault == "ctrl-c" else parent.kill()
        wait_for(lambda: not any(map(is_alive, workers)))
        said = parent.stderr.read()
        if fault == "ctrl-c":
            assert (parent.wait(), "--resume" in said, "Traceback" in said) == (130, True, False)
    assert len(workers) >= 2
    assert not (tmp_path / "run.csv").exists()
    assert chunks(tmp_path) == finished
    assert resume(tmp_path)
    assert (tmp_path / "run.csv").read_text() == unbroken
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.csv", "run.csv.json"]


def test_a_killed_worker_is_replaced(tmp_path, unbroken):
    with held(tmp_path, "--workers", "2") as parent:
        workers = [child for child in parent.children() if "--process-name" in child.cmdline()]
        workers[0].kill()
        (tmp_path / "hold").unlink()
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
    assert len(chunks(tmp_path)) == COUNT // CHUNK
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
        client = stack.enter_context(held(tmp_path, "--scheduler", address))
        workers[0].kill()
        assert len(chunks(tmp_path)) == 2
        (tmp_path / "hold").unlink()
        assert client.wait(PATIENCE) == 0
    assert (tmp_path / "run.csv").read_text() == unbroken


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    def stop(task, done, total):
        if done == 2 * CHUNK:
            raise KeyboardInterrupt

    folder = tmp_path_factory.mktemp("stopped")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Physics, "throws_a_second", CHUNK)
        with pytest.raises(KeyboardInterrupt):
            dicesim.throw(1, 300, seed=4, workers=1, out=folder / "run.csv", progress=stop, **QUICK)
    return folder


@pytest.fixture
def begun(stopped, tmp_path):
    """A folder in which a run of 300 was stopped after two chunks."""
    return shutil.copytree(stopped, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 5}, "seed was 4 and is now 5"),
        ({"count": 400}, "count was 300 and is now 400"),
        ({"until": 0.5}, "until was not given"),
        ({"hand": "expert"}, 'hand was "steady"'),
        ({"speed": 0.4}, "speed_m_s was"),
        ({"accuracy": "fast"}, "accuracy was"),
        ({"engine": "pybullet"}, 'engine was "numba" and is now "pybullet"'),
        ({"start": (0, -0.4)}, "start_mm was not given"),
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


@pytest.mark.parametrize("size", [30, 250])
def test_a_run_resumes_with_chunks_of_another_size(begun, unbroken, throws_in_a_chunk, size):
    min(chunks(begun)).unlink()
    throws_in_a_chunk(size)
    assert resume(begun, 300)
    assert (begun / "run.csv").read_text().splitlines() == unbroken.splitlines()[:301]


def test_given_launches_resume_with_their_own_columns_and_other_launches_do_not(tmp_path, unbroken):
    header, *rows = unbroken.splitlines()[:301]
    given, out, heard = tmp_path / "given.csv", tmp_path / "run.csv", []
    given.write_text("\n".join([f"{header},note", *(f"{row},n{n}" for n, row in enumerate(rows))]) + "\n")
    (tmp_path / "other.csv").write_text("\n".join([header, *rows[::-1]]))

    def stop(task, done, total):
        if done == 2 * CHUNK:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dicesim.throw_from(1, given, workers=1, out=out, progress=stop)
    kept = chunks(tmp_path)
    with pytest.raises(InputError, match="its launches are not the same"):
        dicesim.throw_from(1, tmp_path / "other.csv", workers=1, out=out, resume=True)
    dicesim.throw_from(
        1, given, workers=1, out=out, resume=True, progress=lambda *_: heard.append(chunks(tmp_path))
    )
    assert (len(kept), kept.items() < heard[-1].items()) == (2, True)
    assert out.read_text() == given.read_text()
