"""What the rules alone say of a game's measures."""

from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.stats import COUNT, Limits


def limits_by_rules(rules: Ruleset) -> dict[str, Limits]:
    """By the field of a `GameSummary`. The round that breaks a tie is not one of a fixed number of rounds."""
    rounds = rules.rounds
    return {
        "rounds": Limits.exactly(rounds) if rounds else COUNT._replace(least=1),
        "rerolls": COUNT if rules.rerolls else Limits.exactly(0),
        "lead_changes": COUNT._replace(most=rounds - 1) if rounds else COUNT,
        "comeback": Limits.exactly(0) if rounds == 1 else COUNT,
    }
