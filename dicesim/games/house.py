"""House: curling with dice."""

import math
from typing import Annotated

import dicesim


class House(dicesim.Rules):
    """The aim: Stop your dice nearer the button, in the middle of the rings, than anyone else's.

    Sides: Two players throw from opposite ends, and three or four from a side each.

    An end: Take turns to flick or roll one die, until everyone has thrown {{ dice }}. Dice stay where they
    stop, and may be knocked away. Pick up any that stops on a launch zone. Faces do not matter.

    Scoring: Only dice on the rings count. Whoever has the nearest to the button scores one point for each
    of theirs that is nearer than every other player's. Then take back the dice.

    The end: The next player begins each end. After each has begun {{ turns_to_begin }}, the highest total
    wins. While the leaders are level, play another end.
    """

    seats = range(2, 5)

    dice: Annotated[int, range(1, 9)] = 4
    turns_to_begin: Annotated[int, range(1, 11)] = 2

    def round(self, table: dicesim.Table) -> None:
        ends = self.turns_to_begin * len(table.players)
        table.notes = [f"End {table.round} of {ends}" if table.round <= ends else "An extra end"]
        table.dice_left = [self.dice for _ in table.players]
        table.order = table.players_from(table.round - 1)
        for _ in range(self.dice):
            for player in table.order:
                side = player * len(table.launches) // len(table.players)
                table.throw(player, launch=table.launches[side])
                table.dice_left[player] -= 1
                table.take(*[die for die in table.dice if die.on_launch_zone])
        table.totals = self.scores(table)
        table.take(*table.dice)
        if table.round >= ends and len(table.leaders) == 1:
            table.end()

    def scores(self, table: dicesim.Table) -> list[int]:
        scores = list(table.totals)
        nearest = sorted(
            (die for die in table.dice if die.zone), key=lambda die: math.hypot(die.x_mm, die.y_mm)
        )
        for die in nearest:
            if die.owner != nearest[0].owner:
                break
            scores[die.owner] += 1
        return scores
