"""Charts of shares and means with their intervals, the look that all figures share, and writing them."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from dicesim.core import stats
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.files import atomic, check_output
from dicesim.core.stats import COUNT, Estimate, Groups, Limits
from dicesim.model.palette import DARK_INK

INK, FAINT = DARK_INK, "#8a8f9c"
# Okabe and Ito's blue and vermilion, for the first of two things and the second.
SERIES = ("#0072b2", "#d55e00")
# The rest of Okabe and Ito's.
_COLORS = (*SERIES, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_GOAL_BAND: dict[str, Any] = {"color": "#009e73", "alpha": 0.15, "lw": 0}

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs in it is still just a name
    "svg.fonttype": "none",  # the viewer's own fonts then serve for any script
    "svg.hashsalt": "dicesim",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
# matplotlib has one style for all threads.
_STYLE_LOCK = threading.RLock()
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

_MOST_BARS = 30
_MOST_DISTINCT = 20
_BLOCK = 500_000
# With fewer throws than this in a bin, its mean is mostly luck.
_LEAST_IN_BIN = 10


@contextmanager
def styled() -> Iterator[None]:
    """Figures must be both made and drawn inside this. It serves as a decorator too."""
    with _STYLE_LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        harmless = "Glyph .* missing|Matplotlib currently does not support|constrained_layout"
        warnings.filterwarnings("ignore", harmless)
        yield


def new_chart(width: float = 5.6, height: float = 3.4) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    return figure, figure.add_subplot()


def new_panels(figure: Figure, count: int, columns: int, sharey: bool = False) -> list[Axes]:
    panels = figure.subplots(math.ceil(count / columns), columns, squeeze=False, sharey=sharey).ravel()
    for spare in panels[count:]:
        spare.remove()
    return list(panels[:count])


def shade_goal(axes: Axes, axis: Literal["x", "y"], low: float, high: float) -> None:
    """After the data is plotted. It shows enough of the band to see where it begins, and no more."""
    least, greatest = axes.get_xlim() if axis == "x" else axes.get_ylim()
    (axes.axvspan if axis == "x" else axes.axhspan)(low, high, **_GOAL_BAND)
    room = (greatest - least) / 10
    axes.set(**{f"{axis}lim": (min(least, high - room), max(greatest, low + room))})


@styled()
def drawn(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    # Layout alone can leave a label partly outside a figure whose axes have a fixed shape.
    figure.savefig(file, format=kind, dpi=130, metadata=_UNDATED.get(kind), bbox_inches="tight")
    return file.getvalue()


def check_picture_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: cannot tell which kind of picture to draw. End it in .png, .svg or .pdf.")
    check_output(path, overwrite)


def write_picture(path: Path, figure: Figure, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(drawn(figure, path.suffix.lower()[1:]))


def percent(share: float, _place: object = None) -> str:
    """For an axis's ticks."""
    return f"{share * 100:.3g}%"


def shortened(name: str, most: int = 24) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}\u2026"


def cell_totals(x: Floats, y: Floats, edges: Sequence[Floats], weights: NDArray[Any] | None = None) -> Floats:
    """`np.histogram2d`, a block at a time, since that makes several copies of every sample."""
    totals = np.zeros([len(each) - 1 for each in edges])
    for start in range(0, len(x), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block_weights = None if weights is None else weights[rows]
        totals += np.histogram2d(x[rows], y[rows], edges, weights=block_weights)[0]
    return totals


def error_bars(estimates: Sequence[Estimate]) -> tuple[Floats, Floats]:
    """The values (n,), and how far (2, n) each interval reaches below and above."""
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates], dtype=float).T
    return value, np.nan_to_num(np.abs([value - low, high - value]))


@styled()
def share_bars(names: Sequence[str], series: Mapping[str, Sequence[Estimate]], of: str) -> Figure:
    """One bar for each name in each series. Of very many names, only the commonest are drawn."""
    largest = np.max([error_bars(each)[0] for each in series.values()], axis=0)
    shown = np.sort(np.argsort(-largest, kind="stable")[:_MOST_BARS]).tolist()
    figure, axes = new_chart(height=0.9 + 0.16 * (1 + len(series)) * len(shown))
    thickness = 0.76 / len(series)
    for number, (label, estimates) in enumerate(series.items()):
        values, errors = error_bars([estimates[row] for row in shown])
        rows = np.arange(len(shown)) + (number - (len(series) - 1) / 2) * thickness
        axes.barh(rows, values, thickness, xerr=errors, color=SERIES[number], ecolor=INK, label=label)
    axes.set_yticks(range(len(shown)), [shortened(names[row]) for row in shown])
    axes.set(xlabel=f"Share of {of}", ylim=(len(shown) - 0.4, -0.6), xlim=(0, None))
    axes.xaxis.set_major_formatter(percent)
    if len(series) > 1:
        figure.legend(loc="outside upper center", ncols=2)
    return figure


@styled()
def histogram(series: Mapping[str, NDArray[Any]], name: str, of: str) -> Figure:
    figure, axes = new_chart()
    least = min(float(values.min()) for values in series.values())
    most = max(float(values.max()) for values in series.values())
    is_whole = all(values.dtype.kind != "f" or (values % 1 == 0).all() for values in series.values())
    width = max(1, (most - least) // 60)
    edges = np.arange(least, most + width + 1, width) - 0.5
    edges = edges if is_whole else np.histogram_bin_edges([least, most], 30)
    # Counted here, since Matplotlib would make several copies of every sample.
    shares = [np.histogram(values, edges)[0] / len(values) for values in series.values()]
    starts, colors = [edges[:-1]] * len(series), SERIES[: len(series)]
    axes.hist(starts, edges.tolist(), weights=shares, color=colors, rwidth=0.85, label=list(series))
    axes.set(xlabel=name, ylabel=f"Share of {of}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=is_whole, min_n_ticks=1))
    axes.yaxis.set_major_formatter(percent)
    if len(series) > 1:
        axes.legend()
    return figure


@styled()
def points_against(
    name: str, values: Floats, points: NDArray[Any], limits: Limits = COUNT, groups: Groups = None
) -> Figure:
    figure, axes = new_chart()
    middles, means = zip(*binned_means(values, points, limits, groups), strict=True)
    axes.errorbar(middles, *error_bars(means), fmt="o-", ms=4, color=SERIES[0])
    axes.set(xlabel=name, ylabel="Mean points")
    lowest, highest = axes.get_ylim()
    axes.set_ylim(min(lowest, 0) if limits.least < 0 else 0, max(highest, 0))
    return figure


@styled()
def points_over(across: tuple[str, Floats], up: tuple[str, Floats], points: NDArray[Any]) -> Figure:
    figure, axes = new_chart(height=3.8)
    count = int(np.clip(np.sqrt(len(points) / 50), 2, 14))
    edges = [np.linspace(values.min(), values.max(), count + 1) for _, values in (across, up)]
    throws, total = (cell_totals(across[1], up[1], edges, weights) for weights in (None, points))
    means = np.ma.masked_where(throws < _LEAST_IN_BIN, total / np.maximum(throws, 1))
    least = float(means.filled(0).min(initial=0))
    figure.colorbar(axes.pcolormesh(*edges, means.T, cmap="viridis", vmin=least), label="Mean points")
    axes.set(xlabel=across[0], ylabel=up[0])
    return figure


def binned_means(
    values: Floats, points: NDArray[Any], limits: Limits, groups: Groups = None
) -> list[tuple[float, Estimate]]:
    """The mean value and the mean points in each bin. A few distinct values each get a bin of their own."""
    starts = np.unique(values)
    if len(starts) > _MOST_DISTINCT:
        starts = np.linspace(starts[0], starts[-1], int(np.clip(len(values) // 150, 3, 16)), endpoint=False)
    bins = np.digitize(values, starts[1:])
    return [
        (
            float(values[rows].mean()),
            stats.estimate(points[rows], limits, None if groups is None else groups[rows]),
        )
        for rows in (bins == number for number in np.flatnonzero(np.bincount(bins)))
    ]


@styled()
def trends(
    steps: Sequence[int], series: Mapping[str, Sequence[Estimate]], across: str, up: str, target: float | None
) -> Figure:
    """Several means as they change, each in the band of its interval."""
    figure, axes = new_chart()
    for (label, estimates), color in zip(series.items(), _COLORS, strict=False):
        values, (below, above) = error_bars(estimates)
        axes.plot(steps, values, "o-", ms=4, color=color, label=label)
        axes.fill_between(steps, values - below, values + above, color=color, alpha=0.2, lw=0)
    if target is not None:
        axes.axhline(target, color=FAINT, ls=":", label="Target")
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return figure
