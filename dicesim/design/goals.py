"""The goals of a board or a game, the measures that they name, and how far they are missed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal, get_args

import numpy as np
import tomlkit
from numpy.typing import NDArray

from dicesim.batch.runs.summary import points_limits
from dicesim.batch.runs.towers import can_be_read, tower_endings
from dicesim.batch.tables.columns import Table
from dicesim.core import defaults, stats
from dicesim.core.errors import InputError, closest, folded_key, quoted, suggestion, warn
from dicesim.core.files import PathLike
from dicesim.core.stats import COUNT, Change, Estimate, MeasureLimits, Measures, Share, changes, form_of
from dicesim.core.units import Setting
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike, load_game_file, player_kinds
from dicesim.host.matches.columns import MEASURES
from dicesim.host.matches.match import Match
from dicesim.host.matches.summary import OF_A_CONTEST, MatchCounts
from dicesim.host.seats import parse_seats
from dicesim.model import Board
from dicesim.model.board_file.hand_files import hand_settings
from dicesim.model.board_file.schema import Goals, Ranges
from dicesim.reports.text_tables import TextTable, table_text

MEAN_POINTS, MISS_RATE, _SKILL_GAP = "mean points", "miss rate", "skill gap"
STUCK_RATE, ESCAPE_RATE, FACE_MEMORY = "stuck rate", "escape rate", "face memory"
_EXPERT_WINS, _RAREST_ZONE = "expert wins", "rarest zone"
# The measures of games, by their keys in [goals]. Any other goes by its key.
_GAME_MEASURES = {
    "rounds": "rounds",
    "comebacks": "comebacks",
    "first_player_wins": "first player wins",
    "margin": "margin",
    "knock_offs": "knock-offs",
    "lead_changes": "lead changes",
    "expert_wins": _EXPERT_WINS,
}
_SHARES = (
    MISS_RATE,
    STUCK_RATE,
    ESCAPE_RATE,
    FACE_MEMORY,
    _RAREST_ZONE,
    _EXPERT_WINS,
    "comebacks",
    "first player wins",
    "ties",
    "losses",
    "unfinished",
)
# What a measure's name gains from the number of its board.
_BOARD = re.compile(r" on board \d+$")

# Between a measure that is a word, and the word whose share is meant, as a comparison of matches writes it.
_BEFORE_A_WORD = ": "

# A robust search has each measure at its worst, and under this prefix as the file gives it. A miss of that
# counts so many times over, so that no goal is given up at this table to come nearer to one at another.
NOMINAL, _FIRST = "nominal ", 10

_UNKNOWN = Share(0, 0, 1, 0)  # of the throws at a board that no game reached

GoalVerdict = Literal["reached", "within sampling error", "NOT reached"]
Measured = dict[str, Estimate]


def worst_verdict(verdicts: Iterable[GoalVerdict]) -> GoalVerdict:
    return max(verdicts, key=get_args(GoalVerdict).index)


def share_of(zone: str) -> str:
    return f"share of {zone}"


def is_of_a_zone(measure: str) -> bool:
    return measure.startswith(share_of(""))


def goal_key(measure: str) -> tuple[str, ...]:
    """Where under [goals] a file with one board has the goal for it."""
    if is_of_a_zone(measure):
        return "share", measure.removeprefix(share_of(""))
    if measure == _played(1):
        return ("board_played",)
    key, *word = measure.split(_BEFORE_A_WORD, 1)
    return folded_key(key), *word


def _played(number: int) -> str:
    return f"board {number} played"


def _on_board(game: GameFile, measure: str, number: int) -> str:
    return f"{measure} on board {number}" if len(game.numbered_boards) > 1 else measure


def is_share(measure: str) -> bool:
    """By its name, which does not tell whether the rules record it as True or False."""
    is_of_play = re.fullmatch(r"board \d+ played", measure) or _BEFORE_A_WORD in measure
    return bool(is_of_play) or _BOARD.sub("", measure) in _SHARES or is_of_a_zone(measure)


def tolerance(measure: str, near: float) -> float:
    """A difference too small to feel in play. What the rules record may be on any scale."""
    if is_share(measure):
        return min(0.02, max(near / 5, 0.004))
    is_ours = _BOARD.sub("", measure) in (MEAN_POINTS, _SKILL_GAP, *_GAME_MEASURES.values())
    return max(abs(near) / 20, 0.25 if is_ours else 0.01)


@dataclass(frozen=True)
class Goal:
    measure: str
    low: float
    high: float  # the same as `low` for a single value

    def text(self, form: str) -> str:
        return " to ".join(f"{end:{form}}" for end in dict.fromkeys((self.low, self.high)))

    def tolerance(self, near: float) -> float:
        return tolerance(self.measure, near)

    @property
    def bounds(self) -> tuple[float, float]:
        """What counts as reached."""
        leeway = self.tolerance(self.low) if self.low == self.high else 0
        return self.low - leeway, self.high + leeway

    def verdict(self, found: Estimate) -> GoalVerdict:
        """By the whole interval, so that neither "reached" nor its opposite rests on luck."""
        low, high = self.bounds
        if found.low is None or found.high is None:  # one game has none
            return "within sampling error"
        if low <= found.low and found.high <= high:
            return "reached"
        return "within sampling error" if found.low <= high and found.high >= low else "NOT reached"

    def worst(self, found: Iterable[Estimate]) -> Estimate:
        """The one that is furthest outside the bounds, or else nearest to an end that it could pass."""
        low, high = self.bounds
        if is_share(self.measure):
            low, high = low if low > 0 else -1, high if high < 1 else 2
        return max(found, key=lambda each: max(low - each.value, each.value - high))

    def miss(self, value: float, of_a_share: bool = False) -> float:
        """In tolerances, from well inside the bounds, so that a winner is still inside on fresh throws."""
        low, high = self.bounds
        most = (high - low) * 3 / 8
        # No share goes below 0 or above 1, so those ends need no room.
        low += min(self.tolerance(low), most) * (low != 0)
        high -= min(self.tolerance(high), most) * (high != 1 or not of_a_share)
        return max(0, (low - value) / self.tolerance(low), (value - high) / self.tolerance(high))


def overall_verdict(goals: Iterable[Goal], found: Measured) -> GoalVerdict:
    return worst_verdict(goal.verdict(found[goal.measure]) for goal in goals)


def goals_of(game: GameFile) -> list[Goal]:
    def on(number: int, goal: Ranges | None) -> tuple[float, float] | None:
        return goal.get(str(number)) if isinstance(goal, dict) else goal

    given, boards = game.goals, game.numbered_boards
    ranges: dict[str, tuple[float, float] | None] = {
        **{_GAME_MEASURES.get(key, key): ends for key, ends in _game_ranges(game).items()},
        **{_played(number): on(number, given.board_played) for number in boards},
        _RAREST_ZONE: given.rarest_zone,
        **{key.replace("_", " "): ends for key, ends in given.of_a_tower().items()},
    }
    for number, board in boards.items():
        of_board = {
            MEAN_POINTS: on(number, given.mean_points),
            **{share_of(zone): ends for zone, ends in given.share.items() if zone in _zone_names(board)},
            MISS_RATE: on(number, given.miss_rate),
            _SKILL_GAP: on(number, given.skill_gap),
        }
        ranges |= {_on_board(game, measure, number): ends for measure, ends in of_board.items()}
    return [Goal(measure, min(ends), max(ends)) for measure, ends in ranges.items() if ends]


def _zone_names(board: Board) -> list[str]:
    return list(dict.fromkeys(part.zone for part in board.parts if part.zone))


def _game_ranges(game: GameFile) -> dict[str, tuple[float, float]]:
    found: dict[str, tuple[float, float]] = {}
    for key, goal in game.goals.of_games().items():
        if isinstance(goal, dict):
            found |= {key + _BEFORE_A_WORD + word: ends for word, ends in goal.items()}
        else:
            found[key] = goal
    return found


def hands_for(goals: Goals) -> list[str]:
    """The hand to judge by comes first."""
    rivals = ("expert", "novice") if goals.skill_gap else ()
    return list(dict.fromkeys((goals.hand or defaults.HAND, *rivals)))


def lineups_for(game: GameFile) -> dict[str, Sequence[str]]:
    """The players of each match that its goals need."""
    found: dict[str, Sequence[str]] = {"usual": game.goal_players}
    if game.goals.expert_wins:
        found["duel"] = game.duel
    if game.goals.skill_gap:
        found |= {hand: _players_with(game, hand) for hand in ("expert", "novice")}
    return found


def _goal_kinds(game: GameFile) -> list[str]:
    """Its `goal_players`, as a match's seats spell them."""
    return [seat.kind for seat in parse_seats(game.goal_players, player_kinds(game.code, game.boards))]


def _players_with(game: GameFile, hand: str) -> list[str]:
    """They keep their bots."""
    return [hand + "".join(kind.partition("+")[1:]) for kind in _goal_kinds(game)]


@dataclass(frozen=True)
class Sampled:
    """Some measures, throw by throw or game by game."""

    measures: Measures
    limits: MeasureLimits
    of_dice: Measured = field(default_factory=dict)  # those that only counts of dice give
    warnings: Sequence[str] = ()  # about the intervals

    def estimates(self) -> Measured:
        found = {
            name: stats.estimate(each, self.limits.get(name, COUNT)) for name, each in self.measures.items()
        }
        return found | self.of_dice

    def changes_to(self, after: "Sampled") -> list[Change]:
        pairs = ((name, old, after.of_dice[name]) for name, old in self.of_dice.items())
        unpaired = [Change(name, old, new, stats.separate_difference(old, new)) for name, old, new in pairs]
        return changes(self.measures, after.measures, True, (self.limits, after.limits)) + unpaired


NOT_SAMPLED = Sampled({}, {})


def throw_samples(board: Board, tables: Mapping[str, Table]) -> Sampled:
    """From each hand's throws."""
    table, points = tables[hands_for(board.goals)[0]], points_limits(board)
    found = {
        MEAN_POINTS: table["points"],
        **{share_of(zone): table["zone"] == zone for zone in _zone_names(board)},
        MISS_RATE: table["zone"] == "",
    }
    if board.goals.skill_gap:
        found[_SKILL_GAP] = tables["expert"]["points"] - tables["novice"]["points"]
    if ended := tower_endings(table):
        found |= {STUCK_RATE: ended["stuck"], ESCAPE_RATE: ended["escaped"]}
    memory = Measured()
    if board.goals.face_up:
        faces = np.bincount(table["face"][can_be_read(table)], minlength=board.die.sides + 1)[1:]
        memory[FACE_MEMORY] = stats.unevenness(faces)
    return Sampled(found, {MEAN_POINTS: points, _SKILL_GAP: points.less(points)}, memory)


def game_samples(game: GameFile, matches: Mapping[str, MatchCounts]) -> Sampled:
    """From the matches of `lineups_for`. Measures that say little are left out unless they have goals."""
    counts, goals = matches["usual"], _game_ranges(game)
    games, limits = counts.games, {folded_key(name): each for name, each in counts.limits.items()}
    found = {folded_key(name): each for name, each in counts.measures.items() if len(each)}
    if "duel" in matches:
        found["expert_wins"] = matches["duel"].games["winner"] == 0
    else:
        goals.pop("expert_wins", None)
    found |= {key: _word_samples(game, key, games, found) for key in goals if key not in found}
    if over := [key for key, ends in goals.items() if found[key].dtype == bool and max(ends) > 1]:
        raise InputError(f"the goal {quoted(over[0])} is a share. Give it from 0 to 1, as in [0.5, 0.8].")
    usual = list(_GAME_MEASURES) if len(game.goal_players) > 1 else ["rounds"]
    if usual[1:] and not counts.is_a_contest:
        usual = [key for key in (*usual, "ties") if key not in OF_A_CONTEST]
    usual += ["top_score", "losses"] * game.code.is_own
    keys = [*usual, *goals, *(key for key in found if key not in MEASURES)]
    names = {_GAME_MEASURES.get(key, key): key for key in keys if key in found}
    measures = {name: found[key] for name, key in names.items()}
    for number in game.numbered_boards if game.goals.board_played else ():
        measures[_played(number)] = counts.played(counts.numbers_of(number))
    limits = {name: limits.get(key, COUNT) for name, key in names.items()}
    return Sampled(measures, limits, *_of_dice(game, matches))


def _of_dice(game: GameFile, matches: Mapping[str, MatchCounts]) -> tuple[Measured, list[str]]:
    """The figures of a match's tables of boards and zones, and their warnings."""
    found, every_zone, doubts = Measured(), list[Share](), list[str]()
    for number, board in game.numbered_boards.items():
        throws = {name: counts.throws_at(number) for name, counts in matches.items()}
        points = {
            name: each.mean_points if each else Estimate(0, None, None) for name, each in throws.items()
        }
        usual, of_board = throws["usual"], Measured({MEAN_POINTS: points["usual"]})
        for name in _zone_names(board):
            shares = [each.share for each in usual.zones if each.zone == name] if usual else [_UNKNOWN]
            of_board[share_of(name)] = _total(shares)
            every_zone += shares
        of_board[MISS_RATE] = usual.missed if usual else _UNKNOWN
        if "expert" in matches:
            of_board[_SKILL_GAP] = stats.separate_difference(points["novice"], points["expert"])
        found |= {_on_board(game, measure, number): each for measure, each in of_board.items()}
        doubts += usual.warnings if usual else []
    shown = {goal.measure for goal in goals_of(game)}
    if game.is_board:
        shown |= found.keys() - ([] if game.code.uses_points else [MEAN_POINTS])
    # Any zone whose interval reaches lower may really be the rarest.
    rarest = min(every_zone, key=lambda share: share.value, default=_UNKNOWN)
    found[_RAREST_ZONE] = replace(rarest, low=min((share.low or 0 for share in every_zone), default=0))
    return {measure: each for measure, each in found.items() if measure in shown}, doubts


def _total(shares: Sequence[Share]) -> Share:
    """Parts of one zone may score differently, and a match then has a row for each."""
    value, count = sum(each.value for each in shares), sum(each.count for each in shares)
    low, high = sum(each.low or 0 for each in shares), sum(each.high or 0 for each in shares)
    return Share(value, low, min(high, 1), count)


def _word_samples(game: GameFile, goal: str, games: Table, numbers: Iterable[str]) -> NDArray[Any]:
    """Whether each game recorded the word that a goal names. A goal that names nothing is refused."""
    key, _, word = goal.partition(_BEFORE_A_WORD)
    words = {folded_key(name): each for name, each in games.items() if each.dtype == object}
    seen = sorted(set(words.get(key, ())) - {""})
    if not (word and seen):
        fix = suggestion(key, words if word else numbers)
        if seen or key in numbers:
            example = f"{key}.{tomlkit.key(seen[0]).as_string()}" if seen else key
            fix = f"It is a {'word' if seen else 'number'}, so write, say: {example} = [0.1, 0.3]"
        kind = "word" if word else "number"
        raise InputError(f"no game recorded a {kind} for {quoted(key)}, which [goals] names. {fix}")
    if _is_a_slip(folded_key(word), list(map(folded_key, seen)), game.code.source):
        problem = f"no game recorded {quoted(word)} for {quoted(key)}, which [goals] names"
        raise InputError(f"{problem}. {suggestion(word, seen)}")
    return np.isin(words[key], [each for each in seen if folded_key(each) == folded_key(word)])


def _is_a_slip(word: str, seen: Sequence[str], python: str) -> bool:
    """A word that no game recorded may just be rare, and rules may build theirs, as in "round 7"."""
    written = set(map(folded_key, re.findall(r"""(?<=["'])[^"'\n]+(?=["'])""", python)))
    if word in seen or word in written:
        return False
    return written.issuperset(seen) or bool(closest(word, seen, cutoff=0.75) and not re.search(r"\d", word))


def cost(goals: Sequence[Goal], found: Measured, optimism: Literal[-1, 0, 1] = 0) -> float:
    """0 if every goal is met. An `optimism` of 1 takes each interval at its best, and -1 at its worst."""
    total = 0.0
    for goal, (prefix, weight) in product(goals, (("", 1), (NOMINAL, _FIRST))):
        if (each := found.get(prefix + goal.measure)) is None:
            continue
        if not optimism or each.low is None or each.high is None:
            values = [each.value]
        elif optimism > 0:
            values = [min(max((goal.low + goal.high) / 2, each.low), each.high)]
        else:
            values = [each.low, each.high]
        total += (weight * max(goal.miss(value, isinstance(each, Share)) for value in values)) ** 2
    return float(total**0.5)


def game_to_judge(board: GameLike, rules: RulesLike | None, hand: PathLike | None) -> GameFile:
    """`hand`, which may be a hand file, makes its single throws and takes every seat in its games."""
    game = load_game_file(board, rules=rules)
    if hand is not None:
        game.some_boards()
        [name], of_file = hand_settings([hand], game.params)
        settings: dict[str, Setting] = {**of_file, "goals.hand": name}
        if game.goals.players:
            settings["goals.players"] = _players_with(game, name)
        game = load_game_file(game, settings)
    if game.is_played and (unused := _keys_for_single_throws(game)):
        doubt = f"the goals of {game.name} are measured in games, which do not use their {', '.join(unused)}."
        warn(f"{doubt} Bots have their own hands and aims.")
    return game


def _keys_for_single_throws(game: GameFile) -> list[str]:
    keys = [key for key, value in game.goals.throw.items() if value is not None]
    hands = (kind.partition("+")[0] for kind in _goal_kinds(game))
    return keys + ["hand"] * bool(game.goals.hand and game.goals.hand not in hands)


# --- A game's goals beside the figures of one of its matches, as text and as JSON.


def goals_shown(game: GameFile, match: Match) -> tuple[str, dict[str, Any]]:
    """Nothing, unless the match is one by which `tune` would judge them."""
    goals, kinds = goals_of(game), [seat.kind for seat in match.settings.seats]
    if not (goals and game.is_played and kinds == _goal_kinds(game)):
        return "", {}
    try:
        found = game_samples(game, {"usual": match.counts}).estimates()
    except InputError as error:  # the match itself is sound
        warn(f"the goals are not shown, as {error}")
        return "", {}
    rows, document = [], {}
    for goal in goals:
        each = found.get(goal.measure)
        form = form_of(each) if each else ".1%" if is_share(goal.measure) else ".2f"
        verdict = goal.verdict(each) if each else None
        figure = each.formatted(form) if each else ""
        rows.append((goal.measure, goal.text(form), figure, verdict or "needs other players"))
        document[goal.measure] = {"wanted": goal.bounds, "measured": each, "verdict": verdict}
    return table_text(TextTable(("Goal", "Wanted", "Measured", "Result"), rows)), {"goals": document}
