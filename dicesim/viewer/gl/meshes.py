"""Triangles for the table, the board and the dice, from the same outlines and hulls that collide."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import shapely
from PIL import Image

from dicesim.core.arrays import Floats, Ints
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork, artworks_of
from dicesim.model import Board, Part, palette
from dicesim.model.dice import Die
from dicesim.model.dice.convex import area_vectors, linked_groups
from dicesim.model.dice.shapes import numeral_up
from dicesim.model.launch_zones import USUAL_LAUNCH, LaunchZone
from dicesim.model.meshes import Mesh, neighbours_of, relief_of
from dicesim.model.outlines import label_spot, rims_of, tidy
from dicesim.model.palette import Color
from dicesim.model.parts import SAME_LEVEL, TABLE_THICKNESS, Outline, Top
from dicesim.model.towers import Tower, towers_of
from dicesim.model.zones import ZoneKey, distinct_zones, zones_of
from dicesim.viewer.gl.mesh_shapes import (
    COLUMNS,
    EMPTY,
    Finish,
    Strip,
    Tags,
    bevel_mesh,
    edges_of,
    lines_between,
    mesh_of,
    top_mesh,
    underside_of,
    wall_mesh,
)
from dicesim.viewer.gl.textures import lettering, sheet_places

# --- Shells: the meshes, the raised parts and the walls of towers, which are seen from both sides.

# A surface that turns by less at an edge is taken for a curved one.
_CREASE = math.radians(28)
# So that its underside does not flicker with what it stands on.
_LIFT = 0.06 * MM
# So much of the top of a mesh is its border when it is lit, unless that would be most of it.
_RIM = 2 * MM
# Triangles are all turned to face this way, so that most neighbours can share their corners.
_FRONT = np.array([0.13, -0.21, 0.97])
# Of a tower's glass, as a multiple of its shaft's radius. Its foot may be wider than that.
_GLASS_REACH = 1.15


class Shell(NamedTuple):
    """A corner's `tangent` is the middle of its tower and the glass's reach, or 0. On a rim, u is over 0."""

    corners: Floats  # as the rows of a mesh
    faces: Ints  # (n, 3), each anticlockwise from the side that its corners' normals are on
    edges: Floats  # a mesh of lines

    @classmethod
    def of_triangles(cls, mesh: Floats) -> Self:
        return cls(mesh, np.arange(len(mesh)).reshape(-1, 3), edges_of(mesh) if len(mesh) else EMPTY)

    @classmethod
    def of_mesh(cls, mesh: Mesh, color: Color, tags: Tags) -> Self:
        vertices, normals, faces, creases = _smoothed(mesh)
        placed = mesh.vertices + np.array([0, 0, _LIFT])
        position = placed[vertices]
        rim_foot, heights = mesh.bounds[1, 2] - _RIM, relief_of(mesh).heights
        has_rim = tags.zone and np.sum(heights > rim_foot) < np.isfinite(heights).sum() / 2
        uv = (position[:, 2:] - rim_foot) / _RIM if has_rim else 0
        edges = lines_between(*placed[creases.T])
        edges[:, COLUMNS["tags"]] = tags
        return cls(mesh_of(position, normals, color, uv, tags._replace(finish=Finish.SMOOTH)), faces, edges)

    @classmethod
    def together(cls, shells: Sequence["Shell"]) -> Self:
        corners, faces, edges = zip(cls.of_triangles(EMPTY), *shells, strict=True)
        firsts = np.cumsum([0, *map(len, corners[:-1])])
        return cls(np.vstack(corners), np.vstack(list(map(np.add, faces, firsts))), np.vstack(edges))

    @property
    def triangles(self) -> Floats:
        """As a mesh."""
        return self.corners[self.faces.ravel()]

    def glaze(self, tower: Tower) -> None:
        reach = _GLASS_REACH * shapely.minimum_bounding_radius(tower.shaft)
        self.corners[:, COLUMNS["tangent"]] = (*tower.shaft.centroid.coords[0], reach)


@lru_cache(maxsize=16)
def _smoothed(mesh: Mesh) -> tuple[Ints, Floats, Ints, Ints]:
    """Corners as their vertices (m,) and normals (m, 3), faces (n, 3) of corners, and creases (k, 2).

    The triangles around a vertex share a normal as far as the next crease, whichever way each one faces.
    """
    vertex, sides, others = mesh.faces.ravel(), np.arange(mesh.faces.size), neighbours_of(mesh).ravel()
    following = sides.reshape(-1, 3)[:, [1, 2, 0]].ravel()
    areas = area_vectors(mesh.triangles)
    normals = unit(areas).repeat(3, axis=0)
    # Two triangles that face alike run along their edge in opposite ways.
    is_unlike = vertex == vertex[others]
    cosines = np.einsum("ij,ij->i", normals, normals[others]) * np.where(is_unlike, -1, 1)
    is_smooth = (cosines > math.cos(_CREASE)) & (others != sides)
    twins = np.where(is_unlike, others, following[others])
    ends = np.where(is_unlike, following[others], others)
    pairs = np.hstack([[sides, twins], [following, ends]])[:, np.tile(is_smooth & (others > sides), 2)]
    fan = linked_groups(pairs.T, len(sides))

    one_of = np.empty(fan.max() + 1, int)
    one_of[fan] = sides
    signs = np.where(np.einsum("ij,ij->i", normals, normals[one_of[fan]]) < 0, -1, 1)
    # By area, so that a large flat face stays flat beside a rounded edge.
    sums = np.column_stack([np.bincount(fan, signs * axis.repeat(3)) for axis in areas.T]).astype(float)
    is_backward = normals @ _FRONT < 0
    used, faces = np.unique(2 * fan + ((signs < 0) != is_backward), return_inverse=True)
    faces = faces.reshape(-1, 3)
    faces[is_backward[::3]] = faces[is_backward[::3], ::-1]
    shared = unit(sums)[used // 2] * (1 - 2 * (used % 2))[:, None]
    creases = np.column_stack([vertex, vertex[following]])[~is_smooth & (others >= sides)]
    return vertex[one_of[used // 2]], shared, faces, creases


# --- The table, the board and the dice.

# What lies on a surface floats just enough to win the depth test.
_EDGE_LIFT, _PRINT_LIFT, _LETTER_LIFT = 0.02 * MM, 0.04 * MM, 0.1 * MM
_WIDEST_BEVEL, _BORDER_WIDTH = 3 * MM, 4.5 * MM
_OUTLINE_WIDTH = 1 / 220  # of the board's longer side
_KEYLINE_INSET = 6 * MM
_WOOD_TILE = np.array([0.6, 1.1])
_TALLEST_LETTERS = 34 * MM
# A mesh is lettered only where it is this nearly flat, as the letters are.
_UNEVEN = 1.5 * MM
# Card that is taller than this stands on its edge, so that its sides are faces and not cuts.
_THICKEST_STACK = 8 * MM
_BAFFLE_SIDES = 0.72  # of their colour
_FINISHES = {"wood": Finish.WOOD, "card": Finish.CARD, "felt": Finish.FELT}


class BoardMeshes(NamedTuple):
    parts: Floats  # but for those in the `shell`
    shell: Shell
    letters: Floats
    sheet: Image.Image  # the ink of the letters
    zone_numbers: dict[ZoneKey, int]
    turns: int
    pictured: list[tuple[Floats, Artwork]]  # the top of each part that has a picture
    bevels: Floats  # the pale line around each level top
    zone_areas: dict[int, list[tuple[Part, Outline]]]  # what shows of each zone, by its number

    @property
    def artwork(self) -> list[tuple[Floats, Image.Image]]:
        """Each whole picture, with the tops that have it."""
        pictures = {id(artwork.image): artwork.image for _, artwork in self.pictured}.values()
        return [
            (np.vstack([top for top, artwork in self.pictured if artwork.image is picture]), picture)
            for picture in pictures
        ]


def table_mesh(board: Board) -> Floats:
    """White if it is of wood, whose picture then colours it."""
    table, tags = board.table, Tags(finish=_finish_of(board.table))
    color = palette.rgb({"wood": "white", "felt": palette.FELT}.get(table.material.name, palette.OTHER_TABLE))
    edge = wall_mesh([Strip(table.outline, table.top, -TABLE_THICKNESS, color, tags)])
    mesh = np.vstack([top_mesh(table.outline, table.top, color, tags), edge])
    mesh[:, COLUMNS["uv"]] = (mesh[:, :2] + mesh[:, 2:3]) / _WOOD_TILE + (0.125, 0)
    return mesh


def board_meshes(board: Board) -> BoardMeshes:
    zone_numbers = {key: number for number, key in enumerate(distinct_zones(board), 1)}
    names = dict.fromkeys(part.name for part in sorted(board.parts, key=lambda p: (p.base, not p.printed)))
    turns = {name: turn for turn, name in enumerate(names)}
    launches = board.launch_zones
    parts = [*board.parts, *launches]
    colors = palette.part_colors(board) + [
        palette.rgb(zone.color or palette.LAUNCH_ZONE) for zone in launches
    ]
    visible = {zone.part: zone.outline for zone in zones_of(board)}
    shown, carriers = _uncovered(parts), _carriers(parts)

    texts = [*(part.caption for part in board.parts), *map(_launch_label, launches)]
    sheet, boxes = lettering(texts)
    artworks, pictured = artworks_of(board) + [None] * len(launches), []
    solids, letters, walls, bevels = [EMPTY], [EMPTY], list[Strip](), list[Strip]()
    shells, towers = list[Shell](), towers_of(board)
    zone_areas = defaultdict[int, list[tuple[Part, Outline]]](list)
    # From the top down, so that the depth test spares the shading of what is covered.
    for index in sorted(range(len(parts)), key=lambda n: (-parts[n].top.height, not parts[n].printed)):
        part, color, carrier = parts[index], colors[index], carriers.get(index)
        key = ZoneKey(part.zone, part.multiplier or 0, part.bonus)
        finish = _finish_of(part if part.has_own_material else carrier or part)
        is_launch = isinstance(part, LaunchZone)
        plain = Tags(finish=finish) if is_launch else Tags(turns[part.name], finish=finish)
        is_trap = part.multiplier is not None and key.is_trap
        tags = plain._replace(zone=zone_numbers.get(key, 0), is_trap=is_trap)
        level = Top(part.top.height + _PRINT_LIFT) if part.printed else part.top
        top = EMPTY if part.mesh else top_mesh(shown[index], level, color, tags)
        tower = next((tower for tower in towers if tower.holds(part)), None)
        is_shell = bool(tower) or not part.is_prism
        if artwork := artworks[index]:
            top[:, COLUMNS["uv"]] = artwork.places_of(top[:, :2])
            top[:, COLUMNS["tangent"]] = is_shell  # which keeps it out of the light map
            pictured.append((top, artwork))
        elif not is_shell:
            solids.append(top)
        if not part.printed:
            wall = _wall(part, part.base if carrier or part.is_raised else 0, color, plain)
            bevels += _bevels(part, color, plain)
            if is_shell:
                shells.append(_shell(part, EMPTY if artwork else top, wall, color, tags, tower))
            else:
                walls.append(wall)
        elif is_shell and not artwork:
            shells.append(Shell.of_triangles(top))
        if is_launch and part.label is None:
            bevels += _keyline(part, color, plain)
        if index in visible and not part.mesh:
            zone_areas[tags.zone].append((part, visible[index]))
        room = visible.get(index, shown[index] if part.multiplier is None else None)
        if texts[index] and room:
            room = room if board.is_all_prisms else _in_the_open(room, part, parts)
            box = np.array(boxes[texts[index]])
            ink = palette.ink_on(artwork.color_in(room, color) if artwork else color)
            letters.append(_letters(room, part, box, sheet.size, ink, plain))
    body, words, edges = np.vstack([wall_mesh(walls), *solids]), np.vstack(letters), bevel_mesh(bevels)
    shell = Shell.together(shells)
    return BoardMeshes(body, shell, words, sheet, zone_numbers, len(turns), pictured, edges, zone_areas)


def border_mesh(areas: list[tuple[Part, Outline]]) -> Floats:
    """A band just inside a zone's edge, to be drawn when it is lit. Its u runs inward from 0 to 1."""
    bands = [EMPTY]
    for part, outline in areas:
        inner = outline.buffer(-_BORDER_WIDTH, quad_segs=3)
        top = Top(part.top.height + _EDGE_LIFT + _PRINT_LIFT * part.printed, *part.top[1:])
        band = top_mesh(tidy(outline - inner), top, palette.rgb(palette.LIT_BORDER), Tags())
        is_inner = np.isin(band[:, :2] @ (1, 1j), shapely.get_coordinates(inner) @ (1, 1j))
        band[is_inner, COLUMNS["uv"]] = 1
        bands.append(band)
    return np.vstack(bands)


def outline_mesh(board: Board) -> Floats:
    """A line on each zone's edge, which a heat map would wash out. It is drawn as a border is."""
    half = _OUTLINE_WIDTH / 2 * np.ptp(board.bounds(0).reshape(2, 2), axis=0).max()
    zones = [zone for zone in zones_of(board) if not zone.mesh]
    rims = rims_of([zone.outline for zone in zones])
    aside, tops = (
        half * rims.outward,
        np.reshape([zone.top for zone in zones], (-1, 3))[rims.outline].repeat(6, 0),
    )
    quads = np.stack([rims.start - aside, rims.start + aside, rims.end + aside, rims.end - aside], axis=1)
    mesh = np.zeros((6 * len(rims), EMPTY.shape[1]))
    mesh[:, :2] = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 2)
    mesh[:, 2] = tops[:, 0] + (tops[:, 1:] * mesh[:, :2]).sum(axis=1) + _LETTER_LIFT
    mesh[:, COLUMNS["color"]] = palette.rgb(palette.DARK_INK)
    mesh[:, COLUMNS["uv"]] = np.tile([-1, 1, 1, -1, 1, -1], len(rims))[:, None]
    return mesh


def die_mesh(die: Die) -> Floats:
    """Its uv point into the die's `face_sheet`. Those of its rounded edges point at a blank corner."""
    from scipy.spatial import ConvexHull

    points, outward = die.surface
    # Padded further, so that even a sharp die has distinct points to triangulate.
    corners = ConvexHull(points / die.radius + 0.1 * outward).simplices
    a, b, c = (points + die.radius * outward)[corners.T]
    inside_out = np.sum(np.cross(b - a, c - a) * a, axis=1) < 0
    corners[inside_out] = corners[inside_out, ::-1]
    position, normal = points[corners.ravel()], outward[corners.ravel()]

    uv, along = np.zeros((len(position), 2)), np.zeros_like(position)
    for row, facing in enumerate(die.normals):
        flat = (normal.reshape(-1, 3, 3) @ facing > 1 - 1e-9).all(axis=1).repeat(3)
        uv[flat], normal[flat] = sheet_places(die, row, position[flat]), facing
        along[flat] = np.cross(numeral_up(die, row), facing)
    return mesh_of(position, normal, (1, 1, 1), uv, Tags(), tangent=along)


def _launch_label(zone: LaunchZone) -> str:
    if zone.label is not None:
        return zone.label
    return "LAUNCH" if zone.name == USUAL_LAUNCH else zone.name


def _finish_of(part: Part) -> Finish:
    return _FINISHES.get(part.material.name, Finish.SMOOTH)


def _wall(part: Part, bottom: float, color: palette.Color, tags: Tags) -> Strip:
    height = part.top.height if part.top.is_level else part.highest
    if tags.finish is Finish.CARD and height - part.base <= _THICKEST_STACK:
        color, tags = palette.rgb(part.color or palette.CUT_EDGE), tags._replace(finish=Finish.CUT_EDGE)
    return Strip(part.outline, part.top, bottom, color, tags)


def _shell(
    part: Part, top: Floats, wall: Strip, color: palette.Color, tags: Tags, tower: Tower | None
) -> Shell:
    if part.mesh:
        shell = Shell.of_mesh(part.mesh, color, tags)
    else:
        under = underside_of(top_mesh(part.outline, part.top, color, wall.tags), part.base)
        shell = Shell.of_triangles(np.vstack([top, wall_mesh([wall]), under if part.is_raised else EMPTY]))
    if tower and part.top.is_level:
        shell.glaze(tower)
    elif tower:  # a ramp is a baffle, whose slope is there to be seen
        shell.corners[len(top) :, COLUMNS["color"]] *= _BAFFLE_SIDES
    return shell


def _bevels(part: Part, color: palette.Color, tags: Tags) -> list[Strip]:
    """Felt has no sharp edge to catch the light."""
    if tags.finish is Finish.FELT or not part.is_level:
        return []
    red, green, blue = (min(1.0, 0.2 + channel) for channel in color)
    width = min(_WIDEST_BEVEL, part.outline.area / part.outline.length / 2)
    return [Strip(part.outline, Top(part.top.height + _EDGE_LIFT), width, (red, green, blue), tags)]


def _keyline(part: Part, color: palette.Color, tags: Tags) -> list[Strip]:
    """A pale line a little inside a part's edge: a bevel on each side of where the line runs."""
    inside = tidy(part.outline.buffer(-_KEYLINE_INSET))
    if inside.is_empty:
        return []
    top = Top(part.top.height + _EDGE_LIFT + _PRINT_LIFT * part.printed)
    red, green, blue = np.mean([color, palette.ink_on(color)], axis=0).tolist()
    sides = inside, tidy(part.outline - inside)
    return [Strip(side, top, _WIDEST_BEVEL, (red, green, blue), tags) for side in sides]


def _carriers(parts: list[Part]) -> dict[int, Part]:
    """The solid that each part lies on, by the part's index, if it lies wholly on one."""
    tree = shapely.STRtree([part.outline for part in parts])
    solids = [part for part in parts if not part.printed and part.is_level]
    # Widened, or rounding would put a part that is flush with its carrier over the edge.
    return {
        index: solid
        for solid in solids
        for index in tree.query(solid.outline.buffer(0.001 * MM, join_style="mitre"), "covers").tolist()
        if solid.top.is_level_at(parts[index].base) and (solid.is_prism or parts[index].is_raised)
    }


def _uncovered(parts: list[Part]) -> list[Outline]:
    """Each print less those printed over it, since two surfaces at one depth would flicker."""
    nearby, outlines = shapely.STRtree([part.outline for part in parts]), []
    for index, part in enumerate(parts):
        over = [parts[other] for other in nearby.query(part.outline) if other > index and part.printed]
        covers = [p.outline for p in over if p.printed and abs(p.top.height - part.top.height) < SAME_LEVEL]
        outlines.append(tidy(part.outline - shapely.union_all(covers)) if covers else part.outline)
    return outlines


def _in_the_open(room: Outline, part: Part, parts: list[Part]) -> Outline:
    """What of it has no raised part or mesh over it, unless that leaves little."""
    roofs = [other.outline for other in parts if not other.is_prism and other.highest > part.highest + MM]
    left = tidy(room - shapely.union_all(roofs)) if roofs else room
    return left if left.area > room.area / 4 else room


def _letters(
    room: Outline, part: Part, box: Floats, sheet: tuple[int, int], ink: palette.Color, tags: Tags
) -> Floats:
    """Lettering as large as fits in an outline, as near its middle as it can go."""
    shape = (box[2:] - box[:2]) / math.hypot(*(box[2:] - box[:2]))
    centre, radius = label_spot(room, _TALLEST_LETTERS / 2 / shape[1])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])
    # That of a launch zone is the right way up for its thrower.
    flat = centre + radius * (
        part.on_board(corners * shape) if isinstance(part, LaunchZone) else corners * shape
    )
    uv = ((box[:2] + box[2:]) / 2 + corners * (1, -1) * (box[2:] - box[:2]) / 2) / sheet
    top: Top | None = part.top
    if part.mesh and not (top := _plane_on(part.mesh, flat)):
        top = _plane_on(part.mesh, flat := (flat + centre) / 2)
    if not top:
        return EMPTY
    return mesh_of(np.column_stack([flat, top.at(flat) + _LETTER_LIFT]), (0, 0, 1), ink, uv, tags)


def _plane_on(mesh: Mesh, places: Floats) -> Top | None:
    """One that rests on it within the bounds of `places` (n, 2), if it is nearly flat there."""
    grid = np.dstack(np.meshgrid(*np.linspace(places.min(axis=0), places.max(axis=0), 24).T)).reshape(-1, 2)
    if not np.isfinite(heights := relief_of(mesh).at(grid)).all():
        return None
    plane = Top(*np.linalg.lstsq(np.insert(grid, 0, 1, axis=1), heights)[0].tolist())
    rises = heights - plane.at(grid)
    return plane._replace(height=plane.height + rises.max()) if np.ptp(rises) < _UNEVEN else None
