"""The label over a die that has stopped: what it scores, or why it does not."""

from dicesim.board import Board
from dicesim.core.arrays import Track
from dicesim.playback.frame import Label, LitZones
from dicesim.scoring.near_misses import near_miss
from dicesim.scoring.resting_dice import RestingDie


def label_for(board: Board, index: int, rest: RestingDie, track: Track, may_reroll: bool = False) -> Label:
    text, notes = rest.points_text(), []
    if rest.status == "off_table":
        notes.append("off the table")
    elif not rest.foul:
        floor = rest.multiplier if rest.zone else -1
        if zone := near_miss(board, track.position[-1], track.orientation[-1], floor):
            if rest.zone:
                notes.append(f"touching only: x{zone.multiplier}")
            else:
                text = "touching only"
    if rest.zone and rest.multiplier == 0:
        notes.append("trap")
    notes += rest.oddities()
    if may_reroll:
        notes.append("reroll")
    return Label(index, text, ", ".join(notes))


def lit_by(rest: RestingDie) -> LitZones:
    return ((rest.zone, rest.multiplier),) if rest.zone and not rest.foul else ()
