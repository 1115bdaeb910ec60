"""What looking at the table is worth, and what it costs beside playing blind.

    python benchmarks/bots.py [--scale 1] [--only NAME]

A check: exits with 1 if a figure is outside its bound. Run `cost` on an idle machine.
"""

import time
from dataclasses import replace

import scenes
from scenes import part

import dicesim
from dicesim.batch.runner import BatchRunner
from dicesim.core import stats
from dicesim.host.game_file import GameLike, game_on, load_game_file
from dicesim.host.matches.match import Match
from dicesim.host.setup import Setup
from dicesim.model import read_board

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


def played(game: GameLike, players: str, count: float) -> dict:
    """A row for each game. The players change seats from one to the next."""
    setup = replace(Setup.of(load_game_file(game), players, seed=1), rotates=True)
    with BatchRunner() as runner:
        return Match.play(runner, setup, max(2, round(count)), keep_rows=False).counts.games


def against_blind(game: GameLike, player: str, count: float) -> stats.Estimate:
    """The share of the games that had a winner."""
    winners = played(game, f"{player},{player.partition('+')[0]}+blind", count)["winner"]
    share = stats.share(int((winners == 0).sum()), int((winners >= 0).sum()))
    print(
        f"| {load_game_file(game).name} | {player} | {len(winners)} | {share.formatted('.0%')} |", flush=True
    )
    return share


def ledge(scale: float) -> bool:
    usual, tactics = (
        against_blind(LEDGE, "steady", 2000 * scale),
        against_blind(LEDGE, "steady+tactics", 600 * scale),
    )
    return usual.value >= 0.75 and tactics.value >= 0.88


def gallery(scale: float) -> bool:
    """Looking must pay where dice can be knocked to some purpose, and must not hurt in the others."""
    pays = [against_blind(game, "steady", 600 * scale).low > 0.5 for game in ("house", "siege", "cascade")]
    harmless = [against_blind(game, "steady", 600 * scale).high > 0.5 for game in ("arena", "gold-rush")]
    looking, blind = (
        stats.share(int((ties := played("bounce", f"{each},{each}", 600 * scale)["ties"]).sum()), len(ties))
        for each in ("steady", "steady+blind")
    )
    print(f"Bounce is won together in {looking.formatted('.0%')}, and blind in {blind.formatted('.0%')}")
    return all(pays) and all(harmless) and looking.high > blind.value


def dice_attack(scale: float) -> bool:
    """Its boards reward looking only for an expert."""
    steady = [against_blind("dice-attack", each, 400 * scale) for each in ("steady", "steady+tactics")]
    experts = [against_blind("dice-attack", each, 400 * scale) for each in ("expert", "expert+tactics")]
    return all(share.high > 0.5 for share in steady) and all(share.low > 0.5 for share in experts)


def rich_boards(scale: float) -> bool:
    boards = [dicesim.load_board(number, params) for number, params in RICH_BOARDS.items()]
    return against_blind(game_on(boards, "dice-attack", {}), "expert+tactics", 400 * scale).value >= 0.73


def order(scale: float) -> bool:
    """The usual bot must agree with tactics on who is favoured."""
    favoured = {}
    for player, count in (("steady+blind", 2000), ("steady", 1000), ("steady+tactics", 300)):
        games = played(LEDGE, f"{player},{player}", count * scale)
        is_won = games["winner"] >= 0
        last = stats.share(int((is_won & ~games["first_player_wins"]).sum()), int(is_won.sum()))
        print(f"Ledge is won by whoever throws last in {last.formatted('.0%')}, between {player}", flush=True)
        favoured[player] = (last.low > 0.5) - (last.high < 0.5)
    return favoured["steady"] == favoured["steady+tactics"] != 0


def cost(scale: float) -> bool:
    """They take turns on one core, so that a noisy machine slows them alike. Filling the stock is counted."""
    games = {"steady+blind": 250, "steady": 250, "steady+tactics": 20}
    seconds = dict.fromkeys(games, 0.0)
    dicesim.match(1, "steady+blind,steady+blind", workers=1)
    for turn in range(_TURNS):
        for player, count in games.items():
            count, began = max(round(count * scale), 1), time.process_time()
            dicesim.match(count, f"{player},{player}", seed=turn, workers=1, keep_rows=False)
            seconds[player] += (time.process_time() - began) / count / _TURNS
    blind, usual, tactics = seconds.values()
    for player, each in seconds.items():
        print(f"Dice Attack! between two {player}: {each * 1000:.1f} ms, or {each / blind:.1f} blind games")
    return usual / blind <= 20 and tactics / blind <= 190


if __name__ == "__main__":
    scenes.run_checks(__doc__, [cost, ledge, order, gallery, dice_attack, rich_boards])
