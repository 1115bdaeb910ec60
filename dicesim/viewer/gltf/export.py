"""From a clip source to a .glb file: the dice and the camera of some playback, which ends at rest."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dicesim.board import Board
from dicesim.core import rotations
from dicesim.core.arrays import Track
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.files import atomic
from dicesim.core.progress import Progress
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.playback.camera import FIELD_OF_VIEW
from dicesim.playback.clips import BoardAnalysis, Clip, ClipSource
from dicesim.viewer.capture import OfflineSink
from dicesim.viewer.gltf.document import Animation, Document, Interval, Json
from dicesim.viewer.gltf.models import Models
from dicesim.viewer.named_cameras import CameraController, camera_goal

# A clip with less than this left to play counts as over.
_LEAST_SECONDS = 1e-3

# A saved game rounds its paths, so one does not begin exactly where the last ended.
_SAME_PLACE, _SAME_TURN = 0.01 * MM, math.cos(math.radians(0.1) / 2)

_KEYS_A_SECOND = 30
_RIGHT, _, _UP = np.eye(3)


class _TimedClip(NamedTuple):
    start: float  # in the file's time, so the first clip's may be negative
    clip: Clip

    @property
    def end(self) -> float:
        return self.start + self.clip.duration

    @property
    def stops_at(self) -> float:
        return self.start + self.clip.stops_at


def _collect_span(
    source: ClipSource, at: float, seconds: float | None, progress: Progress
) -> tuple[list[_TimedClip], BoardAnalysis]:
    """From `at`, or from the first die after it. It lasts at least `seconds`, or else to a poster frame."""
    sink = _SpanSink(at, seconds, progress)
    sink.collect(source)
    span = sink.span
    if not span:
        played = sum(clip.duration for clip in sink.clips)
        raise InputError(f"there are no dice to show after {at:g} s, as the playback ends at {played:.1f} s.")
    if seconds is None and not span[-1].clip.is_poster:
        # The pauses after the last motion are for words, which the file does not have.
        while len(span) > 1 and not (span[-1].clip.dice and span[-1].clip.stops_at):
            span.pop()
    return span, sink.analysis


class _SpanSink(OfflineSink):
    def __init__(self, at: float, seconds: float | None, progress: Progress) -> None:
        super().__init__(seconds, progress)
        self.span: list[_TimedClip] = []
        self._next_start = -at

    def take(self, clip: Clip) -> bool:
        timed = _TimedClip(self._next_start, clip)
        if not (self.span or (clip.dice and timed.end > _LEAST_SECONDS)):
            self._next_start = min(timed.end, 0.0)
            return False
        if not clip.duration:
            return False
        self.span.append(timed)
        self._next_start = timed.end
        if self._wanted is None:
            return clip.is_poster and timed.stops_at >= 0
        # A roll of several dice is read in the clip after it, once none is cocked.
        return timed.end >= self._wanted and bool(clip.dice) and not clip.can_replay


@dataclass
class _DiePath:
    """One die, from when it appears until it is picked up. A die that is thrown again has a new path."""

    die: Die
    color: str
    appears: float
    vanishes: float = math.inf
    pieces: list[Track] = field(default_factory=list)  # in the file's time

    @property
    def track(self) -> Track:
        columns = zip(*((each.times, each.position, each.orientation) for each in self.pieces), strict=True)
        return Track(*map(np.concatenate, columns))

    def leads_to(self, die: Die, color: str, track: Track) -> bool:
        last = self.pieces[-1]
        return bool(
            color == self.color
            and math.dist(last.position[-1], track.position[0]) < _SAME_PLACE
            and abs(rotations.unit(last.orientation[-1]) @ rotations.unit(track.orientation[0])) > _SAME_TURN
            and (die, die.images) == (self.die, self.die.images)
        )


def _die_paths(span: Sequence[_TimedClip], boards: Sequence[Board]) -> list[_DiePath]:
    """Clips do not name their dice, so a die is known by where it lies."""
    paths: list[_DiePath] = []
    lying: list[_DiePath] = []
    for start, clip in span:
        unclaimed, lying = lying, []
        for index, (color, track) in enumerate(clip.dice):
            die = boards[clip.board].dice[clip.kind_of(index)]
            found = next((n for n, each in enumerate(unclaimed) if each.leads_to(die, color, track)), None)
            if found is None:
                paths.append(_DiePath(die, color, start))
            path = paths[-1] if found is None else unclaimed.pop(found)
            times = start + clip.lead + track.times
            path.pieces.append(Track(times, track.position, track.orientation))
            lying.append(path)
            # One that has fallen off the table would hang in the air where its recording ends.
            if track.position[-1, 2] < 0:
                path.vanishes = min(path.vanishes, float(times[-1]) if len(times) > 1 else start)
        for path in unclaimed:
            path.vanishes = min(path.vanishes, start)
    return [path for path in paths if path.vanishes > max(path.appears, 0)]


def _camera_path(
    name: str, aspect: float, span: Sequence[_TimedClip], boards: Sequence[Board]
) -> tuple[Json, Track]:
    """Its lens, and its path. When it is not turned, it looks level and straight ahead."""
    times = np.linspace(0, span[-1].end, 1 + math.ceil(span[-1].end * _KEYS_A_SECOND))
    playing = np.searchsorted([each.start for each in span], times, side="right") - 1
    controller, cameras = CameraController(name), []
    for time, index in zip(times.tolist(), playing.tolist(), strict=True):
        start, clip = span[index]
        goal = camera_goal(name, boards[clip.board], aspect, clip, time - start)
        cameras.append(controller.glide(goal, times[1]))
    yaw, pitch, distance = np.array([(each.yaw, each.pitch, each.distance) for each in cameras]).T
    orientation = rotations.compose(rotations.about(_UP, -yaw), rotations.about(_RIGHT, -pitch))
    # With the near plane any closer, print would flicker on the card under it.
    near, far = distance.min() / 12, distance.max() * 12 + 2
    lens = {"yfov": FIELD_OF_VIEW, "aspectRatio": aspect, "znear": near, "zfar": far}
    return lens, Track(times, np.array([each.eye for each in cameras]), orientation)


def record_gltf(
    source: ClipSource,
    path: Path,
    aspect: float,
    camera: str,
    at: float,
    seconds: float | None,
    progress: Progress,
    overwrite: bool,
) -> None:
    """At least `seconds` from `at`, or else up to the next poster frame. `aspect` is the camera's."""
    span, analysis = _collect_span(source, at, seconds, progress)
    if analysis.heat:
        warnings.warn(f"{path}: a .glb has no heat map. Leave out --heat.", DicesimWarning, stacklevel=1)
    content = _document(span, source.boards, camera, aspect).to_bytes()
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)


def _document(span: Sequence[_TimedClip], boards: Sequence[Board], camera: str, aspect: float) -> Document:
    document = Document()
    models, animation = Models(document), Animation(document, span[-1].end)
    for board, shown in _times_on_the_table(span, boards).items():
        animation.add_node({"name": f"Board {board.name}", "mesh": models.board(board)}, shown)
    for number, path in enumerate(_die_paths(span, boards), 1):
        contents = {"name": f"Die {number}", "mesh": models.die(path.die, path.color)}
        animation.add_node(contents, [(path.appears, path.vanishes)], path.track)
    lens, track = _camera_path(camera, aspect, span, boards)
    index = document.add("cameras", name=camera, type="perspective", perspective=lens)
    animation.add_node({"name": "Camera", "camera": index}, track=track)
    animation.finish("Throws")
    return document


def _times_on_the_table(span: Sequence[_TimedClip], boards: Sequence[Board]) -> dict[Board, list[Interval]]:
    changes = [each for n, each in enumerate(span) if not n or each.clip.board != span[n - 1].clip.board]
    ends = [*(each.start for each in changes[1:]), math.inf]
    shown: dict[Board, list[Interval]] = {}
    for (start, clip), end in zip(changes, ends, strict=True):
        shown.setdefault(boards[clip.board], []).append((start, end))
    return shown
