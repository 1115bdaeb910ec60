"""The words for what a bot is trying with a throw, to follow "tries"."""

from collections import defaultdict
from collections.abc import Sequence

from dicesim.host.looking.outlook import Outlook
from dicesim.host.looking.plans import Plan
from dicesim.host.looking.stock import Odds
from dicesim.host.table import Die
from dicesim.scoring.scores import RestingDie


def intent(outlook: Outlook, plan: Plan, usual: Plan, seat: int, names: Sequence[str], points: bool) -> str:
    """With `points`, a die is named by those."""

    def name(die: Die) -> str:
        whose = "the" if die.owner is None else "its own" if die.owner == seat else f"{names[die.owner]}'s"
        return f"{whose} {(points and die.points) or die.kind}"

    if plan.target and (words := _of_a_strike(outlook, plan.target, plan.odds)):
        return words.format(name(plan.target))
    assert plan.odds
    assert usual.odds
    alone, usual_alone = outlook.weighed(plan.odds)[0], outlook.weighed(usual.odds)[0]
    own = min(outlook.losses, key=outlook.losses.__getitem__, default=None)
    # The usual guess is lower by what it may do to the dice in its way.
    if own and outlook.losses[own] < 0 and usual_alone - usual.guess > alone - usual_alone:
        return f"to spare {name(own)}"
    return (
        _of_the_thrown_die(outlook, plan.odds, usual.odds) if alone > usual_alone else "to take another line"
    )


def _of_a_strike(outlook: Outlook, die: Die, odds: Odds | None) -> str:
    """With {} for the die's name. There are no words if striking it gains nothing."""
    gained = defaultdict(float, {"": 1e-9})
    for after, share in odds.struck if odds else ():
        points = die.value * after.multiplier + after.bonus
        if die.points < 0 <= points:
            words = "to free {} from its penalty"
        elif points < 0 <= die.points:
            words = "to knock {} onto a penalty"
        elif not after.is_on_zone:
            words = "to knock off {}"
        elif points == die.points:
            words = "to turn over {}"
        else:
            words = f"to knock {{}} onto a {'higher' if points > die.points else 'lower'} zone"
        gained[words] += share * outlook.gain(die, after)
    return max(gained, key=gained.__getitem__) if odds else "to knock off {}"


def _of_the_thrown_die(outlook: Outlook, odds: Odds, usual: Odds) -> str:
    """By the ending whose change in share gains most."""
    mean, variance = outlook.weighed(usual)
    more, examples = defaultdict[object, float](float), dict[object, RestingDie]()
    for sign, each in ((1, odds), (-1, usual)):
        for key, examples[key], share in each.endings:
            more[key] += sign * share
    key = max(more, key=lambda key: more[key] * (outlook.worths[key].mean - mean))
    zone = examples[key].zone
    if more[key] < 0:
        return f"to keep clear of {zone}" if zone and examples[key].points <= 0 else "to play safe"
    if not zone:
        return "to miss the board"
    is_risky = outlook.weighed(odds)[1] > variance and _misses(odds) > _misses(usual)
    return f"to gamble on {zone}" if is_risky else f"to land on {zone}"


def _misses(odds: Odds) -> float:
    return sum(share for _, example, share in odds.endings if not example.zone)
