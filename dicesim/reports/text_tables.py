"""Statistics as tables of words, which the terminal and the reports both show."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dicesim.games.dice_attack.match_summary import MatchSummary
from dicesim.games.diceland.match import DicelandMatch
from dicesim.games.seats import Seat
from dicesim.results.comparison import Change
from dicesim.runs.summary import ENDINGS, RunSummary
from dicesim.stats import Share

_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")


class TextTable(NamedTuple):
    """The first cell of a row names it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def shares_table(title: str, shares: Iterable[tuple[str, Share]]) -> TextTable:
    rows = [(name, str(s.count), f"{s.value:.1%}", f"{s.low:.1%} to {s.high:.1%}") for name, s in shares]
    return TextTable((title, "Count", "Share", "95% interval"), rows)


def zone_shares(summary: RunSummary) -> list[tuple[str, Share]]:
    return [*((zone.label, zone.share) for zone in summary.zones), ("missed", summary.missed)]


def zones_table(summary: RunSummary) -> TextTable:
    return shares_table("Zone", zone_shares(summary))


def faces_table(summary: RunSummary) -> TextTable:
    return shares_table("Face", ((str(face), share) for face, share in summary.faces.items()))


def fairness_line(summary: RunSummary) -> str:
    result = "too few to test" if summary.fairness_p is None else f"p = {summary.fairness_p:.3f}"
    return f"Chi-square test of equal odds: {result}"


def endings_table(summary: RunSummary) -> TextTable:
    ended = ((words, getattr(summary, name)) for name, words in ENDINGS.items() if name != "missed")
    return shares_table("Ending", ended)


def seat_wins(summary: MatchSummary, seats: Sequence[Seat]) -> list[tuple[str, Share]]:
    names = [f"{number}: {seat.name} ({seat.kind})" for number, seat in enumerate(seats)]
    return [*zip(names, summary.wins, strict=True), ("tie", summary.ties)]


def wins_tables(summary: MatchSummary, seats: Sequence[Seat]) -> list[TextTable]:
    by_seat = shares_table("Wins by seat", seat_wins(summary, seats))
    return [by_seat, shares_table("Wins by hand", summary.wins_by_hand.items())]


def places_table(summary: MatchSummary) -> TextTable:
    rows = [
        (f"threw {name}", place.points.formatted(".1f"), place.wins.formatted(".1%"))
        for name, place in zip(_PLACES, summary.places, strict=False)
    ]
    gap = ("first less last", summary.first_less_last.formatted("+.1f"), "")
    return TextTable(("In round 1", "Points in it", "Won the game"), [*rows, gap])


def games_table(summary: MatchSummary) -> TextTable:
    rows = [
        ("rounds", summary.rounds.formatted()),
        ("rounds, the median", f"{summary.median_rounds:g}"),
        ("rerolls", summary.rerolls.formatted()),
        ("dice knocked off", summary.knock_offs.formatted()),
        ("comebacks in the last round", summary.comebacks.formatted(".1%")),
        ("extra rounds", summary.extra_rounds.formatted(".1%")),
    ]
    return TextTable(("In a game", "Mean or share"), rows)


def boards_table(summary: MatchSummary) -> TextTable:
    rows = [
        (
            f"{number}: {use.name}",
            use.played.formatted(".1%"),
            use.throws.mean_points.formatted() if use.throws else "",
        )
        for number, use in enumerate(summary.boards, start=1)
    ]
    return TextTable(("Board", "Played in", "Points a throw"), rows)


def campaign_wins(match: DicelandMatch) -> list[tuple[str, Share]]:
    summary, names = match.summary(), (f"{seat.name} ({seat.kind})" for seat in match.settings.seats)
    return [
        *zip(names, summary.win_shares, strict=True),
        ("whoever had the first turn", summary.first_turn_wins),
    ]


def campaign_grids(match: DicelandMatch) -> list[TextTable]:
    return [
        shares_table("Wins", campaign_wins(match)),
        shares_table("Won by", match.summary().endings.items()),
    ]


def changes_table(changes: Sequence[Change], names: Sequence[str]) -> TextTable:
    """A star marks a difference whose interval leaves out zero."""
    rows = [
        (
            f"{change.measure} *" if change.is_clear else change.measure,
            change.first.formatted(change.form),
            change.second.formatted(change.form),
            change.difference.formatted(f"+{change.form}"),
        )
        for change in changes
    ]
    return TextTable(("Measure", *names, "Difference"), rows)


def pairing_line(paired: bool) -> str:
    pairing = "The two used the same random numbers, so they are compared pair by pair. " if paired else ""
    return f"{pairing}A star marks a difference whose interval leaves out zero."
