"""What the window's menus offer and say of Diceland."""

from dicesim.games.diceland.commands import DEFAULT_TILES
from dicesim.games.diceland.legend import TERRAIN_RULES
from dicesim.games.diceland.scenarios import load_scenario, shipped_scenarios
from dicesim.games.diceland.setup import Setup
from dicesim.games.menu_choices import Flags, MenuChoices, own_files
from dicesim.playback.game_library import RuleSection

_RULES = {
    "The aim": "Each soldier is a die, and its value is the face on top. Remove all the enemy's soldiers. "
    "If neither side can attack, the side with more soldiers wins, and then the one with the higher total.",
    "Setting up": "Each player rolls an army, and you take turns to place one die until every tile is full. "
    "Whoever has the higher sum left over takes the first turn.",
    "A turn": "First attack, which you must do if you can. Then you may move one soldier to an empty tile "
    "beside it, unless it has just advanced or is next to an enemy. Last, a soldier in a town may heal.",
    "An attack": "A soldier attacks an enemy beside it, and you roll one die. A roll above your soldier's "
    "value is repelled, and your soldier loses 1. Otherwise the enemy loses the number rolled, and your "
    "soldier drops to that number. A soldier below 1 is removed. If the enemy is removed, yours advances.",
    "Attacking together": "Two soldiers that are next to the target and to each other may attack together. "
    "Roll two dice, and choose one roll and one of the two soldiers.",
}


def menu_choices() -> MenuChoices:
    maps: dict[str, Flags] = {
        f"Random, {tiles} tiles": {"tiles": tiles} for tiles in (DEFAULT_TILES, 8, 12, 24, 36)
    }
    maps |= {load_scenario(path).name: {"scenario": str(path)} for path in shipped_scenarios().values()}
    maps |= {name: {"scenario": str(path)} for name, path, keys in own_files() if "map" in keys}
    return MenuChoices({"Diceland": {}}, "Map", maps, ("greedy", "strong", "random"), 2)


def rules_of(setup: Setup) -> list[RuleSection]:
    kinds = set(setup.field().terrain)
    terrain = [
        RuleSection(kind.name.capitalize(), TERRAIN_RULES[kind].whole)
        for kind in TERRAIN_RULES
        if kind in kinds
    ]
    return [*(RuleSection(*section) for section in _RULES.items()), *terrain]
