"""What tactics are worth: wins against the same hand without them, and wins by whoever throws last.

    python benchmarks/tactics.py [--scale 1] [--only NAME]

Each share is given as it was counted, and then with most of the luck taken out. docs/tactics.md says how.
A check: exits with 1 unless the low end of each interval clears its bound. `last` is only a report.
"""

import time
from functools import partial
from typing import NamedTuple

import numpy as np
import scenes
from scenes import map_chunks, part

from dicesim import stats
from dicesim.board import read_board
from dicesim.core.progress import silent
from dicesim.host.game_file import GameLike
from dicesim.games.dice_attack.loop import Loop
from dicesim.games.dice_attack.players import Bot
from dicesim.games.dice_attack.record import GameOver, OrderSet
from dicesim.games.dice_attack.setup import Setup
from dicesim.games.tactics import TacticalBot
from dicesim.games.tactics.decision import Decision
from dicesim.games.dice_attack.turns import TACTICS, Choice, Turn
from dicesim.host.tosses import TossReply, TossRequest, make_tosses
from dicesim.throwing import HANDS
from dicesim.throwing.launches import throw_randoms

# One round of four dice each, on a small mat whose richest part is 30 mm from the table's edge.
LEDGE = read_board(
    'format = 1\nname = "Ledge"\n[rules]\ndice = 4\nrounds = 1\n'
    + "[launch]\ngap = 150\n[table]\nsize = [400, 590]\n"
    + part("mat", rect=[130, 110], at=[0, 55], thickness=0, multiplier=1)
    + part("edge", rect=[90, 45], at=[0, 87.5], on="mat", thickness=0, multiplier=3)
)
# Each real throw is made again this many times, to see how lucky it was.
REPEATS = 24


class Played(NamedTuple):
    """One game of two seats, as the first saw it."""

    won: float  # a tie is half
    luck: float
    threw_last: bool  # in the first round
    seconds: list[float]  # of each throw that a bot with tactics chose


class Watched:
    """The player of both seats. It keeps the latest turn, and times the bots with tactics."""

    def __init__(self, setup: Setup) -> None:
        self.plain = Bot(silent, setup.aims)
        self.tactical, self.seconds = TacticalBot(self.plain.usual_aim, setup.seed), []

    def choose_throw(self, turn: Turn) -> Choice:
        self.turn, start = turn, time.process_time()
        if not turn.seat.kind.endswith(TACTICS):
            return self.plain.choose_throw(turn)
        choice = self.tactical.choose_throw(turn)
        self.seconds.append(time.process_time() - start)
        return choice

    def takes_reroll(self, turn: Turn) -> bool:
        return (self.tactical if turn.seat.kind.endswith(TACTICS) else self.plain).takes_reroll(turn)


def estimated_chances(turn: Turn, bot: Bot, replies: list[TossReply]) -> np.ndarray:
    """The first seat's chance of winning after each reply to this turn's throw, as the bots estimate it."""
    game, thrown = turn.game, replies[0].dice[-1]
    chances = Decision(turn._replace(dice={**turn.dice, game.turn: thrown}), bot.usual_aim, 0).chances
    points = np.array([[die.points for die in reply.dice] for reply in replies])
    again = [not reply.dice[-1].zone and game.rerolls_taken < game.rules.rerolls for reply in replies]
    after = np.where(again, chances.with_usual_throw(points), chances.without_throwing(points))
    return after if game.turn.seat == 0 else 1 - after


def play(setup: Setup, number: int) -> Played:
    """The real throw and its repeats are drawn alike, so luck averages 0 however poor the estimates are."""
    setup = setup.for_game(number)
    player, others = Watched(setup), throw_randoms(setup.seed + 1)
    loop = Loop(setup.seats, [player, player], setup.boards, setup.seed, setup.rules).run()
    player.turn, reply, luck, order = None, None, 0.0, None
    while not isinstance(item := loop.send(reply), GameOver):
        turn, player.turn, reply = player.turn, None, None
        if isinstance(item, OrderSet):
            order = order or item.order
        elif isinstance(item, TossRequest):
            repeats = range(REPEATS if turn else 0)
            requests = [
                item,
                *(item._replace(throw=item.throw._replace(randoms=next(others))) for _ in repeats),
            ]
            replies = make_tosses(setup.physics.world(item.board), requests, record=False)
            reply = replies[0]
            if turn:
                real, *repeated = estimated_chances(turn, player.plain, replies)
                luck += real - np.mean(repeated)
    return Played((0 in item.winners) / len(item.winners), luck, order[-1] == 0, player.seconds)


def games(game: GameLike, players: list[str], count: float) -> list[Played]:
    setup = Setup.of(players, game=game, seed=1, engine="numba").prepared(silent)
    return map_chunks(partial(play, setup), range(max(2, round(count))))


def shares(won: np.ndarray, luck: np.ndarray) -> tuple[stats.Estimate, str]:
    """With the luck taken out, and both in words."""
    counted, adjusted = stats.share(won.sum(), len(won)), stats.mean(won - luck)
    return adjusted, f"{len(won)} | {counted.formatted('.0%')} | {adjusted.formatted('.1%')}"


def against_the_same_hand(game: GameLike, count: float) -> dict[str, stats.Estimate]:
    found = {}
    for hand in HANDS:
        won, luck, _, seconds = zip(*games(game, [hand + TACTICS, hand], count), strict=True)
        found[hand], text = shares(np.array(won), np.array(luck))
        seconds = np.concatenate(seconds)
        print(f"| {hand} | {text} | {seconds.mean():.2f} s, {np.quantile(seconds, 0.99):.2f} s |", flush=True)
    return found


def dice_attack(scale: float) -> bool:
    """Tactics must help an expert, and cost no hand as much as 5 points."""
    print("Dice Attack!: games, share won, less luck; seconds a decision: mean, 99th percentile")
    found = against_the_same_hand("dice-attack", 200 * scale)
    return found["expert"].low > 0.5 and all(share.low > 0.45 for share in found.values())


def crowded(scale: float) -> bool:
    """Tactics must clearly help every hand."""
    print("Ledge: games, share won, less luck; seconds a decision: mean, 99th percentile")
    found = against_the_same_hand(LEDGE, 80 * scale)
    return all(share.low > 0.5 and share.value > 0.6 for share in found.values())


def last(scale: float) -> None:
    print("Ledge, won by whoever throws last: games, share, less luck")
    for hand in HANDS:
        for kind, count in ((hand, 150), (hand + TACTICS, 40)):
            won, luck, is_last, _ = zip(*games(LEDGE, [kind, kind], count * scale), strict=True)
            _, text = shares(
                np.where(is_last, won, np.subtract(1, won)), np.where(is_last, luck, np.negative(luck))
            )
            print(f"| {kind} | {text} |", flush=True)


def fair(scale: float) -> bool:
    """A check of the method: between equals, taking out the luck must leave a half."""
    won, luck, *_ = zip(*games("dice-attack", ["steady", "steady"], 50 * scale), strict=True)
    share, text = shares(np.array(won), np.array(luck))
    print(f"Dice Attack!, steady against steady: {text}")
    return share.low < 0.5 < share.high


if __name__ == "__main__":
    scenes.run_checks(__doc__, [fair, crowded, dice_attack], reports=[last])
