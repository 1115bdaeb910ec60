"""What a bot gains by looking at the table, and what that costs beside playing blind.

Each game has two players, who change seats from one game to the next. Shares are of the games that had a
winner. Looking pays most to an accurate hand on a crowded board.
"""

import time
from collections.abc import Callable
from dataclasses import replace

import dicesim
from benchmarks.tools import row
from dicesim.batch.runner import BatchRunner
from dicesim.core import stats
from dicesim.host.game_file import GameLike, game_on, load_game_file
from dicesim.host.matches.match import Match
from dicesim.host.setup import Setup
from dicesim.model import read_board
from tests.scenes import part

# One round of four dice each, on a small mat whose richest part is 30 mm from the table's edge.
LEDGE = read_board(
    'format = 1\nname = "Ledge"\n[rules]\ndice = 4\nrounds = 1\n'
    + "[launch]\ngap = 150\n[table]\nsize = [400, 590]\n"
    + part("mat", rect=[130, 110], at=[0, 55], thickness=0, multiplier=1)
    + part("edge", rect=[90, 45], at=[0, 87.5], on="mat", thickness=0, multiplier=3)
)
# Dice Attack! with narrower plates that pay more. The bound for tactics was measured on these.
RICH_BOARDS = {
    1: {"ring": 60, "bull": 33},
    2: {"first_step": 190, "plate": 100, "prize": 6},
    3: {"plate": 100, "prize": 5},
}
_TURNS = 4

Bound = tuple[str, Callable[[stats.Estimate], bool]]
_PAYS: Bound = "Clearly over half", lambda share: share.low > 0.5
_HARMLESS: Bound = "Not clearly under half", lambda share: share.high > 0.5
_COLUMNS = "Game", "Player", "Games", "Wins against the same hand, blind", "Bound"


def played(game: GameLike, players: str, count: float) -> dict:
    """A row for each game. The players change seats from one to the next."""
    setup = replace(Setup.of(load_game_file(game), players, seed=1), rotates=True)
    with BatchRunner() as runner:
        return Match.play(runner, setup, max(2, round(count)), keep_rows=False).counts.games


def against_blind(game: GameLike, player: str, count: float) -> stats.Estimate:
    """The share of the games that had a winner."""
    winners = played(game, f"{player},{player.partition('+')[0]}+blind", count)["winner"]
    return stats.share(int((winners == 0).sum()), int((winners >= 0).sum()))


def _wins(count: float, *cases: tuple[GameLike, str, Bound]) -> bool:
    passed = True
    for game, player, (words, holds) in cases:
        share, name = against_blind(game, player, count), load_game_file(game).name
        cells = f"`{player}`", f"{max(2, round(count)):,}", share.formatted(".0%"), words
        passed &= row(name, *cells, met=holds(share))
    return passed


def _at_least(least: float) -> Bound:
    return f"At least {least:.0%}", lambda share: share.value >= least


def ledge(scale: float) -> bool:
    """*Ledge* is a crowded board: one round of four dice each, on a small mat whose richest part is 30 mm
    from the table's edge.
    """
    row(*_COLUMNS)
    usual = _wins(2000 * scale, (LEDGE, "steady", _at_least(0.75)))
    return _wins(600 * scale, (LEDGE, "steady+tactics", _at_least(0.88))) and usual


def gallery(scale: float) -> bool:
    """Looking must pay where dice can be knocked to some purpose, and must not hurt in the other games. There
    is little to gain in Arena, whose first option is already the better one, or in Bounce, where the usual
    toss already bounces.

    The players of Bounce win together, so two that look are compared with two that are blind. They must not
    win clearly less often.
    """
    row(*_COLUMNS)
    pays = [(game, "steady", _PAYS) for game in ("house", "siege", "cascade")]
    passed = _wins(600 * scale, *pays, *((game, "steady", _HARMLESS) for game in ("arena", "gold-rush")))
    looking, blind = (
        stats.share(int((ties := played("bounce", f"{each},{each}", 600 * scale)["ties"]).sum()), len(ties))
        for each in ("steady", "steady+blind")
    )
    print(
        f"Bots that look win {looking.formatted('.0%')} of Bounce, and blind ones {blind.formatted('.0%')}."
    )
    return passed and looking.high > blind.value


def dice_attack(scale: float) -> bool:
    """The boards of Dice Attack! reward looking only for an `expert`."""
    row(*_COLUMNS)
    bounds = {"steady": _HARMLESS, "steady+tactics": _HARMLESS, "expert": _PAYS, "expert+tactics": _PAYS}
    return _wins(400 * scale, *(("dice-attack", *each) for each in bounds.items()))


def rich_boards(scale: float) -> bool:
    """Dice Attack! with narrower plates that pay more.

    `tactics` passes over any throw that could gain under 0.3% of a win. With a lower threshold it wins more
    of these games, but takes longer than [its bound](#bots-cost) allows.
    """
    row(*_COLUMNS)
    boards = [dicesim.load_board(number, params) for number, params in RICH_BOARDS.items()]
    return _wins(400 * scale, (game_on(boards, "dice-attack", {}), "expert+tactics", _at_least(0.73)))


def order(scale: float) -> bool:
    """Looking can turn a figure round. Here equal players meet on Ledge.

    Bound: the usual bot and `tactics` clearly favour the same seat.
    """
    favoured = {}
    row("Both players", "Games", "Won by whoever throws last")
    for player, count in (("steady+blind", 2000), ("steady", 1000), ("steady+tactics", 300)):
        games = played(LEDGE, f"{player},{player}", count * scale)
        is_won = games["winner"] >= 0
        last = stats.share(int((is_won & ~games["first_player_wins"]).sum()), int(is_won.sum()))
        row(f"`{player}`", f"{len(is_won):,}", last.formatted(".0%"))
        favoured[player] = (last.low > 0.5) - (last.high < 0.5)
    return favoured["steady"] == favoured["steady+tactics"] != 0


def cost(scale: float) -> bool:
    """The processor time for a game of Dice Attack! on one core, with the three kinds of player taking turns.
    It counts the time to fill the stock of throws that a bot knows. That takes some seconds for each board,
    hand and worker, and is shared here among 1,000 games.

    Bound: a game takes at most as long as 20 blind games, or 190 with `tactics`.
    """
    games = {"steady+blind": 250, "steady": 250, "steady+tactics": 20}
    seconds = dict.fromkeys(games, 0.0)
    dicesim.match(1, "steady+blind,steady+blind", workers=1)
    for turn in range(_TURNS):
        for player, count in games.items():
            count, began = max(round(count * scale), 1), time.process_time()
            dicesim.match(count, f"{player},{player}", seed=turn, workers=1, keep_rows=False)
            seconds[player] += (time.process_time() - began) / count / _TURNS
    blind, usual, tactics = seconds.values()
    row("Both players", "A game", "In blind games")
    for player, each in seconds.items():
        row(f"`{player}`", f"{each * 1000:.1f} ms", f"{each / blind:.1f}")
    return usual / blind <= 20 and tactics / blind <= 190


TIMED = [cost]
CHECKS = [ledge, order, gallery, dice_attack, rich_boards, *TIMED]
