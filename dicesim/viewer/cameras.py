"""The named cameras, and the one in use, which glides toward its mark and yields to the mouse."""

import itertools
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely

from dicesim.core.arrays import Floats, Track
from dicesim.core.units import MM
from dicesim.model import Board, LaunchZone, Part
from dicesim.model.towers import towers_of
from dicesim.viewer.playback.camera import FIELD_OF_VIEW, Camera
from dicesim.viewer.playback.clips import USUAL_VIEWPOINT, Clip, Viewpoint

CAMERAS = ("follow", "thrower", "above", "side", "map")

# Pitch, yaw, margin, and how much of the way back to the far side of the launch zone is in the picture.
_SHOTS = {
    "follow": (42, 0, 0.11, 0),
    "thrower": (29, 0, 0.06, 0.72),
    "above": (90, 0, 0.1, 0),
    "map": (65, 0, 0.08, 0),
    "side": (33, -36, 0.045, 0.12),
}
# The pitch and yaw that take their place at a tower, whose baffles show best from low down and to one side.
_AT_A_TOWER = {
    "follow": (22, -58),
    "thrower": (22, -24),
    "above": (36, -58),
    "map": (65, 0),
    "side": (10, -80),
}
# The others stay where they are, unless a person is aiming.
_GO_TO_THE_SEAT = ("follow", "thrower")
# Dice that come through the air are seen from higher up, as they may be meant to clear a wall.
_OVER_WALLS = math.radians(20)
# Seen from far back through a long lens, a board is nearly as large as the launch zone before it.
_LONG_LENS = math.radians(10)
# The share of the screen's width that `map` leaves to the panels at its left.
_FOR_PANELS = 0.3
_GLIDE_TIME = 0.16
# Following looks this far along the recorded path, which makes up for the glide's lag.
_LOOK_AHEAD = 0.2
# The launch zone stays in view for this long after a person's throw, as does this much of the die's past.
_STILL_VIEW = 0.3
# The usual die is followed from this many of its radii. The distance goes with the root of a die's size: a
# small one is no slower, and would outrun a close camera, and a large one would leave the board too far off.
_FOLLOW_DISTANCE, _USUAL_RADIUS = 40, 11.2 * MM
# It is followed from this much further off at a tower, down which it falls quickly.
_TOWER_ROOM = 1.35

_Point = tuple[float, float, float]


def camera_goal(camera: str, board: Board, aspect: float, clip: Clip, time: float) -> Camera:
    """Where the named camera should be at this moment."""
    at = clip.viewpoint if camera in _GO_TO_THE_SEAT or clip.is_by_person else USUAL_VIEWPOINT
    if clip.thrown is None:
        return fixed_shot(camera, board, aspect, at)
    _, track = clip.dice[clip.thrown]
    if clip.is_by_person:
        return _shot_of_own_throw(camera, board, aspect, track, time - clip.lead, at)
    if at.angle is not None:  # what it strikes matters as much as the die
        return fixed_shot(camera, board, aspect, at)
    if clip.is_handful and camera == "follow":
        return fixed_shot("thrower" if time < clip.lead else camera, board, aspect, at)
    ahead = time - clip.lead + _LOOK_AHEAD * (time >= clip.lead)
    return shot(camera, board, aspect, track.at(np.array([ahead]))[0][0], time >= clip.stops_at, at)


@lru_cache(maxsize=32)
def fixed_shot(name: str, board: Board, aspect: float, at: Viewpoint = USUAL_VIEWPOINT) -> Camera:
    """With no die to follow, that camera looks the board over."""
    (pitch, yaw), (margin, approach) = _angles(name, board), _SHOTS[name][2:]
    aside = _FOR_PANELS * (name == "map")
    camera = _framed(board, at, _approach(board, at, approach), pitch, yaw, margin, aspect * (1 - aside))
    return replace(camera, aspect=aspect).panned(aside / 2, 0) if aside else camera


@lru_cache(maxsize=32)
def aiming_shot(name: str, board: Board, aspect: float, at: Viewpoint = USUAL_VIEWPOINT) -> Camera:
    """The named camera, drawn back to take in the whole launch zone."""
    return _aiming_view(name, board, at, _approach(board, at, 1.04), _aiming_margin(at), aspect)


def _shot_of_own_throw(
    name: str, board: Board, aspect: float, track: Track, time: float, at: Viewpoint
) -> Camera:
    """From the angle of aiming, it closes in on the board and the rest of the die's path."""
    more = _approach(board, at, 1.04) if time < _STILL_VIEW else []
    times = np.linspace(min(max(time - _STILL_VIEW, 0), track.times[-1]), track.times[-1], 12)
    table = np.reshape(board.table.outline.bounds, (2, 2))
    path = np.clip(track.at(times)[0], (*table[0], 0), (*table[1], np.inf))
    margin = _aiming_margin(at) if more else 0.13
    return _aiming_view(name, board, at, [*more, *map(tuple, path)], margin, aspect)


def _aiming_view(
    name: str, board: Board, at: Viewpoint, more: list[_Point], margin: float, aspect: float
) -> Camera:
    """From higher up for a die that lies among others, which would hide it."""
    if name in _GO_TO_THE_SEAT and at.angle is None:
        angles = (32, -24) if towers_of(board) else (27, 0)
        return _framed(board, at, more, *angles, margin, aspect, _LONG_LENS)
    pitch, yaw = (50, 0) if name in _GO_TO_THE_SEAT else _angles(name, board)
    return _framed(board, at, more, pitch, yaw, margin, aspect)


def _angles(name: str, board: Board) -> tuple[float, float]:
    return _AT_A_TOWER[name] if towers_of(board) else _SHOTS[name][:2]


def _aiming_margin(at: Viewpoint) -> float:
    """A die on the board's near edge needs room behind it to be pulled back."""
    return 0.05 if at.angle is None else 0.15


def shot(
    name: str,
    board: Board,
    aspect: float,
    die: Floats | None,
    has_stopped: bool = False,
    at: Viewpoint = USUAL_VIEWPOINT,
) -> Camera:
    if name != "follow" or die is None:
        return fixed_shot(name, board, aspect, at)
    radius, table, zone = board.die.radius, np.array(board.table.outline.bounds), _zone(board, at)
    place, corners = np.clip(die[:2], table[:2], table[2:]), _corners(board)[:, :2]
    astray = np.abs(np.clip(place, corners.min(axis=0), corners.max(axis=0)) - place).max() > 4 * radius
    is_short = zone.in_own_axes(place)[1] <= zone.in_own_axes(corners)[:, 1].min()
    if has_stopped and (die[2] < 0 or (astray and not is_short)):  # show by how much it missed
        return _framed(board, at, [(place[0], place[1], 0)], 42, 0, 0.15, aspect)
    # Hops are left out, or the whole picture would shake with them.
    height = radius + max(0, float(die[2]) - max(0.08, 3 * radius))
    distance = _FOLLOW_DISTANCE * math.sqrt(radius * _USUAL_RADIUS) * max(1, 1.3 / aspect)
    pitch, yaw = math.radians(36) + _OVER_WALLS * _is_airborne(zone), math.radians(-14)
    if towers_of(board):
        height, distance = max(height, float(die[2])), _TOWER_ROOM * distance
        pitch, yaw = map(math.radians, _AT_A_TOWER[name])
    x, y = (place + zone.on_board((0, 0.015))).tolist()
    return Camera((x, y, height), distance, pitch, yaw - zone.angle, aspect)


def _zone(board: Board, at: Viewpoint) -> LaunchZone:
    return board.using(launch=at.launch).launch_zone


def _is_airborne(zone: LaunchZone) -> bool:
    return "toss" in zone.styles or "drop" in zone.styles


def _approach(board: Board, at: Viewpoint, share: float) -> list[_Point]:
    """Points to each side, a share of the way back from the board to the launch zone's far side."""
    zone = _zone(board, at)
    if not (share and zone.styles and at.angle is None):
        return []
    left, back, right, _ = zone.bounds
    near = zone.in_own_axes(_corners(board)[:, :2])[:, 1].min()
    sides = zone.on_board([(x, near + share * (back - near)) for x in (left, right)]).tolist()
    heights = [zone.highest, *[zone.highest + zone.height] * _is_airborne(zone)]
    overhead = _corners(board) + np.array([0, 0, zone.height]) if "drop" in zone.styles else []
    return [*((x, y, height) for x, y in sides for height in heights), *map(tuple, overhead)]


@lru_cache(maxsize=8)
def _downhill(board: Board, at: Viewpoint) -> float:
    """The angle from a raised launch zone down to the board's far end, by which cameras tilt to see it."""
    corners, zone = _corners(board), _zone(board, at)
    ahead = zone.in_own_axes(corners[:, :2])[:, 1] - zone.bounds[3]
    drop = zone.highest - corners[ahead.argmax(), 2]
    return max(0.0, math.atan2(drop, max(ahead.max(), 2 * board.die.radius))) if at.angle is None else 0.0


def _framed(
    board: Board,
    at: Viewpoint,
    more: list[_Point],
    pitch: float,
    yaw: float,
    margin: float,
    aspect: float,
    field_of_view: float = FIELD_OF_VIEW,
) -> Camera:
    zone = _zone(board, at)
    over_walls = _OVER_WALLS * (_is_airborne(zone) and not towers_of(board))
    tilt = min(math.radians(pitch) + max(_downhill(board, at), over_walls), math.pi / 2)
    facing = zone.angle if at.angle is None else at.angle
    camera = Camera((0, 0, 0), 1, tilt, math.radians(yaw) - facing, aspect, field_of_view)
    points = np.vstack([_corners(board), *more])
    dice_tops = points + np.array([0, 0, 2 * board.die.radius])
    return camera.framing(np.vstack([points, dice_tops]), margin)


@lru_cache(maxsize=8)
def _corners(board: Board) -> Floats:
    """Points (n, 3) around the tops of the board's parts, and their feet too if dice may go beneath any."""
    tops = np.vstack([_corners_of(part) for part in board.parts or (board.launch_zone,)])
    return tops if board.is_all_prisms else np.vstack([tops, tops * (1, 1, 0)])


def _corners_of(part: Part) -> Floats:
    if part.mesh:
        ways = itertools.product((-1, -0.4, 0, 0.4, 1), repeat=3)
        return part.mesh.vertices[list({(part.mesh.vertices @ way).argmax() for way in ways})]
    flat = shapely.get_coordinates(part.outline.convex_hull)
    return np.column_stack([flat, part.top.at(flat)])


class CameraController:
    def __init__(self, name: str) -> None:
        self.name = name
        self.camera: Camera | None = None
        self._turned = self._panned = False

    def choose(self, name: str) -> None:
        self.name, self._turned, self._panned = name, False, False

    def glide(self, goal: Camera, seconds: float) -> Camera:
        """What the user has set by hand is kept until a camera is chosen again."""
        now = self.camera or goal
        if self._turned:
            goal = replace(now, target=goal.target, aspect=goal.aspect)
        if self._panned:
            goal = replace(now, aspect=goal.aspect)
        self.camera = now.toward(goal, 1 - math.exp(-seconds / _GLIDE_TIME))
        return self.camera

    def orbit(self, across: float, up: float) -> None:
        self.camera, self._turned = self.camera and self.camera.orbited(across, up), True

    def zoom(self, notches: float) -> None:
        self.camera, self._turned = self.camera and self.camera.zoomed(notches), True

    def pan(self, across: float, up: float) -> None:
        self.camera, self._panned = self.camera and self.camera.panned(across, up), True
