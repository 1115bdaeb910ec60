"""From a moment of a clip to a frame."""

from dataclasses import replace

import numpy as np

from dicesim.board import Board
from dicesim.playback.camera import Camera
from dicesim.playback.clips import BoardAnalysis, Clip
from dicesim.playback.frame import Frame
from dicesim.viewer.named_cameras import LOOK_AHEAD, shot


def camera_goal(camera: str, board: Board, aspect: float, clip: Clip, time: float) -> Camera:
    """Where the named camera should be at this moment."""
    if clip.thrown is None:
        return shot(camera, board, aspect, None)
    _, track = clip.dice[clip.thrown]
    ahead = time - clip.lead + LOOK_AHEAD * (time >= clip.lead)
    return shot(camera, board, aspect, track.at(np.array([ahead]))[0][0], time >= clip.stops_at)


def frame_of(
    board: Board, camera: Camera, clip: Clip, time: float, analysis: BoardAnalysis | None = None
) -> Frame:
    scoreboard, caption, label, lit = clip.notes_at(time)
    heat, shares, notice = analysis or BoardAnalysis()
    frame = Frame(board, camera, clip.dice_at(time), clip.assembled_at(time), lit, scoreboard, label, caption)
    # The light on a zone would be taken for part of the heat map.
    return replace(frame, heat=heat, shares=shares, notice=notice, lit=() if heat else lit)
