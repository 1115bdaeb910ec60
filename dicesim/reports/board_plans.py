"""A board seen from above, in millimetres: as a labelled plan, or under the places where dice stopped."""

import math
import pathlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter
from PIL.Image import Image
from rich.cells import cell_len
from shapely.ops import nearest_points

from dicesim.core.arguments import checked
from dicesim.core.arrays import Floats
from dicesim.core.files import PathLike
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork, artworks_of
from dicesim.fabrication.mesh_pictures import MeshPicture, picture_from_above
from dicesim.fabrication.pieces import drawing_order, overheads_of, zones_laid_out
from dicesim.fabrication.words import letter_labels
from dicesim.model import Board, BoardLike, LaunchZone, Part, load_board, palette
from dicesim.model.meshes import Mesh
from dicesim.model.outlines import label_spot, middle_of, rect, tidy
from dicesim.model.parts import Outline
from dicesim.model.zones import zones_of
from dicesim.reports.charts import (
    FAINT,
    INK,
    SERIES,
    cell_totals,
    check_picture_output,
    new_chart,
    percent,
    shortened,
    styled,
    write_picture,
)

_WIDTH = 5.6  # inches
_MARGIN = 0.18  # of the board's size, around it in a heat map
_MOST_TRACED = 120
# As shares of the board's size: how near a launch zone must be to be in its plan, and the room for a marker.
_NEAR, _MARKERS_ROOM = 0.75, 0.06
_NEAR_SEAT = 1.5  # for one that is not simply in front, and so is harder to imagine

_FITTED, _REAL = SERIES

_MOST_LABELS = 400
_KEYS_IN_A_COLUMN, _MOST_COLUMNS = 32, 3
_SMALLEST_TYPE, _TINY_PARTS_TYPE, _LARGEST_TYPE = 5.0, 7.0, 10.0
_STEPS = (0, 1, -1, 2, -2, 3, -3)
_GROUND = {"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.85}
_SHADOW = patheffects.withSimplePatchShadow((3, -3), shadow_rgbFace="black", alpha=0.35)
# So narrow a strip of a mesh is only the roughness of its outline.
_FRINGE = 3 * MM
# From the right, anticlockwise.
_ARROWS = "\u2192\u2197\u2191\u2196\u2190\u2199\u2193\u2198"
# They look like numbers, or like the sign of a multiplier.
_CONFUSING_LETTERS = "ilox"


def _path_of(outline: Outline) -> Path:
    """In millimetres."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring) / MM, closed=True) for ring in rings))


@checked
def draw_board(board: BoardLike, out: PathLike, *, overwrite: bool = False) -> None:
    """Draw a labelled plan, as a .png, .svg or .pdf."""
    check_picture_output(pathlib.Path(out), overwrite)
    write_picture(pathlib.Path(out), plan(load_board(board)), overwrite)


@styled()
def plan(board: Board) -> Figure:
    bounds = _plan_bounds(board) / MM
    figure, axes = _framed(bounds, 7.5)
    colors, artworks, overheads = palette.part_colors(board), artworks_of(board), overheads_of(board)
    for index, part in sorted(enumerate(board.parts), key=lambda each: drawing_order(each[1])):
        if not part.mesh:
            _draw_part(axes, part, colors[index], artworks[index])
        elif showing := tidy(part.outline - overheads.get(index, shapely.Polygon())):
            picture = _picture_in(axes, part.mesh)
            _draw_pixels(axes, picture.image(colors[index]), picture.bounds, showing)
    for index, hidden in (each for each in overheads.items() if not board.parts[each[0]].mesh):
        edges = PathPatch(_path_of(board.parts[index].outline), fill=False, ec=INK, lw=0.7, ls=":")
        axes.add_artist(edges).set_clip_path(_path_of(hidden.buffer(MM / 2)), axes.transData)
    _label_parts(axes, board, 6.6 * 72 / np.max(bounds[2:] - bounds[:2]), artworks, overheads)
    axes.set_title(board.name, fontsize=14, fontweight="bold")
    for zone in board.launch_zones:
        _draw_launch_zone(axes, board, zone, zone.color or palette.PRINTED_LAUNCH_ZONE)
    return figure


def _plan_bounds(board: Board) -> Floats:
    """They hold the launch zones that are near the board, and leave room for a marker toward any other."""
    whole = shapely.box(*(own := board.bounds(0)))
    size = float(np.max(own[2:] - own[:2]))
    shown, near = [whole], size * (_NEAR_SEAT if zones_laid_out(board) else _NEAR)
    for zone in board.launch_zones:
        _, toward = nearest_points(zone.outline.centroid, whole.buffer(_MARKERS_ROOM * size))
        shown.append(zone.outline if whole.distance(zone.outline) <= near else toward)
    bounds: Floats = shapely.total_bounds(shown) + np.array([-1, -1, 1, 1]) * 0.04 * size
    return bounds


def _draw_launch_zone(axes: Axes, board: Board, zone: LaunchZone, fill: str) -> None:
    """With an arrow for the way that it faces. One that is out of the picture is marked at the edge."""
    frame, middle = np.array([axes.get_xlim(), axes.get_ylim()]).T, middle_of(zone.outline) / MM
    # As an artist, it does not widen the view.
    axes.add_artist(PathPatch(_path_of(zone.outline), fc=fill, ec=INK, lw=0.8, ls="--", zorder=1.5))
    name = zone.name + f" ({zone.label})" * bool(zone.label and zone.label.lower() != zone.name)
    words = f"{_ARROWS[round(zone.angle / (math.pi / 4) + 2) % 8]} {shortened(name)}"
    inset = 0.01 * np.ptp(frame, axis=0)
    place = np.clip(middle, frame[0] + inset, frame[1] - inset)
    if (middle != place).any():
        words += f"\nat {middle[0]:z.0f}, {middle[1]:z.0f}"
    elif board.other_launch_zones or set(zone.styles) != {"flick", "roll"}:
        words += f"\n{', '.join(zone.styles)}"
    across, up = (place - frame[0]) / np.ptp(frame, axis=0)
    is_abreast = abs(across - 0.5) < (0.46 if (middle == place).all() else 0.35)
    ha = "center" if is_abreast else "left" if across < 0.5 else "right"
    va = "center" if abs(up - 0.5) < 0.47 else "bottom" if up < 0.5 else "top"
    axes.text(place[0], place[1], words, color=INK, ha=ha, va=va, fontsize=8, bbox=_GROUND, in_layout=False)


def _draw_part(axes: Axes, part: Part, color: palette.Color, artwork: Artwork | None) -> None:
    path, hatch = _path_of(part.outline), None
    if not part.top.is_level:  # its lines are level
        hatch = ("||", "\\\\", "--", "//")[_uphill(part) % 4]
    if part.is_raised and not part.printed:
        axes.add_patch(PathPatch(path, fc=color, lw=0, path_effects=[_SHADOW]))
    if artwork:
        _draw_pixels(axes, artwork.within(part.outline, color, most=1100), part.outline.bounds, part.outline)
    width, fill = 0.4 if part.printed else 1.1, "none" if artwork else color
    axes.add_patch(PathPatch(path, fc=fill, ec=INK, lw=width, hatch=hatch, hatch_linewidth=0.2))


def _picture_in(axes: Axes, mesh: Mesh) -> MeshPicture:
    return picture_from_above(mesh, max(np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())) * MM)


def _draw_pixels(
    axes: Axes, pixels: Image | Floats, bounds: Sequence[float], within: Outline, is_faint: bool = False
) -> None:
    (left, near, right, far), limits = (each / MM for each in bounds), (axes.get_xlim(), axes.get_ylim())
    shown = axes.imshow(
        pixels,
        extent=(left, right, near, far),
        zorder=0.5 if is_faint else 1,
        alpha=0.4 if is_faint else None,
    )
    shown.set_clip_path(_path_of(within), axes.transData)
    axes.set(xlim=limits[0], ylim=limits[1])


class Landings(NamedTuple):
    board: Board
    stopped: Floats  # (n, 2), in millimetres
    throws: int  # with those that left the table


@styled()
def heat_maps(runs: Sequence[Landings]) -> list[tuple[Figure, float]]:
    """All in one frame and on one scale. Each comes with the share of its throws that is in the picture."""
    each = np.array([run.board.bounds(_MARGIN) / MM for run in runs])
    low, high = each[:, :2].min(axis=0), each[:, 2:].max(axis=0)
    cell = float(np.max(high - low) / np.clip(np.sqrt(min(len(run.stopped) for run in runs)) / 1.6, 14, 90))
    edges = [np.arange(start, end + cell, cell) for start, end in zip(low, high, strict=True)]
    counts = [cell_totals(run.stopped[:, 0], run.stopped[:, 1], edges).T / run.throws for run in runs]
    most, maps = max(shares.max() for shares in counts) or 1, []
    for run, shares in zip(runs, counts, strict=True):
        figure, axes = _framed(np.concatenate([low, high]), _WIDTH, colorbar=True)
        density, area = np.ma.masked_equal(shares, 0), (cell / 10) ** 2
        mesh = axes.pcolormesh(
            *edges, density / area, cmap="YlOrRd", vmin=0, vmax=most / area, rasterized=True
        )
        figure.colorbar(mesh, label="Share of throws on each cm²", format=FuncFormatter(percent), shrink=0.7)
        _trace(axes, run.board, smallest=float(np.max(high - low)) / 60)
        maps.append(
            (figure, float(((run.stopped >= low) & (run.stopped <= high)).all(axis=1).sum() / run.throws))
        )
    return maps


def _trace(axes: Axes, board: Board, smallest: float) -> None:
    """The parts' outlines, and how each zone scores, where there is room to say."""
    halo = [patheffects.withStroke(linewidth=2.5, foreground="white")]
    for part in board.parts:
        look: dict[str, Any] = {"lw": 0.5 if part.printed else 1, "ls": "--" if part.is_raised else "-"}
        axes.add_patch(PathPatch(_path_of(part.outline), fill=False, ec=INK, **look))
        if part.mesh:  # its relief is under the heat, whose colours must stay true, and its creases are over
            picture = _picture_in(axes, part.mesh)
            _draw_pixels(axes, picture.image((1, 1, 1)), picture.bounds, part.outline, is_faint=True)
            creases = np.multiply.outer(np.rot90(picture.creases), (0, 0, 0, 0.6))
            _draw_pixels(axes, creases, picture.bounds, part.outline)
    for launch_zone in board.launch_zones:
        _draw_launch_zone(axes, board, launch_zone, "none")
    overheads, taken = overheads_of(board), list[shapely.Polygon]()
    for zone in zones_of(board)[:_MOST_TRACED]:
        part, hidden = board.parts[zone.part], overheads.get(zone.part)
        showing = _without(zone.outline, hidden) if hidden else zone.outline
        (x, y), radius = label_spot(showing or zone.outline, 20 * MM)
        if radius / MM <= smallest * max(1, len(part.scoring) / 3):
            continue
        words = part.scoring + f" at z = {part.base / MM:.4g}" * (part.is_raised and not part.printed)
        words += " beneath" * (not showing)
        # Zones may lie one above another.
        if overheads and (box := _clear_box(words, (x, y), 2 * smallest * MM, _STEPS, taken)):
            taken.append(box)
            x, y = middle_of(box)
        axes.text(x / MM, y / MM, words, ha="center", va="center", path_effects=halo)


def _without(outline: Outline, hidden: Outline) -> Outline:
    """What still has room for a label."""
    showing = tidy(outline - hidden)
    return showing if showing.buffer(-_FRINGE / 2) else shapely.Polygon()


def _framed(bounds: Floats, width: float, colorbar: bool = False) -> tuple[Figure, Axes]:
    left, near, right, far = bounds.tolist()
    shape = float(np.clip((far - near) / (right - left), 0.4, 1.5))
    figure, axes = new_chart(width, 0.8 + (width - 0.8 - colorbar) * shape)
    figure.set_layout_engine("compressed")
    axes.set(xlim=(left, right), ylim=(near, far), aspect="equal", xlabel="x, mm", ylabel="y, mm")
    return figure, axes


@styled()
def stops_over_fitted(
    board: Board, real: Floats, fitted: Floats, start: tuple[float, float] | None, mark: tuple[float, float]
) -> Figure:
    """Real stops over those of a fitted hand. Each is (n, 2), with NaN for a die that left the table."""
    figure = Figure(figsize=(9, 6.5))
    panels = figure.subplot_mosaic([["plan", "y"], ["plan", "x"]], width_ratios=(1.25, 1))
    labels = [
        f"{name}, with {np.isnan(stops[:, 0]).mean():.0%} off the table"
        for name, stops in ((f"{len(real)} real throws", real), ("The fitted hand", fitted))
    ]
    real, fitted = (stops[~np.isnan(stops[:, 0])] / MM for stops in (real, fitted))
    plan = panels["plan"]
    for part in (*board.parts, *board.launch_zones):
        plan.add_patch(PathPatch(_path_of(part.outline), fill=False, ec=FAINT, lw=0.5 if part.printed else 1))
    # As an artist, it does not widen the view.
    plan.add_artist(PathPatch(_path_of(board.table.outline), fill=False, ec=FAINT, lw=2))
    plan.scatter(fitted[:, 0], fitted[:, 1], s=7, color=_FITTED, alpha=0.18, lw=0, label=labels[1])
    plan.scatter(
        real[:, 0], real[:, 1], s=22, color=_REAL, edgecolors="white", lw=0.5, label=labels[0], zorder=3
    )
    for point, marker, label in ((start, "^", "The start"), (mark, "+", "The mark")):
        if point:
            plan.scatter(
                [point[0] / MM], [point[1] / MM], s=110, marker=marker, color=INK, label=label, zorder=4
            )
    plan.set(xlabel="x, mm", ylabel="y, mm")
    plan.set_aspect("equal", adjustable="datalim")
    for handle in figure.legend(loc="outside lower center", ncols=4).legend_handles:
        if handle:
            handle.set_alpha(1)
    _shares_below(panels["y"], real[:, 1], fitted[:, 1], "y, mm", "Share that stopped at a lower y")
    _shares_below(panels["x"], real[:, 0], fitted[:, 0], "x, mm", "Share that stopped at a lower x")
    figure.suptitle(f"Real and fitted stops on {board.name}", fontsize=13, fontweight="bold")
    return figure


def _shares_below(axes: Axes, real: Floats, fitted: Floats, name: str, words: str) -> None:
    for values, color in ((fitted, _FITTED), (real, _REAL)):
        if len(values):
            axes.ecdf(values, color=color)
    axes.set(xlabel=name, ylabel=words)
    axes.yaxis.set_major_formatter(percent)


def _label_parts(
    axes: Axes,
    board: Board,
    points_per_mm: float,
    artworks: Sequence[Artwork | None],
    overheads: Mapping[int, Outline],
) -> None:
    """Every part that shows is named: inside it if there is room, or else by a letter.

    The copies of a part share its letter. The key is in the margin, so no lines cross the plan.
    """
    rooms, colors, point = _rooms(board, overheads), palette.part_colors(board), MM / points_per_mm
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
            size = min(size, radius / point * 2.4 / max(len(part.scoring), 2.9))
        if is_tiny := size < _SMALLEST_TYPE:
            # The key gives the points only if all the copies share them.
            is_in_key = all(each.scoring == part.scoring for each in board.parts if each.name == part.name)
            words, size = letters[part.name] + f" {part.scoring}" * (not is_in_key), _TINY_PARTS_TYPE
        # A label that would hide its part goes beside it.
        steps = _STEPS[1:] if is_tiny and rooms[index].area < (1.5 * size * point) ** 2 else _STEPS
        if (box := _clear_box(words, centre, size * point, steps, taken)) is None:
            continue
        taken.append(box)
        look = (
            {"color": INK, "bbox": _GROUND}
            if artworks[index] or is_tiny or part.mesh
            else {"color": palette.ink_on(colors[index])}
        )
        x, y = box.centroid.x / MM, box.centroid.y / MM
        axes.text(x, y, words, look, ha="center", va="center", fontsize=size, linespacing=1)
    showing = {board.parts[index].name for index in rooms}
    hidden = {
        part.name: "Beneath" if index in overheads else "Hidden"
        for index, part in enumerate(board.parts)
        if part.name not in showing
    }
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
    color, *other_colors = {colors[index] for index in copies}
    points, *other_points = {part.scoring for part in copies.values()}
    words = ", ".join(filter(None, (shortened(name), "" if other_points else points)))
    label = f"{letter}: {words}, {_thickness_of(next(iter(copies.values())))}"
    return Patch(fc="none" if other_colors else color, ec=INK, lw=0.5, label=label)


def _in_full(part: Part) -> str:
    return f"{f'{shortened(part.name)} {part.scoring}'.strip()}\n{_thickness_of(part)}"


def _box_around(words: str, centre: tuple[float, float], size: float) -> shapely.Polygon:
    lines = words.splitlines()
    return rect(0.6 * size * (0.6 + max(map(cell_len, lines))), 1.15 * size * len(lines), *centre)


def _rooms(board: Board, overheads: Mapping[int, Outline]) -> dict[int, Outline]:
    """What can be seen of each part, by its index."""
    nearby = shapely.STRtree([part.outline for part in board.parts])
    rooms = {zone.part: zone.outline for zone in zones_of(board)}

    def order(index: int) -> tuple[float, bool, int]:
        return round(board.parts[index].highest, 9), board.parts[index].printed, index

    for index, part in enumerate(board.parts):
        over = [board.parts[each] for each in nearby.query(part.outline) if order(each) > order(index)]
        if overheads:  # they say what is over or under a mesh or a raised part
            over = [each for each in over if _are_stacked(part, each)]
        if part.multiplier is None:
            rooms[index] = tidy(part.outline - shapely.union_all([each.outline for each in over]))
        elif index in rooms and (prints := [p.outline for p in over if p.printed and p.multiplier is None]):
            # Decoration hides nothing from a die, but has a label of its own.
            rooms[index] = tidy(rooms[index] - shapely.union_all(prints)) or rooms[index]
        if index in rooms and index in overheads:
            rooms[index] = _without(rooms[index], overheads[index])
    # What shows between chords that are meant to meet is no place for a label.
    return {index: room for index, room in rooms.items() if room.area > 0.1 * MM * room.length}


def _are_stacked(part: Part, cover: Part) -> bool:
    return (part.is_prism and cover.is_prism) or (cover.printed and part.is_level and part.top == cover.top)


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
    z = f", z = {part.base / MM:.4g}" * part.is_raised
    if part.top.is_level:
        return f"{(part.highest - part.base) / MM:.3g} mm{' mesh' * bool(part.mesh)}{z}"
    heights = (part.top.at(shapely.get_coordinates(part.outline)) - part.base).round(9) / MM
    return f"rises {_ARROWS[_uphill(part)]} {heights.min():z.3g} to {heights.max():.3g} mm{z}"


def _uphill(part: Part) -> int:
    """In eighths of a turn, anticlockwise from the right."""
    return round(math.atan2(part.top.slope_y, part.top.slope_x) / (math.pi / 4)) % 8
