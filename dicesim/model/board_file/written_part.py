"""A part's keys as a person would write them: for a new outline, or the fewest that change an old one."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationError
from shapely import affinity

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.core.units import MM
from dicesim.model.board_file.fields import Context, evaluate
from dicesim.model.board_file.part_shapes import outline_of, scaling_centre
from dicesim.model.board_file.schema import PartSpec
from dicesim.model.outlines import ARC_TOLERANCE, extremes_of, middle_of, polygons
from dicesim.model.parts import Outline

# Less than this is no edit: drawing programs round their coordinates.
NOISE = 0.05 * MM
SHAPE_KEYS = ("rect", "radius", "inner_radius", "angles", "polygon", "holes")
_LENGTHS = {"rect", "radius", "inner_radius", "polygon", "holes", "at", "z", "thickness"}
_DEFAULTS = {"at": [0, 0], "rotate": 0, "scale": 1}
_PLAIN_NUMBER = re.compile(r"\s*[xX\u00d7]?\s*[-+]?[\d.,]+\s*")
_LAST_TERM = re.compile(r"(?<=[\w)]) ([-+]) (\d+(?:\.\d+)?)$")
# A circle has at least 16 sides, so no corner of a curve turns further.
_GENTLE = math.radians(23)
# That of a circle from a sheet, enlarged six times. Sides that stray further are meant to be straight.
_MOST_SAG = 0.3 * MM

_DECIMALS = 3  # of a millimetre
GRID = 10**-_DECIMALS * MM


class UnwritableError(InputError):
    """The change would lose an expression, or no keys can say it. The message is part of a sentence."""


class WrittenPart:
    """Its methods give keys for `editing.with_parts`. Without `is_scaled`, outlines are before its scale."""

    def __init__(self, table: Mapping[str, Any], context: Context, is_scaled: bool = True) -> None:
        self.keys = {folded_key(key): value for key, value in table.items() if value is not None}
        self._context, self._is_scaled = context, is_scaled
        spec = PartSpec.model_validate(self.keys, context=context)
        self.spec = spec if is_scaled else spec.model_copy(update={"scale": (1, 1)})

    def with_keys(self, keys: Mapping[str, Any]) -> "WrittenPart":
        return WrittenPart({**self.keys, **keys}, self._context, self._is_scaled)

    @property
    def outline(self) -> Outline:
        """Of its first copy, on the board, and not cut to what it is printed on."""
        return affinity.translate(_turned(outline_of(self.spec), self.spec.rotate), *self.spec.at)

    @property
    def own_middle(self) -> Floats:
        """Of its bounds, in its own coordinates."""
        return middle_of(outline_of(self.spec))

    def has_an_expression(self, key: str) -> bool:
        return any(self._expressions(self.keys.get(key)))

    def number(self, key: str, value: Any) -> dict[str, Any]:
        """A number, a list of them or None. Lengths are in metres. An expression gets a term added."""
        old = self.keys.get(key, _DEFAULTS.get(key))
        if value is None:
            self._check_plain(key, old)
            return {} if old is None else {key: None}
        new = self._following(key, old, np.asarray(value).tolist())
        return {} if new == old else {key: new}

    def in_units(self, metres: Any) -> Any:
        return _in_units(metres, self._context.unit)

    def reshaped(
        self, old: Outline, new: Outline, within: Outline | None = None, turn: float | None = None
    ) -> dict[str, Any]:
        """What showed as `old` is to show as `new`, as far as that is `within` the card that it is on.

        The plainest change that does so is chosen. It is turned by `turn`, or else as seems best.
        """

        def showing(outline: Outline) -> Outline:
            return outline if within is None else outline & within

        turns = _turns(old, new, self.spec.rotate) if turn is None else [turn]
        for keys in self._changes(old, new, turns):
            with suppress(InputError, ValidationError):  # a guess may make no part at all
                if is_alike(showing(self.with_keys(keys).outline), showing(new)):
                    return keys
        raise UnwritableError("no one shape has that outline")

    def _changes(self, old: Outline, new: Outline, turns: list[float]) -> Iterator[dict[str, Any]]:
        for stretches, turn, was in itertools.product((False, True), turns, (old, self.outline)):
            yield self._moved(was, new, turn, stretches, by_scale=False)
        if isinstance(new, shapely.Polygon) and not self.spec.angles:
            with suppress(UnwritableError):
                keys = self._redrawn(new, turns[0])
                if all(keys.get(shape, ...) is not None for shape in ("rect", "radius", "polygon")):
                    yield keys
        for turn in turns if self._is_scaled else ():
            yield self._moved(old, new, turn, stretches=True, by_scale=True)
        if isinstance(new, shapely.Polygon):
            yield self._redrawn(new, turns[0])

    def _moved(
        self, old: Outline, new: Outline, turn: float, stretches: bool, by_scale: bool
    ) -> dict[str, Any]:
        """So that the bounds of one outline, along the part's own axes, become those of the other."""
        spec, angle = self.spec, self.spec.rotate + turn
        was, now = extremes_of(_turned(old, -spec.rotate)), extremes_of(_turned(new, -angle))
        factors = np.ptp(now, axis=0) / np.ptp(was, axis=0) if stretches else np.ones(2)
        keys = self.number("rotate", math.degrees(angle))
        if by_scale:
            x, y = factors * spec.scale
            keys |= self.number("scale", x if math.isclose(x, y, rel_tol=1e-4) else [x, y])
        elif spec.rect:
            keys |= self.number("rect", factors * spec.rect)
        elif spec.radius:
            keys |= self.number("radius", factors.max() * spec.radius)
            if spec.inner_radius:
                keys |= self.number("inner_radius", factors.max() * spec.inner_radius)
        fixed = np.array(scaling_centre(spec))
        place = now.mean(axis=0) + (_rotation(-spec.rotate) @ spec.at + fixed - was.mean(axis=0)) * factors
        return keys | self.number("at", _rotation(angle) @ (place - fixed))

    def _redrawn(self, new: shapely.Polygon, turn: float) -> dict[str, Any]:
        """Corners and holes that have not moved stay as they are written."""
        spec, angle = self.spec, self.spec.rotate + turn
        own = _turned(affinity.translate(new, *np.negative(spec.at)), -angle)
        drawn = shape_keys(affinity.scale(own, *np.reciprocal(np.array(spec.scale, float))))
        keys = self.number("rotate", math.degrees(angle))
        keys |= self.number("at", spec.at + _rotation(angle) @ np.multiply(drawn["at"] or [0, 0], MM))
        for key in SHAPE_KEYS:
            value = drawn.get(key)
            if value and key in ("polygon", "holes"):
                keys[key] = self._reusing(key, value)
            else:
                keys |= self.number(key, value and np.multiply(value, MM))
        return keys

    def _reusing(self, key: str, drawn: list[Any]) -> list[Any]:
        def figures(part: PartSpec) -> Any:
            if key == "polygon":
                return shapely.points(np.reshape(part.polygon or [], (-1, 2)))
            shapes = (
                shapely.Point(0, 0).buffer(hole.radius) if hole.radius else shapely.Polygon(hole.polygon)
                for hole in part.holes
            )
            placed = [affinity.translate(s, *h.at) for s, h in zip(shapes, part.holes, strict=True)]
            return np.array(placed, object)

        old, new = self.keys.get(key, []), from_mm({key: drawn}, self._context)[key]
        alone = {"name": "new", "thickness": 0, **({} if key == "polygon" else {"radius": 1}), key: new}
        was, now = figures(self.spec), figures(PartSpec.model_validate(alone, context=self._context))
        pairs = shapely.STRtree(was).query(now, "dwithin", NOISE).T.tolist()
        kept = {n: o for n, o in pairs if shapely.hausdorff_distance(now[n], was[o]) < NOISE}
        self._check_plain(key, [entry for index, entry in enumerate(old) if index not in set(kept.values())])
        new = [old[kept[index]] if index in kept else entry for index, entry in enumerate(new)]
        if not kept or len(new) != len(old):
            return new
        # In the old order, so that only the entries that have changed are written again.
        n, o = next(iter(kept.items()))
        orders = ([new[(n + way * (index - o)) % len(new)] for index in range(len(new))] for way in (1, -1))
        return max(orders, key=lambda order: sum(a == b for a, b in zip(order, old, strict=True)))

    def _following(self, key: str, old: Any, new: Any) -> Any:
        if isinstance(new, list):
            olds = old if isinstance(old, list) else [old] * len(new)
            return [self._following(key, *pair) for pair in zip(olds, new, strict=True)]
        if isinstance(old, list):
            entries = [self._following(key, each, new) for each in old]
            return entries[0] if entries.count(entries[0]) == len(entries) else entries
        unit = self._context.unit if key in _LENGTHS else None
        rounded = self.in_units if unit else lambda number: round(number, 2 if key == "rotate" else 4)
        has_times_sign = isinstance(old, str) and re.match(r"\s*[xX\u00d7]", old)
        if old is None or (has_times_sign and not self._is_expression(old)):
            return rounded(new)
        change = new - evaluate(old, self._context.params, unit) * (unit or 1)
        if not rounded(change) or (unit and key != "thickness" and abs(change) < NOISE / 2):
            return old
        if not self._is_expression(old):
            return rounded(new)
        return with_term(old, rounded(change))

    def _is_expression(self, value: object) -> bool:
        params = self._context.params
        return isinstance(value, str) and (value in params or not _PLAIN_NUMBER.fullmatch(value))

    def _expressions(self, value: object) -> Iterator[object]:
        if self._is_expression(value):
            yield value
        for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from self._expressions(each)

    def _check_plain(self, key: str, value: object) -> None:
        if lost := next(self._expressions(value), None):
            raise UnwritableError(f"that would drop {quoted(lost)} from its {key}")


def with_term(expression: str, change: float) -> str:
    """With a number added, which joins any that was added before."""
    if term := _LAST_TERM.search(expression):
        expression, change = expression[: term.start()], round(change + float(term[1] + term[2]), 9)
    digits = np.format_float_positional(abs(change), trim="-")
    return f"{expression} {'+' if change > 0 else '-'} {digits}" if change else expression


def from_mm(keys: Mapping[str, Any], context: Context) -> dict[str, Any]:
    """The keys of a part, or of a hole, in the units of a file."""

    def converted(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(converted, value))
        return from_mm(value, context) if isinstance(value, dict) else _in_units(value * MM, context.unit)

    is_other = context.unit != MM
    return {key: converted(v) if is_other and v and key in _LENGTHS else v for key, v in keys.items()}


def _in_units(metres: Any, unit: float = MM) -> Any:
    return as_written(np.divide(metres, unit), unit)


def as_written(numbers: Any, unit: float | None) -> Any:
    """Rounded for a file. Lengths in that `unit` are kept to about a thousandth of a millimetre."""
    return (np.round(numbers, _DECIMALS if unit in (None, MM) else 5) + 0.0).tolist()


def is_alike(first: Outline, second: Outline) -> bool:
    """Whether they differ only by rounding, and by how their curves were made into straight sides."""
    if first.is_empty or second.is_empty or first.equals_exact(second, NOISE / 2):
        return bool(first.is_empty == second.is_empty)
    if math.dist(middle_of(first), middle_of(second)) > NOISE:
        return False
    # Programs draw a circle as four curves, which bulge by 0.03% of its radius.
    slack = NOISE + max(_sag(first), _sag(second)) + math.dist(first.bounds[:2], first.bounds[2:]) / 10_000
    return bool(first.buffer(slack).covers(second) and second.buffer(slack).covers(first))


def _sag(outline: Outline) -> float:
    """How far its sides stray from the curves that they stand for."""
    most = 0.0
    for ring in shapely.get_rings(shapely.get_parts(outline)):
        sides = np.diff(shapely.get_coordinates(ring) @ (1, 1j))
        turns = np.abs(np.angle(sides * np.roll(sides, 1).conj()))
        sags = np.minimum(abs(sides), abs(np.roll(sides, 1))) * turns / 8 * (turns < _GENTLE)
        most = max(most, float(np.min([np.roll(sags, step) for step in (-1, 0, 1)], axis=0).max()))
    return min(most, _MOST_SAG)


def _turns(old: Outline, new: Outline, rotate: float) -> list[float]:
    """The angles by which one may have been turned to give the other, from the least."""
    was, now = ((shapely.get_coordinates(each) - each.centroid.coords[0]) @ (1, 1j) for each in (old, new))
    furthest = now[np.argsort(-abs(now))[:8]]
    side = np.diff(shapely.get_coordinates(shapely.oriented_envelope(new)) @ (1, 1j))[0]
    squarely = (float(np.angle(side)) - rotate + math.pi / 4) % (math.pi / 2) - math.pi / 4
    return sorted({0.0, squarely, *np.angle(furthest / was[abs(was).argmax()]).tolist()}, key=abs)


def _rotation(angle: float) -> Floats:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _turned(outline: Outline, angle: float) -> Outline:
    return affinity.rotate(outline, angle, origin=(0, 0), use_radians=True)


def shape_keys(outline: shapely.Polygon, rotate: float = 0) -> dict[str, Any]:
    """The keys of a part with this outline: a rect or a radius where it is one, and otherwise a polygon."""
    at = middle_of(outline)
    own = affinity.rotate(affinity.translate(outline, *-at), -rotate, origin=(0, 0))
    rim, *holes = map(shapely.get_coordinates, shapely.get_rings(own))
    circle, keys = _circle(rim), dict[str, Any]()
    if circle and not circle[0].any():
        keys["radius"] = circle[1]
        central = (n for n, hole in enumerate(holes, 1) if (found := _circle(hole)) and not found[0].any())
        if inner := next(central, 0):
            keys["inner_radius"] = _in_units(np.linalg.norm(holes.pop(inner - 1), axis=1).max())
    elif np.ptp(_in_units(np.abs(rim)), axis=0).max() < 2 * 10**-_DECIMALS and len(rim) == 5:
        keys["rect"] = _in_units(np.ptp(rim, axis=0))
    elif rotate:
        keys["polygon"] = _corners(rim)
    else:  # in the board's own frame, so that corners that neighbours share are rounded alike
        rim, *holes = map(shapely.get_coordinates, shapely.get_rings(outline))
        keys["polygon"], at = _corners(rim), np.zeros(2)
    keys["holes"] = [
        {"radius": found[1], "at": found[0].tolist()} if (found := _circle(hole)) else _corners(hole)
        for hole in holes
    ] or None
    return keys | {"at": _in_units(at) if any(_in_units(at)) else None, "rotate": rotate or None}


def _corners(ring: Floats) -> Any:
    """Rounded. Where that would make the sides of a spike or a neck cross, the ring is first made fatter."""
    corners = _in_units(ring[:-1])
    if shapely.Polygon(np.round(np.multiply(corners, MM), 12)).is_valid:  # as it will be read
        return corners
    fatter = shapely.make_valid(shapely.Polygon(ring)).buffer(GRID, join_style="mitre", mitre_limit=2)
    whole = max(polygons(shapely.set_precision(fatter, GRID)), key=lambda area: area.area)
    return _in_units(shapely.get_coordinates(whole.exterior)[:-1])


def _circle(ring: Floats) -> tuple[Floats, float] | None:
    """Its centre and radius in millimetres, if no corner and no side strays from a circle."""
    centre = (ring.min(axis=0) + ring.max(axis=0)) / 2
    corners, sides = (np.linalg.norm(each - centre, axis=1) for each in (ring, (ring[1:] + ring[:-1]) / 2))
    radius = float(np.ptp(ring, axis=0).max() / 2)
    # Programs draw a circle as four curves, which bulge by 0.03%.
    slack = 1.2 * ARC_TOLERANCE + radius / 2000
    if len(ring) <= 8 or np.abs(np.concatenate([corners, sides]) - radius).max() > slack:
        return None
    is_central = np.abs(centre).max() < ARC_TOLERANCE
    return np.round(centre / MM, 1) + 0.0 if is_central else np.array(_in_units(centre)), _in_units(radius)
