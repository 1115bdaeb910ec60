"""From a game's events to a table of its throws."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dicesim.games.dice_attack.loop import Setup
from dicesim.games.dice_attack.record import Event, OrderSet, PickedUp, RoundBegun, Tallied, Thrown
from dicesim.games.dice_attack.rules import DieId
from dicesim.tables import columns
from dicesim.tables.columns import Table

_Row = dict[str, Any]


def rows_of_game(game: int, setup: Setup, events: Iterable[Event]) -> Table:
    """Each throw as it first came to rest, and what its die was worth when the round was tallied."""
    rows: list[_Row] = []
    context: _Row = {}
    order: list[int] = []
    latest: dict[DieId, _Row] = {}
    points_of: dict[DieId, int] = {}
    for event in events:
        match event:
            case RoundBegun():
                context = {"game": game, "game_seed": setup.seed, "round": event.round, "board": event.board}
                latest, points_of = {}, {}
            case OrderSet():
                order = event.order
            case Thrown(rest=rest):
                latest[rest.id] = context | {
                    "place": order.index(rest.seat),
                    "seat": rest.seat,
                    "hand": setup.seats[rest.seat].kind,
                    "die": rest.die,
                    "is_reroll": event.is_reroll,
                    "knocked_off": sum(
                        points_of[die.id] > 0 and not die.result.points for die in event.moved
                    ),
                    "tallied": 0,
                    "throw": len(rows),
                    **_throw_cells(event),
                }
                rows.append(latest[rest.id])
                points_of |= {die.id: die.result.points for die in (rest, *event.moved)}
            case PickedUp():
                points_of |= {die.id: die.result.points for die in event.moved}
            case Tallied():
                for die in event.dice:
                    latest[die.id]["tallied"] = die.result.points
    kinds = columns.MATCH_TYPES | columns.TYPES
    return {
        name: np.array([row[name] for row in rows], dtype=kind if kind in (int, float, bool) else object)
        for name, kind in kinds.items()
    }


def _throw_cells(event: Thrown) -> _Row:
    release, rest = event.release, event.rest
    numbers = (
        *(*release.aim_mm, release.speed_m_s, release.push_mm),
        *(*release.position_mm, *release.orientation, *release.velocity_m_s, *release.spin_rad_s),
        *(*rest.position_mm, *rest.orientation),
    )
    return {
        "style": release.style,
        **dict(zip((*columns.INTENT, *columns.LAUNCH, *columns.POSE), numbers, strict=True)),
        **rest.model_dump(include={"status", "foul", *columns.SCORE}),
        "points": rest.result.points,
    }
