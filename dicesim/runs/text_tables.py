"""The summary of a run as tables of text, which the terminal and the report both show."""

from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.runs.summary import ENDINGS, RunSummary
from dicesim.stats import Share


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


def summary_blocks(summary: RunSummary) -> list[str]:
    points = summary.mean_points
    interval = "" if points.low is None else f"  (95% interval {points.ends()})"
    return [
        f"Mean points: {points.value:.2f}{interval}",
        table_text(zones_table(summary)),
        f"{table_text(faces_table(summary))}\n{fairness_line(summary)}",
        table_text(endings_table(summary)),
    ]
