"""One HTML page that needs nothing else: no script, no font and no file beside it."""

import base64
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

import jinja2
from matplotlib.figure import Figure

from dicesim.core.errors import InputError
from dicesim.core.files import check_output, write_text
from dicesim.core.stats import Estimate
from dicesim.core.version import VERSION
from dicesim.reports.charts import drawn
from dicesim.reports.text_tables import TextTable


class Picture(NamedTuple):
    caption: str
    base64: str
    is_wide: bool = False  # it takes the page's whole width

    @classmethod
    def of(cls, figure: Figure, caption: str, is_wide: bool = False) -> Self:
        return cls(caption, base64.b64encode(drawn(figure, "svg")).decode(), is_wide)


class Headline(NamedTuple):
    name: str
    value: str
    note: str = ""

    @classmethod
    def of(cls, name: str, estimate: Estimate, form: str) -> Self:
        value, _, interval = estimate.formatted(form).partition(" ")
        return cls(name, value, interval)


class Stack(NamedTuple):
    """Exhibits one above another, where otherwise they would go side by side."""

    stacked: Sequence[Picture | TextTable]


class Section(NamedTuple):
    title: str
    exhibits: Sequence[Picture | TextTable | Stack]
    note: str = ""


class Page(NamedTuple):
    title: str
    lines: Sequence[str]
    headlines: Sequence[Headline]
    sections: Sequence[Section]
    warnings: Sequence[str] = ()


def check_page_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page. End its name in .html.")
    check_output(path, overwrite)


def write_page(path: Path, page: Page, overwrite: bool) -> None:
    text = resources.files("dicesim.reports").joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(text, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    write_text(path, template.render(page=page, version=VERSION), overwrite=overwrite)
