"""Whether the boards and games that come with dicesim meet their own [goals].

    python benchmarks/goals.py [--only NAME] [--scale K]

Each is measured as `tune` checks a winner, with a fresh seed, which is printed. While a goal is in doubt and
none is ruled out, the sample is doubled, up to four times.

A check: exits with 1 unless the whole 95% interval of every measure is inside its goal.
"""

from collections.abc import Callable
from pathlib import Path

import scenes

import dicesim
from dicesim.batch.runner import BatchRunner
from dicesim.core.errors import or_raise
from dicesim.core.seeds import choose_seed
from dicesim.core.stats import form_of
from dicesim.design.goals import goals_of, overall_verdict
from dicesim.design.measuring import Measurer, SampleSize

THROWS, GAMES = 50_000, 250
SHIPPED = Path(__file__).parents[1] / "boards"
DRAFT = "starter"  # it is there to be tuned, and so misses its goals


def check_of(path: Path) -> Callable[[float], bool]:
    def meets_its_goals(scale: float) -> bool:
        game, seed = dicesim.load_game_file(path), choose_seed(None)
        goals, size = goals_of(game), SampleSize.of(game.is_played, THROWS, GAMES).times(scale)
        with BatchRunner() as runner:
            measurer = Measurer(runner, seed, scenes.NUMBA, size)
            aimed = or_raise(*measurer.aimed([game]))
            for share in (1, 2, 4, 8, 16):
                found = or_raise(*measurer.measured([aimed], share))
                if (verdict := overall_verdict(goals, found)) != "within sampling error":
                    break
        print(
            f"{game.name}, in {max(size.times(share)):,} {'games' if size.games else 'throws'}, seed {seed}"
        )
        for goal in goals:
            form = form_of(each := found[goal.measure])
            print(
                f"| {goal.measure} | {goal.text(form)} | {each.formatted(form)} | {goal.verdict(each)} |",
                flush=True,
            )
        return verdict == "reached"

    meets_its_goals.__name__ = path.stem
    return meets_its_goals


if __name__ == "__main__":
    paths = (path for path in sorted(SHIPPED.rglob("*.toml")) if "[goals]" in path.read_text("utf-8"))
    scenes.run_checks(__doc__, [check_of(path) for path in paths if path.stem != DRAFT])
