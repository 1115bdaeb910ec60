"""From a moment of a clip to a frame, and from a show to a screenshot or a film."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.games.diceland.actions import Action
from dicesim.playback.camera import Camera
from dicesim.playback.clips import AimQuestion, ChoiceQuestion, Clip, Findings, NewBoard, RerollQuestion, Show
from dicesim.playback.frame import Frame
from dicesim.playback.timeline import Timeline
from dicesim.throwing import Aim
from dicesim.viewer import films
from dicesim.viewer.gl.surfaces import open_easel
from dicesim.viewer.named_cameras import LOOK_AHEAD, Rig, shot

NO_PEOPLE = 'nobody can play in a picture. Replace "you" with a bot, or leave out --screenshot and --record.'
# A GIF is held whole in memory while its palette is chosen.
_MAX_GIF_PIXELS = 500_000_000


def mark_for(camera: str, board: Board, aspect: float, clip: Clip, time: float) -> Camera:
    """Where the named camera should be at this moment."""
    if clip.thrown is None:
        return shot(camera, board, aspect, None)
    _, track = clip.dice[clip.thrown]
    ahead = time - clip.lead + LOOK_AHEAD * (time >= clip.lead)
    return shot(camera, board, aspect, track.at(np.array([ahead]))[0][0], time >= clip.stops_at)


def frame_of(
    board: Board, camera: Camera, clip: Clip, time: float, findings: Findings | None = None
) -> Frame:
    panel, caption, label, lit = clip.notes_at(time)
    heat, shares, notice = findings or Findings()
    frame = Frame(board, camera, clip.dice_at(time), clip.assembled_at(time), lit, panel, label, caption)
    # The light on a zone would be taken for part of the heat map.
    return replace(frame, heat=heat, shares=shares, notice=notice, lit=() if heat else lit)


def screenshot(
    show: Show, path: Path, size: tuple[int, int], camera: str, at: float | None, progress: Progress
) -> None:
    """The show `at` that many seconds in, or else at its poster."""
    with closing(open_easel(size)) as easel:
        timeline, findings = _rehearse(show, at, progress)
        timeline.seek(np.inf if at is None else at)
        films.write_picture(path, easel.paint(_frame(show, timeline, findings, Rig(camera), size, 0)))


def record(
    show: Show, path: Path, size: tuple[int, int], camera: str, at: float, seconds: float, progress: Progress
) -> None:
    """`seconds` of the show, or as many as it has, from `at`."""
    rate = films.FRAME_RATES[path.suffix.lower()]
    if path.suffix.lower() == ".gif" and seconds * rate * size[0] * size[1] > _MAX_GIF_PIXELS:
        raise InputError(f"{path}: that is too much for a GIF. Lower --seconds or --size, or record an .mp4.")
    with closing(open_easel(size)) as easel:
        (timeline, findings), rig = _rehearse(show, at + seconds, progress), Rig(camera)
        timeline.seek(at)
        count = max(1, round(min(seconds, timeline.seconds_left) * rate))

        def frames() -> Iterator[Image.Image]:
            for done in range(count):
                yield easel.paint(_frame(show, timeline, findings, rig, size, 1 / rate))
                timeline.seek(1 / rate)
                progress("Drawing", done + 1, count)

        films.write_film(path, frames(), size)


def _frame(
    show: Show, timeline: Timeline, findings: Findings, rig: Rig, size: tuple[int, int], seconds: float
) -> Frame:
    clip, time = timeline.clip, timeline.time
    board = show.boards[clip.board]
    camera = rig.glide(mark_for(rig.name, board, size[0] / size[1], clip, time), seconds)
    return frame_of(board, camera, clip, time, findings)


class _EnoughError(Exception):
    """Stops a show that would go on."""


class _Rehearsal:
    """A stage in this process, which takes clips until it has `seconds` of them, or else the poster."""

    def __init__(self, seconds: float | None, progress: Progress) -> None:
        self.clips: list[Clip] = []
        self.findings = Findings()
        self._wanted, self._had, self.progress = seconds, 0.0, progress

    def present(self, clip: Clip) -> None:
        self.clips.append(clip)
        self._had += clip.duration
        if clip.is_poster if self._wanted is None else self._had > self._wanted:
            raise _EnoughError

    def is_busy(self) -> bool:
        return False

    def post(self, news: NewBoard | Findings) -> None:
        if isinstance(news, Findings):
            self.findings = news

    def ask_aim(self, question: AimQuestion) -> Aim:
        raise InputError(NO_PEOPLE)

    def ask_choice(self, question: ChoiceQuestion) -> Action:
        raise InputError(NO_PEOPLE)

    def ask_reroll(self, question: RerollQuestion) -> bool:
        raise InputError(NO_PEOPLE)


def _rehearse(show: Show, seconds: float | None, progress: Progress) -> tuple[Timeline, Findings]:
    rehearsal = _Rehearsal(seconds, progress)
    with suppress(_EnoughError):
        show.perform(rehearsal)
    if not rehearsal.clips:
        raise InputError("there is nothing to show: the game has no events.")
    timeline = Timeline(rehearsal.clips[0])
    for clip in rehearsal.clips[1:]:
        timeline.append(clip)
    return timeline, rehearsal.findings
