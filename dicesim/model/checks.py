"""What a board file may say, but what would fail on a real table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, compress, islice

import numpy as np
import shapely

from dicesim.core.errors import quoted
from dicesim.core.units import MM
from dicesim.model.board import Board
from dicesim.model.board_file.document import folded_place, line_of, spans_of
from dicesim.model.board_file.fields import words_in_file
from dicesim.model.board_file.part_shapes import DOUBTFUL_SIZE, advice_on_units, size_text
from dicesim.model.dice import Die
from dicesim.model.dice.convex import area_of, linked_groups
from dicesim.model.dice.meshes import MeasuredMesh
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.model.launch_zones import START_ROOM, USUAL_LAUNCH, LaunchZone
from dicesim.model.meshes import Mesh
from dicesim.model.outlines import ARC_TOLERANCE, soles_of
from dicesim.model.parts import SAME_LEVEL, Outline, Part
from dicesim.model.zones import Zone, how_to_score, outline_above, zones_of

# Arcs that are meant to meet may cross by this much, as chords.
_PLAY = 2 * ARC_TOLERANCE
_FRONT_TOLERANCE = 1 * MM


@dataclass(frozen=True)
class Fault:
    """One that is not `fatal` is only a warning: the board can be built, but may not be what was meant."""

    kind: str
    part: str
    line: int | None
    problem: str  # the end of a sentence about the part, or the whole of one if there is no part
    fix: str
    fatal: bool = True
    launch_zone: str = ""  # that is at fault, if any

    @property
    def message(self) -> str:
        return f"{f'part {quoted(self.part)} ' if self.part else ''}{self.problem}. {self.fix}"

    def describe(self, origin: object) -> str:
        return f"{origin}{f', line {self.line}' if self.line else ''}: {self.message}"


def faults_of(board: Board) -> list[Fault]:
    """At most one of each kind for each part, in the order of the file."""
    checks = (plain_faults, _overlaps, _floating, _unattached, _unwinnable, _misplaced, _unusable, _unweighed)
    found = {(fault.kind, fault.part or fault.problem): fault for check in checks for fault in check(board)}
    return sorted(found.values(), key=lambda fault: fault.line or 0)


def plain_faults(board: Board) -> Iterator[Fault]:
    """Those that are quick enough to look for whenever a board is read."""
    showing = {board.parts[zone.part].name for zone in zones_of(board)}
    table = board.table.outline.buffer(SAME_LEVEL)
    covered = {p.name: p for p in board.parts if p.multiplier is not None and p.name not in showing}
    for part in covered.values():
        words = "is wholly covered, so it can never score", "Did you leave out its `on`?"
        yield _fault(board, "covered", part, *words)
    for part in {p.name: p for p in board.parts if not table.covers(p.outline)}.values():
        words = "is over the table's edge", "Check the units, or enlarge or move [table]."
        yield _fault(board, "off table", part, *words)
    for part in {p.name: p for p in board.parts}.values():
        yield from _doubt_of_units(board, part, part.mesh) if part.mesh else ()
    for name, param in board.ranges.items():
        if (param.choices or param.min is not None) and name not in words_in_file(board.source):
            yield unused_param(board.source, name, f"Use it, as in: scale = {quoted(name)}")


def _doubt_of_units(board: Board, part: Part, mesh: Mesh) -> Iterator[Fault]:
    """Of a small mesh that is given no scale."""
    if (size := np.ptp(mesh.bounds, axis=0)).max() >= DOUBTFUL_SIZE:
        return
    is_scaled = folded_place(("parts", part.entry, "scale")) in spans_of(board.source, 3)
    if not (is_scaled or f"parts.{part.name}.scale" in board.params):
        read = board.part_meshes[part.name]
        unit = (area_of(mesh.triangles) / area_of(read.triangles)) ** 0.5
        fix = f"{advice_on_units(read, unit)} If that size is right, give it scale = 1."
        yield _fault(board, "units", part, f"is only {size_text(size)}", fix, fatal=False)


def unused_param(source: str, name: str, fix: str) -> Fault:
    problem = f"the param {quoted(name)} changes nothing"
    return Fault("unused param", "", line_of(source, ("params", name)), problem, fix, fatal=False)


def _fault(board: Board, kind: str, part: Part, problem: str, fix: str, fatal: bool = True) -> Fault:
    line = line_of(board.source, ("parts", part.entry, "name"))
    return Fault(kind, part.name, line, problem, fix, fatal)


def line_of_die(board: Board, die: Die, key: str) -> int | None:
    """Where its own table gives the key, or else where [die] does."""
    own = folded_place(("dice", die.name, key))
    return line_of(board.source, own if own in spans_of(board.source, len(own)) else ("die", key))


def _title(zone: LaunchZone) -> str:
    return "the launch zone" + f" {quoted(zone.name)}" * (zone.name != USUAL_LAUNCH)


def _zone_fault(
    board: Board, kind: str, zone: LaunchZone, problem: str, fix: str, fatal: bool = True
) -> Fault:
    line = line_of(board.source, ("launch",) if zone.name == USUAL_LAUNCH else ("launches", zone.name))
    return Fault(kind, "", line, f"{_title(zone)} {problem}", fix, fatal, zone.name)


def _overlaps(board: Board) -> Iterator[Fault]:
    """Of two solids in one place, the later is blamed. A mesh may hold anything, so is left out."""
    solids = [*board.launch_zones, *(part for part in board.parts if not (part.printed or part.mesh))]
    nearby, blamed = shapely.STRtree([part.outline for part in solids]), set()
    for other, zone in combinations(board.launch_zones, 2):
        if not (zone.outline & other.outline).buffer(-_PLAY / 2).is_empty:
            yield _zone_fault(board, "overlap", zone, f"overlaps {_title(other)}", "Move one.")
    for index, part in islice(enumerate(solids), len(board.launch_zones), None):
        for other in (solids[each] for each in sorted(nearby.query(part.outline)) if each < index):
            if part.name not in blamed and _collide(part, other):
                blamed.add(part.name)
                if isinstance(other, LaunchZone):
                    fix = "Move one." if other.gap is None else "Move it, or widen that zone's gap."
                    words = f"overlaps {_title(other)}", fix
                elif other.name == part.name:
                    words = "overlaps its own copies", "Give its repeat a larger step."
                else:
                    stack = f", or stack it with on = {quoted(other.name)}" if other.top.is_level else ""
                    words = f"overlaps {quoted(other.name)}", f"Move one, or cut a hole for it{stack}."
                yield _fault(board, "overlap", part, *words)


def _collide(part: Part, other: Part) -> bool:
    shared = (part.outline & other.outline).buffer(-_PLAY / 2)
    if shared.is_empty:
        return False
    corners = shapely.get_coordinates(shared)
    ceiling = float(np.minimum(part.top.at(corners), other.top.at(corners)).max())
    return (other.printed and part.is_prism) or ceiling > max(part.base, other.base) + SAME_LEVEL


def _floating(board: Board) -> Iterator[Fault]:
    solids = [part for part in board.parts if not part.printed]
    nearby, blamed = shapely.STRtree([part.outline for part in solids]), set()
    for part in (part for part in solids if part.base > 0 and part.is_prism and part.name not in blamed):
        near = (solids[index] for index in nearby.query(part.outline))
        beneath = shapely.union_all([each.outline for each in near if each.top.is_level_at(part.base)])
        jutting = part.outline - beneath
        if not jutting.buffer(-_PLAY).is_empty or not beneath.intersects(part.outline):
            if not (part.outline & beneath).convex_hull.covers(part.outline.centroid):
                blamed.add(part.name)
                words = "would float, or tip off what it is on", "Move it over that, or change its `on`."
                yield _fault(board, "float", part, *words)
            else:
                x, y = shapely.get_coordinates(jutting.point_on_surface())[0] / MM
                problem = f"juts out over a gap near x = {x:.0f}, y = {y:.0f} mm, which is simulated as solid"
                fix = f'Move it, fill the gap, or let dice pass beneath with z = "{part.base / MM:g} mm".'
                yield _fault(board, "overhang", part, problem, fix, fatal=False)


def _unattached(board: Board) -> Iterator[Fault]:
    """A raised part must touch another that reaches the table, itself or through others."""
    if not (solids := [part for part in board.parts if not part.printed]):
        return
    outlines = [part.outline for part in solids]
    base, top = np.array([(part.base, part.highest) for part in solids]).T
    one, other = shapely.STRtree(outlines).query(outlines, "dwithin", _PLAY)
    meet = np.maximum(base[one], base[other]) <= np.minimum(top[one], top[other]) + _PLAY
    groups = linked_groups(np.column_stack([one, other])[meet], len(solids))
    for part in compress(solids, ~np.isin(groups, groups[base <= _PLAY])):
        if part.is_raised:
            words = "hangs in the air, as it touches nothing that stands", "Add a pier or a wall for it."
            yield _fault(board, "unattached", part, *words, fatal=False)


def _unwinnable(board: Board) -> Iterator[Fault]:
    zones = [zone for zone in zones_of(board) if zone.is_level]
    solids = [part for part in board.parts if not (part.printed or part.mesh)]
    near_zones, near_solids = (shapely.STRtree([each.outline for each in all_]) for all_ in (zones, solids))
    reach, blamed = 2 * max(die.radius for die in board.dice), set()
    for zone in (zone for zone in zones if board.parts[zone.part].name not in blamed):
        around = shapely.box(*np.add(zone.outline.bounds, (-reach, -reach, reach, reach)))
        rivals = [zones[index] for index in near_zones.query(around)]
        walls = [solids[index] for index in near_solids.query(around)]
        reason = _why_never(board.die, zone, rivals, walls)
        if reason and all(_why_never(die, zone, rivals, walls) for die in board.other_dice):
            blamed.add(board.parts[zone.part].name)
            problem = f"can never be the zone that scores for a die lying flat: {reason}"
            yield _fault(board, "never scores", board.parts[zone.part], problem, "Widen it.")


def _why_never(die: Die, zone: Zone, rivals: list[Zone], solids: list[Part]) -> str:
    """It works out where the centre of a die could be, giving the die the benefit of every doubt."""
    soles = soles_of(die)
    inner, outer = min(sole.inner for sole in soles), max(sole.outer for sole in soles)
    supports = [part.outline for part in solids if part.top.is_level_at(zone.height)]
    supported = shapely.GeometryCollection(supports).convex_hull if zone.height else None
    rises = [float(wall.top.at(shapely.get_coordinates(wall.outline)).min()) - zone.height for wall in solids]
    walls = [
        (wall.outline, min(sole.clearance(rise) for sole in soles))
        for wall, rise in zip(solids, rises, strict=True)
        if rise > SAME_LEVEL and (wall.is_prism or wall.base < zone.height + SAME_LEVEL)
    ]
    level = [rival for rival in rivals if abs(rival.height - zone.height) < SAME_LEVEL]
    better = [(each.outline, inner) for each in level if _always_beats(each, zone, die)]
    roomy = [(outline, max(clearance, outer)) for outline, clearance in walls + better]
    if _has_a_clear_corner(zone.outline, supported, roomy):  # most have, and the rest is slow
        return ""
    room: Outline = zone.outline.buffer(outer)
    if supported is not None:
        room &= supported
    in_the_way: list[Outline] = []
    for obstacles, reason in (
        (walls, "no die fits on it, between the higher parts"),
        (better, "a die on it always touches a zone that scores more"),
    ):
        room -= shapely.union_all([outline.buffer(clearance) for outline, clearance in obstacles])
        in_the_way += [outline for outline, _ in obstacles]
        blocked = shapely.union_all(in_the_way)
        if room.is_empty or not any(sole.fits(zone.outline, room, blocked) for sole in soles):
            return reason
    return ""


def _always_beats(rival: Zone, zone: Zone, die: Die) -> bool:
    """Whether a die on both counts as on `rival`, whatever it shows. The multiplier settles a tie."""
    return all(
        (value * rival.multiplier + rival.bonus, rival.multiplier)
        > (value * zone.multiplier + zone.bonus, zone.multiplier)
        for value in (min(die.values), max(die.values))
    )


def _has_a_clear_corner(
    zone: Outline, supported: Outline | None, obstacles: list[tuple[Outline, float]]
) -> bool:
    """Whether one of a few of the zone's corners is supported, and beyond each obstacle's clearance."""
    outlines, clearances = [outline for outline, _ in obstacles], [clearance for _, clearance in obstacles]
    corners = shapely.get_coordinates(zone)
    return any(
        (supported is None or supported.covers(corner))
        and (shapely.distance(corner, outlines) > clearances).all()
        for corner in shapely.points(corners[:: 1 + len(corners) // 8])
    )


def _misplaced(board: Board) -> Iterator[Fault]:
    """A game's rules may need no zone, and only a gap that dice must cross is measured from y = 0."""
    can_score = any(zone.key.scores_on_average(die) for zone in zones_of(board) for die in board.dice)
    if not (can_score or board.has_rules):
        yield Fault("no zone", "", None, "the board has no zone that scores", how_to_score(board))
    front = min(board.parts, key=lambda part: part.outline.bounds[1], default=None)
    has_a_gap = any(zone.gap is not None and zone.styles != ("drop",) for zone in board.launch_zones)
    if has_a_gap and front and abs(edge := front.outline.bounds[1]) > _FRONT_TOLERANCE:
        problem = f"puts the board's front edge at y = {edge / MM:g} mm"
        yield _fault(board, "front edge", front, problem, "It belongs at 0: move the parts.", fatal=False)


def _unusable(board: Board) -> Iterator[Fault]:
    """A drop is let go over its target, so a zone that allows one always serves."""
    for zone in (zone for zone in board.launch_zones if "drop" not in zone.styles):
        if die := next((die for die in board.dice if not _has_room_to_start(board, zone, die)), None):
            kind = "a die" if die.name == USUAL_KIND else f"a {quoted(die.name)} die"
            problem = f"has no room for {kind} to start, clear of what is higher"
            yield _zone_fault(board, "no room", zone, problem, "Enlarge it, or move it.")
        # The quarter of the table that its thrower faces.
        ahead = shapely.Polygon(
            zone.outline.centroid.coords[0] + zone.on_board([(0, 0), (99, 99), (-99, 99)])
        )
        if board.parts and not (zone.is_in_front or any(ahead.intersects(p.outline) for p in board.parts)):
            x, y = board.middle - zone.outline.centroid.coords[0]
            fix = f"Give it rotate = {round(math.degrees(math.atan2(-x, y))) % 360}."
            yield _zone_fault(board, "faces away", zone, "faces away from the board", fix, fatal=False)


def _has_room_to_start(board: Board, zone: LaunchZone, die: Die) -> bool:
    height = zone.top.height + zone.height * ("toss" in zone.styles) + _PLAY
    reach = die.radius + START_ROOM
    near = (part for part in (*board.parts, *board.launch_zones) if part.outline.dwithin(zone.outline, reach))
    blocked = shapely.GeometryCollection([outline_above(part, height) for part in near]).buffer(reach)
    return not blocked.covers(zone.outline.buffer(_PLAY - min(die.radius, 2 * die.inradius)))


def _unweighed(board: Board) -> Iterator[Fault]:
    for die in board.dice:
        if isinstance(mesh := board.meshes.get(die.name), MeasuredMesh) and mesh.inside == "unknown":
            problem = "encloses no clear solid, so its pips and hollows do not count in its mass"
            words = f"the {die.name}'s mesh {problem}", "Export it closed, with its faces outward."
            yield Fault("open mesh", "", line_of_die(board, die, "mesh"), *words, fatal=False)
