"""The player of a seat whose kind ends in "+tactics", and its words for what it is trying."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.games.tactics.chances import Chances, Position
from dicesim.games.tactics.decision import Decision, Finding, zone_aims
from dicesim.games.tactics.trials import PHYSICS, Outcomes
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
        [(die.owner, die.rest) for die in table.dice if die.id != missed],
        {seat: (game.hand_of(seat), game.usual_aim(seat)) for seat in table.order},
    )
    return position, game.setup.seed


OWN = "its own"


def intent(found: Finding, untouched: Outcomes, chances: Chances, whose: Sequence[str]) -> str:
    """`whose` has `OWN`, or such as "Blue's", for each die on the table."""
    tried = found.outcomes, found.usual
    alone, usual_alone = (chances.after(_put_back(each, untouched, slice(-1))) for each in tried)
    most, words = alone.mean() - usual_alone.mean(), _of_the_thrown_die(found, alone, usual_alone)
    now, usual_now = (chances.after(each) for each in tried)
    for die in np.flatnonzero((Outcomes.join(tried).points != untouched.points).any(axis=0)[:-1]).tolist():
        without, usual_without = (chances.after(_put_back(each, untouched, die)) for each in tried)
        made, avoided = (now - without).mean(), (usual_without - usual_now).mean()
        if made + avoided > most:
            most, name = made + avoided, _name(whose[die], untouched.points[0, die])
            if made > avoided:
                words = _of_a_struck_die(found.outcomes, untouched, die, now - without).format(name)
            else:
                words = f"to spare {name}" if whose[die] == OWN else f"to leave {name} where it is"
    return words


def _put_back(outcomes: Outcomes, untouched: Outcomes, dice: int | slice) -> Outcomes:
    """As if these `dice` had not been disturbed."""
    copy = outcomes.take(np.arange(len(outcomes)))
    for column in ("value", "multiplier", "bonus"):
        getattr(copy, column)[:, dice] = getattr(untouched, column)[:, dice]
    return copy


def _name(whose: str, points: int) -> str:
    return f"{whose} {points or 'die'}"


def _of_a_struck_die(outcomes: Outcomes, untouched: Outcomes, die: int, gains: Floats) -> str:
    """With {} for the die's name."""
    before, zone = untouched.points[0, die], (untouched.multiplier[0, die], untouched.bonus[0, die])
    gained: Counter[str] = Counter()
    columns = (outcomes.points, outcomes.multiplier, outcomes.bonus)
    for gain, after, *new_zone in zip(gains, *(column[:, die] for column in columns), strict=True):
        if gain <= 0:
            continue
        if tuple(new_zone) == zone:
            words = "to turn over {}"
        elif before < 0 <= after:
            words = "to free {} from its penalty"
        elif after < 0 <= before:
            words = "to knock {} onto a penalty"
        elif not any(new_zone):
            words = "to knock off {}"
        else:
            words = f"to knock {{}} onto a {'better' if after > before else 'worse'} zone"
        gained[words] += gain
    return gained.most_common(1)[0][0] if gained else "to strike {}"


def _of_the_thrown_die(found: Finding, chances: Floats, usual_chances: Floats) -> str:
    """The chances are those of each trial, had it disturbed no die."""
    new, usual = found.outcomes, found.usual
    mostly_misses = new.missed.mean() > max(0.5, usual.missed.mean())
    if mostly_misses and chances[new.missed].mean() > usual_chances.mean():
        return "to miss the board"
    both, after = Outcomes.join([new, usual]), np.append(chances, usual_chances)
    points = both.multiplier[:, -1] * both.value[:, -1].mean() + both.bonus[:, -1]
    if points[: len(new)].mean() >= points[len(new) :].mean():
        way = "to find a better way to"
    else:
        way = "to gamble on" if chances.std() > usual_chances.std() else "to play safe on"

    gained = {"to take another line": 0.0}
    for zone in sorted(set(both.zone) - {""}):
        more_often = (new.zone == zone).mean() - (usual.zone == zone).mean()
        gain = more_often * (after[both.zone == zone].mean() - usual_chances.mean())
        if more_often > 0:
            gained[f"{way} {zone}"] = gain
        elif points[both.zone == zone].mean() <= 0:
            gained[f"to keep clear of {zone}"] = gain
    return max(gained, key=gained.__getitem__)
