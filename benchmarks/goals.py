"""Whether the boards and games that come with dicesim meet their own goals.

Each is measured as `tune` checks a winner, with a fresh seed and 50,000 throws or 250 games. While a goal is
in doubt and none is ruled out, the sample is doubled, up to four times. The starter board is left out, as it
is there to be tuned.

Bound: every goal is `reached`. The whole 95% interval must be inside a range, or within the tolerance of a
single value.
"""

from collections.abc import Callable
from pathlib import Path

import dicesim
from benchmarks.tools import row
from dicesim.batch.runner import BatchRunner
from dicesim.core.errors import or_raise
from dicesim.core.seeds import choose_seed
from dicesim.core.stats import form_of
from dicesim.design.goals import goals_of, overall_verdict
from dicesim.design.measuring import Measurer, SampleSize
from tests import scenes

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
        sample = f"{max(size.times(share)):,} {'games' if size.games else 'throws'}"
        row(f"{game.name}, in {sample} with seed {seed}", "Goal", "Measured", "Verdict")
        for goal in goals:
            form = form_of(each := found[goal.measure])
            said = goal.verdict(each)
            row(goal.measure, goal.text(form), each.formatted(form), said, met=said == "reached")
        return verdict == "reached"

    meets_its_goals.__name__ = path.stem
    return meets_its_goals


_WITH_GOALS = [path for path in sorted(SHIPPED.rglob("*.toml")) if "[goals]" in path.read_text("utf-8")]
CHECKS = [check_of(path) for path in _WITH_GOALS if path.stem != DRAFT]
