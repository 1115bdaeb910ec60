"""A person who plays Diceland by typing."""

from collections.abc import Sequence

from dicesim.core.errors import IllegalMoveError, InputError
from dicesim.games.diceland import commentary, notation, rules
from dicesim.games.diceland.actions import Action, Attack, Choose
from dicesim.games.diceland.rules import GameState, Phase
from dicesim.host.terminal import Terminal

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
    terminal.say(f"\n{commentary.draw(game, names)}\n")
    if game.phase == Phase.PLACE:
        dice = " ".join(map(str, game.opening.reserves[game.turn]))
        question, listed = f"place one of {dice}, as in {notation.write(game.field, choices[0])[6:]}", []
    else:
        question, listed = f"{game.phase}, by its number", list(choices)
    for number, choice in enumerate(listed, start=1):
        words = f"{notation.write(game.field, choice):<18}{_describe_choice(game, choice)}"
        terminal.say(f"  {number:>2}. {words}".rstrip())
    while True:
        answer = terminal.ask(f"{names[game.turn]}, {question}")
        if answer in map(str, range(1, len(listed) + 1)):
            return listed[int(answer) - 1]
        if not answer and rules.STAY in listed:
            return rules.STAY
        if answer in ("", "?", "h", "help"):
            terminal.say(f"  Type it like: {notation.EXAMPLES[_VERBS[game.phase]]}. q quits.")
            continue
        try:
            has_verb = answer.partition(" ")[0] in notation.EXAMPLES
            action = notation.read(game.field, answer if has_verb else f"{_VERBS[game.phase]} {answer}")
            rules.apply(game, action)
        except (InputError, IllegalMoveError) as error:
            terminal.say(f"  Not done: {error} q quits.")
        else:
            return action


def _describe_choice(game: GameState, choice: Action) -> str:
    if isinstance(choice, Attack):
        kill, hurt, repelled = commentary.odds_in_brief(game, choice)
        return f"removes it {kill:4.0%}, hurts it {hurt:4.0%}, is repelled {repelled:4.0%}"
    if isinstance(choice, Choose) and game.turn_state.attack:
        fighters = game.values[choice.attacker], game.values[game.turn_state.attack.target]
        return commentary.describe_result(*rules.combat(*fighters, choice.roll))
    return ""
