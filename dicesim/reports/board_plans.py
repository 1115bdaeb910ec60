"""A board seen from above, in millimetres: as a labelled plan, or under the places where dice stopped."""

import pathlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter

from dicesim.board import Board, BoardLike, Part, load_board, palette
from dicesim.board.labels import label_spot
from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.board.zones import zones_of
from dicesim.core.arrays import Floats
from dicesim.core.files import PathLike
from dicesim.core.units import MM
from dicesim.reports.charts import cell_totals
from dicesim.reports.figures import (
    FAINT,
    INK,
    check_picture_output,
    new_chart,
    percent,
    shortened,
    styled,
    write_picture,
)

_WIDTH = 5.6  # inches
_MARGIN = 0.18  # of the board's size, around it in a heat map
_MOST_LABELS = 120
_MOST_NOTES = 24


def path_of(outline: Outline) -> Path:
    """In millimetres."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring) / MM, closed=True) for ring in rings))


def draw_board(board: BoardLike, out: PathLike, *, overwrite: bool = False) -> None:
    """Draw a labelled plan, as a .png, .svg or .pdf."""
    check_picture_output(pathlib.Path(out), overwrite)
    write_picture(pathlib.Path(out), plan(load_board(board)), overwrite)


@styled()
def plan(board: Board) -> Figure:
    bounds = board.bounds(margin=0.04) / MM
    figure, axes = _framed(bounds, 7.5)
    figure.set_figwidth(8.7)  # with a margin for notes
    _draw_parts(axes, board)
    _label_parts(axes, board, 6.6 * 72 / np.max(bounds[2:] - bounds[:2]))
    gap = -board.launch_zone.outline.bounds[3] / MM
    axes.set_title(board.name, fontsize=14, fontweight="bold")
    axes.set_xlabel(f"x, mm. The launch zone ends at y = {-gap:g}.")
    return figure


def _draw_parts(axes: Axes, board: Board) -> None:
    colored = zip(board.parts, palette.part_colors(board), strict=True)
    for part, color in sorted(colored, key=lambda pair: (pair[0].highest, pair[0].printed)):
        hatch = None if part.top.is_level else "--"
        width = 0.4 if part.printed else 1.1
        axes.add_patch(
            PathPatch(path_of(part.outline), fc=color, ec=INK, lw=width, hatch=hatch, hatch_linewidth=0.2)
        )


def _label_parts(axes: Axes, board: Board, points_per_mm: float) -> None:
    """How each zone scores, and once for each part its name and thickness: inside it, or else beside it."""
    colors, named = palette.part_colors(board), set()
    beside: list[tuple[float, float, str, str]] = []
    covered = shapely.STRtree([part.outline for part in board.parts])
    rooms = {zone.part: zone.outline for zone in zones_of(board)}
    for index, part in enumerate(board.parts):
        if part.multiplier is None:
            later = [board.parts[each].outline for each in covered.query(part.outline) if each > index]
            rooms[index] = tidy(part.outline - shapely.union_all(later))
    shown = sorted(
        (index for index in rooms if not rooms[index].is_empty), key=lambda i: -round(rooms[i].area, 7)
    )
    for index in shown[:_MOST_LABELS]:
        part, (centre, radius) = board.parts[index], label_spot(rooms[index], 22 * MM)
        (x, y), size = (each / MM for each in centre), radius / MM * points_per_mm
        words = part.scoring
        if part.name not in named:
            named.add(part.name)
            if size > 3 * max(9, len(part.name) + len(words)):
                words = f"{shortened(part.name)} {words}\n{_thickness_of(part)}"
            else:
                beside.append((y, x, f"{shortened(part.name)}, {_thickness_of(part)}", words))
        ink = palette.ink_on(colors[index])
        fitting = size * min(0.7, 2.8 / max(len(part.scoring), 1))
        axes.text(x, y, words, ha="center", va="center", color=ink, fontsize=float(np.clip(fitting, 4, 10)))
    _call_out(axes, beside)


def _call_out(axes: Axes, notes: list[tuple[float, float, str, str]]) -> None:
    """Notes in the margin, from the top down, each with a line up to the caption at its y and x."""
    near, far = axes.get_ylim()
    height = 1.0
    for y, x, words, caption in sorted(notes, reverse=True)[:_MOST_NOTES]:
        height = min(height - 1 / (_MOST_NOTES + 1), (y - near) / (far - near) + 0.04)
        gap = max(6, 3.5 * len(caption))
        line = {"arrowstyle": "-", "lw": 0.5, "color": FAINT, "relpos": (0, 0.5), "shrinkB": gap}
        axes.annotate(words, (x, y), (1.02, height), textcoords="axes fraction", fontsize=9, arrowprops=line)


def _thickness_of(part: Part) -> str:
    if part.printed:
        return "printed"
    return f"{'' if part.top.is_level else 'rising to '}{(part.highest - part.base) / MM:.3g} mm"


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
        axes.add_patch(PathPatch(path_of(part.outline), fill=False, ec=INK, lw=0.5 if part.printed else 1))
    for zone in zones_of(board)[:_MOST_LABELS]:
        (x, y), radius = label_spot(zone.outline, 20 * MM)
        words = board.parts[zone.part].scoring
        if radius / MM > smallest * max(1, len(words) / 3):
            axes.text(x / MM, y / MM, words, ha="center", va="center", path_effects=halo)


def _framed(bounds: Floats, width: float, colorbar: bool = False) -> tuple[Figure, Axes]:
    left, near, right, far = bounds.tolist()
    shape = float(np.clip((far - near) / (right - left), 0.4, 1.5))
    figure, axes = new_chart(width, 0.8 + (width - 0.8 - colorbar) * shape)
    figure.set_layout_engine("compressed")  # or the fixed aspect can push a label out of the picture
    axes.set(xlim=(left, right), ylim=(near, far), aspect="equal", xlabel="x, mm", ylabel="y, mm")
    return figure, axes
