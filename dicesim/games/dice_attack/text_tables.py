"""The summary of a match as tables of text, which the terminal and the report both show."""

import math
from collections.abc import Sequence

from dicesim.games.dice_attack.match_summary import MatchSummary
from dicesim.games.dice_attack.round_scores import RoundScores
from dicesim.games.seats import Seat
from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.runs.text_tables import zones_text
from dicesim.stats import Share

_COMMON, _MOST_ROUNDS = 0.05, 12
PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")


def seat_wins(summary: MatchSummary, seats: Sequence[Seat]) -> list[tuple[str, Share]]:
    names = [f"{number}: {seat.label}" for number, seat in enumerate(seats)]
    unfinished = [("unfinished", summary.unfinished)] if summary.unfinished.value else []
    return [*zip(names, summary.wins, strict=True), ("tie", summary.ties), *unfinished]


def wins_tables(summary: MatchSummary, seats: Sequence[Seat]) -> list[TextTable]:
    by_seat = shares_table("Wins by seat", seat_wins(summary, seats))
    return [by_seat, shares_table("Wins by hand", summary.wins_by_hand.items())]


def places_table(summary: MatchSummary) -> TextTable:
    rows = [
        (f"threw {name}", place.points.formatted(".1f"), place.wins.formatted(".1%"))
        for name, place in zip(PLACES, summary.places, strict=False)
    ]
    gap = ("first less last", summary.first_less_last.formatted("+.1f"), "")
    return TextTable(("In round 1", "Points in it", "Won the game"), [*rows, gap])


def games_table(summary: MatchSummary) -> TextTable:
    rows = [
        ("rounds", summary.rounds.formatted()),
        ("rounds, the median", f"{summary.median_rounds:g}"),
        (f"minutes, at {summary.seconds_per_throw:g} s a throw", summary.minutes.formatted(".1f")),
        ("throws", summary.throws.formatted(".1f")),
        ("rerolls", summary.rerolls.formatted()),
        ("dice knocked off", summary.knock_offs.formatted()),
        ("winning margin", summary.margin.formatted(".1f")),
        ("lead changes", summary.lead_changes.formatted()),
        ("comebacks in the last round", summary.comebacks.formatted(".1%")),
        ("extra rounds", summary.extra_rounds.formatted(".1%")),
    ]
    return TextTable(("In a game", "Mean or share"), rows)


def common_rounds(summary: MatchSummary) -> list[RoundScores]:
    """Without the last few, which hardly any game reaches."""
    return [each for each in summary.scores_by_round if each.games >= _COMMON * summary.games]


def rounds_table(summary: MatchSummary) -> TextTable:
    rounds = common_rounds(summary)
    rows = [
        (
            str(each.round),
            str(each.games),
            *(estimate.formatted(".1f") for estimate in (each.points, each.totals[0], each.totals[-1])),
        )
        for each in rounds[:: math.ceil(len(rounds) / _MOST_ROUNDS)]
    ]
    return TextTable(("Round", "Games", "Points a player", "The winner's total", "The loser's total"), rows)


def boards_table(summary: MatchSummary) -> TextTable:
    rows = [
        (
            f"{use.number}: {use.name}",
            use.played.formatted(".1%"),
            use.throws.mean_points.formatted() if use.throws else "",
        )
        for use in summary.distinct_boards
    ]
    return TextTable(("Board", "Played in", "Points a throw"), rows)


def summary_blocks(summary: MatchSummary, seats: Sequence[Seat], group_zones: bool) -> list[str]:
    shown = [
        *wins_tables(summary, seats),
        places_table(summary),
        games_table(summary),
        rounds_table(summary),
        boards_table(summary),
    ]
    zones = (
        zones_text(use.throws, group_zones, f"Zone of board {use.number}")
        for use in summary.distinct_boards
        if use.throws
    )
    return [*map(table_text, shown), *zones, "Figures in brackets are 95% intervals."]
