"""Triangles for the table, the board and the dice, from the same outlines and hulls that collide.

A mesh is a (corners, 14) array, three rows to a triangle, with the columns that `LAYOUT` names.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image

from dicesim.board import Board, Part, palette
from dicesim.board.labels import label_spot
from dicesim.board.outlines import tidy, triangles
from dicesim.board.parts import SAME_LEVEL, TABLE_THICKNESS, Outline, Top
from dicesim.board.zones import ZoneKey, distinct_zones, zones_of
from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.fabrication.artwork import artworks_of
from dicesim.viewer.gl.die_faces import sheet_places
from dicesim.viewer.gl.textures import lettering

# `tags` are the part's turn in the assembly, its zone's number, and whether it is striped as a trap.
LAYOUT = {"position": 3, "normal": 3, "color": 3, "uv": 2, "tags": 3}
_COLUMNS = sum(LAYOUT.values())

# Print and lettering float just enough to win the depth test.
_PRINT_LIFT, _LETTER_LIFT = 0.04 * MM, 0.1 * MM
_WOOD_TILE = np.array([0.6, 1.1])
_TALLEST_LETTERS = 34 * MM
_FIXED = -9.0  # a turn so early that it is never seen falling

Tags = tuple[float, float, float]


class BoardMeshes(NamedTuple):
    parts: Floats
    letters: Floats
    sheet: Image.Image  # the ink of the letters
    zone_numbers: dict[ZoneKey, int]
    turns: int
    artwork: list[tuple[Floats, Image.Image]]  # the tops of the parts that have each picture


def table_mesh(board: Board) -> Floats:
    """White if it is of wood, whose picture then colours it."""
    table, tags = board.table, (_FIXED, 0, 0)
    color = palette.rgb({"wood": "white", "felt": palette.FELT}.get(table.material.name, palette.OTHER_TABLE))
    top, edge = (
        _top(table.outline, table.top, color, tags),
        _sides(table.outline, table.top, -TABLE_THICKNESS, color, tags),
    )
    mesh = np.vstack([top, edge])
    mesh[:, 9:11] = (mesh[:, :2] + mesh[:, 2:3]) / _WOOD_TILE + (0.125, 0)
    return mesh


def board_meshes(board: Board) -> BoardMeshes:
    zone_numbers = {key: number for number, key in enumerate(distinct_zones(board), 1)}
    names = list(
        dict.fromkeys(part.name for part in sorted(board.parts, key=lambda p: (p.base, not p.printed)))
    )
    parts = [board.launch_zone, *board.parts]
    colors = [palette.rgb(board.launch_zone.color or palette.LAUNCH_ZONE), *palette.part_colors(board)]
    visible = {zone.part + 1: zone.outline for zone in zones_of(board)}
    shown = _uncovered(parts)

    texts = [
        "LAUNCH" if board.launch_zone.label is None else board.launch_zone.label,
        *(part.caption for part in board.parts),
    ]
    sheet, boxes = lettering(texts)
    artworks, tops = [None, *artworks_of(board)], defaultdict[int, list[Floats]](list)
    solids, letters = [np.empty((0, _COLUMNS))], [np.empty((0, _COLUMNS))]
    # From the top down, so that the depth test spares the shading of what is covered.
    for index in sorted(
        range(len(parts)), key=lambda index: (-parts[index].top.height, not parts[index].printed)
    ):
        part, color = parts[index], colors[index]
        turn = names.index(part.name) if index else _FIXED
        key = ZoneKey(part.zone, part.multiplier or 0, part.bonus)
        tags = (turn, zone_numbers.get(key, 0), float(part.multiplier is not None and key.is_trap))
        top = _top(
            shown[index], Top(part.top.height + _PRINT_LIFT) if part.printed else part.top, color, tags
        )
        if artwork := artworks[index]:
            top[:, 9:11] = artwork.places_of(top[:, :2])
        (tops[id(artwork.image)] if artwork else solids).append(top)
        if not part.printed:
            solids.append(
                _sides(part.outline, part.top, 0, palette.rgb(part.color or palette.CUT_EDGE), (turn, 0, 0))
            )
        room = visible.get(index, shown[index] if part.multiplier is None else None)
        if texts[index] and room:
            box = np.array(boxes[texts[index]])
            ink = palette.ink_on(artwork.color_in(room, color) if artwork else color)
            letters.append(_letters(room, part, box, sheet.size, ink, (turn, 0, 0)))
    pictures = {id(each.image): each.image for each in artworks if each}
    with_pictures = [(np.vstack(tops[key]), picture) for key, picture in pictures.items()]
    return BoardMeshes(np.vstack(solids), np.vstack(letters), sheet, zone_numbers, len(names), with_pictures)


def die_mesh(die: Die) -> Floats:
    """Its uv point into the die's `face_sheet`. Those of its rounded edges point at a blank corner."""
    from scipy.spatial import ConvexHull

    points, outward = die.surface
    # Padded further, so that even a sharp die has distinct points to triangulate.
    corners = ConvexHull(points / die.radius + 0.1 * outward).simplices
    a, b, c = (points + die.radius * outward)[corners.T]
    inside_out = np.sum(np.cross(b - a, c - a) * a, axis=1) < 0
    corners[inside_out] = corners[inside_out, ::-1]
    position, normal = points[corners], outward[corners]

    uv = np.zeros((len(corners), 3, 2))
    for row, facing in enumerate(die.normals):
        flat = (normal @ facing > 1 - 1e-9).all(axis=1)
        uv[flat], normal[flat] = sheet_places(die, row, position[flat]), facing
    return _mesh(position.reshape(-1, 3), normal.reshape(-1, 3), (1, 1, 1), uv.reshape(-1, 2), (_FIXED, 0, 0))


def _mesh(position: Floats, *others: ArrayLike) -> Floats:
    columns = zip((position, *others), LAYOUT.values(), strict=True)
    return np.hstack(
        [np.broadcast_to(np.asarray(values, dtype=float), (len(position), n)) for values, n in columns]
    )


def _top(outline: Outline, top: Top, color: palette.Color, tags: Tags) -> Floats:
    flat = triangles(outline).reshape(-1, 2)
    normal = rotations.unit(np.array([-top.slope_x, -top.slope_y, 1]))
    return _mesh(np.column_stack([flat, top.at(flat)]), normal, color, (0, 0), tags)


def _sides(outline: Outline, top: Top, bottom: float, color: palette.Color, tags: Tags) -> Floats:
    walls = []
    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline))):
        flat = shapely.get_coordinates(shapely.remove_repeated_points(ring))
        high, low = np.column_stack([flat, top.at(flat)]), np.column_stack([flat, np.full(len(flat), bottom)])
        quads = np.stack([low[:-1], low[1:], high[1:], low[:-1], high[1:], high[:-1]], axis=1)
        normal = rotations.unit(np.diff(low, axis=0)[:, [1, 0, 2]] * (1.0, -1.0, 0.0))
        walls.append(_mesh(quads.reshape(-1, 3), normal.repeat(6, axis=0), color, (0, 0), tags))
    return np.vstack(walls)


def _uncovered(parts: list[Part]) -> list[Outline]:
    """Each print less those printed over it, since two surfaces at one depth would flicker."""
    nearby, outlines = shapely.STRtree([part.outline for part in parts]), []
    for index, part in enumerate(parts):
        over = [parts[other] for other in nearby.query(part.outline) if other > index and part.printed]
        covers = [p.outline for p in over if p.printed and abs(p.top.height - part.top.height) < SAME_LEVEL]
        outlines.append(tidy(part.outline - shapely.union_all(covers)) if covers else part.outline)
    return outlines


def _letters(
    room: Outline, part: Part, box: Floats, sheet: tuple[int, int], ink: palette.Color, tags: Tags
) -> Floats:
    """Lettering as large as fits in an outline, as near its middle as it can go."""
    shape = (box[2:] - box[:2]) / math.hypot(*(box[2:] - box[:2]))
    centre, radius = label_spot(room, _TALLEST_LETTERS / 2 / shape[1])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])
    flat = centre + corners * shape * radius
    uv = ((box[:2] + box[2:]) / 2 + corners * (1, -1) * (box[2:] - box[:2]) / 2) / sheet
    return _mesh(np.column_stack([flat, part.top.at(flat) + _LETTER_LIFT]), (0, 0, 1), ink, uv, tags)
