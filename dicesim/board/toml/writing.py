"""Writing a board file from outlines, in the words that a person would have used."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
import shapely.affinity
import tomlkit

from dicesim.board.outlines import ARC_TOLERANCE, polygons
from dicesim.core.arrays import Floats
from dicesim.core.units import MM

_DECIMALS = 3  # of a millimetre
GRID = 10**-_DECIMALS * MM


def shape_keys(outline: shapely.Polygon, rotate: float = 0) -> dict[str, Any]:
    """The keys of a part with this outline: a rect or a radius where it is one, and otherwise a polygon."""
    at = _middle(shapely.get_coordinates(outline))
    own = shapely.affinity.rotate(shapely.affinity.translate(outline, *-at), -rotate, origin=(0, 0))
    rim, *holes = map(shapely.get_coordinates, shapely.get_rings(own))
    circle, keys = _circle(rim), dict[str, Any]()
    if circle and not circle[0].any():
        keys["radius"] = circle[1]
        if inner := next(
            (n for n, hole in enumerate(holes, 1) if (c := _circle(hole)) and not c[0].any()), 0
        ):
            keys["inner_radius"] = _mm(np.linalg.norm(holes.pop(inner - 1), axis=1).max())
    elif np.ptp(_mm(np.abs(rim)), axis=0).max() < 2 * 10**-_DECIMALS and len(rim) == 5:
        keys["rect"] = _mm(np.ptp(rim, axis=0))
    elif rotate:
        keys["polygon"] = _corners(rim)
    else:  # in the board's own frame, so that corners that neighbours share are rounded alike
        rim, *holes = map(shapely.get_coordinates, shapely.get_rings(outline))
        keys["polygon"], at = _corners(rim), np.zeros(2)
    keys["holes"] = [
        {"radius": found[1], "at": found[0].tolist()} if (found := _circle(hole)) else _corners(hole)
        for hole in holes
    ] or None
    return keys | {"at": _mm(at) if any(_mm(at)) else None, "rotate": rotate or None}


def _corners(ring: Floats) -> Any:
    """Rounded. Where that would make the sides of a spike or a neck cross, the ring is first made fatter."""
    corners = _mm(ring[:-1])
    if shapely.Polygon(np.round(np.multiply(corners, MM), 12)).is_valid:  # as it will be read
        return corners
    fatter = shapely.make_valid(shapely.Polygon(ring)).buffer(GRID, join_style="mitre", mitre_limit=2)
    whole = max(polygons(shapely.set_precision(fatter, GRID)), key=lambda area: area.area)
    return _mm(shapely.get_coordinates(whole.exterior)[:-1])


def _middle(points: Floats) -> Floats:
    middle: Floats = (points.min(axis=0) + points.max(axis=0)) / 2
    return middle


def _mm(metres: Any) -> Any:
    return (np.round(np.asarray(metres) / MM, _DECIMALS) + 0.0).tolist()


def _circle(ring: Floats) -> tuple[Floats, float] | None:
    """Its centre and radius in millimetres, if no corner and no side strays from a circle."""
    centre = _middle(ring)
    corners, sides = (np.linalg.norm(each - centre, axis=1) for each in (ring, (ring[1:] + ring[:-1]) / 2))
    radius = float(np.ptp(ring, axis=0).max() / 2)
    # Programs draw a circle as four curves, which bulge by 0.03%.
    if (
        len(ring) <= 8
        or np.abs(np.concatenate([corners, sides]) - radius).max() > 1.2 * ARC_TOLERANCE + radius / 2000
    ):
        return None
    return np.round(centre / MM, 1) + 0.0 if np.abs(centre).max() < ARC_TOLERANCE else np.array(
        _mm(centre)
    ), _mm(radius)


def toml_table(name: str | None, keys: Mapping[str, Any]) -> str:
    """Keys whose value is None are left out."""
    lines = [f"[{name}]"] if name else []
    lines += [
        f"{toml_key(key)} = {wrapped_value(key, value)}" for key, value in keys.items() if value is not None
    ]
    return "\n".join(lines) + "\n"


def wrapped_value(key: str, value: Any) -> str:
    """A long outline is broken between the entries of its lists."""
    line = toml_value(value)
    if key not in ("polygon", "holes"):
        return line
    joined = line.replace(" ", "\0").replace("],\0[", "], [").replace("},\0", "}, ")
    wrapped = textwrap.fill(
        joined,
        110,
        initial_indent=" " * len(f"{key} = "),
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.lstrip().replace("\0", " ")


def toml_key(key: str) -> str:
    return tomlkit.key(key).as_string()


def toml_value(value: Any) -> str:
    """Lists and tables are joined here, as tomlkit takes many times as long over a polygon."""
    if isinstance(value, dict):
        pairs = (f"{toml_key(key)} = {toml_value(each)}" for key, each in value.items() if each is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return tomlkit.item(int(value) if isinstance(value, float) and value.is_integer() else value).as_string()
