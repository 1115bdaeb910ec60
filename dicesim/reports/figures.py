"""The look that all charts share, and turning one into a file's bytes."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dicesim.core.errors import InputError
from dicesim.core.files import atomic, check_output

INK, FAINT = "#1b1d24", "#8a8f9c"
# Okabe and Ito's blue and vermilion, for the first of two things and the second.
SERIES = ("#0072b2", "#d55e00")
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


@contextmanager
def styled() -> Iterator[None]:
    """Figures must be both made and drawn inside this. It serves as a decorator too."""
    with _STYLE_LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support|constrained_layout"
        )
        yield


def new_chart(width: float = 5.6, height: float = 3.4) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    return figure, figure.add_subplot()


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
