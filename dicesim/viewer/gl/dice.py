"""The dice of a frame as the shaders take them, and what the graphics card holds for each kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.board import palette
from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.dice import Die
from dicesim.playback.frame import PosedDie
from dicesim.viewer.gl import meshes
from dicesim.viewer.gl.face_sheets import face_sheet
from dicesim.viewer.gl.gpu import Mesh, Texture
from dicesim.viewer.gl.shadows import Grid, die_shadows, lamp_seen_from
from dicesim.viewer.gl.textures import Singles

# As in die.glsl. Setting each of these as a uniform of its own would take most of Python's time for a frame.
_FIELDS = {
    "place": "3f4",
    "radius": "f4",
    "body": "3f4",
    "inradius": "f4",
    "ink": "3f4",
    "lamp_seen": "f4",
    "turn": "4f4",
    "outline": "24f4",
    "faces": "(12,4)f4",
    "box": "(2,4)f4",
}
# Every graphics card lets a row start at a multiple of 256 bytes.
_POSED = np.dtype({"names": list(_FIELDS), "formats": list(_FIELDS.values()), "itemsize": 512})


class Kind:
    def __init__(self, die: Die) -> None:
        sheet = face_sheet(die)
        self.die, self.mesh, self.engraving = die, Mesh(meshes.die_mesh(die)), Texture(sheet.engraving)
        self.paint = Texture.premultiplied(sheet.paint) if sheet.paint else None


class Group(NamedTuple):
    """The dice of one kind in a frame."""

    kind: Kind
    rows: list[int]
    positions: Floats  # (n, 3)
    turns: Floats  # (n, 3, 3)


def posed(
    dice: Sequence[PosedDie], kinds: Sequence[Kind], heights: Singles, grid: Grid
) -> tuple[NDArray[np.void], list[Group]]:
    """A row of uniforms for each die, and the dice by their kind."""
    colors, places, orientations, indices = zip(*dice, strict=True)
    positions, quaternions, rows = np.array(places), np.array(orientations), np.zeros(len(dice), _POSED)
    turns, groups = rotations.matrices(quaternions), []
    inks = {color: palette.ink_on(palette.rgb(color)) for color in set(colors)}
    rows["place"], rows["turn"] = positions, quaternions[:, [1, 2, 3, 0]]
    rows["body"], rows["ink"] = [palette.rgb(color) for color in colors], [inks[color] for color in colors]
    for index in sorted(set(indices)):
        own, die = np.flatnonzero(np.equal(indices, index)), kinds[index].die
        groups.append(group := Group(kinds[index], own.tolist(), positions[own], turns[own]))
        rows["radius"][own], rows["inradius"][own] = die.radius, die.inradius
        shadows = die_shadows(die, group.positions, group.turns, heights, grid)
        rows["outline"][own], rows["faces"][own], rows["box"][own, :, :3] = shadows
    rows["lamp_seen"] = lamp_seen_from(positions, rows["radius"], heights, grid)
    return rows, groups
