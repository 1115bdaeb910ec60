"""A board seen from above, in millimetres: as a labelled plan, or under the places where dice stopped."""

import math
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
from dicesim.board.outlines import label_spot
from dicesim.board.parts import Outline
from dicesim.board.zones import zones_of
from dicesim.core.arrays import Floats
from dicesim.core.files import PathLike
from dicesim.core.units import MM
from dicesim.fabrication.artwork import Artwork, artworks_of
from dicesim.reports.charts import cell_totals
from dicesim.reports.figures import (
    INK,
    check_picture_output,
    new_chart,
    percent,
    styled,
    write_picture,
)
from dicesim.reports.plan_labels import label_parts

_WIDTH = 5.6  # inches
_MARGIN = 0.18  # of the board's size, around it in a heat map
_MOST_LABELS = 120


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
    colors, artworks = palette.part_colors(board), artworks_of(board)
    for index in sorted(
        range(len(colors)), key=lambda at: (board.parts[at].highest, board.parts[at].printed)
    ):
        _draw_part(axes, board.parts[index], colors[index], artworks[index])
    label_parts(axes, board, 6.6 * 72 / np.max(bounds[2:] - bounds[:2]), artworks)
    axes.set_title(board.name, fontsize=14, fontweight="bold")
    axes.set_xlabel(f"x, mm. The launch zone ends at y = {board.launch_zone.outline.bounds[3] / MM:zg}.")
    return figure


def _draw_part(axes: Axes, part: Part, color: palette.Color, artwork: Artwork | None) -> None:
    path, hatch = path_of(part.outline), None
    if not part.top.is_level:  # its lines are level
        hatch = ("||", "\\\\", "--", "//")[
            round(math.atan2(part.top.slope_y, part.top.slope_x) / (math.pi / 4)) % 4
        ]
    if artwork:
        left, near, right, far = (each / MM for each in part.outline.bounds)
        picture, limits = artwork.within(part.outline, color, most=1100), (axes.get_xlim(), axes.get_ylim())
        shown = axes.imshow(picture, extent=(left, right, near, far), zorder=1)
        shown.set_clip_path(path, axes.transData)
        axes.set(xlim=limits[0], ylim=limits[1])
    width, fill = 0.4 if part.printed else 1.1, "none" if artwork else color
    axes.add_patch(PathPatch(path, fc=fill, ec=INK, lw=width, hatch=hatch, hatch_linewidth=0.2))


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
    figure.set_layout_engine("compressed")
    axes.set(xlim=(left, right), ylim=(near, far), aspect="equal", xlabel="x, mm", ylabel="y, mm")
    return figure, axes
