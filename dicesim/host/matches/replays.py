"""Watching the games of a stored match, which are played again from their seeds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dicesim.batch.runs.selection import chosen_rows, parsed_condition
from dicesim.batch.tables.columns import Table, rows_of, stacked
from dicesim.core.errors import GivenUpError, InputError, folded_key, warn
from dicesim.host.code import Code
from dicesim.host.driver import events_of
from dicesim.host.events import Event, Thrown
from dicesim.host.matches.columns import from_cell
from dicesim.host.matches.match import Match
from dicesim.host.saved_games import GameRecord
from dicesim.host.setup import Setup
from dicesim.host.showing.views import view_for
from dicesim.host.showing.window_games import Replay, setup_after
from dicesim.model import Board
from dicesim.viewer.playback.clips import Clip, ClipSink
from dicesim.viewer.playback.throws import stored_rest

_CAUSES = "Its Python may have changed, or another version of dicesim may have played it"


def shown_in(
    path: Path, match: Match, conditions: Sequence[str], rules: Code | None
) -> "Replay | MatchThrows":
    """One whole game if `game=` alone is asked for, or nothing at all. Otherwise the throws that fit."""
    table, names = match.columns, {folded_key(parsed_condition(each)[0]) for each in conditions}
    rows = rows_of(table, chosen_rows(table, conditions, "match"))
    is_one = names <= {"game", "game_seed"} and (not names or len(set(rows["game"].tolist())) == 1)
    if is_one or not match.boards:
        number = int(rows["game"][0])
        if record := _repeated(setup_after(match.settings, rules, path), table, number):
            return Replay(Path(f"game {number} of {path.name}"), rules, record)
        fix = " To see where its dice stopped, add the condition throw>=0." * bool(match.boards)
        raise InputError(f"{path}: game {number} does not come out as it was stored. {_CAUSES}.{fix}")
    if not (rows["throw"] >= 0).any():
        raise InputError(f"{path}: no die was thrown in those games. Ask for one of them alone.")
    try:
        setup = setup_after(match.settings, rules, path)
    except InputError as error:
        setup, doubt = None, f"{error} Without that, each die is only shown where it stopped."
        warn(doubt)
    return MatchThrows(tuple(match.boards), setup, table, rows_of(rows, rows["throw"] >= 0))


def _repeated(setup: Setup, table: Table, number: int) -> GameRecord | None:
    """That game of the table, if it comes out the same."""
    rows, events = rows_of(table, table["game"] == number), list[Event]()
    own = replace(setup.for_game(number), seed=int(rows["game_seed"][0]))
    with suppress(GivenUpError):
        events.extend(events_of(own))
    record, shift = own.saved_game(events), setup.shift(number)
    stops = [list(die.position_mm) for event in events if isinstance(event, Thrown) for die in event.thrown]
    stored: Any = stacked(rows_of(rows, rows["throw"] >= 0), ("x_mm", "y_mm", "z_mm")) if own.boards else []
    totals = from_cell(rows["totals"][-1])[-1]
    pairs = [*zip(record.totals, totals[shift:] + totals[:shift], strict=True)] * record.is_finished
    pairs += [pair for both in zip(stops, stored, strict=False) for pair in zip(*both, strict=True)]
    return record if len(stops) == len(stored) and all(abs(new - old) < 0.01 for new, old in pairs) else None


@dataclass(frozen=True)
class MatchThrows:
    """Each among the dice that lay there, if its game can be played again."""

    boards: tuple[Board, ...]
    setup: Setup | None
    table: Table
    chosen: Table

    def produce_clips(self, sink: ClipSink) -> None:
        for number in dict.fromkeys(self.chosen["game"].tolist()):
            rows = rows_of(self.chosen, self.chosen["game"] == number)
            record = self.setup and _repeated(self.setup, self.table, number)
            if self.setup and not record:
                doubt = f"game {number} comes out otherwise, so only its rests are shown. {_CAUSES}."
                warn(doubt)
            for clip in _throws_of(record, number, rows) if record else self._rests(number, rows):
                sink.add_clip(clip)

    def _rests(self, number: int, rows: Table) -> Iterator[Clip]:
        for row, board in enumerate((rows["board"] - 1).tolist()):
            name = f"Throw {rows['throw'][row]} of game {number}"
            clip = stored_rest(self.boards[board], rows_of(rows, slice(row, row + 1)), name)
            yield replace(clip, board=board)


def _throws_of(record: GameRecord, number: int, rows: Table) -> Iterator[Clip]:
    view, wanted = view_for(record), set(rows["throw"].tolist())
    thrown = (clip for event in record.events for clip in view.clips(event) if isinstance(event, Thrown))
    for index, clip in enumerate(thrown):
        if index in wanted:
            title = f"Game {number}, {clip.during.scoreboard.title.lower()}"
            during = clip.during._replace(scoreboard=clip.during.scoreboard._replace(title=title))
            after = clip.after._replace(scoreboard=clip.after.scoreboard._replace(title=title))
            yield replace(clip, during=during, after=after, is_poster=True)
