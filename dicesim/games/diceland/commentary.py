"""A game in words and its map in letters, and asking a person who plays by typing."""

from collections.abc import Sequence
from fractions import Fraction

from dicesim.core.errors import IllegalMoveError, InputError
from dicesim.games.diceland import rules
from dicesim.games.diceland.battlefield import Terrain
from dicesim.games.diceland.results import Step
from dicesim.games.diceland.rules import (
    EXAMPLES,
    Action,
    Armies,
    Attack,
    Choose,
    CombatOutcome,
    CombatResult,
    Ending,
    GameState,
    Heal,
    Move,
    Phase,
    Place,
    Roll,
    as_words,
    from_words,
    odds,
)
from dicesim.host.showing.terminal import Terminal
from dicesim.viewer.playback.captions import listed

# A seat's soldiers are told apart by their brackets, so that the map needs no colour.
BRACKETS = (("(", ")"), ("[", "]"))
_CELL = 5  # characters to half a tile
_WORDS = {Terrain.PLAINS: "", Terrain.MOUNTAINS: "mount"}


def lines_for(names: Sequence[str], step: Step) -> list[str]:
    """All that the terminal says about a step."""
    lines = []
    if cocked := sum(handful.faces.count(0) for handful in step.handfuls):
        lines.append(f"  Cocked, and thrown again: {cocked} {'die' if cocked == 1 else 'dice'}.")
    lines.append(f"  {describe_step(step, names)}")
    if consequence := describe_phase_end(step, names):
        lines += ["", draw(step.after, names), "", consequence]
    return lines


def describe_step(step: Step, names: Sequence[str]) -> str:
    game, tiles = step.before, step.before.field.names
    who = names[game.turn]
    match step.action:
        case Armies(faces):
            first, second = (" ".join(map(str, sorted(each, reverse=True))) for each in faces)
            rolled = f"{names[0]} rolls {first}. {names[1]} rolls {second}."
            if step.after.phase == Phase.ARMIES:
                return f"{rolled} They are equal, so both roll again."
            return f"{rolled} {names[step.after.turn]} places first."
        case Place(value, tile):
            return f"{who} places a {value} on {tiles[tile]}."
        case Attack(attackers, target):
            soldiers = " and ".join(_soldier(game, tile) for tile in attackers)
            return f"{who} attacks {_soldier(game, target)} with {soldiers}."
        case Roll((roll,)) if game.turn_state.attack:
            return f"{who} rolls {roll}. {_fight(step, game.turn_state.attack.attackers[0], roll)}"
        case Roll(faces):
            return f"{who} rolls {' and '.join(map(str, faces))}."
        case Choose(attacker, roll):
            fight = _fight(step, attacker, roll)
            return f"{who} takes the {roll} for the soldier on {tiles[attacker]}. {fight}"
        case Move(start, end):
            return f"{who} moves {_soldier(game, start)} to {tiles[end]}."
        case Heal(tile):
            return f"{who}'s soldier in the town {tiles[tile]} heals to {step.after.values[tile]}."
    return f"{who} does not move." if game.turn_state.attack else f"{who} has no attack, and does not move."


def describe_phase_end(step: Step, names: Sequence[str]) -> str:
    """What follows from a step that ends the placing, or the game."""
    game = step.after
    if game.phase == Phase.OVER:
        winner, ending = rules.result(game)
        (soldiers, total), (enemies, enemy_total) = game.strength(winner), game.strength(1 - winner)
        how = {
            Ending.WIPED_OUT: f"as {names[1 - winner]} has no soldiers left",
            Ending.MORE_SOLDIERS: f"by {_count(soldiers)} to {enemies}",
            Ending.HIGHER_TOTAL: f"with as many soldiers, by a total of {total} to {enemy_total}",
            Ending.MOVED_SECOND: "with all else equal, for not having had the first turn",
        }
        stalled = "" if ending == Ending.WIPED_OUT else "Neither side can attack. "
        return f"{stalled}{names[winner]} wins, {how[ending]}."
    if step.before.phase == Phase.PLACE and game.phase != Phase.PLACE:
        first = game.opening.moved_first
        kept, other = (sum(game.opening.reserves[seat]) for seat in (first, 1 - first))
        return f"{names[first]} has the first turn, with {kept} left over against {other}."
    return ""


def _count(soldiers: int) -> str:
    return "1 soldier" if soldiers == 1 else f"{soldiers} soldiers"


def _soldier(game: GameState, tile: int) -> str:
    return f"the {game.values[tile]} on {game.field.names[tile]}"


def _fight(step: Step, attacker: int, roll: int) -> str:
    game, attack = step.before, step.before.turn_state.attack
    assert attack
    mine, theirs = game.values[attacker], game.values[attack.target]
    outcome, left, defending = rules.combat(mine, theirs, roll)
    changes = (("attacker", mine, left), ("defender", theirs, defending))
    losses = [f"the {who} {f'drops to {now}' if now else 'falls'}" for who, was, now in changes if now != was]
    if not defending:
        is_closed = game.field.mountains >> attack.target & 1
        losses.append("the mountains close" if is_closed else "the attacker advances")
    return f"{outcome.value.capitalize()}: {listed(losses)}."


def describe_result(outcome: CombatOutcome, attacker: int, defender: int) -> str:
    return f"{outcome.value}: yours {attacker or 'falls'}, theirs {defender or 'falls'}"


def odds_in_words(game: GameState, attack: Attack) -> list[tuple[str, float]]:
    """What would be left of the two who fight, from the best end to the worst."""
    table = _odds(game, attack)
    rows: dict[str, float] = {}
    for each in sorted(table, key=lambda each: (each.defender, each.attacker_was - each.attacker)):
        words = describe_result(each.outcome, each.attacker, each.defender)
        rows[words] = rows.get(words, 0) + float(table[each])
    return list(rows.items())


def odds_in_brief(game: GameState, attack: Attack) -> list[float]:
    """The chances that the defender falls, that it is only hurt, and that the attack is repelled."""
    chances = [0.0, 0.0, 0.0]
    for each, chance in _odds(game, attack).items():
        chances[2 if each.outcome == CombatOutcome.REPELLED else bool(each.defender)] += float(chance)
    return chances


def _odds(game: GameState, attack: Attack) -> dict[CombatResult, Fraction]:
    return odds(tuple(game.values[tile] for tile in attack.attackers), game.values[attack.target])


def draw(game: GameState, names: Sequence[str]) -> str:
    """Each tile has its name and terrain over its soldier."""
    field = game.field
    lines = [""] * (3 * field.cells[-1][0] + 2)
    for tile, ((row, column), terrain) in enumerate(zip(field.cells, field.terrain, strict=True)):
        left, right = BRACKETS[game.tiles_of(1) >> tile & 1]
        soldier = f"{left}{game.values[tile]}{right}" if game.values[tile] else " . "
        title = f"{field.names[tile]} {_WORDS.get(terrain, terrain.name.lower())}".strip()
        for line, text in enumerate((title, soldier), start=3 * row):
            lines[line] = lines[line].ljust(_CELL * column) + text.center(2 * _CELL - 1)
    sides = [
        f"{left}{right} {name}: {_count(soldiers)}, total {total}"
        for seat, ((left, right), name) in enumerate(zip(BRACKETS, names, strict=True))
        for soldiers, total in [game.strength(seat)]
    ]
    return "\n".join([*(f"  {line}".rstrip() for line in lines), "", f"  {'    '.join(sides)}"])


_VERBS = {
    Phase.PLACE: "place",
    Phase.ATTACK: "attack",
    Phase.CHOICE: "choose",
    Phase.MOVE: "move",
    Phase.HEAL: "heal",
}


def ask_for_action(
    terminal: Terminal, names: Sequence[str], game: GameState, choices: Sequence[Action]
) -> Action:
    """Choices are listed by number. Any action may be typed instead, with or without its first word."""
    terminal.say(f"\n{draw(game, names)}\n")
    if game.phase == Phase.PLACE:
        dice = " ".join(map(str, game.opening.reserves[game.turn]))
        question, listed = f"place one of {dice}, as in {as_words(game.field, choices[0])[6:]}", []
    else:
        question, listed = f"{game.phase}, by its number", list(choices)
    for number, choice in enumerate(listed, start=1):
        words = f"{as_words(game.field, choice):<18}{_describe_choice(game, choice)}"
        terminal.say(f"  {number:>2}. {words}".rstrip())
    while True:
        answer = terminal.ask(f"{names[game.turn]}, {question}")
        if answer in map(str, range(1, len(listed) + 1)):
            return listed[int(answer) - 1]
        if not answer and rules.STAY in listed:
            return rules.STAY
        if answer in ("", "?", "h", "help"):
            terminal.say(f"  Type it like: {EXAMPLES[_VERBS[game.phase]]}. q quits.")
            continue
        try:
            has_verb = answer.partition(" ")[0] in EXAMPLES
            action = from_words(game.field, answer if has_verb else f"{_VERBS[game.phase]} {answer}")
            rules.apply(game, action)
        except (InputError, IllegalMoveError) as error:
            terminal.say(f"  Not done: {error} q quits.")
        else:
            return action


def _describe_choice(game: GameState, choice: Action) -> str:
    if isinstance(choice, Attack):
        kill, hurt, repelled = odds_in_brief(game, choice)
        return f"removes it {kill:4.0%}, hurts it {hurt:4.0%}, is repelled {repelled:4.0%}"
    if isinstance(choice, Choose) and game.turn_state.attack:
        fighters = game.values[choice.attacker], game.values[game.turn_state.attack.target]
        return describe_result(*rules.combat(*fighters, choice.roll))
    return ""
