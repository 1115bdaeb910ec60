"""The words on a plan. Every part that shows is named: inside it if there is room, or else by a letter."""

import itertools
import math
import string
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from dicesim.board import Board, Part, palette
from dicesim.board.labels import label_spot
from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.board.zones import zones_of
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork
from dicesim.reports.figures import INK, shortened

_MOST_LABELS = 400
_KEYS_IN_A_COLUMN, _MOST_COLUMNS = 32, 3
_SMALLEST_TYPE, _LARGEST_TYPE = 4.5, 10
# The others look like numbers, or like the sign of a multiplier.
_LETTERS = [letter for letter in string.ascii_lowercase if letter not in "ilox"]


def label_parts(axes: Axes, board: Board, points_per_mm: float, artworks: Sequence[Artwork | None]) -> None:
    """The copies of a part share its letter. The key is in the margin, so no lines cross the plan."""
    rooms, colors, letters = _rooms(board), palette.part_colors(board), _letters()
    largest = sorted(rooms, key=lambda index: -round(rooms[index].area, 7))[:_MOST_LABELS]
    spots = {index: label_spot(rooms[index], 22 * MM) for index in sorted(largest)}
    sizes = {index: radius / MM * points_per_mm for index, (_, radius) in spots.items()}
    key: dict[str, tuple[str, Patch]] = {}
    cramped = {
        part.name
        for index, part in enumerate(board.parts)
        if sizes.get(index, math.inf) <= 3 * max(9, len(shortened(part.name)) + len(part.scoring))
    }
    for index, ((x, y), _) in spots.items():
        part, color = board.parts[index], colors[index]
        if part.name in cramped:
            if part.name not in key:
                swatch = Patch(fc=color if _is_one_color(board, colors, part) else "none", ec=INK, lw=0.5)
                swatch.set_label(
                    f"{(letter := next(letters))}  {shortened(part.name)}, {_thickness_of(part)}"
                )
                key[part.name] = letter, swatch
            # Two short lines fit a narrow place better than one long one.
            words, longest = f"{key[part.name][0]}\n{part.scoring}".strip(), max(len(part.scoring), 2.6)
            size = np.clip(sizes[index] * 2.4 / longest, _SMALLEST_TYPE if part.scoring else 8, _LARGEST_TYPE)
        else:
            words, size = f"{shortened(part.name)} {part.scoring}\n{_thickness_of(part)}", _LARGEST_TYPE
        ink = palette.ink_on(color)
        is_crowded = artworks[index] or size > 1.2 * sizes[index]
        halo = [patheffects.withStroke(linewidth=size / 4, foreground=color)] if is_crowded else []
        axes.text(
            x / MM,
            y / MM,
            words,
            ha="center",
            va="center",
            color=ink,
            fontsize=float(size),
            linespacing=1,
            path_effects=halo,
        )
    _draw_key(axes, [swatch for _, swatch in key.values()], len(rooms) - len(spots))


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
        figure.set_figwidth(figure.get_figwidth() + 2.2 * (columns - 1))
        figure.set_figheight(max(figure.get_figheight(), 0.8 + 0.21 * len(swatches) / columns))
        figure.legend(handles=swatches, loc="outside right center", ncols=columns, fontsize=9, handlelength=1)


def _thickness_of(part: Part) -> str:
    if part.printed:
        return "printed"
    return f"{'' if part.top.is_level else 'rising to '}{(part.highest - part.base) / MM:.3g} mm"
