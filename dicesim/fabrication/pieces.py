"""A board as separate pieces, each named, and as it is seen from above, in the order of assembly."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import shapely

from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork, artworks_of
from dicesim.fabrication.words import zone_title
from dicesim.model import Board, LaunchZone, Part, Top, palette
from dicesim.model.meshes import Mesh, relief_of
from dicesim.model.outlines import label_spot, polygons, tidy
from dicesim.model.parts import Outline
from dicesim.model.zones import outline_over, zones_of

_LARGEST_CAPTION = 14 * MM

LONGEST_NAME = 100  # that a board file allows


@dataclass(frozen=True, eq=False)
class Piece:
    """One connected shape: card to cut, or print on one piece of card, or a mat. Or a whole mesh."""

    name: str  # unique on its board
    part: Part
    outline: shapely.Polygon  # where it goes on the board
    on: "Piece | None"  # the solid beneath it
    color: palette.Color
    caption: tuple[float, float, float] | None  # x, the baseline's y and the type size of its part's caption
    artwork: Artwork | None = None
    stake: float = 0  # the mean points that a die wins or loses on it

    @property
    def is_cut(self) -> bool:
        return self.card is self

    @property
    def card(self) -> "Piece":
        """The piece that is cut out: itself, or the one that it is printed on."""
        return self.on if self.part.printed and self.on else self

    @property
    def z(self) -> float | None:
        """Its height, as a plain sheet gives it if it is raised and is on no raised piece of the sheet."""
        is_carried = self.on and self.on.part.is_raised and not self.on.part.mesh
        return self.part.base if self.part.is_raised and not is_carried else None

    @property
    def carrier(self) -> str | None:
        """The name of what it is on, as a plain sheet gives that."""
        return self.on.name if self.on and self.z is None else None

    @property
    def ink(self) -> palette.Color:
        """For its caption."""
        if not (self.artwork and self.caption):
            return palette.ink_on(self.color)
        x, y, size = self.caption
        return palette.ink_on(self.artwork.color_in(shapely.Point(x, y).buffer(size), self.color))

    @property
    def heading(self) -> float:
        """A ramp's turn, in radians anticlockwise, from rising straight away from the thrower."""
        top = self.part.top
        return 0.0 if top.is_level else math.atan2(-top.slope_x, top.slope_y)

    @property
    def thickness(self) -> tuple[float, float]:
        """The least and the greatest."""
        heights = self.part.top.at(shapely.get_coordinates(self.outline)) - self.part.base
        return max(0.0, round(float(heights.min()), 9)), round(float(heights.max()), 9)

    @property
    def build(self) -> str:
        """What it is made of, in words."""
        (low, high), part = self.thickness, self.part
        if part.printed:
            return f"{'paper' if part.material.name in ('wood', 'card') else part.material.name}, laid flat"
        if part.top.is_level:
            return f"{part.material.name}, {high / MM:.4g} mm thick"
        run = (high - low) / math.hypot(part.top.slope_x, part.top.slope_y)
        length = math.hypot(run, high - low) / MM
        return f"a ramp from {low / MM:.4g} to {high / MM:.4g} mm; cut it {length:.1f} mm long on the slope"


def pieces_of(board: Board, with_artwork: bool = False) -> list[Piece]:
    """Solids from the bottom up, and then print in the order in which it covers."""
    if not board.parts:
        raise InputError(f"{board.name} has no parts to export. Add some under [[parts]].")
    colors, showing = palette.part_colors(board), {zone.part: zone.outline for zone in zones_of(board)}
    stakes = {zone.part: abs(zone.key.mean_points(board.die)) for zone in zones_of(board)}
    nearby = shapely.STRtree([part.outline for part in board.parts])
    made: dict[int, list[Piece]] = {}
    artworks = artworks_of(board) if with_artwork else [None] * len(board.parts)
    names = UniqueNames(part.name for part in board.parts)
    overheads = overheads_of(board)
    order = sorted(enumerate(board.parts), key=lambda item: math.inf if item[1].printed else item[1].base)
    for index, part in order:
        level = [piece for near in sorted(nearby.query(part.outline)) for piece in made.get(near, ())]
        level = [piece for piece in level if _carries(piece, part)]
        # It floats, at the height of a part elsewhere.
        if part.base and not (part.printed or part.is_raised or level):
            level = [piece for pieces in made.values() for piece in pieces if _carries(piece, part)]
        made[index] = []
        for outline, on in _split(part, level):
            room = tidy(outline & showing[index]) if index in showing else outline
            if index in overheads:
                room = tidy(room - overheads[index]) or room
            has_caption = part.caption and not room.is_empty and (index in showing or part.multiplier is None)
            caption = caption_place(room, part.caption) if has_caption else None
            look = colors[index], caption, artworks[index], stakes.get(index, 0)
            made[index].append(Piece(names.take(part.name), part, outline, on, *look))
    return [piece for pieces in made.values() for piece in pieces]


def flat_pieces(board: Board) -> list[Piece]:
    """Those that a plain sheet has: all but meshes."""
    return [piece for piece in pieces_of(board) if not piece.part.mesh]


def loose_piece(part: Part, color: palette.Color) -> Piece:
    """Of something that lies on the table, and is no part of the board."""
    place = caption_place(part.outline, part.caption) if part.caption else None
    return Piece(part.name, part, tidy(part.outline), None, color, place)


def launch_piece(zone: LaunchZone) -> Piece:
    part = replace(zone, name=zone_title(zone), label=zone.caption)
    return loose_piece(part, palette.rgb(zone.color or palette.PRINTED_LAUNCH_ZONE))


def upright(piece: Piece, zone: LaunchZone) -> Piece:
    """A loose piece in the zone's own axes, where its caption faces the thrower."""
    outline = shapely.transform(piece.outline, zone.in_own_axes)
    return loose_piece(replace(piece.part, outline=outline), piece.color)


def zones_laid_out(board: Board) -> tuple[LaunchZone, ...]:
    """The launch zones that go with its parts. One alone in front of the board needs only its gap."""
    return () if [zone.is_in_front for zone in board.launch_zones] == [True] else board.launch_zones


def caption_place(room: Outline, caption: str) -> tuple[float, float, float]:
    (x, y), radius = label_spot(room, _LARGEST_CAPTION)
    size = radius * min(1.2, 2.4 / len(caption))
    return x, y - 0.36 * size, size


def _carries(piece: Piece, part: Part) -> bool:
    if piece.part.printed or not piece.part.top.is_level_at(part.base):
        return False
    if not part.is_raised:
        return piece.part.is_prism
    return not (part.printed and piece.part.mesh) and bool(polygons(piece.outline & part.outline))


def _split(part: Part, level: list[Piece]) -> list[tuple[shapely.Polygon, Piece | None]]:
    """Each area of a part, with what it is on. Print is cut wherever the card under it is."""
    if part.printed and level:
        shares = (part.outline if p.outline.covers(part.outline) else part.outline & p.outline for p in level)
        return [(area, piece) for piece, share in zip(level, shares, strict=True) for area in polygons(share)]
    areas = polygons(part.outline)
    if part.mesh and len(areas) > 1:  # its bodies are one file
        areas = [part.outline.convex_hull]
    return [(area, max(level, key=lambda piece: (piece.outline & area).area, default=None)) for area in areas]


class UniqueNames:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        """The `reserved` names will be asked for, and so are never made up for another."""
        self._reserved, self._taken, self._counts = set(reserved), set[str](), Counter[str]()

    def take(self, wanted: str) -> str:
        """The name itself the first time, and then with a number."""
        name = wanted
        while name in self._taken or (name != wanted and name in self._reserved):
            self._counts[wanted] += 1
            name = f"{wanted[: LONGEST_NAME - 10].rstrip()} {self._counts[wanted] + 1}"
        self._taken.add(name)
        return name


# --- What raised parts and meshes hide from someone who looks down on a board, though not from a die.


def drawing_order(part: Part) -> tuple[bool, bool, float, bool]:
    """For a plan. A mesh may be both over and under a part, so it comes last, and needs `overheads_of`."""
    if part.is_prism:
        return False, False, part.highest, part.printed
    return bool(part.mesh), True, part.base, not part.printed


def overheads_of(board: Board) -> dict[int, Outline]:
    """By a part's index: where a raised part or a mesh is over it, or anything is over a mesh."""
    if board.is_all_prisms:
        return {}
    parts, found = board.parts, {}
    nearby = shapely.STRtree([part.outline for part in parts])
    for index, part in enumerate(parts):
        covers = (parts[other] for other in nearby.query(part.outline) if other != index)
        if hidden := tidy(part.outline & shapely.union_all([_hidden_by(each, part) for each in covers])):
            found[index] = hidden
    return found


def _hidden_by(cover: Part, part: Part) -> shapely.Geometry:
    if cover.mesh and part.mesh:  # erring this way leaves no gap between their pictures
        return _above(cover.mesh, part.mesh).buffer(-relief_of(cover.mesh).cell, join_style="mitre")
    if cover.mesh:
        return _above(cover.mesh, part.top)
    if part.mesh:
        return cover.outline - _above(part.mesh, cover.top)
    if cover.is_prism:
        return shapely.Polygon()
    return outline_over(cover, part)


@lru_cache(maxsize=32)
def _above(mesh: Mesh, other: Mesh | Top) -> shapely.Geometry:
    """Where it is the higher, to within a cell of its relief."""
    relief = relief_of(mesh)
    middles = relief.corner + relief.cell * (np.indices(relief.heights.shape).reshape(2, -1).T + 0.5)
    beneath = (other if isinstance(other, Top) else relief_of(other)).at(middles)
    is_higher = relief.heights > beneath.reshape(relief.heights.shape)
    return replace(relief, heights=is_higher.astype(float)).above(0)
