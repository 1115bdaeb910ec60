import gc

import pytest

from dicesim import Aim, InputError
from dicesim.host.tosses import TossRequest, make_tosses
from dicesim.scoring.scores import resting_dice
from dicesim.throwing import HANDS, HandThrow, LyingFlick
from dicesim.throwing.launches import throw_randoms
from tests.core.units import MM
from tests.scenes import NUMBA, launches, table

BOARD, HAND = table(), HANDS["steady"]


def test_requests_that_share_their_dice_and_aims_are_answered_as_each_is_alone():
    world, randoms = NUMBA.world(BOARD), throw_randoms(1)
    row = resting_dice(BOARD, world.throw_each(launches([(x, 1, 9 * MM) for x in (0, 0.03, 0.5)])))
    spheres, few = [(x, 1, 9 * MM, 11 * MM) for x in (0, 0.03, 0.5)], row[1:]
    drop, flick = Aim("drop", (0, 1)), Aim("flick", (0.03, 1), 0.6)
    requests = [
        request
        for _ in range(3)
        for request in (
            TossRequest(BOARD, HandThrow(drop, HAND, next(randoms), 2, spheres), row),
            TossRequest(BOARD, None, few, row[:1]),
            TossRequest(BOARD, LyingFlick(flick, HAND, next(randoms), (0, 1, 9 * MM), (1, 0, 0, 0)), few),
            TossRequest(BOARD, HandThrow(drop, HANDS["novice"], next(randoms))),
        )
    ]
    replies = make_tosses(world, requests, record=False)
    assert replies == [make_tosses(world, [request], record=False)[0] for request in requests]
    assert [len(reply.dice) for reply in replies[:4]] == [5, 2, 3, 1]
    assert (replies[2].dice[0] != few[0], replies[2].dice[1] is few[1], len(row)) == (True, True, 3)


def test_a_refused_throw_leaves_the_garbage_collector_running():
    throw = HandThrow(Aim("drop", (0, 99)), HAND, next(throw_randoms(1)))
    with pytest.raises(InputError, match="miss the table"):
        make_tosses(NUMBA.world(BOARD), [TossRequest(BOARD, throw)], record=False)
    assert gc.isenabled()
