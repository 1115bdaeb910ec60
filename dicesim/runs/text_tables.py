"""The summary of a run as tables of text, which the terminal and the report both show."""

from collections import Counter

from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.runs.summary import ENDINGS, FaceSummary, RunSummary
from dicesim.stats import Share

_MANY_ROWS = 20


def zone_shares(summary: RunSummary, group_zones: bool = False) -> list[tuple[str, Share]]:
    zones = summary.zone_groups if group_zones else summary.zones
    return [*((zone.label, zone.share) for zone in zones), ("missed", summary.missed)]


def zones_table(summary: RunSummary, group_zones: bool = False, title: str = "Zone") -> TextTable:
    return shares_table(title, zone_shares(summary, group_zones))


def zones_text(summary: RunSummary, group_zones: bool = False, title: str = "Zone") -> str:
    """The table, with a hint if it is long and grouping would shorten it."""
    text = table_text(zones_table(summary, group_zones, title))
    zones, groups = len(summary.zones), len(summary.zone_groups)
    if group_zones or zones <= max(_MANY_ROWS, groups):
        return text
    return f"{text}\nAdd --group-zones to see these {zones} zones by multiplier and bonus, in {groups} rows."


def face_shares(summary: FaceSummary) -> list[tuple[str, Share]]:
    """Each is named by its number, and by its value too if any face's differs."""
    values, shares = summary.face_values, summary.faces.items()
    if all(face == value for face, value in values.items()):
        return [(str(face), share) for face, share in shares]
    if len(shares) < len(values):  # real dice, whose faces are known by their values alone
        times = Counter(values.values())
        return [
            (f"{values[face]} (on {times[values[face]]} of {len(values)})", share) for face, share in shares
        ]
    return [(f"{face} (worth {values[face]})", share) for face, share in shares]


def faces_table(summary: FaceSummary) -> TextTable:
    return shares_table("Face", face_shares(summary))


def faces_text(summary: FaceSummary) -> str:
    return f"{table_text(faces_table(summary))}\n{fairness_line(summary)}"


def fairness_line(summary: FaceSummary) -> str:
    result = "too few to test" if summary.fairness_p is None else f"p = {summary.fairness_p:.3f}"
    uneven = "" if summary.faces_alike else ". The die's faces differ in shape or balance"
    return f"Chi-square test of equal odds: {result}{uneven}"


def endings_table(summary: RunSummary) -> TextTable:
    ended = ((words, getattr(summary, name)) for name, words in ENDINGS.items() if name != "missed")
    return shares_table("Ending", ended)


def summary_blocks(summary: RunSummary, group_zones: bool = False) -> list[str]:
    points = summary.mean_points
    kind = "95% interval " if points.margin else ""
    interval = "" if points.low is None else f"  ({kind}{points.ends()})"
    return [
        f"Mean points: {points.value:.2f}{interval}",
        zones_text(summary, group_zones),
        faces_text(summary),
        table_text(endings_table(summary)),
    ]
