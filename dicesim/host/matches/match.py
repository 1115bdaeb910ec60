"""A match: many whole games between bots, stored as one row for each throw."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.result import (
    BatchResult,
    BatchSettings,
    BatchSize,
    Keep,
    kept_rows,
    no_match_settings,
    warn_of_change,
)
from dicesim.batch.runner import BatchRunner, Job
from dicesim.batch.runs.rows import check_poses, impossible_scores, with_scores
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import RowPlaces, Table, rows_of
from dicesim.batch.tables.files import TableFile, settings_path, whole
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.arrays import to_mm
from dicesim.core.errors import InputError, RulesError
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.stats import THROWS_A_GAME, MeasureLimits, Measures, warn_of
from dicesim.core.stored import parse_document
from dicesim.core.units import MM, setting_text
from dicesim.host import old_files
from dicesim.host.code import USUAL_RULES, RulesLike
from dicesim.host.driver import play_together
from dicesim.host.events import Text
from dicesim.host.game import Game, Standing
from dicesim.host.game_file import GameLike, game_on
from dicesim.host.matches.columns import (
    COLUMNS,
    MISTAKE,
    OF_A_GAME,
    OF_A_THROW,
    OF_A_TURN,
    filled,
    from_cell,
    last_rows,
    outcome,
    types_of,
)
from dicesim.host.matches.summary import (
    OF_A_CONTEST,
    MatchCounts,
    MatchSummary,
    summary_blocks,
    without_mistakes,
)
from dicesim.host.rulebook import distinct_boards
from dicesim.host.rules import instance
from dicesim.host.saved_games import StoredSetup, view_of
from dicesim.host.setup import Setup
from dicesim.model import Board, BoardLike

_MAX_GAMES = 1_000_000
# As a comparison names them.
_COMPARED = {
    "rounds": "rounds a game",
    "rerolls": "rerolls a game",
    "knock_offs": "knock-offs a game",
    "first_player_wins": "won by the first to throw",
    "margin": "winning margin",
    "lead_changes": "lead changes a game",
    "top_score": "highest total",
    "losses": "lost by all",
    "throws": THROWS_A_GAME,
}


def _check_seconds_per_throw(seconds: float) -> float:
    if not 0 < seconds <= 600:
        raise InputError(f"{seconds:g} seconds for a throw is out of range. Give above 0, up to 600.")
    return seconds


class MatchSettings(StoredSetup, BatchSettings):
    KIND = "dicesim match"
    FORMAT = 4

    seed: Annotated[int, Field(ge=0, lt=2**63)]
    asked: BatchSize
    seconds_per_throw: Annotated[float, AfterValidator(_check_seconds_per_throw)]
    certain: dict[str, int]
    recorded: dict[Text, Literal["bool", "int", "float", "str"]] | None = None  # None until it is played
    looks: bool = True  # or else it is from a release whose plain bots were blind


@dataclass(frozen=True, eq=False, repr=False)
class Match(BatchResult):
    """Games and their throws. `columns` maps the names in docs/measure.md to arrays."""

    settings: MatchSettings
    counts: MatchCounts = field()

    @classmethod
    def empty(cls, settings: MatchSettings) -> Self:
        boards = [each.board for each in settings.boards]
        kind: type[Self] = view_of(settings.scene).MATCH
        return kind({}, settings, MatchCounts(settings.seats, boards, settings.certain, settings.recorded))

    @classmethod
    def play(
        cls,
        runner: BatchRunner,
        setup: Setup,
        games: int,
        keep_rows: bool = True,
        seconds_per_throw: float = defaults.SECONDS_PER_THROW,
    ) -> Self:
        if not 1 <= games <= _MAX_GAMES:
            raise InputError(f"cannot play {games} games. Ask for 1 to {_MAX_GAMES:,}.")
        setup.check_bots_only()
        with setup.code.blaming():
            certain = dict(instance(setup.code.rules, setup.rules).fixed_measures())
        fields = setup.stored_fields()
        fields["seconds_per_throw"] = _check_seconds_per_throw(seconds_per_throw)
        empty = cls.empty(MatchSettings(asked=BatchSize(count=games), certain=certain, **fields))
        work, counts = partial(play_chunk, setup.prepared(runner.progress)), empty.counts
        job = Job("Playing", games, setup.games_in_a_chunk, work, setup.physics)
        played = runner.run(replace(job, needed=lambda: 0 if counts.mistake else games), empty, keep_rows)
        if counts.mistake:
            where = f"are in {runner.written}" if runner.written else "are counted"
            kept = f"\nThe {played.games_text()} that ended {where}." if len(played) else ""
            error = RulesError(counts.mistake + kept)
            error.finished = played if len(played) else None
            raise error
        return played

    def counted(self) -> Self:
        change = "a mistake in its rules stopped it, and the games with that mistake are left out"
        update = {"recorded": self.counts.recorded, "change": change if self.counts.mistake else ""}
        return replace(self, settings=self.settings.model_copy(update=update))

    def as_stored(self, table: Table) -> Table:
        table = without_mistakes(table)
        return filled(table, self.settings.recorded or {}, len(table["game"]))

    @property
    def types(self) -> Mapping[str, type]:
        return types_of(self.settings.recorded or {}, has_throws=bool(self.settings.boards))

    @classmethod
    def load(cls, path: PathLike, keep: Keep = "everything") -> Self:
        file = TableFile(Path(path))
        if file.settings_text is None:
            raise no_match_settings(path)
        document = parse_document(file.settings_text, settings_path(file.path), MatchSettings.KIND)
        settings = MatchSettings.from_document(document, settings_path(file.path))
        is_old = document["kind"] != MatchSettings.KIND or document["format"] < MatchSettings.FORMAT
        of_throws = (*OF_A_TURN, *columns.POSE, *columns.SCORE, "foul") if settings.boards else ()
        of_games = (*OF_A_GAME, "throw") if of_throws else OF_A_GAME
        of_games = old_files.old_columns(settings.scene) if is_old else of_games
        required, recorded = (*columns.GAME_TYPES, *of_throws, *of_games), settings.recorded or {}
        types = types_of(recorded, has_throws=bool(of_throws))
        if is_old:  # any other name is the user's own
            types = {name: types[name] for name in (*required, *(columns.TYPES if of_throws else ()))}
        places, table = whole(file.blocks(required, types=types))
        is_intact, players = file.has_digests and not file.change, len(settings.seats)
        keys = ("die", "throw", "game") if "throw" in table and "throw" in types else ("game",)
        order = np.lexsort([table[name] for name in keys])
        places, table = places.rows(order), table if is_intact else rows_of(table, order)
        if not is_intact:
            _check_ranges(places, table, settings)
        if is_old:
            table = old_files.with_game_columns(places, table, settings.scene, players, settings.rules)
        table = filled(table, {name: recorded[name] for name in recorded if name not in table}, len(order))
        if not is_intact:
            _check_games(places, table, players)
            mended = "its scores were changed" * _mend_scores(places, table, settings)
            games, played = len(last_rows(table)), settings.asked.count
            miscounted = f"it has {games:,} games, not {played:,}" * (games != played)
            if change := file.change or mended or miscounted:
                warn_of_change(file.path, change)
                settings = settings.model_copy(update={"change": change})
        return cls.of(table, settings)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.games_text()}>"

    def games_text(self) -> str:
        return "1 game" if len(self) == 1 else f"{len(self)} games"

    @property
    def boards(self) -> list[Board]:
        return [embedded.board for embedded in self.settings.boards]

    def description(self) -> list[str]:
        settings, code = self.settings, self.settings.code
        hands = ", ".join(seat.kind for seat in settings.seats)
        lines = [f"{self.games_text()} between {hands}{settings.origin('; ')}"]
        if not settings.looks:
            lines.append("Its plain bots were blind, as +blind is now")
        if settings.title != old_files.USUAL_TITLE or code.name != USUAL_RULES or code.is_own:
            lines.append(f"The game: {settings.title}" + (code.file and f", with {code.file}"))
        changed = {name: value for board in settings.boards for name, value in board.params.items()}
        if told := [setting_text(*each) for each in changed.items() if each[0] != "rules.name"]:
            lines.append(f"On its boards: {', '.join(told)}")
        return lines

    def json_settings(self) -> dict[str, Any]:
        settings = self.settings
        plain = settings.model_dump(include={"dicesim", "game", "seed", "accuracy", "engine"})
        players = [seat.model_dump() for seat in settings.seats]
        return plain | {"players": players, "rules": settings.rules.as_json()} | settings.json_origin()

    @property
    def seconds_per_throw(self) -> float | None:
        return self.settings.seconds_per_throw if self.settings.boards else None

    def timed(self, seconds_per_throw: float) -> Self:
        if not self.settings.boards:
            return super().timed(seconds_per_throw)
        update = {"seconds_per_throw": _check_seconds_per_throw(seconds_per_throw)}
        return replace(self, settings=self.settings.model_copy(update=update))

    def figures(self) -> MatchSummary:
        """Its warnings are left for the caller to give."""
        return self.counts.summary(self.settings.seconds_per_throw)

    def summary(self) -> Any:
        """A `MatchSummary`."""
        warn_of((summary := self.figures()).warnings)
        return summary

    def summary_blocks(self, group_zones: bool = False) -> list[str]:
        warn_of((summary := self.figures()).warnings)
        return summary_blocks(summary, self.settings, group_zones)

    def measures(self, other: Self) -> Measures:
        found, seats = dict(self.counts.measures), range(len(self.settings.seats))
        if seats[1:] and not (self.counts.is_a_contest or other.counts.is_a_contest):
            found = {name: found[name] for name in found if name not in OF_A_CONTEST}
            found["won together"], seats = found.pop("ties"), range(0)
        return {
            **({_COMPARED["rounds"]: found.pop("rounds")} if "rounds" in found else {}),
            **{f"won by seat {seat}": self.counts.games["winner"] == seat for seat in seats},
            **{
                f"board {first} played": self.counts.played(numbers)
                for first, numbers in distinct_boards(self.boards).items()
            },
            **{_COMPARED.get(name, name): samples for name, samples in found.items()},
            **{
                f"{name}: {word}": self.counts.games[name] == word
                for name, kind in self.counts.recorded.items()
                if kind == other.counts.recorded.get(name) == "str"
                for word in sorted({*self.counts.words(name), *other.counts.words(name)} - {""})
            },
        }

    def measure_limits(self) -> MeasureLimits:
        return {_COMPARED.get(name, name): limits for name, limits in self.counts.limits.items()}

    def landings(self) -> dict[str, tuple[Board, Table]]:
        table = kept_rows(self.columns)
        return {
            f"Board {first}": (self.boards[first - 1], rows_of(table, rows))
            for first, numbers in distinct_boards(self.boards).items()
            if (rows := np.isin(table["board"], numbers)).any()
        }


def _check_ranges(places: RowPlaces, table: Table, settings: MatchSettings) -> None:
    last, is_throw = len(settings.seats) - 1, table.get("throw", 0) >= 0
    limits = {"round": (0, 10**6), "board": (1, len(settings.boards)), "seat": (0, last), "place": (0, last)}
    for name, (low, high) in limits.items() if settings.boards else ():
        message = f"{name} is out of range. Give one from {low} to {high}."
        places.refuse(((table[name] < low) | (table[name] > high)) & is_throw, message)


def _check_games(places: RowPlaces, table: Table, players: int) -> None:
    """Refuse sorted rows unless they make whole games."""
    for name, low in (("winner", -1), ("first_turn", 0)):
        is_wrong = (table[name] < low) | (table[name] >= players)
        places.refuse(is_wrong, f"{name} is not one of the players. Give 0 to {players - 1}.")
    last, has_throws = last_rows(table), "seat" in table and "throw" in table
    for row, count in zip(last.tolist(), np.diff(last, prepend=-1).tolist(), strict=True):
        own, throws = slice(row - count + 1, row + 1), table["throws"][row]
        if has_throws:  # a handful has a row for each die
            dice = set(zip(table["throw"][own], table["die"][own], strict=True))
            numbers = list(range(min(throws, count + 1))) or [-1]
            is_whole = len(dice) == count and sorted({throw for throw, _ in dice}) == numbers
        else:
            is_whole = count == max(1, throws)
        if not is_whole:
            raise old_files.broken_game(places, table["game"][row])
        try:
            totals = np.array(from_cell(table["totals"][row]))
            is_whole = totals.dtype.kind in "if" and totals.shape[1:] == (players,)
        except (ValueError, RecursionError):
            is_whole = False
        if not (is_whole and np.isfinite(totals).all()):
            raise places.fault(row, "totals does not have each player's total after each round. Restore it.")


def _mend_scores(places: RowPlaces, table: Table, settings: MatchSettings) -> bool:
    """Score afresh any throw whose score is impossible. The others may have rested on dice, and so stand."""
    has_mended = False
    if settings.boards:
        check_poses(places, table)
    for number, embedded in enumerate(settings.boards, start=1):
        rows = np.flatnonzero(table["board"] == number)
        if len(rows := rows[impossible_scores(embedded.board, rows_of(table, rows))]):
            scored, has_mended = with_scores(embedded.board, rows_of(table, rows)), True
            for name in columns.WHOLE_SCORE:
                table[name][rows] = scored[name]
    return has_mended


@checked
def load_match(path: PathLike) -> Match:
    """Open a stored match. One of Diceland is a `DicelandMatch`."""
    check_finished(Path(path))
    return Match.load(path)


@checked
def match(
    n: int,
    players: str | Sequence[PathLike] | None = None,
    boards: BoardLike | Sequence[BoardLike] | None = None,
    *,
    game: GameLike | None = None,
    rules: RulesLike | None = None,
    seconds_per_throw: float = defaults.SECONDS_PER_THROW,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    keep_rows: bool = True,
    progress: Progress = silent,
) -> Match:
    """Play `n` games between bots. Each is the game that `play` gives with its `game_seed`."""
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        read = game_on(boards, game, {}, rules)
        players = read.goal_players if players is None else players
        setup = Setup.of(read, players, runner.seed(seed), accuracy, engine)
        return Match.play(runner, setup, n, keep_rows, seconds_per_throw)


# --- Playing some games of a match, and turning them into its rows: one for each die that was thrown.

# The one row of a game that threw nothing.
_NO_THROW = tuple(
    {"throw": -1, "seat": -1, "status": "settled", "qw": 1}.get(name, "" if kind is str else 0)
    for name, kind in OF_A_THROW.items()
)

_touched_cell = lru_cache(maxsize=1024)(columns.touched_cell)


def play_chunk(setup: Setup, numbers: range) -> Table:
    """A game that a mistake in the user's code stopped has one row, with that in the column `MISTAKE`."""
    games = play_together([setup.for_game(number) for number in numbers])
    certain = instance(setup.code.rules, setup.rules).fixed_measures()
    throws, cells, counts = list[Sequence[Any]](), list[dict[str, Any]](), []
    for number, game in zip(numbers, games, strict=True):
        if game.mistake and not isinstance(game.mistake, RulesError):
            raise game.mistake
        players = [(seat + setup.shift(number)) % len(setup.seats) for seat in range(len(setup.seats))]
        rows = [] if game.mistake else list(_throw_rows(game, players))
        throws += rows or [_NO_THROW]
        counts.append(len(rows) or 1)
        cells.append({"game": number, "game_seed": game.setup.seed} | _game_cells(game, players))
        if "rounds" in certain and game.winners is not None:
            cells[-1]["rounds"] = certain["rounds"]
    names = dict.fromkeys([*columns.GAME_TYPES, *OF_A_GAME, *(name for each in cells for name in each)])
    table = {name: np.repeat(_column(name, [each.get(name) for each in cells]), counts) for name in names}
    table["totals"][np.diff(table["game"], append=-1) == 0] = ""
    of_throws = columns.from_rows(OF_A_THROW, throws) if setup.boards else {}
    return {name: table.pop(name) for name in columns.GAME_TYPES} | of_throws | table


def _throw_rows(game: Game, players: Sequence[int]) -> Iterator[Sequence[Any]]:
    """Each die of each throw as it first came to rest, and as it was when it was taken or the game ended."""
    places: dict[int, dict[int, int]] = {}
    rerolled = {id(throw.again) for throw in game.throws}
    last_throws = {id(die): index for index, throw in enumerate(game.throws) for die in throw.dice}
    for index, throw in enumerate(game.throws):
        seat, dice, first, round_, board, again, knocked_off, aim, launch_zone, launches = throw
        order, hand = places.setdefault(round_, {}), game.setup.seats[seat].kind
        for die, rest, launch in zip(dice, first, launches, strict=True):
            final, is_last = die.rest, last_throws[id(die)] == index and id(die) not in rerolled
            yield (
                *(round_, board, order.setdefault(seat, len(order)), players[seat], hand),
                *(die.number, again is not None, knocked_off * (die is dice[0])),
                *(final.points * (is_last and not final.on_launch_zone), index),
                *(aim.style, *_point_in_mm(aim.target), aim.speed, round(aim.push / MM, 6), *launch),
                *(*rest.position_mm, *rest.orientation, rest.status, rest.foul),
                *(rest.face, rest.cocked, rest.zone, rest.multiplier, rest.points, rest.value, rest.bonus),
                *(final.value, final.zone, *final.position_mm[:2]),
                *(die.kind, launch_zone, die._kind.symbol(rest.face), _touched_cell(rest.touched)),
            )


def _game_cells(game: Game, players: Sequence[int]) -> dict[str, Any]:
    """`players` has the number of whoever sat in each seat."""
    seats = [players.index(player) for player in range(len(players))]
    totals: Sequence[Sequence[float]]
    orders: Sequence[Sequence[int]]
    totals, orders = zip(*game.standings or [Standing([0] * len(seats), seats)], strict=True)
    if players[0]:  # they have changed seats
        totals = [[*each[seats[0] :], *each[: seats[0]]] for each in totals]
        orders = [[players[seat] for seat in order] for order in orders]
    winners = None if game.winners is None else sorted(players[seat] for seat in game.winners)
    cells = outcome(totals, orders, winners, low_may_win=game.setup.code.is_own)
    cells |= {"first_turn": players[game.first or 0], "throws": len(game.throws), "given_up": game.given_up}
    if game.mistake:
        return cells | {MISTAKE: str(game.mistake)}
    for name, value in game.table.recorded.items():
        if isinstance(value, list):
            cells |= {f"{name}_{player}": value[seat] for player, seat in enumerate(seats)}
        else:
            cells[name] = value
    return cells


def _column(name: str, cells: Sequence[Any]) -> Any:
    """A game that did not record a measure has NaN for it, or no word."""
    if name == MISTAKE or COLUMNS.get(name) is str or any(isinstance(cell, str) for cell in cells):
        return np.array(["" if cell is None else str(cell) for cell in cells], dtype=object)
    return np.array([math.nan if cell is None else cell for cell in cells], dtype=COLUMNS.get(name))


@lru_cache(maxsize=64)
def _point_in_mm(point: tuple[float, float]) -> Any:
    return tuple(to_mm(np.array(point, dtype=float)).tolist())
