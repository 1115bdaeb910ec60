"""Dice Attack!, by Alex Dalzell, Rachel Thornton, Whitney Fahnbulleh and Harding Hall."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Annotated, Literal, NoReturn

import dicesim


class DiceAttack(dicesim.Rules):
    """The aim: Throw your dice onto the zones that score most. Whoever has the most points wins.

    Order: {% if order == "rotating" %}For the first round, each rolls a die, and the higher goes first.
    After each round, the first player goes to the back.{% else %}In each round, play in order of total
    points, {{ "highest" if order == "leader_first" else "lowest" }} first. Of players who are level, each
    rolls a die, and the higher goes first.{% endif %}

    Throwing: Take turns to throw one die each, until everyone has thrown {{ dice }}. {% if styles ==
    ["flick", "roll"] %}Flick the die from the launch zone, or roll it across that.{% else %}You may
    {{ styles | join(" or ") }} it.{% endif %} Dice stay where they stop, and later dice may knock them.
    {% if fouls %}A die that touches the board before the launch zone is a foul, and scores nothing.
    {% endif %}

    Misses: {% if rerolls %}If your die stops on no zone, you may throw it
    {{ "once more" if rerolls == 1 else "up to %d more times" % rerolls }}, straight away. A die that is
    knocked off later is not thrown again.{% else %}A die that stops on no zone is not thrown again.
    {% endif %} Pick up a die that stops on the launch zone, or falls off the table. {% if has_traps %}A die
    on a \N{MULTIPLICATION SIGN}0 zone is trapped, and is not thrown again.
    {{ "Pick it up at once." if clear_traps else "It stays there, and may be knocked out." }}{% endif %}

    Scoring: Score the dice as they lie after the round's last throw. Add the points to each total, and take
    back the dice.

    Boards: {% if boards[1:] %}Begin on {{ boards[0] }}. Between rounds, {% for board in boards[1:] %}change
    to {{ board }} once any total is over {{ board_changes[loop.index0] }}, {% endfor %}and never change
    back.{% endif %}

    The end: After {{ "round %d" % rounds if rounds else "a round in which any total reaches %d" % target }},
    the highest total wins. If leaders are level, they alone play one more round{% if boards[1:] and target
    %} on {{ boards[-1] }}{% endif %}. If they are still level, they share the win.
    """

    seats = range(2, 7)
    one_of = ("target", "rounds")
    give_up_after = 1_000_000  # a high target takes long, so `check_progress` judges when to give up

    dice: Annotated[int, range(1, 13)] = 3  # for each player
    rerolls: Annotated[int, range(11)] = 1  # for each die that misses
    target: Annotated[int | None, range(1, 100_001)] = 150
    rounds: Annotated[int | None, range(1, 101)] = None
    board_changes: tuple[int, ...] = (50, 100)  # the next board comes once any total is over each
    order: Literal["leader_first", "leader_last", "rotating"] = "leader_first"
    fouls: bool = True
    clear_traps: bool = False

    def start(self, table: dicesim.Table) -> None:
        self.stage, self.is_extra_round = 0, False
        self.history = [table.totals]  # as each round left them
        self.rerolls_taken = 0  # with the die that is being thrown
        table.record("extra_rounds", False)

    def round(self, table: dicesim.Table) -> None:
        table.use_board(self.stage)
        self.show_the_aim(table)
        playing = table.leaders if self.is_extra_round else table.players
        table.dice_left = [self.dice * (player in playing) for player in table.players]
        table.order = self.order_of_play(table, playing)
        table.say(f"The order is {', '.join(table.names[player] for player in table.order)}.")
        for _ in range(self.dice):
            for player in table.order:
                self.throw(table, player)
        table.totals = self.scores(table)
        table.take(*table.dice)
        self.end_or_go_on(table)

    def order_of_play(self, table: dicesim.Table, playing: Sequence[int]) -> list[int]:
        if self.order == "rotating" and table.round > 1:
            return [player for player in table.order[1:] + table.order[:1] if player in playing]
        ranked = sorted(playing, key=table.totals.__getitem__, reverse=self.order == "leader_first")
        level = groupby(ranked, key=table.totals.__getitem__)
        return [player for _, players in level for player in table.roll_off(players)]

    def throw(self, table: dicesim.Table, player: int) -> None:
        self.rerolls_taken = 0
        [die] = table.throw(player)
        while not die.zone and self.rerolls_taken < self.rerolls:
            if not table.ask(player, "Throw it again?", [True, False]):
                break
            self.rerolls_taken += 1
            die = table.reroll(die)
        table.dice_left[player] -= 1
        self.pick_up_strays(table)

    def pick_up_strays(self, table: dicesim.Table) -> None:
        while strays := [die for die in table.dice if die.on_launch_zone or self.is_cleared(die)]:
            table.take(strays[0])  # others may shift, and become strays

    def is_cleared(self, die: dicesim.Die) -> bool:
        return self.clear_traps and bool(die.zone) and die.multiplier == die.bonus == 0

    def scores(self, table: dicesim.Table) -> list[int]:
        scores = list(table.totals)
        for die in table.dice:
            scores[die.owner] += die.points
        return scores

    def end_or_go_on(self, table: dicesim.Table) -> None:
        best = max(table.totals)
        if not (self.is_extra_round or table.round == self.rounds or (self.target and best >= self.target)):
            # A board never comes back, though a penalty may bring the totals down again.
            self.stage = max(self.stage, sum(best > total for total in self.board_changes))
            self.check_progress(table)
        elif len(table.leaders) > 1 and not self.is_extra_round:
            self.is_extra_round, self.stage = True, len(self.board_changes) if self.target else self.stage
            table.record("extra_rounds", True)
        else:
            table.end()

    def check_progress(self, table: dicesim.Table) -> None:
        """A game with a target goes on for ever if nobody can score, or if penalties outweigh the points."""
        self.history.append(table.totals)
        bests = list(map(max, self.history))
        if self.target and self.history[-21:] == [table.totals] * 21:
            table.give_up(f"nobody scored on {table.board.name} in 20 rounds. Make its zones easier to reach")
        if self.target and len(bests) - bests.index(max(bests)) > 100:
            fix = "Ease the penalties, or fix the rounds"
            table.give_up(f"nobody came nearer the target in 100 rounds. {fix}")

    def show_the_aim(self, table: dicesim.Table) -> None:
        changes = zip(self.board_changes, pairwise(table.boards), strict=True)
        coming = {total: new for total, (old, new) in changes if new != old}
        table.milestones = [*coming, *filter(None, [self.target])]
        table.notes = [f"Playing to {self.target:,}" if self.target else f"Playing to round {self.rounds}"]
        if self.is_extra_round:
            table.notes = ["The highest total wins"]
            table.say("The leaders are level, so they alone play an extra round.")
        elif later := [total for total in self.board_changes[self.stage :] if total in coming]:
            table.notes = [*table.notes, f"Over {later[0]:,} brings {coming[later[0]].name}"]

    def board_count(self) -> int:
        return len(self.board_changes) + 1

    def fixed_measures(self) -> dict[str, int]:
        """The round that breaks a tie is not one of a fixed number of rounds."""
        fixed = {"rounds": self.rounds} if self.rounds else {}
        fixed |= {"comebacks": 0, "lead_changes": 0} if self.rounds == 1 else {}
        return fixed | ({} if self.rerolls else {"rerolls": 0})

    def check_rules(self, boards: Sequence[dicesim.Board]) -> None:
        changes, best = self.board_changes, [dicesim.most_points(board) for board in boards]

        def refuse(rule: str, reason: str) -> NoReturn:
            raise dicesim.RuleError(reason, rule)

        if not (self.target or self.rounds):
            refuse("target", "the game would never end. Give a target, or a number of rounds.")
        if any(low >= high for low, high in pairwise((-1, *changes))):
            refuse("board_changes", "the totals must rise from 0 or more. Put them in order.")
        if len(boards) > self.board_count():
            fault = f"board {self.board_count() + 1} of {len(boards)} would never be played"
            refuse("board_changes", f"{fault}. Give a total for each change of board.")
        if len(boards) > 1 and self.rounds == 1:
            refuse("rounds", "one round uses only one board. Give more rounds, or one board.")
        for before, total in enumerate(changes[: len(boards) - 1], start=1):
            if self.target and total + 1 >= self.target:
                fault = f"the game ends at {self.target}, before board {before + 1} comes at over {total}"
                refuse("board_changes", f"{fault}. Lower board_changes, or raise the target.")
            if self.rounds and (self.rounds - 1) * self.dice * max(best[:before]) <= total:
                fault = f"even perfect throws would not pass {total} in time to play board {before + 1}"
                refuse("board_changes", f"{fault}. Lower board_changes, or give more rounds.")
        if self.target and min(best) <= 0:
            fault = f"the game could never end, as the board {boards[best.index(min(best))].name} has no zone"
            refuse("target", f"{fault} that scores with this die. Give a part a multiplier.")
        if self.target and self.target > 1000 * self.dice * max(best):
            refuse("target", "even perfect throws would take over 1,000 rounds. Lower it.")
