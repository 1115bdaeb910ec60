"""Playing by a ruleset. Each action takes a game and what the dice did, and returns a new game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from itertools import groupby
from typing import NamedTuple

from dicesim.core.errors import IllegalMoveError, InputError
from dicesim.games.dice_attack.ruleset import DICE_ATTACK, Ruleset
from dicesim.scoring.points import points_for

MIN_PLAYERS, MAX_PLAYERS = 2, 6
# A game with a target would go on for ever if nobody could score, or if penalties outweighed the points.
_BARREN_ROUNDS, _ROUNDS_WITHOUT_GAIN = 20, 100


class DieId(NamedTuple):
    """One of a player's dice. Both count from 0."""

    seat: int
    die: int


class Verdict(StrEnum):
    SCORES = "scores"
    TRAP = "trap"
    PENALTY = "penalty"
    FOUL = "foul"
    MISSED = "missed"


@dataclass(frozen=True)
class DieResult:
    """How a die has come to rest."""

    value: int  # of the face that it shows, even if it leans
    multiplier: int | None = None  # of the zone that it sits on, if any
    foul: bool = False  # it touched the board before it had touched the launch zone
    bonus: int = 0

    @property
    def is_on_a_zone(self) -> bool:
        return self.multiplier is not None

    @property
    def is_trapped(self) -> bool:
        return self.multiplier == self.bonus == 0

    @property
    def points(self) -> int:
        return (
            0 if self.multiplier is None else points_for(self.value, self.multiplier, self.foul, self.bonus)
        )

    @property
    def verdict(self) -> Verdict:
        if self.foul:
            return Verdict.FOUL
        if not self.is_on_a_zone:
            return Verdict.MISSED
        if self.is_trapped:
            return Verdict.TRAP
        return Verdict.PENALTY if self.points < 0 else Verdict.SCORES


class Ruling(NamedTuple):
    """How a die counts as it lies. Later dice may yet change that."""

    verdict: Verdict
    may_reroll: bool


class Phase(Enum):
    """What the game is waiting for."""

    ROLL_OFF = "a roll-off"
    THROW = "a throw"
    REROLL_CHOICE = "a reroll to be taken or declined"
    TALLY = "the round to be scored"
    OVER = "nothing, as it is over"


class GameState(NamedTuple):
    totals: tuple[int, ...]
    round: int
    board: int
    ranks: tuple[tuple[int, ...], ...]  # the order of play; seats that share a rank have yet to roll off
    extra_round: bool = False
    rolled: tuple[int, ...] = ()  # the values so far in the first shared rank's roll-off
    dice_done: int = 0
    reroll_offered: bool = False
    rerolls_taken: int = 0  # with the die whose turn it is
    winners: tuple[int, ...] = ()
    rules: Ruleset = DICE_ATTACK

    @property
    def order(self) -> tuple[int, ...]:
        return sum(self.ranks, ())

    @property
    def rolling_off(self) -> tuple[int, ...]:
        for rank in self.ranks:
            if len(rank) > 1:
                return rank
        return ()

    @property
    def phase(self) -> Phase:
        if self.winners:
            return Phase.OVER
        if self.rolling_off:
            return Phase.ROLL_OFF
        if self.reroll_offered:
            return Phase.REROLL_CHOICE
        return Phase.THROW if self.dice_done < self.rules.dice * len(self.ranks) else Phase.TALLY

    @property
    def turn(self) -> DieId:
        """The die to roll off with, to throw, or to decide about."""
        if self.phase == Phase.ROLL_OFF:
            return DieId(self.rolling_off[len(self.rolled)], 0)
        _require(self, Phase.THROW, Phase.REROLL_CHOICE)
        die, place = divmod(self.dice_done, len(self.order))
        return DieId(self.order[place], die)


def new_game(players: int = 3, rules: Ruleset = DICE_ATTACK) -> GameState:
    if not MIN_PLAYERS <= players <= MAX_PLAYERS:
        raise InputError(f"the game is for {MIN_PLAYERS} to {MAX_PLAYERS} players, not {players}.")
    return GameState(totals=(0,) * players, round=1, board=1, ranks=(tuple(range(players)),), rules=rules)


def roll_off(game: GameState, value: int) -> GameState:
    """The high roll goes first, and those still equal roll again."""
    _require(game, Phase.ROLL_OFF)
    tied, rolled = game.rolling_off, (*game.rolled, value)
    if len(rolled) < len(tied):
        return game._replace(rolled=rolled)
    place, split = game.ranks.index(tied), _ranked(dict(zip(tied, rolled, strict=True)))
    return game._replace(ranks=(*game.ranks[:place], *split, *game.ranks[place + 1 :]), rolled=())


def throw(game: GameState, result: DieResult) -> tuple[GameState, Ruling]:
    """The die whose turn it is has come to rest. One that is on no zone may go again, if it has a reroll."""
    _require(game, Phase.THROW)
    may_reroll = not result.is_on_a_zone and game.rerolls_taken < game.rules.rerolls
    after = game._replace(reroll_offered=True) if may_reroll else _next_die(game)
    return after, Ruling(_as_ruled(game, result).verdict, may_reroll)


def choose_reroll(game: GameState, take: bool) -> GameState:
    _require(game, Phase.REROLL_CHOICE)
    return (
        game._replace(reroll_offered=False, rerolls_taken=game.rerolls_taken + 1) if take else _next_die(game)
    )


def is_cleared(game: GameState, result: DieResult) -> bool:
    """Whether a die is taken out of its trap at once."""
    return game.rules.clear_traps and result.is_trapped


def tally(game: GameState, results: Mapping[DieId, DieResult]) -> tuple[GameState, tuple[int, ...]]:
    """Score the dice as they lie now, less any picked up. Also gives each seat's points for the round."""
    _require(game, Phase.TALLY)
    scores = [0] * len(game.totals)
    for (seat, die), result in results.items():
        if seat not in game.order or die not in range(game.rules.dice):
            raise IllegalMoveError(f"seat {seat} threw no die {die} in this round.")
        scores[seat] += _as_ruled(game, result).points
    return after_round(game, scores), tuple(scores)


def after_round(game: GameState, scores: Sequence[int]) -> GameState:
    """The next round, or the end, once each seat has added its points for this one."""
    totals, rules = tuple(total + score for total, score in zip(game.totals, scores, strict=True)), game.rules
    ahead = leaders(totals, game.order)
    if not is_last_round(game, totals):
        # A board never comes back, though a penalty may bring the totals down again.
        board = max(game.board, 1 + sum(max(totals) > total for total in rules.board_changes))
        return GameState(totals, game.round + 1, board, _next_ranks(game, totals, game.order), rules=rules)
    if len(ahead) > 1 and not game.extra_round:
        board = game.board if rules.target is None else rules.stages
        ranks = _next_ranks(game, totals, ahead)
        return GameState(totals, game.round + 1, board, ranks, extra_round=True, rules=rules)
    return game._replace(totals=totals, winners=ahead)


def is_last_round(game: GameState, totals: Sequence[int]) -> bool:
    """Whether the game ends, but for a tie, if this round leaves these totals."""
    target = game.rules.target
    return (
        game.extra_round or game.round == game.rules.rounds or (target is not None and max(totals) >= target)
    )


def reason_to_give_up(states: Sequence[GameState]) -> tuple[str, int, str] | None:
    """From a game's start and each round's end: what has not happened, in how many rounds, and a cure."""
    if not states[0].rules.target:
        return None
    if len(states) > _BARREN_ROUNDS and len({state.totals for state in states[-_BARREN_ROUNDS - 1 :]}) == 1:
        return "nobody has scored", _BARREN_ROUNDS, "Make its zones easier to reach."
    bests = [max(state.totals) for state in states]
    if len(states) - 1 - bests.index(max(bests)) >= _ROUNDS_WITHOUT_GAIN:
        fix = "Ease its penalties, or play a fixed number of rounds."
        return "nobody has come nearer the target", _ROUNDS_WITHOUT_GAIN, fix
    return None


def leaders(totals: Sequence[int], seats: Sequence[int]) -> tuple[int, ...]:
    """Those of `seats` that have the highest total."""
    highest = max(totals[seat] for seat in seats)
    return tuple(seat for seat in sorted(seats) if totals[seat] == highest)


def _next_ranks(game: GameState, totals: Sequence[int], seats: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    if game.rules.order == "rotating":
        first, *others = game.order
        return tuple((seat,) for seat in (*others, first) if seat in seats)
    ranks = _ranked({seat: totals[seat] for seat in sorted(seats)})
    return ranks if game.rules.order == "leader_first" else ranks[::-1]


def _as_ruled(game: GameState, result: DieResult) -> DieResult:
    return replace(result, foul=False) if result.foul and not game.rules.fouls else result


def _ranked(values: Mapping[int, int]) -> tuple[tuple[int, ...], ...]:
    """Seats from the highest value down, with equals together."""
    seats = sorted(values, key=lambda seat: -values[seat])
    return tuple(tuple(equals) for _, equals in groupby(seats, key=values.__getitem__))


def _next_die(game: GameState) -> GameState:
    return game._replace(dice_done=game.dice_done + 1, reroll_offered=False, rerolls_taken=0)


def _require(game: GameState, *allowed: Phase) -> None:
    if game.phase not in allowed:
        raise IllegalMoveError(f"the game is waiting for {game.phase.value}, not for {allowed[0].value}.")
