"""A run: one row for each die, and the settings that made it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.comparison import Measures
from dicesim.batch.result import BatchResult, engine_note, is_match, kept_rows, no_match_settings, table_kind
from dicesim.board import Board
from dicesim.board.zones import zone_keys
from dicesim.core.errors import InputError, printable
from dicesim.core.files import PathLike, kind_of
from dicesim.runs import text_tables
from dicesim.runs.row_checks import check_rests
from dicesim.runs.settings import RunSettings
from dicesim.runs.summary import ENDINGS, RunSummary, ThrowCounts, endings
from dicesim.stats import warn_of
from dicesim.tables import columns
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import Table
from dicesim.tables.files import read_table, settings_path


@dataclass(frozen=True, eq=False, repr=False)
class Run(BatchResult):
    """Scored dice. `columns` maps the names in docs/batches.md to arrays."""

    settings: RunSettings
    counts: ThrowCounts = field(default_factory=ThrowCounts)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        raw, settings = read_dice_table(path)
        if settings is None:
            if is_match(table_kind(path)):
                fix = "Use `report` or load_match, or give a game_seed to that game's `watch --seed`."
                raise InputError(f"{path}: is a match, not a run. {fix}")
            if "game_seed" in raw.header:
                raise no_match_settings(path)
            is_inside = settings_path(Path(path)) == Path(path)
            fix = "To give it a board," if is_inside else f"Keep {Path(path).name}.json with it, or"
            raise InputError(f"{path}: has no settings. {fix} run `score --out` on it.")
        table = raw.typed(columns.POSE + columns.SCORE)
        check_rests(raw, table)
        return cls.of(table, settings)

    def __repr__(self) -> str:
        return f"<Run of {len(self)} dice on {self.settings.board.name}>"

    def __len__(self) -> int:
        return self.counts.throws

    @property
    def board(self) -> Board:
        return self.settings.board.board

    def description(self) -> list[str]:
        seed, thrower = "" if self.seed is None else f", seed {self.seed}", self.settings.thrower
        changed = " ".join(f"--set {name}={value:g}" for name, value in self.settings.board.params.items())
        board = f"{self.board.name} ({printable(changed)})" if changed else self.board.name
        thrown = [f"Thrown as with: {thrower.flags()}"] if thrower else []
        seed += engine_note(self.engine)
        return [f"{len(self)} {'die' if len(self) == 1 else 'dice'} on {board}{seed}", *thrown]

    def summary(self) -> RunSummary:
        summary = self.counts.summary(self.board)
        warn_of(summary.warnings)
        return summary

    def summary_blocks(self) -> list[str]:
        return text_tables.summary_blocks(self.summary())

    def json_settings(self) -> dict[str, Any]:
        shown = self.settings.model_dump(include={"seed", "accuracy", "engine", "thrower"})
        return {"board": self.board.name, **shown}

    def measures(self, other: Self) -> Measures:
        """Zones go by name alone, so that one whose multiplier has changed is still the same zone."""
        table = kept_rows(self.columns)
        zones, ended = (name for run in (self, other) for name, _ in zone_keys(run.board)), endings(table)
        return {
            "mean points": table["points"],
            **{f"on {zone}": table["zone"] == zone for zone in zones},
            **{words: ended[name] for name, words in ENDINGS.items() if name != "settled"},
        }

    def shares_random_numbers(self, other: Self) -> bool:
        def alike(names: tuple[str, ...]) -> bool:
            a, b = self.columns, other.columns
            return all(name in a and name in b and np.array_equal(a[name], b[name]) for name in names)

        same_seed = super().shares_random_numbers(other) and alike(("throw",))
        return same_seed or alike(columns.LAUNCH) or alike(columns.POSE)

    def landings(self) -> dict[str, tuple[Board, Table]]:
        return {"Where dice stopped": (self.board, self.columns)}


def load_run(path: PathLike) -> Run:
    """Open a stored run."""
    return Run.load(path)


def read_dice_table(source: Run | PathLike) -> tuple[RawTable, RunSettings | None]:
    """Any table of dice, with its settings if dicesim wrote it as a run."""
    if isinstance(source, Run):
        table = kept_rows(source.columns)
        return RawTable(Path("the run"), list(table), list(table.values())), source.settings
    check_finished(Path(source))
    raw, text = read_table(Path(source))
    if text is None or is_match(kind_of(text)):
        return raw, None
    return raw, RunSettings.from_text(text, settings_path(Path(source)))
