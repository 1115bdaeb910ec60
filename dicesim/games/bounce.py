"""Bounce: the players against a row of monsters."""

from itertools import accumulate
from typing import Annotated

import dicesim

MONSTERS = ("Bog Rat", "Cave Bat", "Grave Moth", "Moss Troll", "Salt Witch", "Old Wyrm")


class Bounce(dicesim.Rules):
    """The aim: Together, beat {{ health | length }} monsters, one after another. They have
    {{ health | join(", ") }} health. You share {{ lives }} lives, and win or lose as one.

    A fight: Take turns to toss a die, for {{ tosses }} tosses in all. Dice stay where they stop, and may be
    knocked.

    The bounce: A die counts only if the first thing that it touches is the table. Pick up any other at once.

    Hits: Each die that counts deals the multiplier of the ring that it lies on, and twice that if it shows
    a star. Once the hits reach the monster's health, it is beaten.

    Wounds: If the dice run out first, lose a life, and fight the same monster again. It keeps its wounds.
    """

    seats = range(1, 5)
    totals_are = ("wound", "wounds")

    tosses: Annotated[int, range(1, 13)] = 6  # in each fight
    lives: Annotated[int, range(1, 11)] = 4
    health: tuple[int, ...] = (3, 5, 7, 9)

    def check_rules(self, boards: object) -> None:
        if not 1 <= len(self.health) <= len(MONSTERS) or min(self.health) < 1:
            raise dicesim.RuleError(
                f"give a health above 0 for each of 1 to {len(MONSTERS)} monsters.", "health"
            )

    def start(self, table: dicesim.Table) -> None:
        self.row = list(zip(MONSTERS, self.health, strict=False))
        self.lives_left, self.tossed = self.lives, 0
        table.milestones = list(accumulate(self.health))

    def round(self, table: dicesim.Table) -> None:
        monster, health = self.row[0]
        health -= self.fight(table, monster, health)
        totals = self.scores(table)
        if health <= 0:
            table.say(f"The {monster} is beaten!")
            del self.row[0]
        else:
            table.say(f"The {monster} strikes back, and you lose a life.")
            self.row[0], self.lives_left = (monster, health), self.lives_left - 1
        self.show(table, monster, health)
        table.totals = totals  # no sooner, or the scoreboard would count the dice twice
        table.take(*table.dice)
        table.record("lives_left", self.lives_left)
        if not (self.row and self.lives_left):
            table.end(table.players if self.lives_left else [])

    def fight(self, table: dicesim.Table, monster: str, health: int) -> int:
        """The hits that it takes."""
        turns = [(self.tossed + number) % len(table.players) for number in range(self.tosses)]
        while turns and self.hits(table) < health:
            table.dice_left = [turns.count(player) for player in table.players]
            self.show(table, monster, health - self.hits(table))
            player, self.tossed = turns.pop(0), self.tossed + 1
            [die] = table.throw(player, launch=table.launches[player % len(table.launches)])
            if die.touched[:1] != ("table",):
                table.say("It did not bounce on the table first, and does not count.")
                table.take(die)
        return self.hits(table)

    def scores(self, table: dicesim.Table) -> list[int]:
        wounds = min(self.hits(table), self.row[0][1]) if self.row else 0
        return [total + wounds for total in table.totals]

    def hits(self, table: dicesim.Table) -> int:
        return sum(die.multiplier * (2 if die.symbol == "★" else 1) for die in table.dice)

    def show(self, table: dicesim.Table, monster: str, health: int) -> None:
        table.notes = [f"{monster}: {max(health, 0)} health", f"Lives: {self.lives_left}"]
