"""The words on a plan. Every part that shows is named: inside it if there is room, or else by a letter."""

import math
from collections.abc import Sequence

import shapely
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from rich.cells import cell_len

from dicesim.board import Board, Part, palette
from dicesim.board.outlines import label_spot, rect, tidy
from dicesim.board.parts import Outline
from dicesim.board.zones import zones_of
from dicesim.core.letters import letter_labels
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork
from dicesim.reports.figures import INK, shortened

_MOST_LABELS = 400
_KEYS_IN_A_COLUMN, _MOST_COLUMNS = 32, 3
_SMALLEST_TYPE, _TINY_PARTS_TYPE, _LARGEST_TYPE = 5.0, 7.0, 10.0
_STEPS = (0, 1, -1, 2, -2, 3, -3)
_GROUND = {"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.85}
# From the right, anticlockwise.
_ARROWS = "\u2192\u2197\u2191\u2196\u2190\u2199\u2193\u2198"
# They look like numbers, or like the sign of a multiplier.
_CONFUSING_LETTERS = "ilox"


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
    letters = dict(zip(dict.fromkeys(cramped), letter_labels(_CONFUSING_LETTERS), strict=False))
    taken = list[shapely.Polygon]()
    for index in largest:
        part, (centre, radius) = board.parts[index], spots[index]
        words, size = _in_full(part), _LARGEST_TYPE
        if part.name in letters:
            # Two short lines fit a narrow place better than one long one.
            words = f"{letters[part.name]}\n{part.scoring}".strip()
            size = min(size, radius / point * 2.4 / max(len(part.scoring), 2.6))
        if is_tiny := size < _SMALLEST_TYPE:
            words, size = letters[part.name], _TINY_PARTS_TYPE
        # A label that would hide its part goes beside it.
        steps = _STEPS[1:] if is_tiny and rooms[index].area < (1.5 * size * point) ** 2 else _STEPS
        if (box := _clear_box(words, centre, size * point, steps, taken)) is None:
            continue
        taken.append(box)
        look = (
            {"color": INK, "bbox": _GROUND}
            if artworks[index] or is_tiny
            else {"color": palette.ink_on(colors[index])}
        )
        x, y = box.centroid.x / MM, box.centroid.y / MM
        axes.text(x, y, words, look, ha="center", va="center", fontsize=size, linespacing=1)
    showing = {board.parts[index].name for index in rooms}
    hidden = {part.name: "Hidden" for part in board.parts if part.name not in showing}
    _draw_key(
        axes, [_swatch(board, colors, *each) for each in (letters | hidden).items()], len(rooms) - len(taken)
    )


def _clear_box(
    words: str, centre: tuple[float, float], size: float, steps: Sequence[int], taken: list[shapely.Polygon]
) -> shapely.Polygon | None:
    """The first, of those so many `steps` above `centre`, that is clear of the other labels."""
    boxes = (_box_around(words, (centre[0], centre[1] + step * 1.2 * size), size) for step in steps)
    return next((box for box in boxes if not shapely.intersects(box, taken).any()), None)


def _swatch(board: Board, colors: Sequence[palette.Color], name: str, letter: str) -> Patch:
    """What its copies do not share is left out."""
    copies = {index: part for index, part in enumerate(board.parts) if part.name == name}
    (color, *other_colors), (points, *other_points) = (
        {colors[index] for index in copies},
        {part.scoring for part in copies.values()},
    )
    words = ", ".join(filter(None, (shortened(name), "" if other_points else points)))
    label = f"{letter}: {words}, {_thickness_of(next(iter(copies.values())))}"
    return Patch(fc="none" if other_colors else color, ec=INK, lw=0.5, label=label)


def _in_full(part: Part) -> str:
    return f"{f'{shortened(part.name)} {part.scoring}'.strip()}\n{_thickness_of(part)}"


def _box_around(words: str, centre: tuple[float, float], size: float) -> shapely.Polygon:
    lines = words.splitlines()
    return rect(0.6 * size * (0.6 + max(map(cell_len, lines))), 1.15 * size * len(lines), *centre)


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


def _draw_key(axes: Axes, swatches: list[Patch], unlabelled: int) -> None:
    most = _KEYS_IN_A_COLUMN * _MOST_COLUMNS
    if unnamed := unlabelled + max(0, len(swatches) - most):
        swatches = [
            *swatches[: most - 1],
            Patch(fc="none", label=f"and {unnamed + (len(swatches) >= most)} with no room"),
        ]
    if swatches and (figure := axes.get_figure(root=True)):
        columns = math.ceil(len(swatches) / _KEYS_IN_A_COLUMN)
        figure.set_figwidth(figure.get_figwidth() + 2.2 * columns)
        figure.set_figheight(max(figure.get_figheight(), 0.8 + 0.21 * len(swatches) / columns))
        figure.legend(handles=swatches, loc="outside right center", ncols=columns, fontsize=9, handlelength=1)


def _thickness_of(part: Part) -> str:
    if part.printed:
        return "printed"
    if part.top.is_level:
        return f"{(part.highest - part.base) / MM:.3g} mm"
    heights = (part.top.at(shapely.get_coordinates(part.outline)) - part.base).round(9) / MM
    arrow = _ARROWS[round(math.atan2(part.top.slope_y, part.top.slope_x) / (math.pi / 4)) % 8]
    return f"rises {arrow} {heights.min():z.3g} to {heights.max():.3g} mm"
