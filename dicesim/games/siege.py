"""Siege: two armies of dice, flicked where they lie."""

from typing import Annotated

import dicesim

# From the middle of the mat, in millimetres.
_KING, _GUARDS, _SOLDIERS = 150, 110, 65


class Siege(dicesim.Rules):
    """The aim: Knock the other king off the mat.

    Setting up: Sit at opposite ends. On the middle line of your half, stand your king 150 mm from the
    centre. Put {{ guards }} guards in a row 110 mm from the centre, 44 mm apart, and {{ soldiers }}
    soldiers in a row 65 mm from it, 40 mm apart. Faces do not matter.

    Your turn: Flick any one of your dice, where it lies. Soldiers are the small, light dice. Every
    die that is then off the mat is lost, whoever's it is.

    The end: If you lose your king, you lose the game. If both kings go at once, whoever flicked loses.
    After {{ turns }} turns each, the player with more dice wins.
    """

    seats = 2
    totals_are = ("die", "dice")

    guards: Annotated[int, range(6)] = 2
    soldiers: Annotated[int, range(7)] = 5
    turns: Annotated[int, range(1, 201)] = 30

    def start(self, table: dicesim.Table) -> None:
        rows = (
            ("die", self.soldiers, _SOLDIERS, 40),
            ("guard", self.guards, _GUARDS, 44),
            ("king", 1, _KING, 0),
        )
        for player, side in enumerate((-1, 1)):
            for kind, count, distance, apart in rows:
                for number in range(count):
                    table.place((number - (count - 1) / 2) * apart, side * distance, player, kind)
        self.count(table)
        table.record("king_fell", False)

    def round(self, table: dicesim.Table) -> None:
        for player in table.players:
            table.flick(player, [die for die in table.dice if die.owner == player])
            table.take(*[die for die in table.dice if not die.zone])
            self.count(table)
            standing = [die.owner for die in table.dice if die.kind == "king"]
            if len(standing) < 2:
                table.say("A king has fallen!" if standing else "Both kings have fallen!")
                table.record("king_fell", True)
                table.end(standing or [1 - player])
        if table.round == self.turns:
            table.end()

    def count(self, table: dicesim.Table) -> None:
        table.totals = [sum(die.owner == player for die in table.dice) for player in table.players]
