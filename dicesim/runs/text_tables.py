"""The summary of a run as tables of text, which the terminal and the report both show."""

from dicesim.core.errors import printable
from dicesim.reports.text_tables import TextTable, shares_table, table_text
from dicesim.runs.summary import ENDINGS, FaceSummary, RunSummary
from dicesim.stats import Share

_MANY_ROWS = 20
_MOST_TOUCHED = 12
_CLEARLY_UNFAIR = 0.01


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
    """Each is named by its number, with any symbol, and by its value too if any face's differs."""
    values, symbols, shares = summary.face_values, summary.face_symbols, summary.faces.items()

    def named(number: int, faces: list[int]) -> str:
        shown = ", ".join(dict.fromkeys(symbols[face] or "blank" for face in faces if symbols))
        return f"{number}: {shown}" if shown not in ("", str(number)) else str(number)

    if all(face == value for face, value in values.items()):
        return [(named(face, [face]), share) for face, share in shares]
    if len(shares) < len(values):  # real dice, whose faces are known by their values alone
        alike = {face: [each for each in values if values[each] == values[face]] for face in summary.faces}
        return [
            (f"{named(values[face], alike[face])} (on {len(alike[face])} of {len(values)})", share)
            for face, share in shares
        ]
    return [(f"{named(face, [face])} (worth {values[face]})", share) for face, share in shares]


def kinds_of(summary: RunSummary) -> dict[str, FaceSummary]:
    """Each kind of die that was thrown, by the words that follow "Face" in a title."""
    others = {f" of {kind}": faces for kind, faces in summary.other_kinds.items()}
    return (
        {"": summary, **others} if sum(each.throws for each in others.values()) < summary.throws else others
    )


def faces_table(summary: FaceSummary, of: str = "") -> TextTable:
    return shares_table(f"Face{of}", face_shares(summary))


def faces_text(summary: FaceSummary, of: str = "") -> str:
    return f"{table_text(faces_table(summary, of))}\n{fairness_line(summary)}"


def fairness_line(summary: FaceSummary) -> str:
    result = "too few to test" if summary.fairness_p is None else f"p = {summary.fairness_p:.3f}"
    uneven = "" if summary.faces_alike else ". The die's faces differ in shape or balance"
    return f"Chi-square test of equal odds: {result}{uneven}"


def may_foul(summary: RunSummary) -> bool:
    return bool(summary.fouls.high)


def endings_tables(summary: RunSummary) -> list[TextTable]:
    """Each die has one ending. A foul or a cocked die has one too, so those are counted apart."""
    tables = {
        "Ending": ["settled", "off_table", "timed_out"],
        "Also": [*["fouls"] * may_foul(summary), "cocked", *["stuck", "escaped"] * bool(summary.stuck)],
    }
    return [
        shares_table(title, ((ENDINGS.get(name, name), getattr(summary, name)) for name in names))
        for title, names in tables.items()
    ]


def touched_table(summary: RunSummary) -> TextTable | None:
    """Of the commonest things. It is None if all the dice met the same ones, and the same first."""
    if all(share.value in (0, 1) for each in summary.touched for share in (each.share, each.first)):
        return None
    shown, more = summary.touched[:_MOST_TOUCHED], len(summary.touched) > _MOST_TOUCHED
    title = f"Touched ({len(shown)} of {len(summary.touched)})" if more else "Touched"
    header, rows = shares_table(title, ((printable(each.name), each.share) for each in shown))
    firsts = (f"{each.first.value:.1%}" if each.first.count else "" for each in shown)
    return TextTable((*header, "First"), [(*row, first) for row, first in zip(rows, firsts, strict=True)])


def stuck_table(summary: RunSummary) -> TextTable | None:
    """Of the commonest places."""
    if not (shown := summary.stuck_places[:_MOST_TOUCHED]):
        return None
    header, rows = shares_table("Stuck in", ((printable(each.part), each.share) for each in shown))
    places = (f"{each.x_mm:z.0f},{each.y_mm:z.0f}, {each.z_mm:z.0f} high" for each in shown)
    return TextTable((*header, "Around, in mm"), [(*row, at) for row, at in zip(rows, places, strict=True)])


def mixing_lines(summary: RunSummary) -> list[str]:
    if not (mixing := summary.mixing):
        return []
    if not summary.faces_alike:
        verdict = "The die's faces differ in shape or balance, and this includes its own bias."
    elif mixing.fairness_p is None:
        verdict = "They are too few to tell whether the result depends on that face."
    elif mixing.fairness_p < _CLEARLY_UNFAIR:
        verdict = f"The result still depends on that face (p is under {_CLEARLY_UNFAIR})."
    else:
        verdict = f"No clear dependence on that face shows (p = {mixing.fairness_p:.3f})."
    same = f"{mixing.same_face.formatted('.1%')}, where a fair roll gives {mixing.fair_share:.1%}"
    return [
        f"Face {mixing.face_up} was up at the start. Dice that could be read: {mixing.dice}.",
        f"Same face up again: {same}",
        f"Face memory: {mixing.memory.formatted('.1%')} of results would have to change for equal odds",
        verdict,
    ]


def summary_blocks(summary: RunSummary, group_zones: bool = False) -> list[str]:
    points, touched = summary.mean_points, touched_table(summary)
    kind = "95% interval " if points.margin else ""
    interval = "" if points.low is None else f"  ({kind}{points.ends()})"
    return [
        f"Mean points{' of a die' * bool(summary.handfuls)}: {points.value:.2f}{interval}",
        zones_text(summary, group_zones),
        *(faces_text(faces, of) for of, faces in kinds_of(summary).items()),
        *map(table_text, filter(None, [*endings_tables(summary), stuck_table(summary), touched])),
        *filter(None, ["\n".join(mixing_lines(summary))]),
    ]
