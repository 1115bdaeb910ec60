"""The report of a match."""

from dicesim.batch.runs.report import heat_map_pictures, zone_exhibits
from dicesim.core.stats import Share, form_of
from dicesim.host.matches.match import Match
from dicesim.host.matches.summary import (
    PLACES,
    MatchSummary,
    boards_table,
    common_rounds,
    games_tables,
    places_table,
    recorded_in,
    rounds_table,
    seat_wins,
    title,
    wins_tables,
)
from dicesim.reports import charts
from dicesim.reports.charts import trends
from dicesim.reports.pages import Headline, Page, Picture, Section, Stack

_MOST_RECORDED = 6  # that get a headline and a chart


def match_page(match: Match, group_zones: bool = False) -> Page:
    summary, seats, landings = match.figures(), match.settings.seats, match.landings()
    code = match.settings.code
    is_a_contest, has_boards = summary.is_a_contest, bool(summary.boards)
    recorded = dict(list(recorded_in(summary).items())[:_MOST_RECORDED])
    figures = [  # each with the measure that it needs
        ("rounds", "Rounds a game", summary.rounds, ".2f"),
        ("throws", f"Minutes, at {summary.seconds_per_throw:g} s a throw", summary.minutes, ".1f"),
        ("top_score" * (not is_a_contest), "Highest total", summary.measures["top_score"], ".1f"),
        ("margin" * is_a_contest, "Winning margin", summary.margin, ".1f"),
        ("lead_changes" * is_a_contest, "Lead changes", summary.lead_changes, ".2f"),
        ("comebacks" * is_a_contest, "Comebacks", summary.comebacks, ".1%"),
        ("knock_offs", "Knock-offs a game", summary.knock_offs, ".2f"),
        ("ties" * (is_a_contest and has_boards), "Ties", summary.ties, ".1%"),
        *((name, title(name), each, form_of(each)) for name, each in recorded.items()),
    ]
    headlines = [Headline.of(*each[1:]) for each in figures if each[0] in summary.measures]
    names, shares = zip(*seat_wins(summary, seats), strict=True)
    wins = Picture.of(charts.share_bars(names, {"": shares}, "games"), "Who won.")
    sections = [Section("Wins", [wins, Stack(wins_tables(summary, seats))])]
    if is_a_contest and has_boards:
        note = "By the order in which they threw in the first round."
        sections.append(Section("Throwing first or last", [places_table(summary, code)], note))
    tables = [*games_tables(summary), *[boards_table(summary, code)] * has_boards]
    course = [_histogram(match, "rounds", "Rounds", "How long games lasted.")] if summary.rounds.value else []
    sections.append(Section("The course of a game", [*course, Stack(tables)]))
    if counted := [name for name, each in recorded.items() if not isinstance(each, Share)]:
        pictures = [_histogram(match, name, title(name), "") for name in counted]
        sections.append(Section("What the rules record", pictures))
    if summary.scores_by_round:
        sections.append(_scores_section(match, summary))
    for use in summary.distinct_boards:
        if use.throws:
            note = "Every throw, rerolls too, as it first came to rest."
            pictures = heat_map_pictures({"Where dice stopped": landings[f"Board {use.number}"]})
            heading = f"Board {use.number}: {use.name}"
            sections.append(Section(heading, [*pictures, zone_exhibits(use.throws, group_zones)], note))
    return Page(match.settings.game, match.description(), headlines, sections, summary.warnings)


def _histogram(match: Match, measure: str, name: str, caption: str) -> Picture:
    chart = charts.histogram({"": match.counts.measures[measure]}, name, "games")
    return Picture.of(chart, caption or f"{name}, game by game.")


def _scores_section(match: Match, summary: MatchSummary) -> Section:
    rounds, places = common_rounds(summary), PLACES[: len(match.settings.seats)]
    totals = {f"Finished {name}": [each.totals[n] for each in rounds] for n, name in enumerate(places)}
    target = target if isinstance(target := getattr(match.settings.rules, "target", None), int) else None
    chart = trends([each.round for each in rounds], totals, "Round", "Mean total", target)
    caption = "Totals after each round, in the games that had it. Bands are 95% intervals."
    exhibits = [Picture.of(chart, caption)]
    if summary.is_a_contest:
        exhibits.append(_histogram(match, "margin", "Winning margin", "How close games were."))
    return Section("Scores by round", [*exhibits, rounds_table(summary, match.settings.code)])
