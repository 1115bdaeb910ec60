"""A game that is unlike ours: players drop out, and are asked to choose among dice."""

import dicesim


class Duel(dicesim.Rules):
    """Each player has {{ lives }} lives. Everyone throws, and whoever scores least loses one.

    Mercy: The best thrower may first remove any one die, which then cannot lose.
    """

    seats = range(2, 5)
    lives: int = 2
    spared: list[int] = []  # noqa: RUF012, as each game gets its own

    def start(self, table):
        table.totals = [self.lives for _ in table.players]

    def round(self, table):
        dice = [die for player in table.order for die in table.throw(player)]
        best = max(dice, key=lambda die: die.points)
        if spared := table.ask(best.owner, "Spare which?", [None, *dice]):
            self.spared.append(spared.owner)
            dice.remove(spared)
        loser = min(dice, key=lambda die: die.points + table.random.random()).owner
        table.totals[loser] -= 1
        table.say(f"{table.names[loser]} loses a life.")
        table.take(*table.dice)
        table.order = [player for player in table.order if table.totals[player]]
        table.record("mercies", len(self.spared))
        table.record("close", sum(table.totals) == 1)
        if len(table.order) == 1:
            table.end()


class Merciful(dicesim.Bot):
    def choose(self, turn):
        return turn.random.choice(turn.options)

    def aim(self, turn):
        usual = turn.usual_aim
        aims = [usual, dicesim.Aim(usual.style, usual.target, 3 * usual.speed, start=usual.start)]
        means = [sum(each.die.points for each in trials) for trials in turn.trials(aims, 3)]
        turn.intent = "its best"
        return aims[means.index(max(means))]
