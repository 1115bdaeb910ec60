"""How each army fared, round by round, for the screen at the end of a game."""

from collections.abc import Sequence

from dicesim.games.diceland import rules
from dicesim.games.diceland.loop import Step
from dicesim.games.diceland.rules import GameState, Phase
from dicesim.games.seats import Seat
from dicesim.playback.clips import GameResult
from dicesim.playback.menu import ScoreRow, ScoreTable


class SoldierCounts:
    """Follows a game's steps. A round is one turn of each player."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        self._seats = seats
        self._after_rounds: list[GameState] = []

    def add(self, step: Step) -> None:
        before, after = step.before, step.after
        if before.phase in (Phase.ARMIES, Phase.PLACE):
            return
        if after.phase == Phase.OVER or before.turn != after.turn == after.opening.moved_first:
            self._after_rounds.append(after)

    def result(self, game: GameState, reason: str) -> GameResult:
        winner, _ = rules.result(game)
        rows = (
            ScoreRow(
                self._seats[seat].name,
                self._seats[seat].color,
                tuple(str(each.strength(seat)[0]) for each in self._after_rounds),
                str(game.strength(seat)[0]),
            )
            for seat in (winner, 1 - winner)
        )
        numbers = tuple(map(str, range(1, len(self._after_rounds) + 1)))
        table = ScoreTable(ScoreRow("Soldiers after round", "", numbers, "Left"), tuple(rows))
        return GameResult(f"{self._seats[winner].name} wins", reason, table)
