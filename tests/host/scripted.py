"""Games without physics: each die stops as a script says, and people answer as it says."""

from collections import deque
from contextlib import closing
from types import SimpleNamespace

import dicesim
from dicesim.core.arrays import Touch
from dicesim.host.code import Watchdog
from dicesim.host.game import Game
from dicesim.host.setup import Setup
from dicesim.host.tosses import TossReply, TossRequest
from dicesim.scoring.scores import RestingDie

AIM = dicesim.Aim("flick", (0, 0.15), 1.5)


def rest(value, multiplier=None, foul=False, bonus=0, **others):
    """On no zone, unless it has a multiplier."""
    touch, zone = Touch.BOARD if foul else Touch.LAUNCH_ZONE, "" if multiplier is None else "zone"
    found = RestingDie(
        (0, 0, 0), (1, 0, 0, 0), "settled", touch, 1, False, zone, multiplier or 0, False, value, bonus
    )
    return found._replace(**others)


def scored(*points):
    return [rest(1, each) for each in points]


def play(game, players, throws, rolls=range(1000, 0, -1), answers=()):
    """Until the game or its throws run out. By default, seats win roll-offs in their order.

    A throw is a rest, or a rest and a dict of new rests for the dice that it knocks, by their index.
    """
    throws, rolls, answers, asked, rolled = iter(throws), iter(rolls), deque(answers), [], []
    setup = Setup.of(game, ["you"] * players, seed=1)
    with closing(Game(setup, Watchdog(()))) as played:
        answer, aimed = None, False
        while waiting := played.resume(answer):
            if isinstance(waiting, dicesim.Turn):
                answer, aimed = AIM, not waiting.options
                if waiting.options:
                    answer = answers.popleft() if answers else waiting.options[0]
                    asked.append((waiting.player, waiting.question))
                continue
            assert isinstance(waiting, TossRequest)
            if aimed and (throw := next(throws, None)) is None:
                break
            if not aimed:
                rolled.append(throw := rest(next(rolls)))
            thrown, knocked = (throw, {}) if isinstance(throw, RestingDie) else throw
            # Far apart, so that taking one up disturbs no other.
            thrown = thrown._replace(position_mm=(0, 100 * len(played.throws), 0))
            lying = [knocked.get(index, each) for index, each in enumerate(waiting.lying)]
            answer, aimed = TossReply([*lying, thrown], [[0] * 13], []), False
        if played.mistake:
            raise played.mistake
        table = played.table
        return SimpleNamespace(
            turns=[each.dice[0].id for each in played.throws],
            totals=list(table.totals),
            order=list(table.order),
            dice=table.dice,
            board=played.board_index + 1,
            asked=asked,
            rolls=len(rolled),
            **{
                name: getattr(played, name)
                for name in ("round", "winners", "given_up", "throws", "standings")
            },
        )
