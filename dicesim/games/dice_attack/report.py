"""The report of a match."""

from dicesim.games.dice_attack import text_tables
from dicesim.games.dice_attack.match import Match
from dicesim.reports import charts
from dicesim.reports.pages import Headline, Page, Picture, Section, Stack
from dicesim.runs.report import heat_map_pictures, zone_exhibits


def match_page(match: Match) -> Page:
    summary, seats, landings = match.counts.summary(), match.settings.seats, match.landings()
    headlines = [
        Headline.of("Rounds a game", summary.rounds, ".2f"),
        Headline.of("Comebacks", summary.comebacks, ".1%"),
        Headline.of("Knock-offs a game", summary.knock_offs, ".2f"),
        Headline.of("Ties", summary.ties, ".1%"),
    ]
    names, shares = zip(*text_tables.seat_wins(summary, seats), strict=True)
    wins = Picture.of(charts.share_bars(names, {"": shares}, "games"), "Who won.")
    rounds = charts.histogram({"": match.counts.samples("rounds")}, "Rounds", "games")
    sections = [
        Section("Wins", [wins, Stack(text_tables.wins_tables(summary, seats))]),
        Section(
            "Throwing first or last",
            [text_tables.places_table(summary)],
            "From first rounds alone, since later the leader throws first.",
        ),
        Section(
            "The course of a game",
            [
                Picture.of(rounds, "How long games lasted."),
                Stack([text_tables.games_table(summary), text_tables.boards_table(summary)]),
            ],
        ),
    ]
    for use in summary.distinct_boards:
        if use.throws:
            note = "Every throw, rerolls too, as it first came to rest."
            pictures = heat_map_pictures({"Where dice stopped": landings[f"Board {use.number}"]})
            title = f"Board {use.number}: {use.name}"
            sections.append(Section(title, [*pictures, zone_exhibits(use.throws)], note))
    return Page("Dice Attack!", match.description(), headlines, sections, summary.warnings)
