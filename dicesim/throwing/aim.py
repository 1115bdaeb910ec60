"""A hand's best aim on a board, be it shipped, cached or searched for, and a quick aim for a lying die.

Those of our hands at our boards are found beforehand. `python .ci/aims.py` rewrites their file.
"""

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.core.cache import cache_folder, keep
from dicesim.core.errors import InputError, quoted, warn
from dicesim.core.files import read_text, shipped
from dicesim.core.progress import Progress, silent
from dicesim.core.units import MM
from dicesim.model import Board, read_board
from dicesim.model.board_file.document import Document
from dicesim.model.board_file.reading import load_quietly, shipped_boards, shipped_games
from dicesim.model.dice import Die
from dicesim.model.launch_zones import Style
from dicesim.model.materials import Material
from dicesim.model.outlines import rect
from dicesim.model.towers import tower_mouth
from dicesim.model.zones import zones_of
from dicesim.physics import Physics
from dicesim.throwing.aim_search import FULL, REACH, Effort, adapt_aim, search_aim
from dicesim.throwing.aim_space import SAME_PLACE, first_alike, moved_aim, moved_point
from dicesim.throwing.hands import HANDS, Aim, AimConstraints, Hand
from dicesim.throwing.launches import Aims, check_aim, launch_each, usual_start
from dicesim.throwing.starts import Point, check_start, part_beneath

FILE = shipped("boards") / "aims.json"

# Tuning searches hundreds of boards that are never seen again.
_MOST_ENTRIES = 2000
# An entry of the cache goes by the code that made it: this layer and all below it...
_SOURCES = ("core", "model", "physics", "scoring", "throwing")
# ...and the libraries whose arithmetic can change the last bits of a throw, and so where a search ends.
_LIBRARIES = ("numba", "numpy", "scipy", "shapely", "trimesh")


class NoAimError(InputError):
    """The search found no throw that scores, or that stops near its target."""


def find_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints | None = None,
    progress: Progress = silent,
    effort: Effort = FULL,
    near: Aim | None = None,
) -> Aim:
    """Fill in what `constraints` leave open: to stop at their target if they have one, or to score most.

    `near` is the aim that suits a board or a hand that is much the same. Only its speed and push then change.
    Our hands' aims at our boards are shipped, and take no effort.
    """
    board.check_launch_zone()
    constraints = constraints or AimConstraints()
    styles = constraints.styles(board)
    if board.fouls and styles == ("drop",):
        _warn_of_fouls(board.name, "drop")
        board = replace(board, fouls=False)
    if styles == ("drop",) and not constraints.target and (mouth := tower_mouth(board)):
        constraints = replace(constraints, target=mouth.at)  # the best aim would only go round the tower
    if constraints.target and (constraints.speed or styles == ("drop",)):
        style = "flick" if "flick" in styles else styles[0]
        aim = Aim(
            style, constraints.target, constraints.speed or 0, constraints.push or 0.0, constraints.start
        )
        check_aim(board, replace(aim, start=aim.start or usual_start(board, style)))
        return aim
    if constraints.start:
        for style in styles:
            check_start(board, constraints.start, style)

    if found := _best_aim(board, hand, constraints, progress, effort, near):
        return found
    # Where dice are flicked or rolled along the table, it is not the rule that keeps them from scoring.
    may_foul = "flick" not in styles or "toss" in styles or "drop" in styles
    if board.fouls and may_foul and not constraints.target:
        lenient = replace(board, fouls=False)
        if found := _best_aim(lenient, hand, constraints, progress, effort, near):
            _warn_of_fouls(board.name, found.style)
            return found
    raise NoAimError(f"{board.name}: {_fault(board, hand, constraints)}")


def _best_aim(
    board: Board,
    hand: Hand,
    constraints: AimConstraints,
    progress: Progress,
    effort: Effort,
    near: Aim | None,
) -> Aim | None:
    def search() -> Aim | None:
        if near:
            return adapt_aim(board, hand, constraints, near, effort)
        return search_aim(board, hand, constraints, effort, progress)

    # Seats from which the board looks alike share one search, so that none is luckier than another.
    if (first := first_alike(board)) is not board and not constraints.start:
        zone, source, target = board.launch_zone, first.launch_zone, constraints.target
        if not target or math.dist(target, moved_point(target, zone, source)) < SAME_PLACE:
            aim = _best_aim(first, hand, constraints, progress, effort, near and moved_aim(near, zone, first))
            aim = aim and moved_aim(aim, source, board)
            return aim and replace(aim, target=target or aim.target)
    is_plain = replace(constraints, style=None) == AimConstraints() and not near
    is_plain &= constraints.styles(board) == board.launch_zone.styles
    if is_plain and (aim := shipped_aim(board, hand)):
        return aim
    return _cached_aim(entry_path(board, hand, constraints, effort, near), search)


@cache  # each hand and each seat asks for an aim
def _warn_of_fouls(name: str, style: Style) -> None:
    doubt = (
        f"{name}: every {style} that could score is a foul under the rule of Dice Attack!, as it touches the "
        "board before a launch zone. It is aimed as if that were allowed. "
        "To lift the rule, use `params=` rules.fouls=false."
    )
    warn(doubt)


def _fault(board: Board, hand: Hand, constraints: AimConstraints) -> str:
    tried = f"no throw that the search tried with the hand {quoted(hand.name)}"
    if constraints.target:
        x, y = (each / MM for each in constraints.target)
        fault = f"{tried} stopped within {(REACH + board.die.radius) / MM:.0f} mm of {x:g},{y:g}"
        fix = "Aim at a place that a die can reach, or give a speed too."
    else:
        fault = f"{tried} scored"
        fix = "Bring a zone nearer, widen it or clear the way to it."
    if replace(constraints, target=None) != AimConstraints():
        fix += " Or leave out the style, speed, push or start that you gave."
    return f"{fault}. {fix}"


def entry_path(
    board: Board, hand: Hand, constraints: AimConstraints, effort: Effort, near: Aim | None = None
) -> Path:
    traits = [float(trait) for trait in astuple(hand)[1:]]  # not its name, and 25 is 25.0
    key = repr((_code_digest(), board.digest, traits, constraints, effort, near))
    return cache_folder() / "aims" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _cached_aim(path: Path, search: Callable[[], Aim | None]) -> Aim | None:
    """What `search` gave before, even if that was nothing. If the entry is missing or damaged, it is run."""
    with suppress(OSError, ValueError, TypeError):
        fields = json.loads(path.read_bytes())
        return None if fields is None else _from_json(fields)
    aim = search()
    keep(path, json.dumps(aim and astuple(aim)).encode(), _MOST_ENTRIES)
    return aim


def _from_json(fields: list[Any]) -> Aim:
    style, target, speed, push, start = fields
    return Aim(style, target, speed, push, start)


@cache  # it reads many files
def _code_digest() -> str:
    """So that a stale entry is never used, even in a checkout."""
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for folder in _SOURCES:
        if not (sources := sorted((Path(__file__).parents[1] / folder).rglob("*.py"))):
            raise FileNotFoundError(f"dicesim has no folder {folder}")
        for source in sources:
            digest.update(source.read_bytes())
    return digest.hexdigest()


def shipped_aim(board: Board, hand: Hand) -> Aim | None:
    """If they play just as one of our boards and one of our hands do, whatever their names.

    Our board is read here to be compared, as the last bits of an outline may differ between machines.
    """
    kind = next((name for name, ours in HANDS.items() if replace(ours, name=hand.name) == hand), "")
    key = _key(board, kind)
    for name, entry in _entries().items():
        if key in entry and entry["parts"] == len(board.parts):
            ours = _board(_files()[name])
            if board in _uses(ours) and entry["text"] == _checksum(ours):
                return _from_json(entry[key])
    return None


def our_boards() -> dict[str, Board]:
    """All that have a zone to aim at, and somewhere to throw from."""
    drawn = (name for name, path in _files().items() if Document(read_text(path), name, {}).section("parts"))
    boards = {name: _board(_files()[name]) for name in drawn}
    return {name: board for name, board in boards.items() if any(_uses(board))}


def searched_entry(board: Board) -> dict[str, Any]:
    """What the file should hold for one of our boards."""
    aims = {
        _key(each, name): search_aim(each, hand, AimConstraints())
        for each in _uses(board)
        if first_alike(each) is each
        for name, hand in HANDS.items()
    }
    found = {key: astuple(aim) for key, aim in aims.items() if aim}
    return {"text": _checksum(board), "parts": len(board.parts), **found}


def _uses(board: Board) -> Iterator[Board]:
    """The board from each launch zone, with each kind of die that can score on it. A tower needs no aim."""
    zones = [zone for zone in board.launch_zones if zone.styles != ("drop",) or not tower_mouth(board)]
    for die in board.dice:
        if any(zone.key.scores_on_average(die) for zone in zones_of(board)):
            yield from (board.using(die.name, zone.name) for zone in zones)


def _key(board: Board, hand: str) -> str:
    """Of an aim in an entry, such as "expert" or "expert from far with king"."""
    zone = f" from {board.launch_zone.name}" if board.other_launch_zones else ""
    return hand + zone + (f" with {board.die.name}" if board.other_dice else "")


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return {name: entry for name, entry in json.loads(read_text(FILE)).items() if name in _files()}


@cache
def _files() -> dict[str, Path]:
    return shipped_boards() | shipped_games()


@cache
def _board(path: Path) -> Board:
    return load_quietly(path, {})


def _checksum(board: Board) -> str:
    """Of its text, so that an edit to one of our own files is noticed."""
    return hashlib.sha256(board.source.encode()).hexdigest()[:16]


# --- An aim for flicking a die where it lies, found with no search.

# How far a die goes is measured at these speeds, with so many flicks at each.
_SPEEDS, _FLICKS = np.geomspace(0.05, MAX_SPEED / 2, 14), 40
# To knock a die away, a flick is hard enough to go this far past it.
_FOLLOW_THROUGH = 300 * MM


def flick_toward(board: Board, start: Point, target: Point, stop: bool = True) -> Aim:
    """It stops about at `target` or, without `stop`, knocks a die that lies there well away.

    It takes the way to be clear, level, and all of the material that is at `start`.
    """
    distance = math.dist(start, target) + (0 if stop else _FOLLOW_THROUGH)
    roots = _roots_of_carries(board.die, part_beneath(board, start).material)
    return Aim("flick", target, round(float(np.interp(math.sqrt(distance), roots, _SPEEDS)), 2), start=start)


@lru_cache(maxsize=64)
def _roots_of_carries(die: Die, material: Material) -> Floats:
    """The square root of the median distance at each speed, which is nearly in proportion to that speed."""
    plain = read_board("format = 1\n[launch]\nthickness = 0")
    table = replace(plain.table, outline=rect(100, 100), material=material)
    bare = replace(plain, die=die, table=table, launch_zone=replace(plain.launch_zone, material=material))
    aims = Aims.of(bare, [Aim("flick", (0, 10), speed) for speed in _SPEEDS.repeat(_FLICKS).tolist()])
    flicks = launch_each(bare, aims, replace(HANDS["steady"], heading=0, speed=0), 0, range(len(aims)))
    carries = Physics.of(accuracy="fast").new_world(bare).throw_each(flicks).position - flicks.position
    medians = np.median(carries[:, 1].reshape(-1, _FLICKS), axis=1)
    roots: Floats = np.sqrt(np.maximum.accumulate(medians.clip(min=0)))
    return roots
