"""Where throws with one aim tend to stop, for a person who is lining one up."""

from collections.abc import Sequence

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Status
from dicesim.physics import DieStates, Physics
from dicesim.scoring.scores import RestingDie, rests_of
from dicesim.throwing import Aim, Hand, launch

_THROWS = 80
# Not the game's seed, so they tell nothing of the throw to come, and they move with the aim alone.
_SEED = 0
# No die is followed for longer, so that one that spins on cannot hold up the person's throw.
_LONGEST = 4.0


def likely_stops(board: Board, aim: Aim, hand: Hand, lying: Sequence[RestingDie]) -> Floats | None:
    """The places (n, 3) under dice thrown among those `lying` on the table, once their engine is compiled."""
    if (physics := Physics.of()).is_compiling():
        return None
    others, launches = len(lying), launch(board, aim, hand, _SEED, range(_THROWS))
    dice = DieStates.join([DieStates.lying(rests_of(lying)), DieStates.thrown(launches)])
    tosses = np.column_stack([np.tile(np.arange(others), (_THROWS, 1)), others + np.arange(_THROWS)])
    world = physics.world(board)
    result = world.simulate(dice.take(tosses.ravel()), np.full(_THROWS, others + 1), at_most=_LONGEST)
    thrown = result.rests.take(np.arange(others, tosses.size, others + 1))
    stops: Floats = thrown.position[thrown.status != Status.OFF_TABLE] - (0, 0, board.die.inradius)
    return stops
