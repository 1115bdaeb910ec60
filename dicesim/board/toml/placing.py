"""Placing a board's parts on the table and on each other."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
import shapely.affinity

from dicesim.board.outlines import outline_of, scaling_centre, tidy
from dicesim.board.parts import Material, Outline, Part, PartImage, Top
from dicesim.board.toml.fields import MAX_CORNERS, MAX_PARTS, BoardError
from dicesim.board.toml.part_schema import ImageSpec, PartSpec
from dicesim.core.arrays import Floats
from dicesim.core.errors import quoted, suggestion


def placed_parts(specs: list[PartSpec], table: Part, materials: Mapping[str, Material]) -> tuple[Part, ...]:
    copies: dict[str, list[Part]] = {}
    count = corners = 0
    for index in _bottom_up(specs):
        part = specs[index]
        try:
            outline = outline_of(part)
            count += part.copies
            corners += part.copies * shapely.get_num_coordinates(outline)
            if count > MAX_PARTS or corners > MAX_CORNERS:
                raise BoardError(
                    f"the board is over {MAX_PARTS} parts or {MAX_CORNERS} corners. Simplify it."
                )
            beneath = copies[part.on] if part.on else [table]
            copies[part.name] = _place(part, index, outline, beneath, materials)
        except BoardError as error:
            raise BoardError(str(error), "parts", index, *error.place) from None
    return tuple(copy for part in _in_covering_order(specs) for copy in copies[part.name])


def material_named(name: str, materials: Mapping[str, Material], *place: str) -> Material:
    if name.lower() not in materials:
        raise BoardError(f"none is named {quoted(name)}. {suggestion(name, materials)}", *place, "material")
    return materials[name.lower()]


def _bottom_up(parts: list[PartSpec]) -> list[int]:
    """The parts' indices, each after that of the part it is on."""
    index_of: dict[str, int] = {}
    for index, part in enumerate(parts):
        if index_of.setdefault(part.name, index) != index:
            fix = "Rename it; to score as one zone, give both the same `zone`."
            raise BoardError(f"an earlier part has this name. {fix}", "parts", index, "name")

    ordered: dict[int, None] = {}
    for start in range(len(parts)):
        stack: dict[int, None] = {}
        index = start
        while index not in ordered:
            if index in stack:
                raise BoardError("it is stacked in a loop. Put one part on the table.", "parts", index, "on")
            stack[index] = None
            if (below := parts[index].on) is None:
                break
            if below not in index_of:
                fix = suggestion(below, index_of)
                raise BoardError(f"no part is named {quoted(below)}. {fix}", "parts", index, "on")
            if parts[index_of[below]].is_ramp:
                raise BoardError("a ramp carries nothing. Put it on a level part.", "parts", index, "on")
            index = index_of[below]
        ordered |= dict.fromkeys(reversed(stack))
    return list(ordered)


def _in_covering_order(parts: list[PartSpec]) -> Iterator[PartSpec]:
    """That of the file, except that print which is listed before the print that it is on follows that."""
    to_come = {part.name for part in parts if part.is_printed}
    waiting: dict[str | None, list[PartSpec]] = defaultdict(list)
    for part in parts:
        if part.is_printed and part.on in to_come:
            waiting[part.on].append(part)
            continue
        ready = [part]
        while ready:
            yield (placed := ready.pop())
            to_come.discard(placed.name)
            ready += reversed(waiting[placed.name])


def _place(
    spec: PartSpec, entry: int, shape: Outline, beneath: list[Part], materials: Mapping[str, Material]
) -> list[Part]:
    """Each copy of a part, set on the copies of the part beneath it."""
    base, printed = beneath[0].top.height, spec.is_printed
    default = beneath[0].material if printed else materials["card"]
    material = material_named(spec.material, materials) if spec.material else default
    carrier = shapely.union_all([part.outline for part in beneath]) if printed else None
    has_own_material = bool(spec.material) or not printed
    placed = partial(Part, color=spec.color, label=spec.label, has_own_material=has_own_material, entry=entry)

    parts = []
    for copy, (x, y, angle) in enumerate(_positions(spec)):
        cos, sin = math.cos(angle), math.sin(angle)
        outline = shapely.affinity.affine_transform(shape, [cos, -sin, sin, cos, x, y])
        if not outline.is_valid:  # rounding can cross the sides of a very thin neck
            outline = tidy(shapely.make_valid(outline))
        if carrier and not carrier.covers(outline):
            outline = tidy(outline & carrier)
        if outline.is_empty:
            continue
        near, far = spec.thickness
        _, front, _, back = shape.bounds
        rise = (far - near) / (back - front)
        height = round(base + near - rise * (front - sin * x + cos * y), 12)
        top = Top(height, -rise * sin, rise * cos) if spec.is_ramp else Top(height)
        multiplier, bonus = (each[copy % len(each)] if each else 0 for each in (spec.multiplier, spec.bonus))
        part = placed(spec.name, outline, base, top, material, printed)
        if spec.image:
            frame = np.array([[cos, -sin, x], [sin, cos, y]]) @ _image_frame(spec, spec.image, shape)
            numbers = (*frame[:, :2].ravel().tolist(), *frame[:, 2].tolist())
            part = replace(part, image=PartImage(spec.image.file, None, numbers, bool(spec.image.size)))
        if spec.is_zone:
            part = replace(part, multiplier=multiplier, bonus=bonus, zone=spec.zone or spec.name)
        parts.append(part)
    if not parts:
        raise BoardError(f"it is printed clear of {quoted(beneath[0].name)}. Move it onto it.", "at")
    return parts


def _image_frame(spec: PartSpec, image: ImageSpec, shape: Outline) -> Floats:
    """(3, 3), from the unit square to the part's own coordinates. It grows and shrinks with the part."""
    bounds, fixed = np.reshape(shape.bounds, (2, 2)), np.array(scaling_centre(spec))
    size = np.multiply(image.size, spec.scale) if image.size else np.ptp(bounds, axis=0)
    middle = bounds.mean(axis=0) if image.at is None else fixed + (image.at - fixed) * spec.scale
    (width, depth), (left, near) = size, middle - size / 2
    return np.array([[width, 0, left], [0, depth, near], [0, 0, 1]])


def _positions(spec: PartSpec) -> Iterator[tuple[float, float, float]]:
    """The x, y and angle of each copy. A grid runs row by row."""
    (x, y), repeat = spec.at, spec.repeat
    for copy in range(spec.copies):
        if repeat is None:
            yield x, y, spec.rotate
        else:
            row, column = divmod(copy, repeat.count[0]) if len(repeat.count) == 2 else (copy, copy)
            yield x + column * repeat.step[0], y + row * repeat.step[1], spec.rotate + copy * repeat.rotate
