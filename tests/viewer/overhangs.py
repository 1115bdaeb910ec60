"""Boards on which a die may be beneath something."""

import numpy as np
import trimesh

from dicesim import load_board

BRIDGE = """
format = 1
parts = [
    { name = "floor", rect = [240, 300], at = [0, 150], thickness = 2, multiplier = 1, material = "felt" },
    { name = "deck", rect = [180, 80], at = [0, 150], z = 40, thickness = 2, material = "wood" },
    { name = "slope", rect = [100, 60], at = [0, 250], z = 20, thickness = [32, 2], multiplier = 3 },
]
"""


def _turned(profile):
    return trimesh.creation.revolve(np.array(profile, dtype=float), sections=48).triangles


def bowl():
    """One open sheet with a flat lip, 200 mm across and 40 high."""
    return _turned([*((r, 40 * (r / 90) ** 2) for r in range(0, 91, 6)), (100, 40)])


def tower():
    """A tube 80 mm across and 200 high, with a shelf half way up."""
    shelf = trimesh.creation.box(bounds=[(-25, -25, 98), (25, 0, 100)]).triangles
    return np.vstack([_turned([(40, 0), (40, 200), (37, 200), (37, 0)]), shelf])


def mesh_board(folder, triangles):
    """They are one part at 0,150, and about half of them face the other way."""
    is_flipped = np.random.default_rng(1).random((len(triangles), 1, 1)) < 0.5
    corners = np.where(is_flipped, triangles[:, ::-1], triangles).reshape(-1, 3)
    trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False).export(
        folder / "part.stl"
    )
    (folder / "board.toml").write_text(
        'format = 1\n[launch]\nstyles = ["drop"]\nheight = 20\n[[parts]]\nname = "part"\nmesh = "part.stl"\n'
        'at = [0, 150]\nmultiplier = 1\nmaterial = "felt"\ncolor = "gray"\nlabel = ""\n'
    )
    return load_board(folder / "board.toml")
