"""Colours. Zones get darker as more is won or lost there, so their order holds with any colour vision."""

from functools import lru_cache

import numpy as np
from PIL import ImageColor

from dicesim.model.board import Board
from dicesim.model.parts import Part
from dicesim.model.zones import ZoneKey

Color = tuple[float, float, float]

ROOM = "#2b2320"
CARD = "#d9c7a3"
CUT_EDGE = "#86714f"
WOOD = "#d2a56c"
DECORATION = "#b9a67f"
TRAP = "#3a3a42"
LAUNCH_ZONE = "#85727f"
PRINTED_LAUNCH_ZONE = "#f3dfe0"  # pale, to save ink
LIT_BORDER = "#ffbe26"
NOBODYS = "#f3ecd9"  # of a die that no player owns
FELT = "#2f6b4f"
OTHER_TABLE = "#7d828c"
LIGHT_INK, DARK_INK = "#ffffff", "#1b1d24"

_ZONES = ("#f4efd5", "#9fd4c4", "#4aa3c7", "#4a4ba8")
_PENALTIES = ("#e8806a", "#c8402f", "#8f1d21")


@lru_cache(maxsize=256)
def rgb(color: str) -> Color:
    red, green, blue = ImageColor.getrgb(color)[:3]
    return red / 255, green / 255, blue / 255


# Each looks like its name, and they differ enough in lightness to stay apart for colour-blind eyes.
PLAYER_COLORS = {
    "red": "#cc1016",
    "blue": "#1346c4",
    "yellow": "#fae63c",
    "green": "#009473",
    "pink": "#ffa3c4",
    "sky": "#3fb8ff",
    "orange": "#ff8c0a",
    "black": "#222222",
    "white": "#f5f5f5",
}


def code(color: Color) -> str:
    return "#" + bytes(round(255 * channel) for channel in color).hex()


def luminance(color: Color) -> float:
    return float(np.power(color, 2.2) @ (0.2126, 0.7152, 0.0722))


def ink_on(color: Color) -> Color:
    return rgb(DARK_INK if luminance(color) > 0.3 else LIGHT_INK)


def part_colors(board: Board) -> list[Color]:
    """One for each of the board's parts."""
    keys = [ZoneKey(part.zone, part.multiplier or 0, part.bonus) for part in board.parts]
    means = {key.mean_points(board.die) for key in keys if not key.is_trap}
    gains, losses = [mean for mean in means if mean >= 0], [mean for mean in means if mean < 0]
    shades = _shades(gains, _ZONES) | _shades(losses, _PENALTIES)

    def color_of(part: Part, key: ZoneKey) -> Color:
        if part.color or key.is_trap:
            solid = WOOD if part.material.name == "wood" else CARD
            plain = FELT if part.material.name == "felt" else DECORATION if part.printed else solid
            return rgb(part.color or (plain if part.multiplier is None else TRAP))
        return shades[key.mean_points(board.die)]

    return list(map(color_of, board.parts, keys))


def _shades(means: list[float], colors: tuple[str, ...]) -> dict[float, Color]:
    """From the mean nearest 0 outward. If there are more means than colours, some get blends."""
    stops = np.array([rgb(color) for color in colors])
    steps = np.linspace(0, min(len(means), len(stops)) - 1, len(means))
    scale = np.column_stack([np.interp(steps, np.arange(len(stops)), channel) for channel in stops.T])
    return dict(zip(sorted(means, key=abs), map(tuple, scale.tolist()), strict=True))
