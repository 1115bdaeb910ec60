"""Two commands on one output, and a replace that fails."""

import errno
import os
from pathlib import Path

import pytest

import dicesim
from dicesim import InputError
from dicesim.core.files import locked

DRAWING = Path(__file__).parents[1] / "fabrication/drawings/nested-svg.svg"
QUICK = {"aim": (0, 0), "speed": 0.1, "style": "roll", "engine": "numba", "workers": 1}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def meanwhile(action):
    """A progress callback that does this once, as the batch starts."""
    waiting = [action]
    return lambda task, *_: task == "Throwing" and waiting and waiting.pop()()


@pytest.mark.parametrize("flags", [{}, {"overwrite": True}, {"resume": True}])
def test_a_second_batch_is_refused_while_the_first_runs(tmp_path, flags):
    def second():
        with pytest.raises(InputError, match=r"run\.csv: another dicesim command is still working on it"):
            dicesim.throw(1, 5, seed=1, out=tmp_path / "run.csv", **QUICK | flags)
        refused.append(True)

    refused = []
    dicesim.throw(1, 5, seed=1, out=tmp_path / "run.csv", progress=meanwhile(second), **QUICK)
    assert (refused, sorted(files_in(tmp_path))) == ([True], ["run.csv", "run.csv.json"])


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_result(tmp_path, name):
    out = tmp_path / name
    with pytest.raises(InputError, match="already exists"):
        dicesim.throw(1, 5, seed=1, out=out, progress=meanwhile(lambda: out.write_text("theirs")), **QUICK)
    assert out.rename(tmp_path / "theirs").read_text() == "theirs"
    assert list(tmp_path.glob("*.unfinished/chunk-*"))
    assert dicesim.throw(1, 5, out=out, resume=True, **QUICK).seed == dicesim.load_run(out).seed == 1


def test_a_replace_that_fails_leaves_the_old_rows_with_the_old_settings(tmp_path, monkeypatch):
    def replace(source, target, replace=os.replace):
        if Path(target).name == "run.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    dicesim.throw(1, 3, seed=1, out=tmp_path / "run.csv", **QUICK)
    before, again = files_in(tmp_path), {"seed": 2, "out": tmp_path / "run.csv", "overwrite": True}
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        with pytest.raises(InputError, match=r"run\.csv: cannot be written .* close any program"):
            dicesim.throw(2, 5, **again, **QUICK)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before
    dicesim.throw(2, 5, resume=True, **again, **QUICK)
    assert (dicesim.load_run(tmp_path / "run.csv").seed, files_in(tmp_path).keys()) == (2, before.keys())


@pytest.mark.parametrize("length", [241, 246, 248, 300])
def test_a_name_that_is_too_long_is_refused_in_our_words(tmp_path, length):
    path = tmp_path / f"{'n' * length}.csv"
    with pytest.raises(InputError, match="Give it a shorter name"):
        dicesim.throw(1, 1, out=path, **QUICK)
    with pytest.raises(InputError, match="cannot be read"):
        dicesim.load_run(path)
    assert files_in(tmp_path) == {}


@pytest.mark.parametrize(
    "use",
    [
        dicesim.load_board,
        dicesim.load_game,
        dicesim.load_match,
        lambda path: dicesim.play_diceland(scenario=path),
        lambda path: dicesim.import_board(path, "board.toml"),
        lambda path: dicesim.tune(1, path),
    ],
)
def test_a_path_that_the_system_refuses_is_blamed_wherever_it_is_given(tmp_path, use):
    with pytest.raises(InputError, match=r"nnn\.\w+: cannot be (read|written) \(File name too long"):
        use(tmp_path / f"{'n' * 300}.toml")


def test_a_tuning_is_refused_while_another_has_its_output(tmp_path):
    with locked(tmp_path / "tuned.toml"), pytest.raises(InputError, match="still working on it"):
        dicesim.tune(1, tmp_path / "tuned.toml", overwrite=True)
    assert files_in(tmp_path) == {}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("sheet.svg", lambda out: dicesim.export_board(1, out)),
        ("plan.svg", lambda out: dicesim.draw_board(1, out)),
        ("page.html", lambda out: dicesim.report(dicesim.throw(1, 2, seed=1, **QUICK), out)),
        ("board.toml", lambda out: dicesim.import_board(DRAWING, out)),
    ],
)
def test_no_other_kind_of_file_replaces_one_that_appears_meanwhile(tmp_path, monkeypatch, name, write):
    out = tmp_path / name
    monkeypatch.setattr(os, "fsync", lambda _: out.write_text("theirs"))
    with pytest.raises(InputError, match="already exists"):
        write(out)
    assert files_in(tmp_path) == {name: b"theirs"}
