"""What became of a die: in a sentence, on its label and on its badge."""

from collections.abc import Sequence

import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Track
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.zones import Zone, zones_of
from dicesim.scoring.contacts import TOUCH_TOLERANCE
from dicesim.scoring.scores import BLANK, RestingDie, face_text, points_for
from dicesim.scoring.stuck import where_stuck
from dicesim.viewer.playback.frame import Badge, Label, LitZones

VERBS = {"flick": "flicks", "roll": "rolls", "toss": "tosses", "drop": "drops"}


def rest_sentence(subject: str, board: Board, rest: RestingDie, has_points: bool = True) -> str:
    """Such as "Red's die shows 12 on the ring, and scores 24 points." for the subject "Red's die"."""
    face = face_text(board.dice[rest.kind], rest)
    if rest.status == "off_table":
        return f"{subject} falls off the table."
    if part := where_stuck(board, rest):
        return f"{subject} is stuck in the {part}, {rest.position_mm[2]:.0f} mm above the table."
    if rest.zone and not has_points:
        return f"{subject} {'stops' if face == BLANK else f'shows {face}'} on the {rest.zone}."
    if not has_points and len(names := {zone.name for zone in zones_of(board)}) == 1:
        return f"{subject} stops outside the {names.pop()}."
    if rest.foul:
        return f"{subject} is a foul, as it touched the board before the launch zone."
    if rest.is_trapped:
        return f"{subject} is trapped in the {rest.zone}, and scores nothing."
    if rest.zone:
        points = f"{'loses' if rest.points < 0 else 'scores'} {points_in_words(abs(rest.points))}"
        return f"{subject} shows {face} on the {rest.zone}, and {points}."
    return f"{subject} {_miss(board, rest)}."


def handful_sentence(subject: str, board: Board, rests: Sequence[RestingDie], has_points: bool) -> str:
    """Such as "Red's dice show 2, 5 and 5, and 1 misses." for the subject "Red's dice"."""
    counted = [rest for rest in rests if rest.zone or (rest.face and not zones_of(board))]
    if not counted:
        return f"{subject} all miss."
    words = f"{subject} show {listed([face_text(board.dice[rest.kind], rest) for rest in counted])}"
    if has_points:
        words += f", for {points_in_words(sum(rest.points for rest in counted))}"
    missed = len(rests) - len(counted)
    return f"{words}, and {missed} {'misses' if missed == 1 else 'miss'}." if missed else f"{words}."


def number_text(number: float, sign: str = "") -> str:
    """With up to two decimals. Adding 0 turns -0 into 0."""
    return f"{round(number, 2) + 0:{sign}.2f}".rstrip("0").rstrip(".")


def points_in_words(points: float, words: Sequence[str] = ("point", "points")) -> str:
    return f"{number_text(points, ',')} {words[abs(points) != 1]}"


def upper_first(text: str) -> str:
    """To begin a sentence. A player's name stays as it was typed."""
    return f"T{text[1:]}" if text.startswith("the ") else text


def listed(names: Sequence[str]) -> str:
    """Such as "Red, Blue and Yellow"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _miss(board: Board, rest: RestingDie) -> str:
    if rest.on_launch_zone:
        return "stops on the launch zone"
    if not (board.parts and board.launch_zone.styles):
        return "stops on no zone"
    as_thrown = board.launch_zone.in_own_axes
    corners = as_thrown(shapely.get_coordinates([part.outline for part in board.parts]))
    (left, near), (right, far) = corners.min(axis=0), corners.max(axis=0)
    x, y = as_thrown(rest.position_mm[:2]) * MM
    misses = {
        "stops short of the board": y < near,
        "overshoots the board": y > far,
        "goes wide on the left": x < left,
        "goes wide on the right": x > right,
    }
    return next((words for words, holds in misses.items() if holds), "stops on no zone")


def label_for(board: Board, index: int, rest: RestingDie, track: Track, has_points: bool = True) -> Label:
    oddities = [f"stuck in the {part}"] if (part := where_stuck(board, rest)) else rest.oddities()
    if not has_points:
        face = face_text(board.dice[rest.kind], rest) if rest.face else "off the table"
        return Label(index, face, ", ".join(oddities))
    text, notes = rest.points_text(), []
    if rest.status == "off_table":
        notes.append("off the table")
    elif not rest.foul and (zone := _near_miss(board, rest, track)):
        if rest.zone:
            notes.append(f"touching only: {zone.key.scoring}")
        else:
            text = "touching only"
    if rest.is_trapped:
        notes.append("trap")
    notes += oddities
    return Label(index, text, ", ".join(notes))


def badge_for(board: Board, index: int, rest: RestingDie) -> Badge:
    """A die that scores nothing has a word for why, as "1 0" would be read as ten."""
    why_not = "foul" if rest.foul else "trap" if rest.is_trapped else "" if rest.zone else "miss"
    return Badge(index, face_text(board.dice[rest.kind], rest), why_not or f"{rest.points:+}")


def lit_by(rest: RestingDie) -> LitZones:
    return (rest.zone_key,) if rest.zone and not rest.foul else ()


def _near_miss(board: Board, rest: RestingDie, track: Track) -> Zone | None:
    """The best zone that the die touches or overhangs, seen from above, if that is better than its own."""

    def points_on(zone: Zone) -> int:
        return points_for(rest.value, zone.multiplier, False, zone.bonus)

    die = board.dice[rest.kind]
    corners = die.core @ rotations.matrices(track.orientation[-1]).T + track.position[-1]
    silhouette = shapely.multipoints(corners[:, :2]).convex_hull
    reach = die.edge_radius + TOUCH_TOLERANCE
    better = (zone for zone in zones_of(board) if not rest.zone or points_on(zone) > rest.points)
    return max(
        (zone for zone in better if zone.outline.dwithin(silhouette, reach)), key=points_on, default=None
    )
