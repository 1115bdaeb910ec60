"""Where real dice stopped, drawn over where a fitted hand stops them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.reports.board_plans import path_of
from dicesim.reports.figures import FAINT, INK, SERIES, percent, styled

_FITTED, _REAL = SERIES


@styled()
def stops_over_fitted(
    board: Board, real: Floats, fitted: Floats, start: tuple[float, float], mark: tuple[float, float]
) -> Figure:
    """Stops are (n, 2), with NaN for a die that left the table."""
    figure = Figure(figsize=(9, 6.5))
    panels = figure.subplot_mosaic([["plan", "y"], ["plan", "x"]], width_ratios=(1.25, 1))
    labels = [
        f"{name}, with {np.isnan(stops[:, 0]).mean():.0%} off the table"
        for name, stops in ((f"{len(real)} real flicks", real), ("The fitted hand", fitted))
    ]
    real, fitted = (stops[~np.isnan(stops[:, 0])] / MM for stops in (real, fitted))
    plan = panels["plan"]
    for part in (*board.parts, board.launch_zone):
        plan.add_patch(PathPatch(path_of(part.outline), fill=False, ec=FAINT, lw=0.5 if part.printed else 1))
    # As an artist, it does not widen the view.
    plan.add_artist(PathPatch(path_of(board.table.outline), fill=False, ec=FAINT, lw=2))
    plan.scatter(fitted[:, 0], fitted[:, 1], s=7, color=_FITTED, alpha=0.18, lw=0, label=labels[1])
    plan.scatter(
        real[:, 0], real[:, 1], s=22, color=_REAL, edgecolors="white", lw=0.5, label=labels[0], zorder=3
    )
    for point, marker, label in ((start, "^", "The start"), (mark, "+", "The mark")):
        plan.scatter([point[0] / MM], [point[1] / MM], s=110, marker=marker, color=INK, label=label, zorder=4)
    plan.set(xlabel="x, mm", ylabel="y, mm")
    plan.set_aspect("equal", adjustable="datalim")
    for handle in figure.legend(loc="outside lower center", ncols=4).legend_handles:
        if handle:
            handle.set_alpha(1)
    _shares_below(panels["y"], real[:, 1], fitted[:, 1], "y, mm", "Share that stopped nearer")
    _shares_below(panels["x"], real[:, 0], fitted[:, 0], "x, mm", "Share that stopped further left")
    figure.suptitle(f"Real and fitted stops on {board.name}", fontsize=13, fontweight="bold")
    return figure


def _shares_below(axes: Axes, real: Floats, fitted: Floats, name: str, words: str) -> None:
    for values, color in ((fitted, _FITTED), (real, _REAL)):
        if len(values):
            axes.ecdf(values, color=color)
    axes.set(xlabel=name, ylabel=words)
    axes.yaxis.set_major_formatter(percent)
