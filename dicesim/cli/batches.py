"""What the commands that run a batch share: their progress, and printing the result."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli.progress import ProgressDisplay
from dicesim.core.errors import DicesimError

if TYPE_CHECKING:
    from dicesim.batch.result import BatchResult
    from dicesim.runs.real_dice import Rolls

GroupZones = Annotated[
    bool, typer.Option("--group-zones", help="Give one row to all zones with the same multiplier and bonus.")
]


@contextmanager
def batch_progress(out: Path | None) -> Iterator[ProgressDisplay]:
    """If the batch is broken off, it says how to go on."""
    from dicesim.batch.checkpoints import checkpoint_folder

    progress = ProgressDisplay()
    try:
        with progress:
            yield progress
    except (KeyboardInterrupt, DicesimError):
        if out and progress.has_started and checkpoint_folder(out).is_dir():
            kept = f"What was finished is kept in {checkpoint_folder(out)}."
            print(f"Stopped. {kept} To go on, give the command that began it with --resume.", file=sys.stderr)
        raise


def print_summary(
    result: "BatchResult | Rolls",
    out: Path | None,
    as_json: bool,
    group_zones: bool = False,
    more: tuple[str, dict[str, Any]] = ("", {}),
) -> None:
    """`more` follows the summary: as text, or as keys of its JSON."""
    if out:
        print(f"Wrote {out}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.json_settings() | asdict(result.summary()) | more[1], indent=2))
    else:
        print(
            "\n".join(result.description()),
            *result.summary_blocks(group_zones),
            *filter(None, more[:1]),
            sep="\n\n",
        )
