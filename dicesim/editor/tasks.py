"""The long work behind the editor's buttons: tuning, the report and the kit. It runs in another process."""

import signal
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dicesim.core import defaults
from dicesim.core.errors import with_flags
from dicesim.core.files import atomic
from dicesim.design.goals import hands_for
from dicesim.editor.draft import Draft
from dicesim.editor.odds import SEED, Subject, game_of, give_way, is_as_in_the_goals
from dicesim.editor.open_file import unused_path
from dicesim.viewer.simulation_process import Finished, ProgressUpdate, RemoteSink, SimulationProcess

_SHORTFALLS = {
    "within sampling error": "Too close to tell: {}.",
    "NOT reached": "Not reached: {}. Widen a range, let more vary, or give it longer.",
}


class Outcome(NamedTuple):
    told: str
    params: Mapping[str, float] = {}  # that tuning has found
    written: Path | None = None
    has_failed: bool = False


# It is given a scratch folder.
Work = Callable[[Draft, Subject, RemoteSink, Path], Outcome]


class Task:
    """It works on the draft as it was when it began."""

    def __init__(self, work: Work, draft: Draft, subject: Subject) -> None:
        self.progress, self.share, self.text = "Starting", 0.0, draft.text
        self._scratch = tempfile.TemporaryDirectory(prefix="dicesim-", ignore_cleanup_errors=True)
        self._process = SimulationProcess(
            partial(_run, work, replace(draft), subject, Path(self._scratch.name))
        )

    def outcome(self) -> Outcome | None:
        """Once it has one. It never waits."""
        for message in self._process.messages():
            if isinstance(message, Outcome):
                return message
            if isinstance(message, Finished) and message.error:
                return Outcome(with_flags(message.error), has_failed=True)
            if isinstance(message, ProgressUpdate):
                self.progress, self.share = message
        return None

    def close(self) -> None:
        self._process.close()
        self._scratch.cleanup()


def _run(work: Work, draft: Draft, subject: Subject, scratch: Path, sink: RemoteSink) -> None:
    give_way()
    signal.signal(signal.SIGTERM, _end)
    sink.send_update(work(draft, subject, sink, scratch))


def _end(number: int, _: object) -> None:
    """So that a task that is stopped closes its workers. A second signal ends it at once."""
    signal.signal(number, signal.SIG_DFL)
    sys.exit()


def tune(minutes: float, draft: Draft, subject: Subject, sink: RemoteSink, scratch: Path) -> Outcome:
    from dicesim.design.tuning import tuner

    game, out, seconds = game_of(draft, subject), scratch / "tuned.toml", 60 * minutes
    found = tuner.tune(game, out, seconds=seconds, games=0, seed=SEED, progress=sink.progress)
    changes = {name: value for name, value in found.params.items() if value != game.ranges[name].value}
    changed = (f"{name} from {game.ranges[name].value:g} to {value:g}" for name, value in changes.items())
    told = [
        f"Tuning changed {', '.join(changed) or 'nothing'}.",
        *["Every goal was reached."] * found.reached,
    ]
    for verdict, words in _SHORTFALLS.items():
        if names := [name for name, each in found.verdicts.items() if each == verdict]:
            told.append(words.format(", ".join(names)))
    return Outcome(" ".join(told), changes)


def report(draft: Draft, subject: Subject, sink: RemoteSink, scratch: Path) -> Outcome:
    """Of the games of a file with rules, unless another launch zone or kind of die is chosen."""
    import dicesim

    game, out = game_of(draft, subject), scratch / "report.html"
    if game.is_played and not (subject.launch or subject.die):
        dicesim.report(dicesim.match(defaults.GAMES, game=game, seed=SEED, progress=sink.progress), out)
    else:
        how = game.goals.throw if is_as_in_the_goals(game, subject) else {}
        how |= {"hand": hands_for(game.goals)[0], "launch": subject.launch, "die": subject.die}
        run = dicesim.throw(draft.board, defaults.HEAT_THROWS, seed=SEED, progress=sink.progress, **how)
        dicesim.report(run, out)
    return _put_beside(draft.path, out)


def kit(
    stock: float | None, paper: str, draft: Draft, subject: Subject, sink: RemoteSink, scratch: Path
) -> Outcome:
    from dicesim.host.export import export_board

    sink.send_update(ProgressUpdate("Drawing the kit"))
    [out] = export_board(draft.game, scratch / "kit.pdf", stock=stock, paper=paper)
    return _put_beside(draft.path, out)


def _put_beside(board: Path, made: Path) -> Outcome:
    """Only now, so that a task that is stopped leaves nothing there."""
    out = unused_path(board.with_name(f"{board.stem}-{made.name}"))
    with atomic(out, overwrite=False) as scratch:
        scratch.write_bytes(made.read_bytes())
    return Outcome(f"Wrote {out}.", written=out)
