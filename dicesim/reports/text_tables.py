"""Statistics as tables of text, which the terminal and the reports both show."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from dicesim.core.stats import Change, Share


class TextTable(NamedTuple):
    """The first cell of a row names it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def shares_table(title: str, shares: Iterable[tuple[str, Share]]) -> TextTable:
    rows = []
    for name, share in shares:
        form = ".3%" if 0 < share.value < 0.001 else ".1%"  # or a rare zone would show as 0.0%
        rows.append((name, str(share.count), f"{share.value:{form}}", share.ends(form)))
    return TextTable((title, "Count", "Share", "95% interval"), rows)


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


def table_text(table: TextTable) -> str:
    """Names are printed as they are: nothing in them is taken for markup."""
    rows: list[Sequence[str]] = [table.header, *table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        padded = (
            " " * (width - cell_len(cell)) + cell for cell, width in zip(cells, widths[1:], strict=True)
        )
        lines.append("   ".join([name + " " * (widths[0] - cell_len(name)), *padded]).rstrip())
    return "\n".join(lines)
