"""A battlefield on the table: hex tiles with their scenery and legend, the tray, and the soldiers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.games.diceland import rules
from dicesim.games.diceland.battlefield import Battlefield, Terrain
from dicesim.games.diceland.game import tray
from dicesim.games.diceland.rules import GameState, Phase, army_size
from dicesim.host.seats import Seat, name_on_scoreboard
from dicesim.model import Board, Part, Top
from dicesim.model.dice import d6, face_up
from dicesim.model.dice.shapes import numeral_up
from dicesim.model.materials import MATERIALS
from dicesim.model.outlines import rect
from dicesim.viewer.playback.frame import (
    Arrow,
    Legend,
    LegendRow,
    LitZones,
    Point,
    Scoreboard,
    Standing,
    Tooltip,
)

WIDTH, HEIGHT = 48 * MM, 2 * MM  # of a tile
_CORNER = WIDTH / math.sqrt(3)
_ROW, _RIM = 1.5 * _CORNER, 3.4 * MM
_PITCH, _IN_A_ROW = 20 * MM, 10  # of the dice that wait to be placed

# Each terrain has its own scenery too, so none depends on telling colours apart.
GROUND_COLORS = {
    Terrain.PLAINS: "#cfdc9a",
    Terrain.HILLS: "#dcb56c",
    Terrain.MOUNTAINS: "#9aa0ab",
    Terrain.TOWN: "#efe3cf",
    Terrain.FOREST: "#5f9a63",
}
_Point = tuple[float, float]


class DicelandScene:
    """The map lies to the left of the tray. Seat 0's spare dice are before it, and seat 1's behind."""

    def __init__(self, field: Battlefield) -> None:
        rows, columns = np.array(field.cells).T
        self.centres: Floats = np.column_stack(
            [(columns - columns.max() - 1) * WIDTH / 2, (rows.max() / 2 - rows) * _ROW]
        )
        self._middle, self._edge = self.centres[:, 0].mean(), rows.max() / 2 * _ROW + _CORNER + 16 * MM
        self._field = field

    @cached_property
    def board(self) -> Board:
        field, count = self._field, army_size(self._field)
        tiles = (_tile(*each) for each in zip(field.names, field.terrain, self.centres.tolist(), strict=True))
        benches = [
            _bench(np.array([self.spare(seat, index, count) for index in range(count)])) for seat in (0, 1)
        ]
        parts = (*(part for tile in tiles for part in tile), *benches, *tray().parts)
        left, near, right, far = shapely.total_bounds([part.outline for part in parts])
        table = replace(tray().table, outline=shapely.box(left - 0.5, near - 0.3, right + 0.5, far + 0.6))
        return replace(tray(), name=field.name, parts=parts, table=table)

    def spare(self, seat: int, index: int, count: int) -> _Point:
        """Where one of an army's `count` dice waits."""
        across = math.ceil(count / math.ceil(count / _IN_A_ROW))
        row, place = divmod(index, across)
        return self._middle + (place - (across - 1) / 2) * _PITCH, (2 * seat - 1) * (
            self._edge + row * _PITCH
        )

    def spares(self, game: GameState, seat: int) -> list[tuple[int, _Point]]:
        """Each value that is not placed, and where it is."""
        count = army_size(game.field)
        return [
            (value, self.spare(seat, index, count)) for index, value in enumerate(game.opening.reserves[seat])
        ]

    def arrows(self, attackers: Iterable[int], target: int | None, lift: float = 0.0) -> tuple[Arrow, ...]:
        """From the middle of each attacker, which is raised by `lift`."""

        def middle(tile: int, lift: float) -> Point:
            x, y = self.centres[tile].tolist()
            return x, y, HEIGHT + d6().inradius + lift

        end = None if target is None else middle(target, 0)
        return tuple(Arrow(middle(tile, lift), end) for tile in attackers)


def pose(value: int, place: _Point | Floats) -> tuple[Floats, Floats]:
    """Of a die that stands with `value` up, and upright to the viewer."""
    return np.array([*place, HEIGHT + d6().inradius]), _upright(value)


@cache
def _upright(value: int) -> Floats:
    face = np.array([value])
    x, y, _ = rotations.matrices(face_up(d6(), face, np.zeros(1))[0]) @ numeral_up(d6(), value - 1)
    upright: Floats = face_up(d6(), face, np.array([math.atan2(x, y)]))[0]
    return upright


def _solid(name: str, outline: shapely.Polygon, top: Top, color: str, base: float = HEIGHT) -> Part:
    return Part(name, outline, base, top, MATERIALS["card"], color=color)


def _polygon(centre: _Point, radius: float, sides: int) -> Floats:
    """Corners (sides, 2), of which one points away from the viewer."""
    angles = np.arange(sides) * math.tau / sides
    corners: Floats = centre + radius * np.column_stack([-np.sin(angles), np.cos(angles)])
    return corners


def _bench(places: Floats) -> Part:
    outline = shapely.box(*places.min(axis=0) - 8 * MM, *places.max(axis=0) + 8 * MM).buffer(
        3 * MM, quad_segs=4
    )
    return _solid("bench", outline, Top(HEIGHT), "#4a3524", 0)


def _tile(name: str, terrain: Terrain, centre: _Point) -> Iterator[Part]:
    """Its rim is a zone, so that it can be lit."""
    x, y = centre
    rim = _solid("tile", shapely.Polygon(_polygon(centre, _CORNER - 0.3 * MM, 6)), Top(HEIGHT), "#3a3a36", 0)
    yield replace(rim, multiplier=1, zone=name, label="")
    ground = shapely.Polygon(_polygon(centre, _CORNER - _RIM, 6))
    paint = replace(_solid("ground", ground, Top(HEIGHT), GROUND_COLORS[terrain]), printed=True)
    yield paint
    yield replace(paint, outline=rect(11 * MM, 10 * MM, x, y - 16.5 * MM), label=name)

    def at(right: float, back: float) -> _Point:
        return x + right * MM, y + back * MM

    if terrain is Terrain.FOREST:
        for place, height in (
            (at(-15.5, 6), 17),
            (at(-6, 16), 20),
            (at(5, 16.5), 16),
            (at(15.5, 5), 19),
            (at(-15.5, -6), 13),
        ):
            yield from _cone(place, 5.5 * MM, height * MM, 7, "#1f6b3a")
    elif terrain is Terrain.MOUNTAINS:
        for place, radius, height in (
            (at(0, 16.5), 9.5, 25),
            (at(-14.5, 6), 7.5, 17),
            (at(14.5, 6), 7.5, 19),
        ):
            yield from _cone(place, radius * MM, height * MM, 5, "#6e7480")
            yield from _cone(place, 0.36 * radius * MM, 0.36 * height * MM, 5, "#ffffff", 0.645 * height * MM)
    elif terrain is Terrain.HILLS:
        for place, radius in ((at(0, 16), 8), (at(-14.5, 4), 6.5), (at(14.5, 4), 6.5)):
            for layer, color in enumerate(("#b98a3e", "#c99c4c", "#a9b85c")):
                outline = shapely.Polygon(_polygon(place, radius * MM * math.cos(0.5 * layer + 0.1), 16))
                yield _solid("scenery", outline, Top(HEIGHT + 1.8 * MM * (layer + 1)), color)
    elif terrain is Terrain.TOWN:
        for place, height in ((at(-15, 5), 6), (at(0, 16), 10), (at(15, 5), 7)):
            yield from _house(place, 9 * MM, height * MM)


def _cone(
    centre: _Point, radius: float, height: float, sides: int, color: str, lift: float = 0
) -> Iterator[Part]:
    """A ramp for each side."""
    corners = _polygon(centre, radius, sides)
    for first, second in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        inward = centre - (first + second) / 2
        slope = height * inward / (inward @ inward)
        top = Top(HEIGHT + lift + height - slope @ centre, *slope.tolist())
        yield _solid("scenery", shapely.Polygon([first, second, centre]), top, color)


def _house(centre: _Point, size: float, height: float) -> Iterator[Part]:
    yield _solid("scenery", rect(size, size, *centre), Top(HEIGHT + height), "#fdf8ec")
    x, y = centre
    for side in (-1, 1):
        top = Top(HEIGHT + height + size / 2 + side * y, 0, -side)
        yield _solid("scenery", rect(0.98 * size, 0.49 * size, x, y + side * 0.245 * size), top, "#b5402c")


def scoreboard_for(game: GameState, seats: Sequence[Seat], turn: int | None = None) -> Scoreboard:
    """`turn` is the seat to mark, if not the one whose turn it is."""
    is_over = game.phase == Phase.OVER
    marked = rules.result(game)[0] if is_over else game.turn if turn is None else turn
    standings = []
    for number, seat in enumerate(seats):
        soldiers, total = game.strength(number)
        name = name_on_scoreboard(seats, number)
        standings.append(Standing(name, seat.color, soldiers, 0, number == marked, f"total value {total}"))
    return Scoreboard("Game over" if is_over else "Diceland", game.field.name, tuple(standings))


def lit_tiles(game: GameState, tiles: Iterable[int]) -> LitZones:
    return tuple((game.field.names[tile], 1) for tile in tiles)


class TerrainRule(NamedTuple):
    brief: str
    whole: str


TERRAIN_RULES = {
    Terrain.PLAINS: TerrainRule("no effect", "Plains have no effect."),
    Terrain.HILLS: TerrainRule("one attacker only", "Two soldiers cannot attack this tile together."),
    Terrain.MOUNTAINS: TerrainRule(
        "as hills; no way in",
        "Two soldiers cannot attack this tile together. Once it is empty, nobody can enter it.",
    ),
    Terrain.TOWN: TerrainRule(
        "heals a soldier",
        "A soldier here may gain 1, up to 6, in a turn in which it does not attack or move.",
    ),
    Terrain.FOREST: TerrainRule("free to leave", "A soldier here may move even when it is next to an enemy."),
}


def legend_of(field: Battlefield) -> Legend:
    rows = (
        LegendRow(GROUND_COLORS[kind], kind.name.capitalize(), rule.brief)
        for kind, rule in TERRAIN_RULES.items()
        if kind in field.terrain
    )
    tiles = zip(DicelandScene(field).centres.tolist(), field.names, field.terrain, strict=True)
    tooltips = (
        ((x, y, HEIGHT), Tooltip(f"{kind.name.capitalize()}, {name}", TERRAIN_RULES[kind].whole))
        for (x, y), name, kind in tiles
    )
    return Legend(tuple(rows), tuple(tooltips), 0.56 * WIDTH)
