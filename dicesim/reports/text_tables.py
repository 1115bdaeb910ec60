"""Statistics as tables of words, which the terminal and the reports both show."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dicesim.games.dice_attack.match_summary import MatchSummary
from dicesim.games.diceland.match import DicelandMatch
from dicesim.games.seats import Seat
from dicesim.results.comparison import Change
from dicesim.runs.summary import ENDINGS, Summary
from dicesim.stats import Share

_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")


class Grid(NamedTuple):
    """The first cell of a row names it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def shares_grid(title: str, shares: Iterable[tuple[str, Share]]) -> Grid:
    rows = [(name, str(s.count), f"{s.value:.1%}", f"{s.low:.1%} to {s.high:.1%}") for name, s in shares]
    return Grid((title, "Count", "Share", "95% interval"), rows)


def zone_shares(summary: Summary) -> list[tuple[str, Share]]:
    return [*((zone.label, zone.share) for zone in summary.zones), ("missed", summary.missed)]


def zones_grid(summary: Summary) -> Grid:
    return shares_grid("Zone", zone_shares(summary))


def faces_grid(summary: Summary) -> Grid:
    return shares_grid("Face", ((str(face), share) for face, share in summary.faces.items()))


def fairness_line(summary: Summary) -> str:
    result = "too few to test" if summary.fairness_p is None else f"p = {summary.fairness_p:.3f}"
    return f"Chi-square test of equal odds: {result}"


def endings_grid(summary: Summary) -> Grid:
    ended = ((words, getattr(summary, name)) for name, words in ENDINGS.items() if name != "missed")
    return shares_grid("Ending", ended)


def seat_wins(summary: MatchSummary, seats: Sequence[Seat]) -> list[tuple[str, Share]]:
    names = [f"{number}: {seat.name} ({seat.kind})" for number, seat in enumerate(seats)]
    return [*zip(names, summary.wins, strict=True), ("tie", summary.ties)]


def wins_grids(summary: MatchSummary, seats: Sequence[Seat]) -> list[Grid]:
    by_seat = shares_grid("Wins by seat", seat_wins(summary, seats))
    return [by_seat, shares_grid("Wins by hand", summary.wins_by_hand.items())]


def places_grid(summary: MatchSummary) -> Grid:
    rows = [
        (f"threw {name}", place.points.written(".1f"), place.wins.written(".1%"))
        for name, place in zip(_PLACES, summary.places, strict=False)
    ]
    gap = ("first less last", summary.first_less_last.written("+.1f"), "")
    return Grid(("In round 1", "Points in it", "Won the game"), [*rows, gap])


def games_grid(summary: MatchSummary) -> Grid:
    rows = [
        ("rounds", summary.rounds.written()),
        ("rounds, the median", f"{summary.median_rounds:g}"),
        ("rerolls", summary.rerolls.written()),
        ("dice knocked off", summary.knock_offs.written()),
        ("comebacks in the last round", summary.comebacks.written(".1%")),
        ("extra rounds", summary.extra_rounds.written(".1%")),
    ]
    return Grid(("In a game", "Mean or share"), rows)


def boards_grid(summary: MatchSummary) -> Grid:
    rows = [
        (
            f"{number}: {use.name}",
            use.played.written(".1%"),
            use.throws.mean_points.written() if use.throws else "",
        )
        for number, use in enumerate(summary.boards, start=1)
    ]
    return Grid(("Board", "Played in", "Points a throw"), rows)


def campaign_wins(match: DicelandMatch) -> list[tuple[str, Share]]:
    summary, names = match.summary(), (f"{seat.name} ({seat.kind})" for seat in match.settings.seats)
    return [
        *zip(names, summary.win_shares, strict=True),
        ("whoever had the first turn", summary.first_turn_wins),
    ]


def campaign_grids(match: DicelandMatch) -> list[Grid]:
    return [shares_grid("Wins", campaign_wins(match)), shares_grid("Won by", match.summary().endings.items())]


def changes_grid(changes: Sequence[Change], names: Sequence[str]) -> Grid:
    """A star marks a difference whose interval leaves out zero."""
    rows = [
        (
            change.measure + " *" * change.is_clear,
            change.first.written(change.form),
            change.second.written(change.form),
            change.difference.written(f"+{change.form}"),
        )
        for change in changes
    ]
    return Grid(("Measure", *names, "Difference"), rows)


def pairing_line(paired: bool) -> str:
    luck = "The two had the same luck, so they are compared pair by pair. " * paired
    return f"{luck}A star marks a difference whose interval leaves out zero."
