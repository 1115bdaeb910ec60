"""Every measure of a board or a game, against one of its params or settings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from dicesim.batch.runner import BatchRunner
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.errors import InputError, RulesError, quoted, suggestion
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import choose_seed
from dicesim.core.stats import warn_of
from dicesim.design.goals import Measured, game_to_judge
from dicesim.design.measuring import Measurer, SampleSize, check_size, interval_warnings, usable
from dicesim.design.tuning.space import Space
from dicesim.host.code import RulesLike
from dicesim.host.game_file import GameFile, GameLike
from dicesim.model.board_file.document import is_dotted
from dicesim.physics import Engine, Physics

_MOST_VALUES, _MOST_GIVEN = 9, 50

# A dotted key may take words, such as "rotating".
Value = float | str


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every measure of a board or a game, at each value of one param."""

    param: str
    seed: int
    measured: dict[Value, Measured]  # for each value that could be tried
    impossible: dict[Value, str]  # for each of the others, why not
    engine: Engine
    warnings: list[str]  # about the intervals, or a param that had no effect
    game: GameFile = field(repr=False)


@checked
def sweep(
    board: GameLike,
    param: str,
    *,
    rules: RulesLike | None = None,
    values: Sequence[Value | bool] | None = None,
    throws: int = defaults.TUNING_THROWS,
    search_games: int = defaults.TUNING_SEARCH_GAMES,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    hand: PathLike | None = None,
) -> Sweep:
    """Measure a board or a game at up to nine values across a param's range, each with its own aims.

    With `values`, it takes those, and `param` may be a dotted key such as "rules.target".
    """
    space, seed = Space(game_to_judge(board, rules, hand)), choose_seed(seed)
    physics = Physics.of(engine, accuracy)
    check_size(throws, search_games)
    games, refusals = {}, {}
    for value in _values(space, param, values):
        try:
            games[value] = space.build({param: value})
        except RulesError:
            raise
        except InputError as error:
            refusals[value] = error
    with BatchRunner(workers, scheduler, progress=progress) as runner:
        variants = list(games.values())
        size = SampleSize.of(any(each.is_played for each in variants), throws, search_games)
        measurer = Measurer(runner, seed, physics, size)
        aimed = usable(games, measurer.aimed(variants), refusals)
        samples = usable(aimed, measurer.sampled(list(aimed.values())), refusals)
    if not samples:
        raise InputError(f"no value of {quoted(param)} can be tried: {next(iter(refusals.values()))}")
    found = {value: sample.estimates() for value, sample in samples.items()}
    impossible = {value: str(error) for value, error in refusals.items()}
    doubts = interval_warnings(samples.values())
    if len(found) > 1 and all(each == next(iter(found.values())) for each in found.values()):
        doubts.append(f"every value of {quoted(param)} gave the same figures. It may have no effect here.")
    warn_of(doubts)
    return Sweep(param, seed, found, impossible, physics.engine, doubts, space.game)


def _values(space: Space, param: str, given: Sequence[Value] | None) -> Sequence[Value]:
    if given is not None:
        numbers = [float(each) for each in given if not isinstance(each, str)]
        if not 1 <= len(given) <= _MOST_GIVEN or not all(map(math.isfinite, numbers)):
            raise InputError(f"cannot sweep those values. Give 1 to {_MOST_GIVEN} ordinary ones.")
        words = [each for each in given if isinstance(each, str)]
        if not is_dotted(param) and (others := [each for each in given if isinstance(each, str | bool)]):
            raise InputError(f"{quoted(others[0])} is not a number. Give numbers, with `values=`.")
        return [*sorted(set(numbers)), *dict.fromkeys(words)]
    if param in space.tunables:
        return space.tunables[param].spread(_MOST_VALUES)
    if param in space.game.ranges:
        fix = "Give it a min and a max, and leave it out of `params=`."
        raise InputError(f"the param {quoted(param)} is fixed. {fix}")
    if is_dotted(param) or any(param in board.ranges for board in space.game.boards):
        raise InputError(f"{quoted(param)} has no range here. Give some values, with `values=`.")
    raise InputError(f"{space.game.name} has no param {quoted(param)}. {suggestion(param, space.tunables)}")
