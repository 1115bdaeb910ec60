"""Whether the boards and games that come with dicesim meet their own [goals].

    python benchmarks/goals.py [--only boards|games] [--scale K]

Each is measured as `throw` or `match` measures it, with a fresh seed, which is printed.

A check: exits with 1 unless the whole 95% interval of every measure is inside its goal.
"""

from collections.abc import Iterator
from pathlib import Path

import scenes

import dicesim
from dicesim.batch.comparison import form_of
from dicesim.batch.runner import BatchRunner
from dicesim.core.seeds import choose_seed
from dicesim.host.game_file import GameFile
from dicesim.host.match import Match
from dicesim.tuning.goals import Measured, game_samples, goals_of, hands_for, lineups_for, throw_samples
from dicesim.tuning.measuring import setup_for

THROWS, GAMES = 100_000, 2000
SHIPPED = Path(__file__).parents[1] / "boards"


def files_with_goals() -> Iterator[GameFile]:
    paths = (path for path in sorted(SHIPPED.rglob("*.toml")) if "[goals]" in path.read_text("utf-8"))
    return filter(goals_of, map(dicesim.load_game_file, paths))


def thrown(game: GameFile, count: int, seed: int) -> Measured:
    [board], goals = game.boards, game.goals
    throw = {key: getattr(goals, key) for key in ("style", "aim", "speed", "push", "start")}
    runs = {hand: dicesim.throw(board, count, hand=hand, seed=seed, **throw) for hand in hands_for(goals)}
    return throw_samples(board, {hand: run.columns for hand, run in runs.items()}).estimates()


def played(game: GameFile, count: int, seed: int) -> Measured:
    matches = {}
    with BatchRunner() as runner:
        for name, players in lineups_for(game).items():
            setup = setup_for(game, players, seed, scenes.NUMBA, rotates=name == "duel")
            matches[name] = Match.play(runner, setup, count, keep_rows=False).counts
    return game_samples(game, matches).estimates()


def meets_its_goals(game: GameFile, scale: float) -> bool:
    measure, count, what = (played, GAMES, "games") if game.is_played else (thrown, THROWS, "throws")
    count, seed = max(1, round(count * scale)), choose_seed(None)
    print(f"{game.name}, in {count:,} {what} with seed {seed}", flush=True)
    found, verdicts = measure(game, count, seed), []
    for goal in goals_of(game):
        each, form = found[goal.measure], form_of(found[goal.measure])
        verdicts.append(goal.verdict(each))
        print(f"  {goal.measure}: {each.formatted(form)}, for a goal of {goal.text(form)}: {verdicts[-1]}")
    return set(verdicts) == {"reached"}


def boards(scale: float) -> bool:
    return False not in [meets_its_goals(each, scale) for each in files_with_goals() if not each.is_played]


def games(scale: float) -> bool:
    return False not in [meets_its_goals(each, scale) for each in files_with_goals() if each.is_played]


if __name__ == "__main__":
    scenes.run_checks(__doc__, [boards, games])
