"""Arena: matching faces in a bowl, and pressing your luck."""

from collections import Counter
from typing import Annotated

import dicesim


class Arena(dicesim.Rules):
    """The aim: Be the last player who has any dice. Everyone begins with {{ dice }}.

    Setting up: Put one more die in the middle of the arena, showing a number.

    Your turn: Toss a die into the arena from your own side. It may turn over those that lie there. Any die
    that shows an X, or stops outside the arena, leaves the game.

    Matches: If two or more dice now show the same number, take them all, and your turn is over. If none
    do, you may toss another, or stop.

    All in: If the arena is empty as your turn begins, you must toss all your dice at once.

    The end: A player who has no dice after their turn is out.
    """

    seats = range(2, 5)
    totals_are = ("die", "dice")

    dice: Annotated[int, range(1, 11)] = 7

    def start(self, table: dicesim.Table) -> None:
        table.totals = [self.dice for _ in table.players]
        table.place(0, 0, value=table.random.randint(2, 6))
        self.all_ins = 0
        table.record("all_ins", self.all_ins)

    def round(self, table: dicesim.Table) -> None:
        for player in table.players_from(0):
            self.turn(table, player)
            if not table.totals[player]:
                table.order.remove(player)
                table.say(f"{table.names[player]} has no dice left, and is out.")
            if len(table.order) == 1:
                table.end()

    def turn(self, table: dicesim.Table, player: int) -> None:
        count = 1
        if not table.dice:
            count, self.all_ins = table.totals[player], self.all_ins + 1
            table.record("all_ins", self.all_ins)
            table.say(f"The arena is empty, so {table.names[player]} goes all in.")
        while not self.wins_dice(table, player, count) and table.totals[player]:
            # The likelier answer comes first, as a blind bot gives that.
            is_promising = len(table.dice) >= 3 and table.totals[player] > 1
            if not table.ask(player, "Toss another?", [is_promising, not is_promising]):
                return
            count = 1

    def wins_dice(self, table: dicesim.Table, player: int, count: int) -> bool:
        side = player * len(table.launches) // len(table.players)
        table.throw(player, count, launch=table.launches[side])
        table.totals[player] -= count
        while lost := [die for die in table.dice if die.symbol == "X" or not die.zone]:
            table.take(*lost)  # others may shift
        shown = Counter(die.value for die in table.dice)
        if won := [die for die in table.dice if shown[die.value] > 1]:
            table.say(f"{table.names[player]} wins {len(won)} dice that match.")
            table.take(*won)
            table.totals[player] += len(won)
        return bool(won)
