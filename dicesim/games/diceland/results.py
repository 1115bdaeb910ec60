"""Diceland in the library: one game or many, and the names by which its results are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

from pydantic import model_validator

from dicesim.batch.runner import BatchRunner
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.arrays import Track
from dicesim.core.errors import IllegalMoveError, InputError, look_up
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.stats import Estimate, Measures, Share, share
from dicesim.games.diceland import rules
from dicesim.games.diceland.battlefield import Battlefield, check_size
from dicesim.games.diceland.rules import Action, Armies, GameState, Phase, Roll, as_words, from_words
from dicesim.games.diceland.scenarios import as_rules, load_scenario, map_of, read_map, shipped_scenarios
from dicesim.host.driver import played
from dicesim.host.events import Answered, Event, Rolled
from dicesim.host.game_file import GameFile, load_game_file
from dicesim.host.matches.match import Match
from dicesim.host.saved_games import GameRecord
from dicesim.host.setup import Setup
from dicesim.model.board_file.reading import shipped_games

# --- From the events of a game back to its steps, for whatever shows it.


class Handful(NamedTuple):
    """Dice that were thrown together. A face of 0 is a die that was cocked, and so is thrown again."""

    seat: int
    faces: tuple[int, ...]
    tracks: tuple[Track, ...]


class Step(NamedTuple):
    before: GameState
    action: Action
    after: GameState
    handfuls: tuple[Handful, ...] = ()


class StepReader:
    def __init__(self, field: Battlefield) -> None:
        self.state, self._handfuls = rules.new_game(field), list[Handful]()

    def add(self, event: Event) -> Step | None:
        """The step that it completes, if any."""
        before = self.state
        action = self._rolled(event) if isinstance(event, Rolled) else None
        if isinstance(event, Answered):
            action = from_words(before.field, event.answer)
        if action is None:
            return None
        self.state, handfuls, self._handfuls = rules.apply(before, action), self._handfuls, []
        return Step(before, action, self.state, tuple(handfuls))

    def _rolled(self, event: Rolled) -> Action | None:
        if not all(0 <= face <= rules.TOP for face in event.faces):
            raise IllegalMoveError(f"no die has the faces {event.faces}.")
        tracks, attack = tuple(path.track for path in event.paths), self.state.turn_state.attack
        self._handfuls.append(Handful(event.seat or 0, tuple(event.faces), tracks))
        faces = tuple(face for each in self._handfuls for face in each.faces if face)
        if self.state.phase == Phase.ARMIES:
            size = rules.army_size(self.state.field)
            return Armies((faces[:size], faces[size:])) if len(faces) >= 2 * size else None
        return None if attack and len(faces) < len(attack.attackers) else Roll(faces)


# --- The library's functions, and their results.


class DicelandGame(GameRecord):
    """A saved game of Diceland, with its battlefield and its steps."""

    @cached_property
    def field(self) -> Battlefield:
        name, picture = (str(getattr(self.rules, rule, "")) for rule in ("map_name", "map"))
        return read_map(name, picture.split("\n"), "its map")

    @cached_property
    def steps(self) -> list[Step]:
        return list(filter(None, map(StepReader(self.field).add, self.events)))

    @property
    def actions(self) -> list[str]:
        return [as_words(self.field, step.action) for step in self.steps]

    @property
    def is_finished(self) -> bool:
        return self._last.phase == rules.Phase.OVER

    @property
    def winner(self) -> int | None:
        """A seat, from 0; None if the game was left unfinished."""
        return rules.result(self._last)[0] if self.is_finished else None

    @property
    def winners(self) -> list[int]:
        return [] if self.winner is None else [self.winner]

    @property
    def totals(self) -> list[Any]:
        return self.soldiers

    @property
    def ending(self) -> str | None:
        return rules.result(self._last)[1].value if self.is_finished else None

    @property
    def soldiers(self) -> list[int]:
        """That each seat has at the end."""
        return [self._last.strength(seat)[0] for seat in (0, 1)]

    @property
    def _last(self) -> rules.GameState:
        return self.steps[-1].after if self.steps else rules.new_game(self.field)

    def json_summary(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("winner", "ending", "soldiers", "actions")}
        return super().json_summary() | own | {"map": map_of(self.field)}

    @model_validator(mode="after")
    def _could_have_been_played(self) -> Self:
        try:
            if len(self.seats) != 2 or self._last is None:
                raise ValueError("it is not for two players")
        except IllegalMoveError as error:
            raise ValueError(f"it has an illegal action: {error}") from None
        return self


@dataclass(frozen=True)
class DicelandSummary:
    games: int
    measures: dict[str, Estimate]
    wins: list[int]  # in the order of the players
    win_shares: list[Share]
    first_turn_wins: Estimate  # games won by whoever had the first turn
    endings: dict[str, Share]
    attacks: Estimate | None  # in a game


class DicelandMatch(Match):
    """`columns` maps the names in docs/games.md to arrays."""

    def description(self) -> list[str]:
        rule = self.settings.rules.as_json().get
        ground = f"random battlefields of {rule('tiles')} tiles"
        if picture := str(rule("map")).strip().lower():
            ground = picture if picture in shipped_scenarios() else str(rule("map_name") or "its own map")
        basic = "" if rule("terrain") else " with no terrain"
        return [f"{self.games_text()} on {ground}{basic}; {rule('dice')} dice{self.settings.origin('; ')}"]

    def summary(self) -> DicelandSummary:
        found: Any = super().summary()
        endings = found.words.get("ending", {})
        return DicelandSummary(
            games=found.games,
            measures=found.measures,
            wins=[each.count for each in found.wins],
            win_shares=found.wins,
            first_turn_wins=found.measures["first_player_wins"],
            endings={each.value: endings.get(each.value, share(0, found.games)) for each in rules.Ending},
            attacks=found.measures.get("attacks"),
        )

    def json_settings(self) -> dict[str, Any]:
        settings = super().json_settings()
        own = {name: settings["rules"].get(name) for name in ("tiles", "terrain", "dice", "nodes")}
        return settings | own

    def measures(self, other: Self) -> Measures:
        names = {f"won by seat {each}": f"won by player {each}" for each in (0, 1)}
        names |= {"won by the first to throw": "won by the first turn", "attacks": "attacks a game"}
        found = {names.get(name, name): each for name, each in super().measures(other).items()}
        return {"won by player 0": found["won by player 0"]} | found


def diceland_file(
    tiles: int | None = None,
    scenario: PathLike | None = None,
    terrain: bool = True,
    dice: str = "physics",
    nodes: int = defaults.DICELAND_NODES,
) -> GameFile:
    """With no scenario, the seed lays the tiles."""
    if tiles is not None and scenario is not None:
        raise InputError("a scenario has its own tiles. Give a scenario or a number of tiles, not both.")
    if not 1 <= nodes <= 1_000_000:
        raise InputError(f"cannot search {nodes} nodes. Ask for 1 to 1,000,000.")
    check_size(tiles := defaults.DICELAND_TILES if tiles is None else tiles)
    given: dict[str, Any] = {"tiles": tiles, "terrain": terrain, "nodes": nodes}
    given["dice"] = look_up("kind of dice", dice, {"physics": "physics", "random": "random"})
    if scenario is not None:
        given |= as_rules(load_scenario(scenario))
    settings = {f"rules.{name}": each for name, each in given.items()}
    return load_game_file(shipped_games()["diceland"], settings)


@checked
def play_diceland(
    players: str | Sequence[str] = defaults.DICELAND_PLAYERS,
    *,
    tiles: int | None = None,
    scenario: PathLike | None = None,
    terrain: bool = True,
    dice: str = "physics",
    nodes: int = defaults.DICELAND_NODES,
    seed: int | None = None,
    engine: str | None = None,
) -> DicelandGame:
    """Play one game of Diceland between bots. The same seed gives the same game."""
    game = diceland_file(tiles, scenario, terrain, dice, nodes)
    return cast(DicelandGame, played(Setup.of(game, players, seed, engine=engine)))


@checked
def match_diceland(
    n: int,
    players: str | Sequence[str] = defaults.DICELAND_PLAYERS,
    *,
    tiles: int | None = None,
    scenario: PathLike | None = None,
    terrain: bool = True,
    dice: str = "random",
    nodes: int = defaults.DICELAND_NODES,
    seed: int | None = None,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> DicelandMatch:
    """Play `n` games of Diceland between two bots. Without a scenario, each has its own battlefield."""
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        game = diceland_file(tiles, scenario, terrain, dice, nodes)
        return DicelandMatch.play(runner, Setup.of(game, players, runner.seed(seed), engine=engine), n)
