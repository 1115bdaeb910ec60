"""Boards as a user gets them: from a file, or from a stored run."""

import json
import warnings
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dicesim

BUILT_IN = ["1", "2", "3", "cups", "dartboard", "starter", "tower"]
# Any board can score this die, which fell off the table.
FALLEN = "x_mm,y_mm,z_mm,qw,qx,qy,qz,status\n0,0,-100,1,0,0,0,off_table\n"


@contextmanager
def board_file(text, name="Board"):
    with TemporaryDirectory() as folder:
        (path := Path(folder, f"{name}.toml")).write_text(text, encoding="utf-8")
        yield path


def board_from(text, params=None, name="Board"):
    """It need not be fit to build."""
    with board_file(text, name) as path, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(wholly covered|over the table's edge|changes nothing)")
        return dicesim.load_board(path, params)


def faults_in(text):
    with board_file(text) as path:
        return dicesim.check_board(path)


def with_mesh_die(mesh, **keys):
    """A bare table, whose die is read from an STL file of that mesh. `keys` are those of [die]."""
    with TemporaryDirectory() as folder:
        mesh.export(path := Path(folder, "die.stl"))
        return board_from("format = 1", {f"die.{key}": each for key, each in {"mesh": path, **keys}.items()})


def stored_copy(board, **changes):
    """The board of a run that was saved and opened again. `changes` replace its fields in the file."""
    with TemporaryDirectory() as folder:
        rests, run, beside = (Path(folder, name) for name in ("rests.csv", "run.csv", "run.csv.json"))
        rests.write_text(FALLEN)
        dicesim.score(board, rests, out=run)
        if changes:
            settings = json.loads(beside.read_text(encoding="utf-8"))
            del settings["digests"]  # as in an earlier release's file
            for name, change in changes.items():
                settings["board"][name] = change(settings["board"][name]) if callable(change) else change
            beside.write_text(json.dumps(settings))
        return dicesim.load_run(run).board
