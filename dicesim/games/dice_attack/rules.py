"""The rules of Dice Attack! Each action takes a game and what the dice did, and returns a new game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum
from itertools import groupby
from typing import NamedTuple

from dicesim.core.errors import IllegalMoveError, InputError
from dicesim.scoring.points import points_for

MIN_PLAYERS, MAX_PLAYERS = 2, 6
DICE_EACH = 3
FACES = range(1, 13)
BOARD_THRESHOLDS = (50, 100)
LAST_BOARD = len(BOARD_THRESHOLDS) + 1
WINNING_TOTAL = 150


class DieId(NamedTuple):
    """One of a player's dice. Both count from 0."""

    seat: int
    die: int


class Verdict(StrEnum):
    SCORES = "scores"
    TRAP = "trap"
    FOUL = "foul"
    MISSED = "missed"


@dataclass(frozen=True)
class DieResult:
    """How a die has come to rest."""

    face: int  # the uppermost, even if the die leans; 0 if it left the table
    multipliers: tuple[int, ...] = ()  # of the scoring zones that it sits on
    foul: bool = False  # it touched the board before it had touched the launch zone

    def __post_init__(self) -> None:
        if not (self.face in FACES or (self.face == 0 and not self.multipliers)):
            raise InputError(f"a d12 has no face {self.face}.")
        if min(self.multipliers, default=0) < 0:
            raise InputError("a multiplier cannot be negative.")

    @property
    def points(self) -> int:
        return points_for(self.face, max(self.multipliers, default=0), self.foul)

    @property
    def verdict(self) -> Verdict:
        if self.foul:
            return Verdict.FOUL
        if not self.multipliers:
            return Verdict.MISSED
        return Verdict.SCORES if max(self.multipliers) else Verdict.TRAP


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
    rolled: tuple[int, ...] = ()  # the faces so far in the first shared rank's roll-off
    dice_done: int = 0
    reroll_offered: bool = False
    reroll_taken: bool = False
    winners: tuple[int, ...] = ()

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
        return Phase.THROW if self.dice_done < DICE_EACH * len(self.ranks) else Phase.TALLY

    @property
    def turn(self) -> DieId:
        """The die to roll off with, to throw, or to decide about."""
        if self.phase == Phase.ROLL_OFF:
            return DieId(self.rolling_off[len(self.rolled)], 0)
        _require(self, Phase.THROW, Phase.REROLL_CHOICE)
        die, place = divmod(self.dice_done, len(self.order))
        return DieId(self.order[place], die)


def new_game(players: int = 3) -> GameState:
    if not MIN_PLAYERS <= players <= MAX_PLAYERS:
        raise InputError(f"Dice Attack! is for {MIN_PLAYERS} to {MAX_PLAYERS} players, not {players}.")
    return GameState(totals=(0,) * players, round=1, board=1, ranks=(tuple(range(players)),))


def board_for(totals: Sequence[int]) -> int:
    """The board for the next round: it changes once someone is *over* 50, then over 100."""
    return 1 + sum(max(totals) > threshold for threshold in BOARD_THRESHOLDS)


def leaders(totals: Sequence[int]) -> tuple[int, ...]:
    """The seats with the highest total. At the end of a game, they are its winners."""
    return _ranked(dict(enumerate(totals)))[0]


def has_reached_target(totals: Sequence[int]) -> bool:
    return max(totals) >= WINNING_TOTAL


def roll_off(game: GameState, face: int) -> GameState:
    """The high roll goes first, and those still equal roll again."""
    _require(game, Phase.ROLL_OFF)
    if face not in FACES:
        raise InputError(f"a d12 has no face {face}.")
    tied, rolled = game.rolling_off, (*game.rolled, face)
    if len(rolled) < len(tied):
        return game._replace(rolled=rolled)
    place, split = game.ranks.index(tied), _ranked(dict(zip(tied, rolled, strict=True)))
    return game._replace(ranks=(*game.ranks[:place], *split, *game.ranks[place + 1 :]), rolled=())


def throw(game: GameState, result: DieResult) -> tuple[GameState, Ruling]:
    """The die whose turn it is has come to rest. One that is on no scoring zone may go again, once."""
    _require(game, Phase.THROW)
    may_reroll = not result.multipliers and not game.reroll_taken
    after = game._replace(reroll_offered=True) if may_reroll else _next_die(game)
    return after, Ruling(result.verdict, may_reroll)


def choose_reroll(game: GameState, take: bool) -> GameState:
    _require(game, Phase.REROLL_CHOICE)
    return game._replace(reroll_offered=False, reroll_taken=True) if take else _next_die(game)


def tally(game: GameState, results: Mapping[DieId, DieResult]) -> tuple[GameState, tuple[int, ...]]:
    """Score the dice as they lie now, less any picked up. Also gives each seat's points for the round."""
    _require(game, Phase.TALLY)
    scores = [0] * len(game.totals)
    for (seat, die), result in results.items():
        if seat not in game.order or die not in range(DICE_EACH):
            raise IllegalMoveError(f"seat {seat} threw no die {die} in this round.")
        scores[seat] += result.points
    totals = tuple(total + score for total, score in zip(game.totals, scores, strict=True))

    if not has_reached_target(totals):
        after = GameState(totals, game.round + 1, board_for(totals), _ranked(dict(enumerate(totals))))
    elif len(leaders(totals)) > 1 and not game.extra_round:
        after = GameState(totals, game.round + 1, LAST_BOARD, (leaders(totals),), extra_round=True)
    else:
        after = game._replace(totals=totals, winners=leaders(totals))
    return after, tuple(scores)


def _ranked(values: Mapping[int, int]) -> tuple[tuple[int, ...], ...]:
    """Seats from the highest value down, with equals together."""
    seats = sorted(values, key=lambda seat: -values[seat])
    return tuple(tuple(equals) for _, equals in groupby(seats, key=values.__getitem__))


def _next_die(game: GameState) -> GameState:
    return game._replace(dice_done=game.dice_done + 1, reroll_offered=False, reroll_taken=False)


def _require(game: GameState, *allowed: Phase) -> None:
    if game.phase not in allowed:
        raise IllegalMoveError(f"the game is waiting for {game.phase.value}, not for {allowed[0].value}.")
