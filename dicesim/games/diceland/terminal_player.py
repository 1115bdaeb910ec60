"""A person who plays Diceland by typing."""

from collections.abc import Sequence
from typing import TextIO

from dicesim.core.errors import IllegalMoveError, InputError
from dicesim.games.dice_attack.terminal_player import ask
from dicesim.games.diceland import commentary, notation, rules
from dicesim.games.diceland.actions import Action, Attack, Choose
from dicesim.games.diceland.rules import GameState, Phase

_VERBS = {
    Phase.PLACE: "place",
    Phase.ATTACK: "attack",
    Phase.CHOICE: "choose",
    Phase.MOVE: "move",
    Phase.HEAL: "heal",
}


class TerminalPlayer:
    """Choices are listed by number. Any action may be typed instead, with or without its first word."""

    def __init__(self, names: Sequence[str], screen: TextIO) -> None:
        self._names, self._screen = names, screen

    def choose(self, game: GameState, choices: Sequence[Action]) -> Action:
        print(f"\n{commentary.draw(game, self._names)}\n", file=self._screen)
        if game.phase == Phase.PLACE:
            dice = " ".join(map(str, game.opening.reserves[game.turn]))
            question, listed = f"place one of {dice}, as in {notation.write(game.field, choices[0])[6:]}", []
        else:
            question, listed = f"{game.phase}, by its number", list(choices)
        for number, choice in enumerate(listed, start=1):
            words = f"{notation.write(game.field, choice):<18}{_describe_choice(game, choice)}"
            print(f"  {number:>2}. {words}".rstrip(), file=self._screen)
        while True:
            answer = ask(f"{self._names[game.turn]}, {question}", self._screen)
            if answer in map(str, range(1, len(listed) + 1)):
                return listed[int(answer) - 1]
            if not answer and rules.STAY in listed:
                return rules.STAY
            if answer in ("", "?", "h", "help"):
                print(f"  Type it like: {notation.EXAMPLES[_VERBS[game.phase]]}. q quits.", file=self._screen)
                continue
            try:
                has_verb = answer.partition(" ")[0] in notation.EXAMPLES
                action = notation.read(game.field, answer if has_verb else f"{_VERBS[game.phase]} {answer}")
                rules.apply(game, action)
            except (InputError, IllegalMoveError) as error:
                print(f"  Not done: {error} q quits.", file=self._screen)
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
