"""What can be done to the selected pieces. Each edit gives a new draft, which may be refused when checked.

What is stacked on a part goes with it. Lengths are in metres, and angles in radians.
"""

import math
from collections.abc import Container, Iterable, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import shapely
from shapely import affinity

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.core.units import MM
from dicesim.editor.draft import Draft, Pick, Piece, Pose
from dicesim.editor.values import free_name, in_units, negated, shifted, unlinked, with_entry
from dicesim.model.board_file.fields import KeyPath, words_in
from dicesim.model.board_file.part_shapes import scaling_centre
from dicesim.model.board_file.writing import with_key_renamed, with_parts
from dicesim.model.launch_zones import USUAL_LAUNCH
from dicesim.model.outlines import extremes_of, rect
from dicesim.model.parts import Outline

KINDS = ("Zone", "Round zone", "Peg", "Wall", "Ramp", "Polygon", "Launch zone")
# The width and depth of one that is added by a click.
_USUAL_SIZES = {"Zone": 60, "Round zone": 60, "Peg": 8, "Wall": 100, "Ramp": 60, "Launch zone": 200}
_CARD, _WALL_WIDTH, _WALL, _PEG, _RAMP = 2 * MM, 4 * MM, 20 * MM, 15 * MM, 10 * MM
_BESIDE, _FURTHEST_COPY, _BETWEEN_COPIES = 5 * MM, 150 * MM, 30 * MM
_LONGEST_STEM = 30  # of a file that a part is named after


def moved(draft: Draft, by: Floats) -> Draft:
    if not np.any(by):
        return draft
    draft = apart(draft)
    return _seated(draft, _placed(draft, {each.pick: by for each in _carried(draft)}, {}))


def turned(draft: Draft, angle: float) -> Draft:
    """Anticlockwise, about the middle of the selection."""
    if not angle:
        return draft
    middle, draft = pivot_of(draft), apart(draft)
    return _seated(draft, _placed(draft, *_turning(_carried(draft), middle, angle)))


def _turning(
    pieces: Iterable[Piece], middle: Floats, angle: float
) -> tuple[dict[Pick, Floats], dict[KeyPath, Any]]:
    """How far each piece moves, and by how much its other values change."""
    turn, moves, shifts = Pose(0, 0, angle), {}, dict[KeyPath, Any]()
    for piece in pieces:
        at = np.array(piece.spec.at if piece.spec else piece.poses[0][:2])
        moves[piece.pick] = middle + turn.on_board(at - middle) - at
        shifts[*piece.place, "rotate"] = math.degrees(angle)
        if angle and piece.spec and (repeat := piece.spec.repeat):
            if len(repeat.count) == 2:
                raise InputError(f"{quoted(piece.pick.name)} is a grid, which cannot turn. Turn its copies.")
            shifts[*piece.place, "repeat", "step"] = turn.on_board(np.array(repeat.step)) - repeat.step
    return moves, shifts


def pivot_of(draft: Draft) -> Floats:
    """One rectangle or disc turns about its own centre, which a ring's sector does not cover."""
    piece = draft.piece(pick := draft.picks[0])
    if len(draft.picks) == len(draft.outlines_of(pick)) == 1 and not (piece.spec and piece.spec.polygon):
        return np.array(pose_of(draft, pick)[:2])
    return np.asarray(draft.picked_bounds.mean(axis=0))


def pose_of(draft: Draft, pick: Pick) -> Pose:
    """Of the first copy, unless it picks another."""
    poses = draft.piece(pick).poses
    return poses[min(poses) if pick.copy is None else pick.copy]


def resized(draft: Draft, side: tuple[int, int], to: Floats) -> Draft:
    """A side or a corner of the one selected piece goes `to` a point. Each of `side` is -1, 0 or 1.

    A rectangle keeps its opposite side, and anything else its centre. A mesh keeps its proportions.
    """
    pose, draft = pose_of(draft, draft.picks[0]), apart(draft)
    piece = draft.piece(draft.picks[0])
    spec, bounds, point = piece.spec, extremes_of(piece.shape), pose.in_own_axes(to)
    was = np.where(np.array(side) > 0, bounds[1], bounds[0])
    outward = (point - was) * side
    if not spec:
        return shifted(draft, {(*piece.place, "size"): 2 * outward})
    if spec.rect:
        at = (outward * side / 2) @ pose.axes
        return shifted(draft, {(*piece.place, "rect"): outward / spec.scale, (*piece.place, "at"): at})
    reach = np.abs(was - scaling_centre(spec))
    growth = np.divide(outward, reach, np.zeros(2), where=reach > MM / 100)
    evenly = growth[np.abs(growth).argmax()]
    if spec.radius:
        return shifted(draft, {(*piece.place, "radius"): evenly * spec.radius})
    scale = draft.written(place := (*piece.place, "scale"))
    if not isinstance(scale, list) and (all(side) or type(scale) is str or piece.mesh):
        return shifted(draft, {place: evenly * spec.scale[0]})
    if piece.mesh:
        return shifted(draft.with_value(place, [*scale, 1][:3]), {place: np.multiply(evenly, spec.scale)})
    return shifted(draft, {place: growth * spec.scale})


def corners_of(piece: Piece) -> Floats:
    """Of a polygon, (n, 2) in its own axes and at its scale."""
    if not (piece.spec and piece.spec.polygon):
        return np.empty((0, 2))
    middle = np.array(scaling_centre(piece.spec))
    return np.asarray(middle + (piece.spec.polygon - middle) * piece.spec.scale)


def corner_moved(draft: Draft, index: int, to: Floats) -> Draft:
    pose, draft = pose_of(draft, draft.picks[0]), apart(draft)
    piece = draft.piece(draft.picks[0])
    assert piece.spec
    by = (pose.in_own_axes(to) - corners_of(piece)[index]) / piece.spec.scale
    return shifted(draft, {(*piece.place, "polygon", index): by})


def mirrored(draft: Draft) -> Draft:
    """From left to right, across the line x = 0."""
    old = draft = apart(draft)
    for piece in _carried(old):
        if piece.mesh:
            raise InputError(
                f"{quoted(piece.pick.name)} is a mesh, which cannot be flipped. Move or turn it."
            )
        for keys in (("at", 0), ("rotate",), ("repeat", "step", 0), ("repeat", "rotate"), ("image", "at", 0)):
            if (written := old.written(place := (*piece.place, *keys))) is not None:
                draft = draft.with_value(place, unlinked(old, negated(written)))
        for key, mirror in (("polygon", _mirrored_corners), ("holes", _mirrored_holes)):
            if written := old.written(place := (*piece.place, key)):
                draft = draft.with_value(place, mirror(written))
        if angles := old.written(place := (*piece.place, "angles")):
            draft = draft.with_value(
                place, [f"180 - ({a})" if type(a) is str else 180 - a for a in angles[::-1]]
            )
    return _seated(old, draft)


def _mirrored_corners(corners: list[Any]) -> list[Any]:
    return [[negated(x), y] for x, y in corners]


def _mirrored_holes(holes: list[Any]) -> list[Any]:
    def mirror(key: str, value: Any) -> Any:
        if key == "at":
            return _mirrored_corners([value])[0]
        return _mirrored_corners(value) if key == "polygon" else value

    return [
        _mirrored_corners(hole)
        if isinstance(hole, list)
        else {k: mirror(folded_key(k), hole[k]) for k in hole}
        for hole in holes
    ]


def duplicated(draft: Draft) -> Draft:
    """The copies are put beside the originals, and selected."""
    (width, depth), new = np.ptp(draft.picked_bounds, axis=0) + _BESIDE, copied(draft)
    own = shapely.union_all([outline for pick in draft.picks for outline in draft.outlines_of(pick)])
    if max(width, depth) < _FURTHEST_COPY or draft.picks[0].is_launch:
        moving = {each.pick for each in _carried(draft)}
        storeys = draft.piece(draft.picks[0]).beneath
        under = _support(draft, own, moving, storeys)
        beside = [each for each in draft.pieces.values() if not (own & each.outline).area]
        for by in np.array([(width, 0), (-width, 0), (0, depth), (0, -depth)]):
            there = affinity.translate(own, *by)
            is_clear = not any((there & each.outline).area for each in beside)
            if is_clear and _support(draft, there, moving, storeys) == under:
                return moved(new, by)
    return moved(new, np.full(2, 2 * _BESIDE))


def copied(draft: Draft) -> Draft:
    """The copies lie on the originals, and are selected. Dragging them moves no param of those."""
    old, names, picks = draft, dict[str, str](), list[Pick]()
    pieces = [(each, copy) for each in _carried(old) for copy in _copies_picked(old, each)]
    for piece, copy in pieces:
        if not piece.spec:
            keys = _keys_of(old, piece.place) | {"gap": None, "label": None}
            draft = _with_launch_zone(draft, keys, piece.poses[0])
            picks += draft.picks
            continue
        name = names[piece.pick.name] = free_name(piece.pick.name, draft.parts)
        draft = _with_a_copy(draft, old, piece, copy, name, len(draft.parts))
        picks += [Pick(name)] * (piece.pick._replace(copy=copy) in old.picks)
    for name in names.values():
        if (on := draft.parts[name].on) in names:
            draft = draft.with_value((*draft.parts[name].place, "on"), names[on])
    return draft.picking(picks)


def deleted(draft: Draft) -> Draft:
    """What was stacked on a part is let down on to what that was on, or was raised over."""
    draft = apart(draft)
    for pick in draft.picks:
        piece = draft.piece(pick)
        if pick == Pick(USUAL_LAUNCH, True):
            draft = draft.with_value(("launch", "styles"), [])
        elif pick.is_launch:
            draft = draft.with_value(piece.place, None)
        else:
            moving, is_raised = (
                {each.pick for each in _carried(draft.picking([pick]))},
                piece.spec and piece.spec.z,
            )
            above = {
                int(each.place[1]): {"on": _support(draft, each.outline, moving) if is_raised else piece.on}
                for each in draft.parts.values()
                if each.on == pick.name
            }
            draft = _without_lost_goals(
                draft.with_text(with_parts(draft.text, {**above, int(piece.place[1]): None})), draft
            )
    return draft.picking([])


def with_key(draft: Draft, keys: KeyPath, value: Any) -> Draft:
    """Of every selected piece. `keys` lead from its own table."""
    old = draft = apart(draft)
    value = value or None if keys == ("z",) else value
    for piece in map(old.piece, old.picks):
        if keys == ("on",) or (keys == ("z",) and value):  # each gives its height, so one replaces the other
            draft = draft.with_value((*piece.place, "on" if keys == ("z",) else "z"), None)
        if keys == ("name",):
            return _renamed(draft, piece, str(value or ""))
        if keys == ("repeat", "count") and (
            value in (None, 1) or not draft.written((*piece.place, "repeat"))
        ):
            step = in_units(draft, np.ptp(extremes_of(piece.shape), axis=0) + _BETWEEN_COPIES)
            row = {"count": value, "step": step if isinstance(value, list) else [step[0], 0]}
            return draft.with_value((*piece.place, "repeat"), None if value in (None, 1) else row)
        draft = with_entry(draft, (*piece.place, *keys), value)
        if piece.spec and keys[0] in ("at", "rotate"):
            draft = _seated(old, _with_its_stack(draft, piece))
    return _without_lost_goals(draft, old)


def _with_its_stack(draft: Draft, was: Piece) -> Draft:
    """What is on a part follows it from where it `was`. No param moves, as the part may now use that."""
    old, new = was.spec, draft.parts[was.pick.name].spec
    assert old
    assert new
    above = _carried(draft.picking([was.pick]))[1:]
    moves, shifts = _turning(above, np.array(old.at), new.rotate - old.rotate)
    shifts |= {(*each.place, "at"): moves[each.pick] + new.at - old.at for each in above}
    return shifted(draft, shifts, moves_params=False)


def added(draft: Draft, kind: str, points: Sequence[Floats]) -> Draft:
    """`points` are a polygon's corners, or else the two ends of a drag. If those are one, it was a click."""
    start, end = points[0], points[-1]
    if kind != "Polygon" and np.array_equal(start, end):
        half = _USUAL_SIZES[kind] * MM / 2 * np.array([1, kind in ("Zone", "Ramp", "Launch zone")])
        start, end = start - half * (kind not in ("Peg", "Round zone")), end + half
    middle, span, angle = (start + end) / 2, np.abs(end - start), 0.0
    keys: dict[str, Any]
    if kind == "Launch zone":
        x, y = draft.board.middle - middle
        facing = round(math.atan2(-x, y) / (math.pi / 2)) % 4
        size = in_units(draft, span[:: -1 if facing % 2 else 1])
        return _with_launch_zone(draft, {"size": size}, Pose(middle[0], middle[1], facing * math.pi / 2))
    if kind == "Polygon":
        middle = np.round((np.min(points, axis=0) + np.max(points, axis=0)) / 2, 3)
        keys = {"polygon": in_units(draft, np.subtract(points, middle))}
    elif kind in ("Peg", "Round zone"):
        middle, keys = start, {"radius": in_units(draft, round(math.hypot(*span), 3))}
    elif kind == "Wall":
        angle = round(math.degrees(math.remainder(math.atan2(*(end - start)[::-1]), math.pi)), 2)
        middle, length = _fitted_wall(
            draft, Pose(middle[0], middle[1], math.radians(angle)), math.hypot(*span)
        )
        keys = {"rect": in_units(draft, (length, _WALL_WIDTH))}
    else:
        keys = {"rect": in_units(draft, span)}
    name = free_name(kind.lower() if kind in ("Peg", "Wall", "Ramp") else "zone", _names_and_zones(draft))
    keys = {"name": name, **keys, "at": in_units(draft, middle), "rotate": angle or None}
    # It goes on what is seen there, which may be a bridge.
    decks = {name for name, each in draft.parts.items() if not each.mesh}
    on = _support(draft, _with_a_part(draft, keys | {"thickness": 0}).parts[name].outline, (), decks)
    height = {"Peg": _PEG, "Wall": _WALL, "Ramp": (0, _RAMP)}.get(kind, 0 if on else _CARD)
    keys |= {"on": on, "thickness": in_units(draft, height)}
    if kind not in ("Peg", "Wall", "Ramp"):
        keys["multiplier"] = 1 + max((part.multiplier or 0 for part in draft.board.parts), default=0)
    return _with_a_part(draft, keys).picking([Pick(name)])


def mesh_added(draft: Draft, file: str, scale: Any) -> Draft:
    """At the middle of the board. `file` is in the board's folder."""
    name = free_name(PurePath(file).stem[:_LONGEST_STEM].strip() or "mesh", _names_and_zones(draft))
    keys = {"name": name, "mesh": file, "scale": scale, "at": in_units(draft, draft.board.middle.round(3))}
    on = _support(draft, _with_a_part(draft, keys).parts[name].outline, ())
    return _with_a_part(draft, keys | {"on": on}).picking([Pick(name)])


def mesh_replaced(draft: Draft, file: str, scale: Any) -> Draft:
    """Both at once, as the new file may be in other units."""
    draft = apart(draft)
    place = draft.piece(draft.picks[0]).place
    return draft.with_value((*place, "mesh"), file).with_value((*place, "scale"), scale)


def _fitted_wall(draft: Draft, pose: Pose, length: float) -> tuple[Floats, float]:
    """Its middle and length. Drawn along an edge, it stands just outside. It stops at another wall."""

    def outline(pose: Pose) -> Outline:
        return shapely.transform(rect(length, _WALL_WIDTH), pose.on_board)

    solids = [
        each for each in draft.parts.values() if each.spec and not (each.spec.is_printed or each.storey)
    ]
    for solid in solids:
        if abs((outline(pose) & solid.outline).area / outline(pose).area - 0.5) < 0.1:
            sides = (
                Pose(x, y, pose.angle)
                for x, y in pose.on_board(np.array([(0, 1), (0, -1)]) * _WALL_WIDTH / 2)
            )
            pose = min([pose, *sides], key=lambda each: (outline(each) & solid.outline).area)
    on, ends = _support(draft, outline(pose), ()), [-length / 2, length / 2]
    for met in (outline(pose) & each.outline for each in solids if each.on == on):
        along = pose.in_own_axes(shapely.get_coordinates(met))[:, 0]
        if met.area and np.ptp(along) < 2 * _WALL_WIDTH and np.abs(along).max() > length / 2 - _WALL_WIDTH:
            ends[int(along.mean() > 0)] = along[np.abs(along).argmin()]
    return np.round(pose.on_board(np.array([np.mean(ends), 0])), 5), round(ends[1] - ends[0], 5)


def _names_and_zones(draft: Draft) -> set[str]:
    return {*draft.parts, *_zones(draft)}


def _zones(draft: Draft) -> set[str]:
    return {spec.zone or spec.name for spec in draft.spec.parts if spec.is_zone}


def _keys_of(draft: Draft, place: KeyPath) -> dict[str, Any]:
    return {folded_key(key): value for key, value in (draft.written(place) or {}).items()}


def _with_a_part(draft: Draft, keys: dict[str, Any], index: int | None = None) -> Draft:
    return draft.with_text(with_parts(draft.text, {}, [(len(draft.parts) if index is None else index, keys)]))


def _with_launch_zone(draft: Draft, keys: dict[str, Any], pose: Pose) -> Draft:
    name = free_name("side", draft.spec.every_launch_zone)
    where = {"at": in_units(draft, pose[:2]), "rotate": round(math.degrees(pose.angle), 2) or None}
    for key, value in (where | {key: keys[key] for key in keys if key not in where}).items():
        draft = draft.with_value(("launches", name, key), value)
    return draft.picking([Pick(name, True)])


def _carried(draft: Draft) -> list[Piece]:
    """The selected pieces, and all that is stacked on them."""
    found = {pick.whole: draft.piece(pick) for pick in draft.picks}
    bases = {pick.name for pick in draft.picks if not pick.is_launch and pick.copy is None}
    while more := [each for each in draft.parts.values() if each.on in bases and each.pick not in found]:
        found |= {each.pick: each for each in more}
        bases |= {each.pick.name for each in more}
    return list(found.values())


def _copies_picked(draft: Draft, piece: Piece) -> list[int | None]:
    return [pick.copy for pick in draft.picks if pick.whole == piece.pick] or [None]


def apart(draft: Draft) -> Draft:
    """Each single copy that is selected becomes a part of its own, and its repeat skips it."""
    picks = []
    for pick in draft.picks:
        if pick.copy is None or len((piece := draft.piece(pick)).poses) == 1:
            picks.append(pick.whole)
            continue
        assert piece.spec
        assert piece.spec.repeat
        old, name = draft, free_name(pick.name, _names_and_zones(draft))
        draft = draft.with_value(
            (*piece.place, "repeat", "skip"), sorted([*piece.spec.repeat.skip, pick.copy + 1])
        )
        draft = _with_a_copy(draft, old, piece, pick.copy, name, int(piece.place[1]) + 1)
        if piece.spec.is_zone:
            draft = draft.with_value((*draft.parts[name].place, "zone"), piece.spec.zone or pick.name)
        for above in [each for each in draft.parts.values() if each.on == pick.name]:
            if _is_mostly_on(above.outline, piece.outlines[pick.copy]):
                draft = draft.with_value((*above.place, "on"), name)
        picks.append(Pick(name))
    return draft.picking(picks)


def _with_a_copy(draft: Draft, old: Draft, piece: Piece, copy: int | None, name: str, index: int) -> Draft:
    """Of a part of the `old` draft, or of one of its copies."""
    assert piece.spec
    keys = _keys_of(old, piece.place) | {"name": name}
    if "at" in keys:
        keys["at"] = [unlinked(old, each) for each in keys["at"]]
    if copy is None:
        return _with_a_part(draft, keys, index)
    for key in ("multiplier", "bonus"):
        if isinstance(each := keys.get(key), list):
            keys[key] = each[copy % len(each)]
    x, y, angle = np.subtract(piece.poses[copy], (*piece.spec.at, piece.spec.rotate))
    shifts: dict[KeyPath, Any] = {
        ("parts", index, "at"): (x, y),
        ("parts", index, "rotate"): math.degrees(angle),
    }
    return shifted(_with_a_part(draft, keys | {"repeat": None}, index), shifts, moves_params=False)


def _placed(draft: Draft, moves: dict[Pick, Floats], shifts: dict[KeyPath, Any]) -> Draft:
    """A launch zone that is placed by its gap stays so, while it is moved only along the centre line."""
    old = draft
    for pick, (x, y) in moves.items():
        piece = old.piece(pick)
        gap = old.board.using(launch=pick.name).launch_zone.gap if pick.is_launch else None
        if gap is not None and abs(x) < MM / 1000 and y <= gap and (*piece.place, "rotate") not in shifts:
            shifts[*piece.place, "gap"] = -y
        else:
            draft = _by_centre(draft, piece) if gap is not None else draft
            shifts[*piece.place, "at"] = x, y
    return shifted(draft, shifts)


def _by_centre(draft: Draft, zone: Piece) -> Draft:
    """With `at` in place of a launch zone's gap. It goes on following any param in that."""
    place, gap = (*zone.place, "at"), draft.written((*zone.place, "gap"))
    follows = any(word in draft.document.context.params for word in words_in(gap))
    draft = draft.with_value(place, [0, negated(gap) if follows else 0]).with_value(
        (*zone.place, "gap"), None
    )
    now = draft.spec.every_launch_zone[zone.pick.name][1].at or (0, 0)
    return shifted(draft, {place: np.subtract(zone.poses[0][:2], now)}, moves_params=False)


def _is_mostly_on(outline: Outline, below: Outline) -> bool:
    return bool((outline & below).area > outline.area / 2)


def _support(
    draft: Draft, outline: Outline, moving: Container[Pick], storeys: Container[str] = ()
) -> str | None:
    """The highest level solid that would carry it. It passes under or into any storey but those."""
    staying = (each for each in draft.parts.values() if each.pick not in moving)
    others = (each for each in staying if not each.storey or each.storey in storeys)
    solids = (each for each in others if each.spec and not (each.spec.is_printed or each.spec.is_ramp))
    below = (each for each in solids if _is_mostly_on(outline, each.outline))
    found = max(below, key=lambda each: each.top, default=None)
    return found.pick.name if found else None


def _seated(old: Draft, new: Draft) -> Draft:
    """A part that has been moved off its base, or on to another, is put on what is under it now.

    One with a `z` keeps that.
    """
    moving, draft = {each.pick: each for each in _carried(old)}, new
    for piece in (each for each in moving.values() if each.spec and Pick(each.on or "") not in moving):
        assert piece.spec
        if piece.spec.z is not None:
            continue
        storeys = [name for name in piece.beneath if not (piece.spec.is_printed and old.parts[name].mesh)]
        outline, base = new.parts[piece.pick.name].outline, new.parts.get(piece.on or "")
        was, now = _support(old, piece.outline, moving, storeys), _support(new, outline, moving, storeys)
        is_clear = base and not (outline & base.outline).area
        is_lower = base and (not now or new.parts[now].top < base.top)
        # Print may hang over the edge of its card, and is cut off there.
        if is_clear or (now != was and not (piece.spec.is_printed and is_lower)):
            draft = draft.with_value((*piece.place, "on"), now)
    return draft


def _renamed(old: Draft, piece: Piece, name: str) -> Draft:
    if name in old.parts and name != piece.pick.name:
        raise InputError(f"another part is named {quoted(name)}. Choose another name.")
    draft = old.with_value((*piece.place, "name"), name)
    for above in (each for each in old.parts.values() if each.on == piece.pick.name):
        draft = draft.with_value((*above.place, "on"), name)
    return _without_lost_goals(draft, old).picking([Pick(name)])


def _without_lost_goals(draft: Draft, old: Draft) -> Draft:
    """The goal for a zone follows it to a new name, and goes with it if it is gone.

    Those for dice that stick or escape go with the last mesh or raised part.
    """
    if old.spec.goals.of_a_tower() and not any(spec.z or spec.mesh for spec in draft.spec.parts):
        draft = draft.with_value(("goals", "stuck_rate"), None).with_value(("goals", "escape_rate"), None)
    zones = _zones(draft)
    new = zones - _zones(old)
    for zone in old.spec.goals.share.keys() - zones:
        place = ("goals", "share", zone)
        is_renamed = len(new) == 1
        draft = (
            draft.with_text(with_key_renamed(draft.text, place, *new))
            if is_renamed
            else draft.with_value(place, None)
        )
    return draft
