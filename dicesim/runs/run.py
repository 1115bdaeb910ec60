"""A run: one row for each die, and the settings that made it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from dicesim.batch.checkpoints import check_finished
from dicesim.board import Board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.errors import InputError, printable
from dicesim.core.files import PathLike, dump_document, kind_of, load_document
from dicesim.core.stored import Stored, Word
from dicesim.physics import Engine
from dicesim.runs.row_checks import check_rests
from dicesim.runs.summary import RunSummary, ThrowCounts
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import POSE, SCORE, Table
from dicesim.tables.files import check_table_output, read_settings, read_table, settings_path, write_table

KIND, FORMAT = "dicesim run", 1
MATCH_KINDS = MATCH_KIND, CAMPAIGN_KIND = "dicesim match", "Diceland match"


class HandSettings(Stored):
    """The hand and the aim behind a run's throws."""

    hand: Word
    scatter: float
    style: Word
    aim_mm: tuple[float, float]
    speed_m_s: tuple[float, float]  # the least and the greatest
    push_mm: float
    aim_spread_mm: tuple[float, float] = (0, 0)  # how far either side of `aim_mm` each throw's own may be
    start_mm: tuple[float, float] | None = None  # None for the style's usual place

    def flags(self) -> str:
        """The options that repeat it."""
        x, y = (
            _span(mid - half, mid + half) for mid, half in zip(self.aim_mm, self.aim_spread_mm, strict=True)
        )
        flags = f"--hand {self.hand} --style {self.style} --aim {x},{y} --speed {_span(*self.speed_m_s)}"
        if self.style == "flick":
            flags += f" --push {self.push_mm:g}"
        if self.start_mm:
            flags += f" --start {self.start_mm[0]:g},{self.start_mm[1]:g}"
        return flags if self.scatter == 1 else f"{flags} --scatter {self.scatter:g}"


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g}:{high:g}"


class BatchSize(Stored):
    """What a batch was to throw, by which a resumed one is checked."""

    count: int
    until: float | None = None
    launches: str | None = None  # a fingerprint of those that were given


class RunSettings(Stored):
    board: EmbeddedBoard  # that the dice were scored on
    thrown_on: EmbeddedBoard | None = None  # if that was another
    accuracy: Word | None = None  # None unless dicesim threw them
    # Likewise. Files that name none are from when there was only PyBullet.
    engine: Engine | None = Field(default_factory=lambda given: "pybullet" if given.get("accuracy") else None)
    seed: int | None = None
    thrower: HandSettings | None = None  # None unless a hand threw them
    asked: BatchSize | None = None

    def document(self) -> str:
        return dump_document(KIND, FORMAT, self.model_dump(mode="json"), indent=2)


@dataclass(frozen=True, eq=False)
class Run:
    """Scored dice. `columns` maps the names in docs/batches.md to arrays."""

    columns: Table
    settings: RunSettings
    counts: ThrowCounts

    @classmethod
    def of(cls, columns: Table, settings: RunSettings) -> Self:
        return cls(columns, settings, ThrowCounts.of(columns))

    def __repr__(self) -> str:
        return f"<Run of {len(self)} dice on {self.settings.board.name}>"

    def __len__(self) -> int:
        return self.counts.throws

    @property
    def board(self) -> Board:
        return self.settings.board.board

    @property
    def seed(self) -> int | None:
        return self.settings.seed

    @property
    def engine(self) -> Engine | None:
        return self.settings.engine

    def description(self) -> list[str]:
        seed, thrower = "" if self.seed is None else f", seed {self.seed}", self.settings.thrower
        changed = " ".join(f"--set {name}={value:g}" for name, value in self.settings.board.params.items())
        board = f"{self.board.name} ({printable(changed)})" if changed else self.board.name
        thrown = [f"Thrown as with: {thrower.flags()}"] if thrower else []
        seed += engine_note(self.engine)
        return [f"{len(self)} {'die' if len(self) == 1 else 'dice'} on {board}{seed}", *thrown]

    def summary(self) -> RunSummary:
        return self.counts.summary(self.board)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .csv, with its settings beside it, or a .parquet file."""
        check_table_output(Path(path), overwrite)
        write_table(Path(path), [kept_rows(self.columns)], self.settings.document())


def engine_note(engine: Engine | None) -> str:
    """For the end of a description. PyBullet goes without saying."""
    return ", with --engine numba" if engine == "numba" else ""


def kept_rows(columns: Table) -> Table:
    if not columns:
        raise InputError("the rows were not kept. Open the file that they went to, or leave out keep_rows.")
    return columns


def read_dice_table(path: Run | PathLike) -> tuple[RawTable, RunSettings | None]:
    """Any table of dice, with its settings if dicesim wrote it as a run."""
    if isinstance(path, Run):
        return RawTable(
            Path("the run"), list(kept_rows(path.columns)), list(path.columns.values())
        ), path.settings
    check_finished(Path(path))
    raw, text = read_table(Path(path))
    if text is None or kind_of(text) in MATCH_KINDS:
        return raw, None
    origin = settings_path(Path(path))
    return raw, RunSettings.from_document(load_document(text, origin, KIND, FORMAT), origin)


def table_kind(path: PathLike) -> object:
    check_finished(Path(path))
    return kind_of(read_settings(Path(path)) or "")


def load_run(path: PathLike) -> Run:
    """Open a stored run."""
    raw, settings = read_dice_table(path)
    if settings is None:
        if table_kind(path) in MATCH_KINDS:
            fix = "Use `report` or load_match, or see a game by `watch --seed` with its game_seed."
            raise InputError(f"{path}: is a match, not a run. {fix}")
        beside = (
            "" if settings_path(Path(path)) == Path(path) else f"Keep {Path(path).name}.json with it, or "
        )
        raise InputError(
            f"{path}: has no settings. {beside or 'To give it a board, '}run `score --out` on it."
        )
    columns = raw.typed(POSE + SCORE)
    check_rests(raw, columns)
    return Run.of(columns, settings)
