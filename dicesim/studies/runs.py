"""A run: one row for each die, and the settings that made it."""

from dataclasses import dataclass
from pathlib import Path

from dicesim.board import Board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike, dump_document, load_document
from dicesim.core.stored import Stored
from dicesim.exchange.cells import Sheet
from dicesim.exchange.columns import POSE, SCORE, Table, row_count
from dicesim.exchange.tables import check_table_output, read_table, settings_path, write_table
from dicesim.studies.checks import check_rests
from dicesim.studies.summary import Summary, summarise

KIND, FORMAT = "dicesim run", 1


class Thrower(Stored):
    """The hand and the aim behind a run's throws."""

    hand: str
    scatter: float
    style: str
    aim_mm: tuple[float, float]
    speed_m_s: tuple[float, float]  # the least and the greatest
    push_mm: float


class Settings(Stored):
    board: EmbeddedBoard  # that the dice were scored on
    thrown_on: EmbeddedBoard | None = None  # if that was another
    accuracy: str | None = None  # None unless dicesim threw them
    seed: int | None = None
    thrower: Thrower | None = None  # None unless a hand threw them


@dataclass(frozen=True, eq=False)
class Run:
    """Scored dice. `columns` maps the names in docs/batches.md to arrays."""

    columns: Table
    settings: Settings

    def __repr__(self) -> str:
        return f"<Run of {len(self)} dice on {self.settings.board.name}>"

    def __len__(self) -> int:
        return row_count(self.columns)

    @property
    def board(self) -> Board:
        return self.settings.board.board

    @property
    def seed(self) -> int | None:
        return self.settings.seed

    def summary(self) -> Summary:
        return summarise(self.board, self.columns)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .csv, with its settings beside it, or a .parquet file."""
        check_table_output(Path(path), overwrite)
        settings = dump_document(KIND, FORMAT, self.settings.model_dump(mode="json"), indent=2)
        write_table(Path(path), self.columns, settings)


def read_sheet(path: PathLike) -> tuple[Sheet, Settings | None]:
    """Any table of dice, with its settings if dicesim wrote it."""
    sheet, text = read_table(Path(path))
    origin = settings_path(Path(path))
    return sheet, None if text is None else Settings.from_document(
        load_document(text, origin, KIND, FORMAT), origin
    )


def load_run(path: PathLike) -> Run:
    sheet, settings = read_sheet(path)
    if settings is None:
        raise InputError(
            f"{path}: has no settings. Keep {settings_path(Path(path)).name} with it, or score it again."
        )
    columns = sheet.typed(POSE + SCORE)
    check_rests(sheet, columns)
    return Run(columns, settings)
