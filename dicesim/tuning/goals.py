"""The goals of a board or a game, the measures that they name, and how far they are missed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import tomlkit
from numpy.typing import NDArray

from dicesim import stats
from dicesim.batch.comparison import Change, MeasureLimits, Measures, changes
from dicesim.board import Board
from dicesim.board.toml.hand_files import hand_settings
from dicesim.board.toml.schema import Goals
from dicesim.core import defaults
from dicesim.core.errors import InputError, closest, folded_key, quoted, suggestion
from dicesim.core.files import PathLike
from dicesim.core.parsing import Setting
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike, load_game_file, player_kinds
from dicesim.host.match_columns import MEASURES
from dicesim.host.match_summary import limits_of, measures_in
from dicesim.host.seats import parse_seats
from dicesim.runs.summary import points_limits
from dicesim.stats import COUNT, Estimate
from dicesim.tables.columns import Table

MEAN_POINTS, MISS_RATE, SKILL_GAP = "mean points", "miss rate", "skill gap"
EXPERT_WINS = "expert wins"
# The measures of games, by their keys in [goals]. Any other goes by its key.
GAME_MEASURES = {
    "rounds": "rounds",
    "comebacks": "comebacks",
    "first_player_wins": "first player wins",
    "margin": "margin",
    "knock_offs": "knock-offs",
    "lead_changes": "lead changes",
    "expert_wins": EXPERT_WINS,
}
_SHARES = (MISS_RATE, "comebacks", "first player wins", EXPERT_WINS, "ties", "losses", "unfinished")

# Between a measure that is a word, and the word whose share is meant, as a comparison of matches writes it.
_BEFORE_A_WORD = ": "

GoalVerdict = Literal["reached", "within sampling error", "NOT reached"]
Measured = dict[str, Estimate]


def worst_verdict(verdicts: Iterable[GoalVerdict]) -> GoalVerdict:
    return max(verdicts, key=get_args(GoalVerdict).index)


def share_of(zone: str) -> str:
    return f"share of {zone}"


def is_of_a_zone(measure: str) -> bool:
    return measure.startswith(share_of(""))


def is_share(measure: str) -> bool:
    """By its name, which does not tell whether the rules record it as True or False."""
    return measure in _SHARES or is_of_a_zone(measure) or _BEFORE_A_WORD in measure


def tolerance(measure: str, near: float) -> float:
    """A difference too small to feel in play. What the rules record may be on any scale."""
    if is_share(measure):
        return min(0.02, max(near / 5, 0.004))
    return max(abs(near) / 20, 0.25 if measure in (MEAN_POINTS, SKILL_GAP, *GAME_MEASURES.values()) else 0.01)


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
        low, high = self.bounds
        if low <= found.value <= high:
            return "reached"
        # One game has no interval, and so rules nothing out.
        overlaps = found.low is None or found.high is None or (found.low <= high and found.high >= low)
        return "within sampling error" if overlaps else "NOT reached"

    def worst(self, found: Iterable[Estimate]) -> Estimate:
        """The one that is furthest outside the bounds, or else nearest to an end that it could pass."""
        low, high = self.bounds
        if is_share(self.measure):
            low, high = low if low > 0 else -1, high if high < 1 else 2
        return max(found, key=lambda each: max(low - each.value, each.value - high))

    def miss(self, value: float) -> float:
        """In tolerances, from well inside the bounds, so that a winner is still inside on fresh throws."""
        low, high = self.bounds
        most = (high - low) * 3 / 8
        # No share goes below 0 or above 1, so those ends need no room.
        low += min(self.tolerance(low), most) * (low != 0)
        high -= min(self.tolerance(high), most) * (high != 1 or not is_share(self.measure))
        return max(0, (low - value) / self.tolerance(low), (value - high) / self.tolerance(high))


def goals_of(game: GameFile) -> list[Goal]:
    return game_goals_of(game) + throw_goals_of(game)


def game_goals_of(game: GameFile) -> list[Goal]:
    return _goals({GAME_MEASURES.get(key, key): ends for key, ends in _game_ranges(game).items()})


def _game_ranges(game: GameFile) -> dict[str, tuple[float, float]]:
    found: dict[str, tuple[float, float]] = {}
    for key, goal in game.goals.of_games().items():
        if isinstance(goal, dict):
            found |= {key + _BEFORE_A_WORD + word: ends for word, ends in goal.items()}
        else:
            found[key] = goal
    return found


def needs_games(game: GameFile) -> bool:
    """Whether single throws are not enough to measure it."""
    return game.has_rules or bool(game_goals_of(game))


def throw_goals_of(game: GameFile) -> list[Goal]:
    given = game.goals
    ranges = {
        MEAN_POINTS: given.mean_points,
        **{share_of(zone): ends for zone, ends in given.share.items()},
        MISS_RATE: given.miss_rate,
        SKILL_GAP: given.skill_gap,
    }
    return _goals(ranges)


def _goals(ranges: Mapping[str, tuple[float, float] | None]) -> list[Goal]:
    return [Goal(measure, min(ends), max(ends)) for measure, ends in ranges.items() if ends]


def hands_for(goals: Goals) -> list[str]:
    """The hand to judge by comes first."""
    rivals = ("expert", "novice") if goals.skill_gap else ()
    return list(dict.fromkeys((goals.hand or defaults.HAND, *rivals)))


class Sampled(NamedTuple):
    """Some measures, throw by throw or game by game."""

    measures: Measures
    limits: MeasureLimits

    def estimates(self) -> Measured:
        measures, limits = self
        return {name: stats.estimate(each, limits.get(name, COUNT)) for name, each in measures.items()}

    def changes_to(self, after: "Sampled") -> list[Change]:
        return changes(self.measures, after.measures, paired=True, limits=(self.limits, after.limits))


NOT_SAMPLED = Sampled({}, {})


def throw_samples(board: Board, tables: Mapping[str, Table]) -> Sampled:
    """From each hand's throws."""
    table, points = tables[hands_for(board.goals)[0]], points_limits(board)
    zones = dict.fromkeys(part.zone for part in board.parts if part.zone)
    found = {
        MEAN_POINTS: table["points"],
        **{share_of(zone): table["zone"] == zone for zone in zones},
        MISS_RATE: table["zone"] == "",
    }
    if board.goals.skill_gap:
        found[SKILL_GAP] = tables["expert"]["points"] - tables["novice"]["points"]
    return Sampled(found, {MEAN_POINTS: points, SKILL_GAP: points.less(points)})


def game_samples(game: GameFile, players: int, games: Table, duels: Table | None = None) -> Sampled:
    """Of the measures that every game has, those that say little are left out unless they have goals."""
    found = {folded_key(name): each for name, each in measures_in(games).items() if len(each)}
    limits, goals = limits_of(found, game.played().fixed_measures(), game.boards), _game_ranges(game)
    if duels:
        found["expert_wins"] = duels["winner"] == 0
    found |= {key: _word_samples(game, key, games, found) for key in goals if key not in found}
    if over := [key for key, ends in goals.items() if found[key].dtype == bool and max(ends) > 1]:
        raise InputError(f"the goal {quoted(over[0])} is a share. Give it from 0 to 1, as in [0.5, 0.8].")
    usual = ["rounds", *list(GAME_MEASURES) * (players > 1), *["top_score", "losses"] * game.code.is_own]
    keys = [*usual, *goals, *(key for key in found if key not in MEASURES)]
    names = {GAME_MEASURES.get(key, key): key for key in keys if key in found}
    measures = {name: found[key] for name, key in names.items()}
    return Sampled(measures, {name: limits.get(key, COUNT) for name, key in names.items()})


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
    for goal in goals:
        each = found[goal.measure]
        if not optimism or each.low is None or each.high is None:
            total += goal.miss(each.value) ** 2
        elif optimism > 0:
            total += goal.miss(min(max((goal.low + goal.high) / 2, each.low), each.high)) ** 2
        else:
            total += max(goal.miss(each.low), goal.miss(each.high)) ** 2
    return float(total**0.5)


def game_to_judge(board: GameLike, rules: RulesLike | None, hand: PathLike | None) -> GameFile:
    """`hand`, which may be a hand file, makes its single throws and takes every seat in its games."""
    game = load_game_file(board, rules=rules)
    if hand is None:
        return game
    game.some_boards()
    [name], of_file = hand_settings([hand], game.params)
    settings: dict[str, Setting] = {**of_file, "goals.hand": name}
    if needs_games(game):
        seats = parse_seats(game.goals.players or game.usual_players, player_kinds(game.code, game.boards))
        settings["goals.players"] = [name + "".join(seat.kind.partition("+")[1:]) for seat in seats]
    return load_game_file(game, settings)
