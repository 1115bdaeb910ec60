"""A run, which has a row for each die and the settings that made it, and reading one from a table."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.result import BatchResult, Keep, is_match, kept_rows, no_match_settings, warn_of_change
from dicesim.batch.runs.real_stops import read_stops, score_stops
from dicesim.batch.runs.rows import check_poses, impossible_scores, related_dice, uncut, with_scores
from dicesim.batch.runs.settings import UNKNOWN_LAUNCHES, RunSettings
from dicesim.batch.runs.summary import ENDINGS, RunSummary, ThrowCounts, endings, summary_blocks
from dicesim.batch.runs.towers import tower_measures
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import GAME_TYPES, GrowingTable, RowPlaces, Table
from dicesim.batch.tables.files import Block, TableFile, check_columns, is_parquet, rows_change, settings_path
from dicesim.batch.tables.ruler_tables import TOO_CLOSE
from dicesim.core.arguments import checked
from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, folded_key, printable
from dicesim.core.files import PathLike
from dicesim.core.stats import MeasureLimits, Measures, warn_of
from dicesim.core.stored import kind_of
from dicesim.core.units import setting_text
from dicesim.model import Board
from dicesim.model.zones import distinct_zones

# --- A table of dice, in a file or in memory: reading it in blocks, counting it, and keeping what is needed.

_INTENTS = ("speed_m_s", "aim_x_mm", "aim_y_mm")
_NARROWED = {"x_mm": np.float32, "y_mm": np.float32, "points": np.int32, "multiplier": np.int32}
_AS_THEY_ARE = (*GAME_TYPES, "throw", "die", "zone", "status", "foul", "cocked", *columns.TOWER_TYPES)
# Two runs are paired if they have either group in common.
_PAIRING = {"launch hash": columns.LAUNCH, "pose hash": columns.POSE}


class KeptDice:
    """The rows of a run in memory."""

    path = Path("the run")

    def __init__(self, table: Table, settings: RunSettings) -> None:
        self._table, self.settings, self.change = kept_rows(table), settings, settings.change

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        places = RowPlaces(self.path, "row", np.arange(columns.row_count(self._table)) + 1)
        check_columns(places.path, self._table, required)
        yield places, {name: cells for name, cells in self._table.items() if name not in dropped}


class DiceFile:
    """`settings` is None unless dicesim wrote it as a run. Any `change` is known once every block is read."""

    def __init__(self, path: PathLike) -> None:
        check_finished(Path(path))
        self.file = file = TableFile(Path(path))
        self.path = file.path
        self.is_match = is_match(kind_of(text := file.settings_text))
        has_settings = text is not None and not self.is_match
        self.settings = RunSettings.from_text(text or "", settings_path(file.path)) if has_settings else None
        self.change = self.settings.change if self.settings else ""

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        rows = 0
        for places, table in self.unchecked_blocks(required, dropped):
            rows += columns.row_count(table)
            yield places, table
        # The earliest files have nothing else to be checked by.
        asked = self.settings.asked if self.settings and not self.file.has_digests else None
        if change := self.file.change or (asked and not asked.until and rows_change(rows, asked.count)):
            self.mark_changed(change)

    def unchecked_blocks(self, required: Collection[str], dropped: Collection[str]) -> Iterator[Block]:
        """Each has whole games, or whole handfuls."""
        types, names = columns.KNOWN_TYPES, set(map(folded_key, self.file.header))
        if has_games := names >= GAME_TYPES.keys():
            # In a table of the user's own they get our spelling, but may hold anything.
            types = types | (GAME_TYPES if self.is_match else dict.fromkeys(GAME_TYPES, object))
        blocks = self.file.blocks(required, dropped, types)
        if has_games:
            return uncut(blocks, self.file.hashes("game"))
        return uncut(blocks, self.file.hashes("throw")) if names >= {"throw", "die"} else blocks

    def mark_changed(self, change: str) -> None:
        warn_of_change(self.file.path, change)
        self.change = change
        if self.settings:  # the engine and the boards stay, as a replay needs them, and checks itself
            self.settings = self.settings.model_copy(update={"change": change, **UNKNOWN_LAUNCHES})


class BlockCounts:
    """Counts blocks of scored dice, and keeps as much of them as is wanted."""

    def __init__(self, keep: Keep) -> None:
        self._keep, self._counts, self._kept = keep, ThrowCounts(), GrowingTable()

    def add(self, table: Table) -> Table:
        self._counts.add(table)
        if self._keep != "nothing":
            self._kept.add(_chart_columns(table) if self._keep == "charts" else table)
        return table

    def finished(self, tables: Iterable[Table] = ()) -> tuple[Table, ThrowCounts]:
        """The rows that were kept and the counts of all, with any last `tables`."""
        for table in tables:
            self.add(table)
        return self._kept.columns, self._counts


def _chart_columns(table: Table) -> Table:
    """The few that a run's report and comparisons need, in a form that holds ten million rows."""
    meant = _INTENTS if table.keys() & _INTENTS else columns.VELOCITY
    kinds = _NARROWED | {name: np.float32 for name in meant if name in table}
    with np.errstate(over="ignore"):
        narrowed: Table = {name: table[name].astype(kind) for name, kind in kinds.items()}
    if "start_face" in table:
        narrowed["face"] = table["face"]
    hashes = {name: found for name in _PAIRING if (found := _row_hashes(table, name)) is not None}
    return {name: table[name] for name in _AS_THEY_ARE if name in table} | narrowed | hashes


def _row_hashes(table: Table, name: str) -> NDArray[np.uint32] | None:
    """One of `_PAIRING`, if the table has it or the columns that it stands for."""
    if name in table or not table.keys() >= set(_PAIRING[name]):
        return table.get(name)
    hashes = np.zeros(columns.row_count(table), dtype=np.uint64)
    for part in _PAIRING[name]:
        # Adding zero makes -0.0, which a spreadsheet does not keep, into 0.0.
        hashes = (hashes ^ (table[part] + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes.astype(np.uint32)


# --- The run itself.


@dataclass(frozen=True, eq=False, repr=False)
class Run(BatchResult):
    """Scored dice. `columns` maps the names in docs/measure.md to arrays."""

    settings: RunSettings
    counts: ThrowCounts = field(default_factory=ThrowCounts)

    @classmethod
    def load(cls, path: PathLike, keep: Keep = "everything") -> Self:
        source = DiceFile(path)
        if not source.settings:
            raise _not_a_run(source)
        board, file, is_possible = source.settings.board.board, source.file, True  # so far

        def stored() -> Iterator[Table]:
            nonlocal is_possible
            for _, table in source.blocks(columns.POSE):
                is_possible &= (
                    table.keys() >= set(columns.WHOLE_SCORE) and not impossible_scores(board, table).any()
                )
                if is_possible:
                    yield table

        def scored_afresh() -> Iterator[Table]:
            if TOO_CLOSE in file.header:  # its poses are only guesses
                yield score_stops(board, read_stops(file, board))
                return
            for places, table in source.unchecked_blocks(columns.POSE, columns.READ_FROM_A_POSE):
                check_poses(places, table)
                yield with_scores(board, table)

        with suppress(InputError):  # a faulty score is no loss, and any other fault is met again below
            rows, counts = BlockCounts(keep).finished(stored())
            if is_possible and not file.change:
                return cls(rows, source.settings, counts)
        rows, counts = BlockCounts(keep).finished(scored_afresh())
        if not source.change:
            source.mark_changed("its scores were changed")
        return cls(rows, source.settings, counts)

    def __repr__(self) -> str:
        return f"<Run of {len(self)} dice on {self.settings.board.name}>"

    def __len__(self) -> int:
        return self.counts.throws

    @property
    def board(self) -> Board:
        return self.settings.board.board

    def description(self) -> list[str]:
        flags, handfuls = self.settings.flags(), self.counts.handfuls
        changed = " ".join(f"--set {setting_text(*each)}" for each in self.settings.board.params.items())
        board = f"{self.board.name} ({printable(changed)})" if changed else self.board.name
        dice = f"{len(self)} {'die' if len(self) == 1 else 'dice'}"
        dice += f" in {handfuls} handful{'s' * (handfuls > 1)}" if 0 < handfuls < len(self) else ""
        how = f"{'Thrown' if self.settings.accuracy else 'Scored'} as with: {flags}"
        return [f"{dice} on {board}{self.settings.origin(', ')}", *[how] * bool(flags)]

    def summary(self) -> RunSummary:
        summary = self.counts.summary(self.board)
        warn_of(summary.warnings)
        return summary

    def summary_blocks(self, group_zones: bool = False) -> list[str]:
        return summary_blocks(self.summary(), group_zones)

    def json_settings(self) -> dict[str, Any]:
        shown = self.settings.model_dump(include={"seed", "accuracy", "engine", "thrower"})
        used = {"die": self.board.die.name, "launch": self.board.launch_zone.name}
        return {"board": self.board.name, **used, **shown} | self.settings.json_origin()

    def measure_limits(self) -> MeasureLimits:
        return {"mean points": self.counts.points_limits(self.board)}

    def related_samples(self) -> Ints | None:
        return related_dice(self.columns)

    def measures(self, other: Self) -> Measures:
        """Zones go by name alone, so that one whose multiplier has changed is still the same zone."""
        table = kept_rows(self.columns)
        zones = (key.name for run in (self, other) for key in distinct_zones(run.board))
        ended, unsaid = endings(table), {"settled"}
        ours, theirs = tower_measures(table), tower_measures(other.columns)
        if not (self.board.fouls or other.board.fouls):
            unsaid.add("fouls")
        return _LazyMeasures(
            {
                "mean points": partial(table.__getitem__, "points"),
                **{f"on {zone}": partial(np.equal, table["zone"], np.array(zone, object)) for zone in zones},
                **{
                    words: partial(ended.__getitem__, name)
                    for name, words in ENDINGS.items()
                    if name not in unsaid
                },
                **{name: rows.copy for name, rows in ours.items() if name in theirs},
            }
        )

    def sorted_by_number(self) -> Self:
        """`score` and `throw_from` keep the order of a table that a spreadsheet has sorted."""
        numbers = self.columns.get("throw")
        if numbers is None or (numbers[1:] >= numbers[:-1]).all():
            return self
        return replace(self, columns=columns.rows_of(self.columns, np.argsort(numbers, kind="stable")))

    def shares_random_numbers(self, other: Self) -> bool:
        def alike(a: NDArray[Any] | None, b: NDArray[Any] | None) -> bool:
            return a is not None and b is not None and np.array_equal(a, b)

        ours, theirs = self.columns, other.columns
        same_seed = super().shares_random_numbers(other) and alike(ours.get("throw"), theirs.get("throw"))
        return same_seed or any(
            alike(_row_hashes(ours, name), _row_hashes(theirs, name)) for name in _PAIRING
        )

    def landings(self) -> dict[str, tuple[Board, Table]]:
        return {"Where dice stopped": (self.board, self.columns)}


@dataclass(frozen=True)
class _LazyMeasures(Mapping[str, NDArray[Any]]):
    """Each is worked out when it is asked for, as a board may have thousands of zones."""

    functions: dict[str, Callable[[], NDArray[Any]]]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.functions[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self.functions)

    def __len__(self) -> int:
        return len(self.functions)


@checked
def load_run(path: PathLike) -> Run:
    """Open a stored run."""
    return Run.load(path)


def dice_table(source: Run | PathLike) -> DiceFile | KeptDice:
    return KeptDice(source.columns, source.settings) if isinstance(source, Run) else DiceFile(source)


def _not_a_run(source: DiceFile) -> InputError:
    path = source.file.path
    if source.is_match:
        fix = "Use `report`, or give a game_seed to that game's `watch --seed`."
        return InputError(f"{path}: is a match, not a run. {fix}")
    if "game_seed" in source.file.header:
        return no_match_settings(path)
    fix = "To give it a board," if is_parquet(path) else f"Keep {path.name}.json with it, or"
    return InputError(f"{path}: has no settings. {fix} run `score --out` on it.")
