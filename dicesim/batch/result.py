"""What every batch gives, whether of throws or of games: its rows, its settings, and its summary."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, Self

from pydantic import AfterValidator, Field

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.tables.columns import KNOWN_TYPES, Table
from dicesim.batch.tables.files import check_table_output, is_parquet, read_settings, write_table
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, printable, warn
from dicesim.core.files import PathLike
from dicesim.core.stats import MeasureLimits, Measures
from dicesim.core.stored import Stored, StoredDocument, kind_of
from dicesim.core.version import VERSION
from dicesim.model import Board
from dicesim.physics import Engine

# Which columns to hold when a file is opened. A result may hold more than it was asked to.
Keep = Literal["everything", "charts", "nothing"]


class BatchSize(Stored):
    """How much a batch was asked to do, by which a resumed one is checked."""

    count: int
    until: float | None = None
    launches: str | None = None  # a fingerprint of those that were given


class BatchSettings(StoredDocument):
    """All that decides a batch's rows. It is stored with them."""

    # The release whose physics made the rows. A copy keeps it.
    dicesim: Annotated[str, Field(pattern=r"^[\w.+-]{1,40}$")] = VERSION
    # How a file that the rows came through differed from what was stored. A copy keeps this too.
    change: Annotated[str, Field(max_length=300), AfterValidator(printable)] = ""

    if TYPE_CHECKING:  # each kind has these among its own fields, in the order of its file
        seed: int | None
        engine: Engine | None

    def origin(self, separator: str) -> str:
        """For the end of a description."""
        if self.change:
            return f"{separator}not as it was stored: {self.change}"
        seed = "" if self.seed is None else f"{separator}seed {self.seed}"
        release = "" if self.dicesim == VERSION else f", by dicesim {self.dicesim}"
        return seed + engine_note(self.engine) + release

    def json_origin(self) -> dict[str, Any]:
        return {"seed": None, "changed": self.change} if self.change else {}


class Counts(Protocol):
    """What a summary needs, taken a chunk at a time, so that no row need be kept."""

    def add(self, table: Table) -> None: ...


@dataclass(frozen=True, eq=False, repr=False)
class BatchResult(ABC):
    columns: Table  # empty if the rows were not kept
    settings: BatchSettings
    counts: Counts | None = None  # without them, the rows are always kept

    @classmethod
    def empty(cls, settings: Any) -> Self:
        return cls({}, settings)

    @classmethod
    def of(cls, columns: Table, settings: BatchSettings) -> Self:
        result = replace(cls.empty(settings), columns=columns)
        if result.counts is not None:
            result.counts.add(columns)
        return result

    @classmethod
    @abstractmethod
    def load(cls, path: PathLike, keep: Keep = "everything") -> Self: ...

    @abstractmethod
    def __len__(self) -> int:
        """The throws, or the games."""

    @property
    def seed(self) -> int | None:
        """None if it would not give these rows."""
        return None if self.settings.change else self.settings.seed

    @property
    def engine(self) -> Engine | None:
        return self.settings.engine

    @property
    def types(self) -> Mapping[str, type]:
        """Of the columns that it knows."""
        return KNOWN_TYPES

    def counted(self) -> Self:
        """With whatever its settings could say only once every row was counted."""
        return self

    def as_stored(self, table: Table) -> Table:
        """Some of the rows that were counted, with the columns that all must have."""
        return table

    @checked
    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .csv, with its settings beside it, or a .parquet file."""
        check_table_output(Path(path), overwrite)
        write_table(Path(path), [kept_rows(self.columns)], self.settings.document, self.types, overwrite)

    @abstractmethod
    def description(self) -> list[str]:
        """A line or two on how it was made."""

    @abstractmethod
    def summary(self) -> Any:
        """A dataclass, whose fields `--json` prints."""

    @abstractmethod
    def summary_blocks(self, group_zones: bool = False) -> list[str]:
        """The summary as paragraphs and tables of text. `group_zones` joins zones that score alike."""

    @abstractmethod
    def json_settings(self) -> dict[str, Any]:
        """What `--json` prints before the summary."""

    @abstractmethod
    def measures(self, other: Self) -> Measures:
        """Those by which it is compared with `other`."""

    def measure_limits(self) -> MeasureLimits:
        return {}

    def related_samples(self) -> Ints | None:
        """The group of each sample of its `measures`, if those of a group are not independent."""
        return None

    @property
    def seconds_per_throw(self) -> float | None:
        """At a real table, if its games are timed."""
        return None

    def timed(self, seconds_per_throw: float) -> Self:
        """The same games, at a table where a throw takes this long."""
        raise InputError("only a match on boards is timed. Leave out `seconds_per_throw=`.")

    def sorted_by_number(self) -> Self:
        """With its rows in the order in which they were made, where that is known."""
        return self

    def shares_random_numbers(self, other: Self) -> bool:
        """Whether the two can be compared pair by pair."""
        return len(self) == len(other) and self.seed is not None and self.seed == other.seed

    def landings(self) -> dict[str, tuple[Board, Table]]:
        """The throws at each board, under a title, for heat maps."""
        return {}


def engine_note(engine: Engine | None) -> str:
    """For the end of a description. The default goes without saying."""
    return "" if engine in (None, defaults.ENGINE) else f", with --engine {engine}"


def warn_of_change(path: Path, change: str) -> None:
    warning = f"{path}: {change}. So its figures describe just these rows, and no seed repeats them."
    warn(warning)


def kept_rows(columns: Table) -> Table:
    if not columns:
        raise InputError("the rows were not kept. Open the file that they went to, or leave out keep_rows.")
    return columns


def table_kind(path: PathLike) -> str:
    """The `KIND` of a stored table's settings, if it has any."""
    check_finished(Path(path))
    return kind_of(read_settings(Path(path)))


def no_match_settings(path: PathLike) -> InputError:
    if is_parquet(Path(path)):
        return InputError(f"{path}: has no settings. Use the file as `match` wrote it: pandas drops them.")
    return InputError(f"{path}: has no settings. Keep the file that `match` wrote beside it.")


def is_match(kind: str) -> bool:
    return kind.endswith(" match")
