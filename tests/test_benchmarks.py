"""The benchmarks, on data whose right answer is known."""

import importlib
import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks import scenes
from dicesim.core.stats import Estimate

SCRIPT = Path(__file__).parents[1] / "benchmarks" / "cube_tosses.py"
HEADER = "toss,frame,x,y,z,qw,qx,qy,qz,vx,vy,vz,wx,wy,wz"


@pytest.mark.parametrize("slip", [0, 0.01048])
def test_a_cube_in_free_flight_is_replayed_with_only_the_error_put_in(tmp_path, slip, monkeypatch, capsys):
    frames = np.arange(40)
    time, spin = frames[:, None] / 148, np.array([3.0, -1, 4])
    position = (0.1, 0.2, 2) + time * (1, -0.5, 0.3) - time**2 * (0, 0, 9.81 / 2)
    position[20:, 0] += slip
    turn = Rotation.from_rotvec((0.4, 1, -2)) * Rotation.from_rotvec(time * spin)
    backward_difference = (1, -0.5, 0.3) - (time - 0.5 / 148) * (0, 0, 9.81)
    columns = [
        0 * frames,
        frames,
        position,
        turn.as_quat(scalar_first=True),
        backward_difference,
        np.tile(spin, (40, 1)),
    ]
    np.savetxt(tmp_path / "tosses.csv", np.column_stack(columns), delimiter=",", header=HEADER, comments="")
    monkeypatch.syspath_prepend(SCRIPT.parent)
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, str(tmp_path / "tosses.csv")])
    runpy.run_path(str(SCRIPT), run_name="__main__")
    result = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert result["position_percent"] == pytest.approx(slip / 0.1048 * 100 / 2, abs=0.05)
    assert result["rotation_degrees"] < 0.05


def test_a_failed_check_fails_the_benchmark_and_a_report_is_never_said_to_pass(monkeypatch, capsys):
    def good(scale):
        return True

    def bad(scale):
        return False

    def figures(scale):
        print(scale)

    monkeypatch.setattr(sys, "argv", ["", "--scale", "2"])
    scenes.run_checks("", [good], reports=[figures])
    assert capsys.readouterr().out == "figures is a report, with no bound:\n2.0\nWithin their bounds: good\n"
    with pytest.raises(SystemExit, match=r"OUTSIDE the bounds: bad$"):
        scenes.run_checks("", [bad, good], reports=[figures])


@pytest.mark.parametrize(
    ("share", "passes"), [(Estimate(0.5, 0.38, 0.62), False), (Estimate(0.9, 0.85, 0.95), True)]
)
def test_looking_must_be_shown_to_help(share, passes, monkeypatch):
    monkeypatch.syspath_prepend(SCRIPT.parent)
    bots = importlib.import_module("benchmarks.bots")
    monkeypatch.setattr(bots, "against_blind", lambda *_: share)
    assert [bots.ledge(1), bots.dice_attack(1), bots.rich_boards(1)] == [passes] * 3


def test_a_file_of_another_layout_is_refused(tmp_path):
    (tmp_path / "tosses.csv").write_text(HEADER.replace("qw", "w"))
    result = subprocess.run([sys.executable, SCRIPT, tmp_path / "tosses.csv"], capture_output=True, text=True)
    assert (result.returncode, 'no column "qw"' in result.stderr) == (2, True)


def test_a_printed_cube_is_found_to_fit_even_counts_and_to_miss_others(tmp_path, monkeypatch, capsys):
    corners, faces = tmp_path / "corners.csv", tmp_path / "faces.csv"
    rows = {corners: ["die,x_mm,y_mm,z_mm"], faces: ["die,outcomes,pooled_count,down_x,down_y,down_z"]}
    for name, ends in (("even", 100), ("loaded", 300)):
        rows[corners] += [f"{name},{x},{y},{z}" for x in (0, 16) for y in (0, 16) for z in (0, 16)]
        for x, y, z in np.vstack([np.eye(3), -np.eye(3)]):
            rows[faces].append(f"{name},{f'end,{ends}' if z else 'side,200'},{x},{y},{z}")
    for path, lines in rows.items():
        path.write_text("\n".join(lines))
    monkeypatch.syspath_prepend(SCRIPT.parent)
    monkeypatch.setattr(sys, "argv", ["", str(corners), str(faces), "--engine", "numba", "--throws", "200"])
    runpy.run_path(str(SCRIPT.with_name("printed_dice.py")), run_name="__main__")
    verdicts = ["MISSED" in line for line in capsys.readouterr().out.splitlines() if "chi-square" in line]
    assert verdicts == [False, False, True, True]
