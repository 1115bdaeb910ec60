"""What each terrain does, in words, for the window's legend, tooltips and rules."""

from typing import NamedTuple

from dicesim.games.diceland.battlefield import Battlefield, Terrain
from dicesim.games.diceland.scene import GROUND_COLORS, HEIGHT, WIDTH, DicelandScene
from dicesim.playback.frame import Legend, LegendRow, Tooltip


class TerrainRule(NamedTuple):
    brief: str
    whole: str


TERRAIN_RULES = {
    Terrain.PLAINS: TerrainRule("no effect", "Plains have no effect."),
    Terrain.HILLS: TerrainRule("one attacker only", "Two soldiers cannot attack this tile together."),
    Terrain.MOUNTAINS: TerrainRule(
        "as hills; no way in",
        "Two soldiers cannot attack this tile together. Once it is empty, nobody can enter it.",
    ),
    Terrain.TOWN: TerrainRule(
        "heals a soldier",
        "A soldier here may gain 1, up to 6, in a turn in which it does not attack or move.",
    ),
    Terrain.FOREST: TerrainRule("free to leave", "A soldier here may move even when it is next to an enemy."),
}


def legend_of(field: Battlefield) -> Legend:
    rows = (
        LegendRow(GROUND_COLORS[kind], kind.name.capitalize(), rule.brief)
        for kind, rule in TERRAIN_RULES.items()
        if kind in field.terrain
    )
    tiles = zip(DicelandScene(field).centres.tolist(), field.names, field.terrain, strict=True)
    tooltips = (
        ((x, y, HEIGHT), Tooltip(f"{kind.name.capitalize()}, {name}", TERRAIN_RULES[kind].whole))
        for (x, y), name, kind in tiles
    )
    return Legend(tuple(rows), tuple(tooltips), 0.56 * WIDTH)
