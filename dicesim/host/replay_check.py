"""Trying the user's Python for `board check`: a few games, each played more than once."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from types import FrameType
from typing import Any, NamedTuple
from zlib import crc32

from dicesim.core.errors import GivenUpError, InputError, RulesError, folded_key, quoted, suggestion
from dicesim.core.progress import Progress
from dicesim.core.workers import Processes
from dicesim.host.driver import events_of
from dicesim.host.events import GameOver
from dicesim.host.game_file import GameFile, player_kinds
from dicesim.host.matches.columns import MEASURES
from dicesim.host.rulebook import written_rules
from dicesim.host.rules import Bot, Rules
from dicesim.host.setup import Setup
from dicesim.host.table import Die, Table
from dicesim.model.checks import Fault
from dicesim.throwing.aim_search import QUICK

_GAMES, _MOST_LINES = 4, 300_000
_FIX = (
    "Saving and matches need the same game from the same seed. Use table.random, or in a bot turn.random;"
    " keep what changes in self; and sort a set before going through it."
)


class _Playing(NamedTuple):
    events: list[object]
    lines: list[tuple[int, int]]  # each line that ran, with a digest of the plain values that it found
    recorded: list[str]
    error: InputError | None


def rules_faults(game: GameFile, progress: Progress) -> Iterator[Fault]:
    """Mistakes, games that do not end, games that differ from themselves, and goals that nothing records."""
    kinds = player_kinds(game.code, game.boards)
    bots = [kinds[name] for name, bot in game.code.bots.items() if bot in game.code.classes]
    usual = list(game.goals.players or game.usual_players)
    lineups = [usual, *([bot, *usual[1:]] for bot in bots)]
    # Bots that looked would be the first to differ, and so hide the line at fault.
    setups = [
        replace(Setup.of(game, players, 1), looks=False).prepared(progress, QUICK) for players in lineups
    ]
    list(written_rules(game.code, game.rules, game.boards))  # which fails on a slip in the docstring
    if game.boards:
        setups[0].physics.prepare()  # type: ignore[union-attr]
    recorded, unfinished = list(MEASURES), []
    # Another process has other hashes, and so goes through a set of words in another order.
    with closing(Processes(1)) as elsewhere:
        for setup in (replace(each, seed=seed) for each in setups for seed in range(1, _GAMES + 1)):
            apart, first = elsewhere.submit(_traced, setup), _traced(setup)
            if isinstance(first.error, RulesError):
                raise first.error
            if first.error:
                unfinished.append(first.error)
                break
            recorded += first.recorded
            for other in (_traced(setup), apart.result()):
                if other.events != first.events:
                    yield _parting(first, other, setup)
                    return
    if unfinished:
        yield Fault("endless", "", None, str(unfinished[0]).rstrip("."), "See that it reaches table.end().")
    for key in () if unfinished else game.goals.of_games():
        if key not in (*map(folded_key, recorded), "expert_wins"):
            problem = f"no game recorded {quoted(key)}, which [goals] names"
            yield Fault("unknown goal", "", None, problem, suggestion(key, recorded), fatal=False)


def _parting(first: _Playing, other: _Playing, setup: Setup) -> Fault:
    """The last line that both ran alike is the one that made them differ."""
    pairs = enumerate(zip(first.lines, other.lines, strict=False))
    same = next((number for number, (one, two) in pairs if one != two), 0)
    line, how = (first.lines[same - 1][0], "part here") if same else (None, "differ")
    problem = f"the game with seed {setup.seed} was played twice, and the two {how}"
    return Fault("does not replay", "", line, problem, _FIX)


def _traced(setup: Setup) -> _Playing:
    files, lines, events, error = setup.code.files, list[tuple[int, int]](), list[Any](), None

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename not in files or len(lines) > _MOST_LINES:
            return None
        lines.append((frame.f_lineno, crc32(repr(_plain([*frame.f_locals.values(), argument])).encode())))
        return trace

    old, _ = sys.gettrace(), setup.code.rules  # the file's own lines run now, and are not traced
    sys.settrace(trace)
    try:
        events.extend(events_of(setup))
    except (RulesError, GivenUpError) as raised:
        error = raised
    finally:
        sys.settrace(old)
    names = [event.recorded for event in events if isinstance(event, GameOver)]
    recorded = [
        name + (f"_{n}" if isinstance(value, list) else "")
        for each in names
        for name, value in each.items()
        for n in range(len(setup.seats))
    ]
    return _Playing([event.model_dump(exclude={"paths"}) for event in events], lines, recorded, error)


def _plain(value: Any, depth: int = 3) -> Any:
    """What can be compared between two playings. An object's address cannot."""
    if isinstance(value, bool | int | float | str | Die):
        return value
    if isinstance(value, Table):
        return _plain([value.totals, value.recorded], depth)
    if depth and isinstance(value, list | tuple | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        return [_plain(each, depth - 1) for each in items[-20:]]
    return _plain(vars(value), depth) if isinstance(value, Rules | Bot) else None
