import itertools
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import closing
from multiprocessing.connection import Connection

import pytest

import dicesim
from dicesim import DicesimError
from dicesim.batch.runner import BatchRunner
from dicesim.core.workers import Workers


def test_chunks_run_in_other_processes_and_come_back_in_order():
    with BatchRunner(2) as runner:
        results = runner.outputs("", lambda chunk: (chunk, os.getpid()), range(20), None)
    assert [chunk for chunk, _ in results] == list(range(20))
    assert os.getpid() not in {process for _, process in results}


def test_work_that_kills_every_worker_is_reported():
    with pytest.raises(DicesimError, match="keep dying"), closing(Workers(2)) as workers:
        list(workers.each(os._exit, enumerate([1, 1])))


def test_a_long_result_is_never_a_message_that_a_death_could_cut_short(tmp_path, monkeypatch):
    def die_at_a_long_message(size):
        send = Connection._send_bytes
        Connection._send_bytes = lambda pipe, data: os._exit(1) if len(data) > 4096 else send(pipe, data)
        return bytes(size)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with closing(Workers(2)) as workers:
        assert dict(workers.each(die_at_a_long_message, enumerate([10**6] * 2))) == dict.fromkeys(
            (0, 1), bytes(10**6)
        )
        assert not list(tmp_path.glob("*/*"))
    assert not list(tmp_path.iterdir())


def test_a_result_may_be_of_a_class_that_no_module_has():
    class Count(int):
        """As one in a user's script, which the workers never import."""

    with closing(Workers(2)) as workers:
        results = dict(workers.each(Count, enumerate([3, 4])))
    assert results == {0: 3, 1: 4}
    assert all(isinstance(result, Count) for result in results.values())


def test_a_full_temporary_folder_is_named():
    def with_no_room(size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        return bytes(size)

    with pytest.raises(DicesimError, match=r"dicesim-\w+: cannot be written"), closing(Workers(2)) as workers:
        list(workers.each(with_no_room, enumerate([10**6] * 2)))


def test_chunks_are_drawn_only_as_there_is_room():
    endless = itertools.count()
    with closing(Workers(2)) as workers:
        assert next(workers.each(abs, enumerate(endless)))[1] < 4
    assert next(endless) == 4


def test_a_scheduler_and_a_count_do_not_go_together():
    with pytest.raises(DicesimError, match="not both"):
        dicesim.throw(1, 1, workers=2, scheduler="tcp://127.0.0.1:1")


@pytest.mark.parametrize(
    "start",
    [
        "from dicesim.core.workers import Workers\n"
        "two = Workers(2); list(two.each(abs, enumerate([1, 2]))); two.close()",
        "from dicesim.viewer.simulation_process import SimulationProcess\n"
        "class Nothing:\n    def produce_clips(self, sink): pass\n"
        "window = SimulationProcess(Nothing().produce_clips)\nwhile not window.messages(): time.sleep(0.05)",
    ],
    ids=["workers", "the window's process"],
)
def test_no_process_imports_from_the_working_folder_and_the_environment_is_put_back(start, tmp_path):
    (folder := tmp_path / "work").mkdir()
    for name in ("copy", "signal", "random"):
        (folder / f"{name}.py").write_text("open('ran', 'w')")
    (script := tmp_path / "script.py").write_text(
        f"import os, time\n{start}\nprint('PYTHONSAFEPATH' in os.environ)"
    )
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=100)
    assert (done.stdout, done.stderr, (folder / "ran").exists()) == ("False\n", "", False)
