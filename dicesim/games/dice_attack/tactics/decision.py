"""One throw that is to be chosen, with all that the bot works out for it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dicesim.board import Board
from dicesim.core.units import MM
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.tactics import candidates
from dicesim.games.dice_attack.tactics.chances import Chances
from dicesim.games.dice_attack.tactics.lookahead import Lookahead
from dicesim.games.dice_attack.tactics.practice import practise, trial_seed
from dicesim.games.dice_attack.tactics.search import LEAST_GAIN, Finding, better_throw
from dicesim.games.dice_attack.tactics.targets import target_shares
from dicesim.games.dice_attack.turns import Turn, hand_of
from dicesim.throwing import Aim, Hand
from dicesim.throwing.starts import clear_start

UsualAim = Callable[[Board, Hand], Aim]

_STRIKES, _VARIATIONS = 36, 9
# A trial takes longer the more dice there are, so with more than this the candidates are fewer.
_MANY_DICE = 8
_REROLL_TRIALS = 100
_CERTAIN = 1 - 1e-6


class Decision:
    def __init__(self, turn: Turn, usual_aim: UsualAim, seed: int) -> None:
        game, board = turn.game, turn.board
        seed = trial_seed(seed, (game.round * 100 + game.dice_done) * 100 + game.rerolls_taken)
        self._turn, self._random = turn, np.random.default_rng(seed)
        hands = {seat: hand_of(turn.seats[seat], board) for seat in game.order} | {game.turn.seat: turn.hand}
        practice = {
            seat: practise(board, hand, usual_aim(board, hand), game.rules.fouls)
            for seat, hand in hands.items()
        }
        self._practice = practice[game.turn.seat]
        self._owners = np.array([die.seat for die in turn.dice], dtype=np.int64)
        self._places = [(die.position_mm[0] * MM, die.position_mm[1] * MM) for die in turn.dice.values()]
        start = clear_start(board, candidates.start_of(board, self._practice.aim), self._places)
        self._usual = replace(self._practice.aim, start=start)
        self.lookahead = Lookahead(board, turn.hand, list(turn.dice.values()), game.rules.fouls, seed)
        self.chances = Chances(game, self._owners, practice, self._random)
        self._points = self.lookahead.untouched.points[0, :-1]

    def better_throw(self) -> Finding | None:
        return better_throw(self.lookahead, self.chances, self._usual, self._candidates())

    def is_worth_throwing(self) -> bool:
        """Rather than leaving the table as it is, and scoring nothing with this die."""
        game, standing = self._turn.game, self.chances.without_throwing(self._points[None])[0]
        totals = game.totals + np.bincount(self._owners, self._points, len(game.totals))
        if standing > _CERTAIN and rules.is_last_round(game, totals.tolist()):
            return False
        usual = self.lookahead.throw([self._usual], range(_REROLL_TRIALS))
        if self.chances.after(usual).mean() > standing - LEAST_GAIN:
            return True
        found = self.better_throw()
        return bool(found and self.chances.after(found.outcomes).mean() > standing)

    def _candidates(self) -> list[Aim]:
        board, random, places = self._turn.board, self._random, np.reshape(self._places, (-1, 2))
        size = _MANY_DICE / max(len(places), _MANY_DICE)
        aims = [*candidates.zone_aims(board, self._turn.hand), candidates.nudge(self._usual)]
        aims += [candidates.variation(board, self._usual, random) for _ in range(round(size * _VARIATIONS))]
        is_own = self._owners == self._turn.game.turn.seat
        if (shares := target_shares(board, places, self._points, is_own, self.chances)).any():
            targets = random.choice(len(shares), round(size * _STRIKES), p=shares)
            aims += [candidates.strike(board, self._practice, place, random) for place in places[targets]]
        return [aim for aim in aims if candidates.is_clear(board, aim, self._places)]
