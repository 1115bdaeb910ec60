"""From a moment of a clip to a frame."""

import numpy as np

from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.viewer.gl.room import floor_height
from dicesim.viewer.playback.camera import Camera
from dicesim.viewer.playback.clips import BoardAnalysis, Clip
from dicesim.viewer.playback.frame import Frame, PosedDie

# A die that has been knocked this far is no longer at rest, and loses its badge.
_KNOCKED = 1 * MM


def frame_of(
    board: Board, camera: Camera, clip: Clip, time: float, analysis: BoardAnalysis | None = None
) -> Frame:
    notes, dice, analysis = clip.notes_at(time), clip.dice_at(time), analysis or BoardAnalysis()
    badges = notes.badges
    if time < clip.stops_at:
        starts = [track.position[0] for _, track in clip.dice]
        badges = tuple(b for b in badges if np.abs(dice[b.die].position - starts[b.die]).max() < _KNOCKED)
    return Frame(
        board,
        camera,
        tuple(
            _on_the_floor(board, die) if time >= clip.lead + track.times[-1] else die
            for die, (_, track) in zip(dice, clip.dice, strict=True)
        ),
        clip.assembled_at(time),
        # The light on a zone would be taken for part of the heat map.
        lit=() if analysis.heat else notes.lit,
        scoreboard=notes.scoreboard,
        label=notes.label,
        caption=notes.caption,
        badges=badges,
        arrows=notes.arrows,
        log=notes.log,
        heat=analysis.heat,
        sees_inside=True,
        shares=analysis.shares,
        notice=analysis.notice,
        legend=analysis.legend.rows if analysis.legend else (),
    )


def _on_the_floor(board: Board, die: PosedDie) -> PosedDie:
    """If it has fallen off the table. Its path ends in the air."""
    if die.position[2] >= 0:
        return die
    (x, y, _), table = die.position, board.table.outline.bounds
    if table[0] < x < table[2] and table[1] < y < table[3]:  # a soldier that has sunk into it
        return die
    return die._replace(position=np.array([x, y, floor_height(table) + board.dice[die.kind].inradius]))
