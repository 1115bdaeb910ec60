"""The label over a die that has stopped: what it scores, or why it does not."""

from dicesim.board import Board
from dicesim.core.arrays import Track
from dicesim.games.dice_attack.commentary import points_text
from dicesim.games.dice_attack.record import Resting
from dicesim.playback.frame import Label, LitZones
from dicesim.scoring.near_misses import near_miss


def label_for(board: Board, index: int, rest: Resting, track: Track, may_reroll: bool = False) -> Label:
    text, notes = points_text(rest.result), []
    if rest.status == "off_table":
        notes.append("off the table")
    elif not rest.foul:
        floor = rest.multiplier if rest.zone else -1
        if zone := near_miss(board, track.position[-1], track.orientation[-1], floor):
            if rest.zone:
                notes.append(f"touching only: x{zone.multiplier}")
            else:
                text = "touching only"
    flags = {
        "trap": bool(rest.zone) and rest.multiplier == 0,
        "cocked": rest.cocked,
        "still moving": rest.status == "timed_out",
        "reroll": may_reroll,
    }
    return Label(index, text, ", ".join([*notes, *(word for word, holds in flags.items() if holds)]))


def lit_by(rest: Resting) -> LitZones:
    return ((rest.zone, rest.multiplier),) if rest.zone and not rest.foul else ()
