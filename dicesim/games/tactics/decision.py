"""One throw that is to be chosen, with all that the bot works out for it."""

from dataclasses import replace

import numpy as np

from dicesim.core.units import MM
from dicesim.games.tactics import candidates
from dicesim.games.tactics.chances import Chances
from dicesim.games.tactics.lookahead import Lookahead
from dicesim.games.tactics.position import Position
from dicesim.games.tactics.practice import practise, trial_seed
from dicesim.games.tactics.search import LEAST_GAIN, Finding, better_throw
from dicesim.games.tactics.targets import target_shares
from dicesim.throwing import Aim
from dicesim.throwing.starts import clear_start

_STRIKES, _VARIATIONS = 36, 9
# A trial takes longer the more dice there are, so with more than this the candidates are fewer.
_MANY_DICE = 8
_REROLL_TRIALS = 100
_CERTAIN = 1 - 1e-6


class Decision:
    def __init__(self, game: Position, seed: int) -> None:
        board, self._hand = game.board, game.hands[game.seat][0]
        seed = trial_seed(seed, (game.round * 100 + game.dice_done) * 100 + game.rerolls_taken)
        self._game, self._random = game, np.random.default_rng(seed)
        practice = {seat: practise(board, *usual, game.rules.fouls) for seat, usual in game.hands.items()}
        self._practice, rests = practice[game.seat], [rest for _, rest in game.dice]
        self._owners = np.array([owner for owner, _ in game.dice], dtype=np.int64)
        self._places = [(rest.position_mm[0] * MM, rest.position_mm[1] * MM) for rest in rests]
        start = clear_start(board, candidates.start_of(board, self._practice.aim), self._places)
        self._usual = replace(self._practice.aim, start=start)
        self.lookahead = Lookahead(board, self._hand, rests, game.rules.fouls, seed)
        self.chances = Chances(game, self._owners, practice, self._random)
        self._points = self.lookahead.untouched.points[0, :-1]

    def better_throw(self) -> Finding | None:
        return better_throw(self.lookahead, self.chances, self._usual, self._candidates())

    def is_worth_throwing(self) -> bool:
        """Rather than leaving the table as it is, and scoring nothing with this die."""
        game, standing = self._game, self.chances.without_throwing(self._points[None])[0]
        totals = game.totals + np.bincount(self._owners, self._points, len(game.totals))
        if standing > _CERTAIN and game.is_last_round(totals.tolist()):
            return False
        usual = self.lookahead.throw([self._usual], range(_REROLL_TRIALS))
        if self.chances.after(usual).mean() > standing - LEAST_GAIN:
            return True
        found = self.better_throw()
        return bool(found and self.chances.after(found.outcomes).mean() > standing)

    def _candidates(self) -> list[Aim]:
        board, random, places = self._game.board, self._random, np.reshape(self._places, (-1, 2))
        size = _MANY_DICE / max(len(places), _MANY_DICE)
        aims = [*candidates.zone_aims(board, self._hand), candidates.nudge(self._usual)]
        aims += [candidates.variation(board, self._usual, random) for _ in range(round(size * _VARIATIONS))]
        is_own = self._owners == self._game.seat
        if (shares := target_shares(board, places, self._points, is_own, self.chances)).any():
            targets = random.choice(len(shares), round(size * _STRIKES), p=shares)
            aims += [candidates.strike(board, self._practice, place, random) for place in places[targets]]
        return [aim for aim in aims if candidates.is_clear(board, aim, self._places)]
