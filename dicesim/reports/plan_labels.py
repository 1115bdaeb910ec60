"""The words on a plan. Every part that shows is named: inside it if there is room, or else by a letter."""

import itertools
import math
import string
from collections.abc import Iterator, Sequence
from typing import Any

import shapely
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from rich.cells import cell_len

from dicesim.board import Board, Part, palette
from dicesim.board.labels import label_spot
from dicesim.board.outlines import rect, tidy
from dicesim.board.parts import Outline
from dicesim.board.zones import zones_of
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork
from dicesim.reports.figures import INK, shortened

_MOST_LABELS = 400
_KEYS_IN_A_COLUMN, _MOST_COLUMNS = 32, 3
_LARGEST_TYPE = 10.0
# The others look like numbers, or like the sign of a multiplier.
_LETTERS = [letter for letter in string.ascii_lowercase if letter not in "ilox"]


def label_parts(axes: Axes, board: Board, points_per_mm: float, artworks: Sequence[Artwork | None]) -> None:
    """The copies of a part share its letter. The key is in the margin, so no lines cross the plan."""
    rooms, colors, point = _rooms(board), palette.part_colors(board), MM / points_per_mm
    largest = sorted(rooms, key=lambda index: -round(rooms[index].area, 7))[:_MOST_LABELS]
    spots = {index: label_spot(rooms[index], 30 * point) for index in sorted(largest)}
    cramped = (
        board.parts[index].name
        for index, (centre, _) in spots.items()
        if not rooms[index].covers(_box_around(_in_full(board.parts[index]), centre, _LARGEST_TYPE * point))
    )
    letters = dict(zip(dict.fromkeys(cramped), _letters(), strict=False))
    for index, ((x, y), radius) in spots.items():
        part, words, size = board.parts[index], _in_full(board.parts[index]), _LARGEST_TYPE
        if part.name in letters:
            # Two short lines fit a narrow place better than one long one.
            words = f"{letters[part.name]}\n{part.scoring}".strip()
            size = min(
                size, max(radius / point * 2.4 / max(len(part.scoring), 2.6), 5 if part.scoring else 8)
            )
        look: dict[str, Any] = {"color": palette.ink_on(colors[index])}
        if artworks[index] or size * point > 1.2 * radius:
            look = {
                "color": INK,
                "bbox": {"boxstyle": "round,pad=0.15", "fc": "white", "lw": 0, "alpha": 0.9},
            }
        axes.text(x / MM, y / MM, words, ha="center", va="center", fontsize=size, linespacing=1, **look)

    showing = {board.parts[index].name for index in rooms}
    key = {
        part.name: Patch(
            fc=color if _is_one_color(board, colors, part) else "none",
            ec=INK,
            lw=0.5,
            label=f"{letters.get(part.name, 'Hidden')}: {shortened(part.name)}, {_thickness_of(part)}",
        )
        for part, color in {
            part.name: (part, color) for part, color in zip(board.parts, colors, strict=True)
        }.values()
        if part.name in letters or part.name not in showing
    }
    _draw_key(axes, [key[name] for name in letters | key], len(rooms) - len(spots))


def _in_full(part: Part) -> str:
    return f"{f'{shortened(part.name)} {part.scoring}'.strip()}\n{_thickness_of(part)}"


def _box_around(words: str, centre: tuple[float, float], size: float) -> shapely.Polygon:
    lines = words.splitlines()
    return rect(0.6 * size * max(map(cell_len, lines)), 1.15 * size * len(lines), *centre)


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(_LETTERS, repeat=length))


def _rooms(board: Board) -> dict[int, Outline]:
    """What can be seen of each part, by its index."""
    nearby = shapely.STRtree([part.outline for part in board.parts])
    rooms = {zone.part: zone.outline for zone in zones_of(board)}

    def order(index: int) -> tuple[float, bool, int]:
        return round(board.parts[index].highest, 9), board.parts[index].printed, index

    for index, part in enumerate(board.parts):
        if part.multiplier is None:
            over = [
                board.parts[each].outline for each in nearby.query(part.outline) if order(each) > order(index)
            ]
            rooms[index] = tidy(part.outline - shapely.union_all(over))
    # What shows between chords that are meant to meet is no place for a label.
    return {index: room for index, room in rooms.items() if room.area > 0.1 * MM * room.length}


def _is_one_color(board: Board, colors: Sequence[palette.Color], part: Part) -> bool:
    return (
        len({color for each, color in zip(board.parts, colors, strict=True) if each.name == part.name}) == 1
    )


def _draw_key(axes: Axes, swatches: list[Patch], unlabelled: int) -> None:
    most = _KEYS_IN_A_COLUMN * _MOST_COLUMNS
    if unnamed := unlabelled + max(0, len(swatches) - most):
        swatches = [
            *swatches[: most - 1],
            Patch(fc="none", label=f"and {unnamed + (len(swatches) >= most)} more"),
        ]
    if swatches and (figure := axes.get_figure(root=True)):
        columns = math.ceil(len(swatches) / _KEYS_IN_A_COLUMN)
        figure.set_figwidth(figure.get_figwidth() + 2.2 * columns)
        figure.set_figheight(max(figure.get_figheight(), 0.8 + 0.21 * len(swatches) / columns))
        figure.legend(handles=swatches, loc="outside right center", ncols=columns, fontsize=9, handlelength=1)


def _thickness_of(part: Part) -> str:
    if part.printed:
        return "printed"
    return f"{'' if part.top.is_level else 'rising to '}{(part.highest - part.base) / MM:.3g} mm"
