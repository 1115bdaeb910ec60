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
from dicesim.games.tactics.bot import position_at
from dicesim.games.tactics.decision import Decision
from dicesim.host.game import Game
from dicesim.host.game_file import GameLike, load_game_file
from dicesim.host.rules import Turn
from dicesim.host.setup import Setup
from dicesim.host.tosses import TossReply, make_tosses
from dicesim.host.watchdog import Watchdog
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
TACTICS = "+tactics"


class Played(NamedTuple):
    """One game of two seats, as the first saw it."""

    won: float  # a tie is half
    luck: float
    threw_last: bool  # in the first round
    seconds: list[float]  # of each throw that a bot with tactics chose


def thrower(game: Game) -> int:
    return game.table.order[-sum(game.table.dice_left) % len(game.table.order)]


def estimated_chances(game: Game, replies: list[TossReply]) -> np.ndarray:
    """The first seat's chance of winning after each reply to the waiting throw, as the bots estimate it."""
    seat, rules = thrower(game), game.players.rules
    position, _ = position_at(Turn(game.players, seat), is_reroll=False)
    chances = Decision(position._replace(dice=[*position.dice, (seat, replies[0].dice[-1])]), 0).chances
    points = np.array([[die.points for die in reply.dice] for reply in replies])
    again = [not reply.dice[-1].zone and rules.rerolls_taken < rules.rerolls for reply in replies]
    after = np.where(again, chances.with_usual_throw(points), chances.without_throwing(points))
    return after if seat == 0 else 1 - after


def play(setup: Setup, number: int) -> Played:
    """The real throw and its repeats are drawn alike, so luck averages 0 however poor the estimates are."""
    game = Game(setup := setup.for_game(number), Watchdog(()))
    others, reply, luck, seconds = throw_randoms(setup.seed + 1), None, 0.0, []
    start = time.process_time()
    while item := game.resume(reply):
        is_aimed, spent = (
            item.throw is not None and item.throw.randoms is game.randoms,
            time.process_time() - start,
        )
        repeats = [
            item._replace(throw=item.throw._replace(randoms=next(others))) for _ in range(REPEATS * is_aimed)
        ]
        reply, *_ = replies = make_tosses(setup.physics.world(item.board), [item, *repeats], record=False)
        if is_aimed:
            real, *repeated = estimated_chances(game, replies)
            luck += real - np.mean(repeated)
            seconds += [spent] * setup.seats[thrower(game)].kind.endswith(TACTICS)
        start = time.process_time()
    return Played((0 in game.winners) / len(game.winners), luck, game.first != 0, seconds)


def games(game: GameLike, players: list[str], count: float) -> list[Played]:
    setup = Setup.of(load_game_file(game), players, seed=1).prepared(silent)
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
