"""A run: one row for each die, and the settings that made it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.comparison import MeasureLimits, Measures
from dicesim.batch.result import BatchResult, Keep, kept_rows, no_match_settings
from dicesim.board import Board
from dicesim.board.zones import distinct_zones
from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, printable
from dicesim.core.files import PathLike
from dicesim.core.parsing import setting_text
from dicesim.runs import text_tables
from dicesim.runs.dice_tables import PAIRING, BlockCounts, DiceFile, KeptDice, row_hashes
from dicesim.runs.handfuls import related_dice
from dicesim.runs.real_dice import read_stops, score_stops
from dicesim.runs.row_scores import check_poses, impossible_scores, with_scores
from dicesim.runs.settings import RunSettings
from dicesim.runs.summary import ENDINGS, RunSummary, ThrowCounts, endings
from dicesim.runs.towers import tower_measures
from dicesim.stats import warn_of
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import is_parquet
from dicesim.tables.ruler_tables import TOO_CLOSE


@dataclass(frozen=True, eq=False, repr=False)
class Run(BatchResult):
    """Scored dice. `columns` maps the names in docs/batches.md to arrays."""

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
        return text_tables.summary_blocks(self.summary(), group_zones)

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
        return same_seed or any(alike(row_hashes(ours, name), row_hashes(theirs, name)) for name in PAIRING)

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
