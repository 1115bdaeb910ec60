"""The player of a seat whose kind ends in "+tactics"."""

from collections.abc import Sequence
from typing import Any

from dicesim.board import Board
from dicesim.games.tactics.candidates import zone_aims
from dicesim.games.tactics.decision import Decision
from dicesim.games.tactics.intents import OWN, intent
from dicesim.games.tactics.lookahead import PHYSICS
from dicesim.games.tactics.position import Position
from dicesim.host.rules import Bot, Turn
from dicesim.throwing import Aim, Hand


class TacticalBot(Bot):
    """A decision depends only on the game's seed and the position."""

    _games_at_once = 1  # it takes seconds over one

    @staticmethod
    def _prepare(board: Board, hand: Hand) -> None:
        """Cache what every worker of a match would otherwise work out, whichever engine referees."""
        PHYSICS.prepare()
        zone_aims(board, hand)

    def aim(self, turn: Turn) -> Aim:
        position, seed = position_at(turn, is_reroll=False)
        aim, turn.intent = chosen(Decision(position, seed), position, turn.table.names)
        return aim

    def choose(self, turn: Turn) -> Any:
        if list(turn.options) != [True, False]:  # a question that a subclass of the rules has added
            return super().choose(turn)
        return Decision(*position_at(turn, is_reroll=True)).is_worth_throwing()


def chosen(decision: Decision, position: Position, names: Sequence[str]) -> tuple[Aim, str]:
    """With words for what it is trying, unless it is the usual aim."""
    if (found := decision.better_throw()) is None:
        return position.hands[position.seat][1], ""
    whose = [OWN if owner == position.seat else f"{names[owner]}'s" for owner, _ in position.dice]
    return found.aim, intent(found, decision.lookahead.untouched, decision.chances, whose)


def position_at(turn: Turn, is_reroll: bool) -> tuple[Position, int]:
    """With the game's seed. For a reroll, it is as if the die that missed had been picked up."""
    game: Any = turn._game
    table, rules, missed = turn.table, turn.rules, (turn.player, game.held) if is_reroll else None
    position = Position(
        rules,
        table.board,
        turn.player,
        table.totals,
        table.order,
        table.round,
        rules.is_extra_round,
        rules.dice * len(table.order) - sum(table.dice_left),
        rules.rerolls_taken + is_reroll,
        [(die.owner, die.rest) for die in table.dice if (die.owner, die.number) != missed],
        {seat: (game.hand_of(seat), game.usual_aim(seat)) for seat in table.order},
    )
    return position, game.setup.seed
