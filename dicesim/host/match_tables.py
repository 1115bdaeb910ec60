"""The summary of a match as tables of text, which the terminal and the report both show."""

import math
from collections.abc import Sequence

from dicesim.batch.comparison import form_of
from dicesim.host.match_columns import MEASURES
from dicesim.host.match_summary import MatchSummary, RoundScores
from dicesim.host.record import StoredCode, StoredSetup
from dicesim.host.seats import Seat
from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.runs.text_tables import zones_text
from dicesim.stats import Estimate, Share

_COMMON, _MOST_ROUNDS = 0.05, 12
PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")


def seat_wins(summary: MatchSummary, seats: Sequence[Seat]) -> list[tuple[str, Share]]:
    names = [f"{number}: {seat.label}" for number, seat in enumerate(seats)]
    wins = list(zip(names, summary.wins, strict=True))
    if len(seats) > 1 and not summary.is_a_contest:
        wins = [("won together", summary.ties)]
    elif len(seats) > 1 and (summary.boards or summary.ties.value):
        wins.append(("tie", summary.ties))
    others = {"lost by all": summary.losses, "unfinished": summary.unfinished}
    return wins + [(name, share) for name, share in others.items() if share.value]


def wins_tables(summary: MatchSummary, seats: Sequence[Seat]) -> list[TextTable]:
    by_seat = shares_table("Wins by seat" if summary.boards else "Wins", seat_wins(summary, seats))
    by_hand = shares_table("Wins by hand", summary.wins_by_hand.items())
    return [by_seat, by_hand] if summary.boards and summary.is_a_contest else [by_seat]


def figure(estimate: Estimate) -> str:
    return estimate.formatted(form_of(estimate))


def recorded_in(summary: MatchSummary) -> dict[str, Estimate]:
    return {name: each for name, each in summary.measures.items() if name not in MEASURES}


def places_table(summary: MatchSummary, code: StoredCode) -> TextTable:
    rows = [
        (f"threw {name}", place.points.formatted(".1f"), place.wins.formatted(".1%"))
        for name, place in zip(PLACES, summary.places, strict=False)
    ]
    gap = ("first less last", summary.first_less_last.formatted("+.1f"), "")
    return TextTable(("In round 1", f"{title(code.totals_are[1])} in it", "Won the game"), [*rows, gap])


def games_tables(summary: MatchSummary) -> list[TextTable]:
    """The measures, and then each that is a word."""
    is_contest, measures = summary.is_a_contest, summary.measures
    rows = [  # each with the measure that it needs
        ("rounds", "rounds", summary.rounds.formatted()),
        ("rounds", "rounds, the median", f"{summary.median_rounds:g}"),
        ("throws", f"minutes, at {summary.seconds_per_throw:g} s a throw", summary.minutes.formatted(".1f")),
        ("throws", "throws", summary.throws.formatted(".1f")),
        ("rerolls", "rerolls", figure(summary.rerolls)),
        ("knock_offs", "dice knocked off", figure(summary.knock_offs)),
        ("top_score", "highest total", measures["top_score"].formatted(".1f")),
        ("margin" * is_contest, "winning margin", summary.margin.formatted(".1f")),
        ("lead_changes" * is_contest, "lead changes", summary.lead_changes.formatted()),
        ("comebacks" * is_contest, "comebacks in the last round", figure(summary.comebacks)),
        ("margin" * is_contest, "won by the first player", figure(measures["first_player_wins"])),
        *((name, name.replace("_", " "), figure(each)) for name, each in recorded_in(summary).items()),
    ]
    numbers = TextTable(("In a game", "Mean or share"), [row[1:] for row in rows if row[0] in measures])
    return [numbers, *(shares_table(title(name), each.items()) for name, each in summary.words.items())]


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def common_rounds(summary: MatchSummary) -> list[RoundScores]:
    """Without the last few, which hardly any game reaches."""
    return [each for each in summary.scores_by_round if each.games >= _COMMON * summary.games]


def rounds_table(summary: MatchSummary, code: StoredCode) -> TextTable:
    """Where nobody wins alone, the totals are the highest and the lowest."""
    ends = ("The winner's", "The loser's") if summary.is_a_contest else ("The highest", "The lowest")
    rounds, rows = common_rounds(summary), []
    for each in rounds[:: math.ceil(len(rounds) / _MOST_ROUNDS) or 1]:
        means = (estimate.formatted(".1f") for estimate in (each.points, each.totals[0], each.totals[-1]))
        rows.append((str(each.round), str(each.games), *means))
    gained = f"{title(code.totals_are[1])} a player"
    return TextTable(("Round", "Games", gained, *(f"{end} total" for end in ends)), rows)


def boards_table(summary: MatchSummary, code: StoredCode) -> TextTable:
    columns = slice(3 if code.uses_points else 2)
    rows = []
    for use in summary.distinct_boards:
        points = use.throws.mean_points.formatted() if use.throws else ""
        rows.append((f"{use.number}: {use.name}", use.played.formatted(".1%"), points)[columns])
    return TextTable(("Board", "Played in", "Points a throw")[columns], rows)


def summary_blocks(summary: MatchSummary, settings: StoredSetup, group_zones: bool) -> list[str]:
    seats, code = settings.seats, settings.code
    shown = [
        *wins_tables(summary, seats),
        *[places_table(summary, code)] * (summary.is_a_contest and bool(summary.boards)),
        *games_tables(summary),
        rounds_table(summary, code),
        boards_table(summary, code),
    ]
    blocks = [table_text(table) for table in shown if table.rows]
    for use in summary.distinct_boards:
        if use.throws:
            blocks.append(zones_text(use.throws, group_zones, f"Zone of board {use.number}"))
    return [*blocks, "Figures in brackets are 95% intervals."]
