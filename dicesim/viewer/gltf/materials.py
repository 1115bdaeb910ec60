"""Materials, with pictures in place of what the window's shaders work out for each pixel."""

import numpy as np
from PIL import Image

from dicesim.board import palette
from dicesim.board.palette import Color
from dicesim.dice import Die
from dicesim.viewer.gl.die_faces import face_sheet
from dicesim.viewer.gltf.document import Document, Json

WHITE = (1.0, 1.0, 1.0)
# Roughness, from 0 for a mirror to 1 for chalk.
PLASTIC, WOOD, CARD = 0.35, 0.65, 0.9

STRIPES_A_METRE = 55
_STRIPE_LIGHTNESS = 0.07


def add_material(
    document: Document,
    name: str,
    roughness: float,
    color: Color = WHITE,
    texture: int | None = None,
    opacity: float = 1.0,
    double_sided: bool = False,
) -> int:
    """`color` is in sRGB, and tints the texture, whose alpha counts only if `opacity` is under 1."""
    surface: Json = {
        "baseColorFactor": [*map(_linear, color), opacity],
        "metallicFactor": 0,
        "roughnessFactor": roughness,
    }
    if texture is not None:
        surface["baseColorTexture"] = {"index": texture}
    alpha = "BLEND" if opacity < 1 else "OPAQUE"
    return document.add(
        "materials", name=name, pbrMetallicRoughness=surface, alphaMode=alpha, doubleSided=double_sided
    )


def die_picture(die: Die, body: Color) -> Image.Image:
    return _two_toned(face_sheet(die), body, palette.ink_on(body))


def stripe_picture(color: Color) -> Image.Image:
    """One stripe and one gap, from left to right."""
    red, green, blue = (min(1.0, channel + _STRIPE_LIGHTNESS) for channel in color)
    stripe = Image.new("L", (32, 1))
    stripe.paste(255, (0, 0, 16, 1))
    return _two_toned(stripe, color, (red, green, blue))


def letter_picture(sheet: Image.Image) -> Image.Image:
    """White everywhere, and clear where there is no ink."""
    return Image.merge("LA", (Image.new("L", sheet.size, 255), sheet))


def _two_toned(ink: Image.Image, ground: Color, inked: Color) -> Image.Image:
    """With a palette, which makes a far smaller file than full colour."""
    picture = ink.copy()
    picture.putpalette(np.round(255 * np.linspace(ground, inked, 256)).astype(np.uint8).tobytes())
    return picture


def _linear(channel: float) -> float:
    """glTF's pictures are in sRGB, but its other colours are linear."""
    return round(channel / 12.92 if channel <= 0.04045 else float(((channel + 0.055) / 1.055) ** 2.4), 6)
