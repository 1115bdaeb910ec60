import itertools
import os
import subprocess
import sys

import pytest

from dicesim.core.errors import DicesimError
from dicesim.execution import Workers, map_chunks


def test_chunks_run_in_other_processes_and_come_back_in_order():
    results = list(map_chunks(lambda chunk: (chunk, os.getpid()), range(20), workers=2))
    assert [chunk for chunk, _ in results] == list(range(20))
    assert os.getpid() not in {process for _, process in results}


def test_work_that_kills_every_worker_is_reported():
    with pytest.raises(DicesimError, match="keep dying"):
        list(map_chunks(os._exit, [1, 1], workers=2))


def test_chunks_are_drawn_only_as_there_is_room():
    endless = itertools.count()
    with Workers(2) as workers:
        assert next(workers.each(abs, enumerate(endless)))[1] < 4
    assert next(endless) == 4


def test_a_scheduler_and_a_count_do_not_go_together():
    with pytest.raises(DicesimError, match="not both"):
        Workers(2, "tcp://127.0.0.1:1")


def test_a_script_needs_no_main_guard_even_under_spawn(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, dicesim\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print(len(dicesim.throw(1, 200, aim=(0, 0), speed=0.05, workers=2)))"
    )
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100)
    assert (result.stdout, result.stderr) == ("200\n", "")
