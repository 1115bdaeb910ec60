"""A game's goals beside the figures of one of its matches, as text and as JSON."""

import warnings
from typing import Any

from dicesim.batch.comparison import form_of
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.host.game_file import GameFile
from dicesim.host.match import Match
from dicesim.reports.text_tables import TextTable, table_text
from dicesim.tuning.goals import game_samples, goal_kinds, goals_of, is_share


def goals_shown(game: GameFile, match: Match) -> tuple[str, dict[str, Any]]:
    """Nothing, unless the match is one by which `tune` would judge them."""
    goals, kinds = goals_of(game), [seat.kind for seat in match.settings.seats]
    if not (goals and game.is_played and kinds == goal_kinds(game)):
        return "", {}
    try:
        found = game_samples(game, {"usual": match.counts}).estimates()
    except InputError as error:  # the match itself is sound
        warnings.warn(f"the goals are not shown, as {error}", DicesimWarning, stacklevel=2)
        return "", {}
    rows, document = [], {}
    for goal in goals:
        each = found.get(goal.measure)
        form = form_of(each) if each else ".1%" if is_share(goal.measure) else ".2f"
        verdict = goal.verdict(each) if each else None
        figure = each.formatted(form) if each else ""
        rows.append((goal.measure, goal.text(form), figure, verdict or "needs other players"))
        document[goal.measure] = {"wanted": goal.bounds, "measured": each, "verdict": verdict}
    return table_text(TextTable(("Goal", "Wanted", "Measured", "Result"), rows)), {"goals": document}
