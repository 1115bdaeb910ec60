"""Putting a board together from its described parts."""

from collections.abc import Mapping

import shapely

from dicesim.board.model import Board
from dicesim.board.outlines import rect
from dicesim.board.parts import MATERIALS, SAME_LEVEL, Material, Part, Top
from dicesim.board.toml.fields import BoardError
from dicesim.board.toml.placing import material_named, placed_parts
from dicesim.board.toml.schema import BoardSpec, Param
from dicesim.core.errors import InputError, suggestion
from dicesim.core.parsing import Settings
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.dice.measuring import DieMesh

# The thrower sits at the table's near edge, this far behind the launch zone.
ELBOW_ROOM = 100 * MM


def assemble(
    spec: BoardSpec,
    default_name: str,
    source: str,
    params: Settings,
    ranges: Mapping[str, Param],
    mesh_corners: DieMesh | None = None,
) -> Board:
    materials, die = _materials(spec), _die(spec, mesh_corners)
    table, launch_zone = _table_and_launch_zone(spec, materials, die)
    parts = placed_parts(spec.parts, table, materials)
    zones = [part.zone for part in parts if part.zone]
    for zone in spec.goals.share:
        if zone not in zones:
            raise BoardError(f"no zone has that name. {suggestion(zone, zones)}", "goals", "share", zone)
    if spec.goals.start and not launch_zone.outline.dwithin(shapely.Point(spec.goals.start), SAME_LEVEL):
        left, back, right, front = (f"{length / MM:g}" for length in launch_zone.outline.bounds)
        place = f"x from {left} to {right} mm, and y from {back} to {front}"
        raise BoardError(f"it is off the launch zone. Give {place}.", "goals", "start")
    return Board(
        spec.name or default_name,
        parts,
        table,
        launch_zone,
        die,
        materials["die"],
        source,
        params,
        ranges,
        spec.goals,
        spec.hands,
        spec.rules is not None,
        mesh_corners,
    )


def _die(spec: BoardSpec, mesh_corners: DieMesh | None) -> Die:
    if isinstance(mesh_corners, tuple) and len(mesh_corners) < 4:
        raise BoardError("its corners are missing. Restore the file, or make it again.", "die", "mesh")
    try:
        return spec.die.die(mesh_corners)
    except InputError as error:
        raise BoardError(str(error), "die", *getattr(error, "place", ())) from None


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


def _table_and_launch_zone(spec: BoardSpec, materials: Mapping[str, Material], die: Die) -> tuple[Part, Part]:
    """The table and the launch zone."""
    launch, (width, length) = spec.launch, spec.table.size
    if min(launch.size) < 4 * die.inradius:
        raise BoardError("it is too small to throw from. Make it at least two dice wide.", "launch", "size")
    back = -launch.gap - launch.size[1]
    near_edge = back - ELBOW_ROOM
    if near_edge + length <= 0 or width < launch.size[0]:
        need = f"{launch.size[0] / MM:g} mm wide and over {-near_edge / MM:g} mm long"
        raise BoardError(
            f"the table cannot hold the launch zone and a board. Make it {need}.", "table", "size"
        )
    table_top = rect(width, length, y=near_edge + length / 2)
    zone = rect(*launch.size, y=back + launch.size[1] / 2)
    wood, card = (
        material_named(spec.table.material, materials, "table"),
        material_named(launch.material, materials, "launch"),
    )
    return (
        Part("table", table_top, 0.0, Top(0.0), wood),
        Part("launch zone", zone, 0.0, Top(launch.thickness), card, printed=launch.thickness == 0),
    )
