import os
import subprocess
import sys

import pytest

from dicesim.core.errors import DicesimError
from dicesim.execution import map_chunks


def test_chunks_run_in_other_processes_and_come_back_in_order():
    results = list(map_chunks(lambda chunk: (chunk, os.getpid()), range(20), workers=2))
    assert [chunk for chunk, _ in results] == list(range(20))
    assert os.getpid() not in {process for _, process in results}


def test_a_dead_worker_is_reported():
    with pytest.raises(DicesimError, match="worker process died"):
        list(map_chunks(os._exit, [1, 1], workers=2))


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from dicesim.execution import map_chunks\nprint(list(map_chunks(abs, [-1, -2], 2)))")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100)
    assert (result.stdout, result.stderr) == ("[1, 2]\n", "")
