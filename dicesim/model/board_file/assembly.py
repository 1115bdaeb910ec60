"""Putting a board together from what its file says: each part's outline, and its place on the others."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
import shapely.affinity

from dicesim.core.arrays import Floats
from dicesim.core.errors import quoted, suggestion
from dicesim.core.units import MM, Settings
from dicesim.model.board import Board
from dicesim.model.board_file.die_spec import DieSpec
from dicesim.model.board_file.document import NamedFiles
from dicesim.model.board_file.fields import MAX_CORNERS, MAX_PARTS, BoardError, KeyPath, faults_at
from dicesim.model.board_file.part_shapes import outline_of, scaling_centre, shaped
from dicesim.model.board_file.schema import BoardSpec, ImageSpec, LaunchSpec, Param, PartSpec, TableSpec
from dicesim.model.dice import Die
from dicesim.model.launch_zones import LaunchZone
from dicesim.model.materials import MATERIALS, Material
from dicesim.model.meshes import MAX_TRIANGLES, Mesh, footprint_of
from dicesim.model.outlines import extremes_of, rect, tidy
from dicesim.model.parts import SAME_LEVEL, MeshSource, Outline, Part, PartImage, Top

# The thrower sits at the table's near edge, this far behind the nearest launch zone.
ELBOW_ROOM = 100 * MM


def assemble(
    spec: BoardSpec,
    default_name: str,
    source: str,
    params: Settings,
    ranges: Mapping[str, Param],
    files: NamedFiles,
) -> Board:
    materials = _materials(spec)
    dice = [_die(name, *each, files) for name, each in spec.every_die.items()]
    described = [
        _launch_zone(name, entry, *each, materials, dice)
        for entry, (name, each) in enumerate(spec.every_launch_zone.items())
    ]
    launch_zones = [zone for zone in described if zone.styles]
    table, launch_zone = _table(spec.table, launch_zones, materials), (launch_zones or described)[0]
    parts = _placed_parts(spec, table, materials, files.parts)
    zones = [part.zone for part in parts if part.zone]
    for zone in spec.goals.share:
        if zone not in zones:
            raise BoardError(f"no zone has that name. {suggestion(zone, zones)}", "goals", "share", zone)
    if spec.goals.start and not launch_zone.outline.dwithin(shapely.Point(spec.goals.start), SAME_LEVEL):
        left, back, right, front = (f"{length / MM:g}" for length in launch_zone.outline.bounds)
        place = f"x from {left} to {right} mm, and y from {back} to {front}"
        raise BoardError(
            f"it is off the launch zone, which has {place}. Give a point on it.", "goals", "start"
        )
    return Board(
        spec.name or default_name,
        parts,
        table,
        launch_zone,
        dice[0],
        materials["die"],
        source,
        params,
        ranges,
        spec.goals,
        spec.hands,
        spec.rules is not None,
        files.meshes,
        files.parts,
        other_launch_zones=tuple(launch_zones[1:]),
        other_dice=tuple(dice[1:]),
    )


def _die(name: str, place: KeyPath, spec: DieSpec, files: NamedFiles) -> Die:
    if isinstance(mesh := files.meshes.get(name), tuple) and len(mesh) < 4:
        raise BoardError("its corners are missing. Restore the file, or make it again.", *place, "mesh")
    with faults_at(*place):
        return spec.die(mesh, name, files.images.get(name, ()))


def _materials(spec: BoardSpec) -> dict[str, Material]:
    materials = dict(MATERIALS)
    for typed, given in spec.materials.items():
        name, values = typed.strip().lower(), given.model_dump(exclude_none=True)
        if name in materials:
            materials[name] = materials[name]._replace(**values)
        elif len(values) == 2:
            materials[name] = Material(name, **values)
        else:
            raise BoardError("it is a new material. Give both friction and restitution.", "materials", typed)
    return materials


def _launch_zone(
    name: str,
    entry: int,
    place: KeyPath,
    spec: LaunchSpec,
    materials: Mapping[str, Material],
    dice: list[Die],
) -> LaunchZone:
    if spec.styles and min(spec.size) < 4 * max(die.inradius for die in dice):
        raise BoardError("it is too small to throw from. Make it at least two dice wide.", *place, "size")
    if entry and not spec.at and "gap" not in spec.model_fields_set:
        raise BoardError("it has no place. Give its centre, as at = [x, y].", *place)
    angle = math.remainder(spec.rotate, math.tau)
    depth = abs(spec.size[0] * math.sin(angle)) + abs(spec.size[1] * math.cos(angle))
    centre = spec.at or (0, -spec.gap - depth + depth / 2)
    outline = shapely.affinity.rotate(rect(*spec.size, *centre), angle, centre, use_radians=True)
    return LaunchZone(
        name,
        outline if angle else rect(*spec.size, *centre),
        0.0,
        Top(spec.thickness),
        _material_named(spec.material, materials, *place),
        printed=spec.thickness == 0,
        color=spec.color,
        label=spec.label,
        entry=entry,
        angle=angle,
        styles=tuple(dict.fromkeys(spec.styles)),
        height=spec.height,
        gap=None if spec.at else spec.gap,
    )


def near_edge_for(launch_zones: Sequence[LaunchZone]) -> float | None:
    """The y of a table's, unless that is given a place. With no zone before y = 0, it is centred there."""
    nearest = min((zone.outline.bounds[1] for zone in launch_zones), default=0.0)
    return nearest - ELBOW_ROOM if nearest < 0 else None


def _table(spec: TableSpec, launch_zones: list[LaunchZone], materials: Mapping[str, Material]) -> Part:
    """One that is given no size grows to hold every launch zone."""
    zones = shapely.GeometryCollection([zone.outline for zone in launch_zones])
    near_edge = near_edge_for(launch_zones) or 0.0
    x, y = spec.at or (0, None if near_edge else 0)
    left, back, right, front = zones.bounds if launch_zones else (x, y or 0) * 2
    across = 2 * max(x - left, right - x)
    along = max(front, 0) - near_edge if y is None else 2 * max(y - back, front - y)
    width, length = spec.size
    if "size" not in spec.model_fields_set:
        width = width if width >= across else across + 2 * ELBOW_ROOM
        length = length if length > along else along + 2 * ELBOW_ROOM
    if width < across - SAME_LEVEL or length < along + (SAME_LEVEL if y is None else -SAME_LEVEL):
        need = f"{across / MM:g} mm wide and over {along / MM:g} mm long"
        problem = f"the table cannot hold the launch zone{'s' * (len(launch_zones) > 1)} and a board"
        raise BoardError(f"{problem}. Make it {need}.", "table", "size")
    outline = rect(width, length, x, near_edge + length / 2 if y is None else y)
    return Part("table", outline, 0.0, Top(0.0), _material_named(spec.material, materials, "table"))


def _placed_parts(
    board: BoardSpec, table: Part, materials: Mapping[str, Material], meshes: Mapping[str, Mesh]
) -> tuple[Part, ...]:
    specs, copies = board.parts, dict[str, list[Part]]()
    count = corners = triangles = 0
    for index in _bottom_up(specs):
        part = specs[index]
        with faults_at("parts", index):
            mesh = None if part.mesh is None else shaped(part, meshes[part.name], board.units)
            outline = tidy(footprint_of(mesh)) if mesh else outline_of(part)
            if mesh and (triangles := triangles + part.copies * len(mesh.faces)) > MAX_TRIANGLES:
                raise BoardError(f"the board's meshes have over {MAX_TRIANGLES:,} triangles. Simplify them.")
            count += part.copies
            corners += part.copies * shapely.get_num_coordinates(outline)
            if count > MAX_PARTS or corners > MAX_CORNERS:
                limits = f"{MAX_PARTS} parts or {MAX_CORNERS} corners"
                raise BoardError(f"the board is over {limits}. Simplify it.")
            beneath = copies[part.on] if part.on else [table]
            copies[part.name] = _place(part, index, outline, mesh, beneath, materials)
    return tuple(copy for part in _in_covering_order(specs) for copy in copies[part.name])


def _material_named(name: str, materials: Mapping[str, Material], *place: str | int) -> Material:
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
            if parts[index].is_printed and parts[index_of[below]].mesh is not None:
                raise BoardError(
                    "nothing is printed on a mesh. Put it on a level part.", "parts", index, "on"
                )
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
    spec: PartSpec,
    entry: int,
    shape: Outline,
    mesh: Mesh | None,
    beneath: list[Part],
    materials: Mapping[str, Material],
) -> list[Part]:
    """Each copy of a part, set on the copies of the part beneath it."""
    base, printed = spec.z or beneath[0].top.height, spec.is_printed
    default = beneath[0].material if printed else materials["card"]
    material = _material_named(spec.material, materials) if spec.material else default
    carrier = shapely.union_all([part.outline for part in beneath]) if printed else None
    has_own_material = bool(spec.material) or not printed
    placed = partial(Part, color=spec.color, label=spec.label, has_own_material=has_own_material, entry=entry)
    is_raised = bool(spec.z) or not beneath[0].is_prism

    parts = []
    for copy, (x, y, angle) in poses_of(spec).items():
        cos, sin = math.cos(angle), math.sin(angle)
        outline = shapely.affinity.affine_transform(shape, [cos, -sin, sin, cos, x, y])
        if not outline.is_valid:  # rounding can cross the sides of a very thin neck
            outline = tidy(shapely.make_valid(outline))
        if carrier and not carrier.covers(outline):
            outline = tidy(outline & carrier)
        if outline.is_empty:
            continue
        near, far = (mesh.bounds[1, 2].item(),) * 2 if mesh else spec.thickness
        _, front, _, back = shape.bounds
        rise = (far - near) / (back - front)
        height = round(base + near - rise * (front - sin * x + cos * y), 12)
        top = Top(height, -rise * sin, rise * cos) if spec.is_ramp else Top(height)
        multiplier, bonus = (each[copy % len(each)] if each else 0 for each in (spec.multiplier, spec.bonus))
        part = placed(spec.name, outline, base, top, material, printed, is_raised=is_raised)
        if mesh:
            part = replace(part, mesh=mesh.moved(x, y, base, angle), source=MeshSource(str(spec.mesh), mesh))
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
    bounds, fixed = extremes_of(shape), np.array(scaling_centre(spec))
    size = np.multiply(image.size, spec.scale) if image.size else np.ptp(bounds, axis=0)
    middle = bounds.mean(axis=0) if image.at is None else fixed + (image.at - fixed) * spec.scale
    (width, depth), (left, near) = size, middle - size / 2
    return np.array([[width, 0, left], [0, depth, near], [0, 0, 1]])


def poses_of(spec: PartSpec) -> dict[int, tuple[float, float, float]]:
    """The x, y and angle of each copy, by its number from 0. A grid runs row by row."""
    (x, y), repeat, poses = spec.at, spec.repeat, {}
    if repeat is None:
        return {0: (x, y, spec.rotate)}
    for copy in (each for each in range(spec.copies) if each + 1 not in repeat.skip):
        row, column = divmod(copy, repeat.count[0]) if len(repeat.count) == 2 else (copy, copy)
        poses[copy] = (
            x + column * repeat.step[0],
            y + row * repeat.step[1],
            spec.rotate + copy * repeat.rotate,
        )
    return poses
