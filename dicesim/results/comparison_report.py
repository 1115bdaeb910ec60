"""The report of two runs, or two matches, side by side."""

from dicesim.batch.result import BatchResult
from dicesim.reports import charts
from dicesim.reports.pages import Headline, Page, Picture, Section
from dicesim.reports.text_tables import changes_table, pairing_line
from dicesim.results.comparison import compared
from dicesim.runs.report import heat_map_pictures
from dicesim.runs.run import Run

_SIDES = ("First", "Second")


def comparison_page(first: BatchResult, second: BatchResult) -> Page:
    comparison, pair = compared(first, second), dict(zip(_SIDES, (first, second), strict=True))
    lead = comparison.changes[0]
    headlines = [
        Headline.of(f"First: {lead.measure}", lead.first, lead.form),
        Headline.of(f"Second: {lead.measure}", lead.second, lead.form),
        Headline.of("Second less first", lead.difference, f"+{lead.form}"),
    ]
    differences = changes_table(comparison.changes, _SIDES)
    sections = [Section("Differences", [differences], pairing_line(comparison.paired))]
    landings = {side: result.landings() for side, result in pair.items()}
    for title in sorted({title for each in landings.values() for title in each}):
        thrown = {side: each[title] for side, each in landings.items() if title in each}
        sections.append(Section(title, heat_map_pictures(thrown)))
    if isinstance(first, Run):
        zones = [each for each in comparison.changes if each.measure.startswith(("on ", "missed"))]
        shares = {"First": [each.first for each in zones], "Second": [each.second for each in zones]}
        bars = charts.share_bars([each.measure for each in zones], shares, "throws")
        points = {side: run.columns["points"] for side, run in pair.items()}
        histogram = Picture.of(charts.histogram(points, "Points", "throws"), "Points for one throw.")
        sections.append(Section("Zones and points", [Picture.of(bars, "Zones."), histogram]))
    lines = [f"{side}: {'. '.join(result.description())}" for side, result in pair.items()]
    return Page("A comparison", lines, headlines, sections, comparison.warnings)
