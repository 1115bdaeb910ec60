"""The table, the board and the dice as glTF meshes, with pictures in place of the window's shaders."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dicesim.board import Board, palette
from dicesim.board.palette import Color
from dicesim.core.arrays import Floats
from dicesim.dice import Die
from dicesim.viewer.gl import meshes, textures
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Tags
from dicesim.viewer.gl.textures import face_sheet
from dicesim.viewer.gltf.document import INDICES, VERTICES, Document, Json, y_up

_IS_TRAP = COLUMNS["tags"].start + Tags._fields.index("is_trap")
_INK_OPACITY = 0.85
_LARGEST_ARTWORK = 2048  # pixels

WHITE = (1.0, 1.0, 1.0)
# Roughness, from 0 for a mirror to 1 for chalk.
PLASTIC, WOOD, CARD = 0.35, 0.65, 0.9

STRIPES_A_METRE = 55
_STRIPE_LIGHTNESS = 0.07


class Models:
    """Adds meshes to a document and returns their indices. What they share is stored once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._wood: int | None = None
        self._die_shapes: dict[Die, Json] = {}
        self._dice: dict[tuple[Die, str], int] = {}

    def board(self, board: Board) -> int:
        """With its table."""
        built = meshes.board_meshes(board)
        primitives = [
            *self._table(board),
            *self._plain_parts(built),
            *self._traps(built),
            *self._artwork(built),
            *self._letters(built),
        ]
        return self._document.add("meshes", name=board.name, primitives=primitives)

    def die(self, die: Die, color: str) -> int:
        if die not in self._die_shapes:
            mesh = meshes.die_mesh(die)
            self._die_shapes[die] = self._shape(mesh, mesh[:, COLUMNS["uv"]])
        if (die, color) not in self._dice:
            texture = self._document.add_texture(die_picture(die, palette.rgb(color)))
            material = add_material(self._document, "Die", PLASTIC, texture=texture)
            primitive = self._die_shapes[die] | {"material": material}
            self._dice[die, color] = self._document.add("meshes", name="Die", primitives=[primitive])
        return self._dice[die, color]

    def _table(self, board: Board) -> Iterator[Json]:
        is_wood = board.table.material.name == "wood"
        if is_wood and self._wood is None:
            self._wood = self._document.add_texture(textures.wood(), tiles=True)
        roughness, texture = (WOOD, self._wood) if is_wood else (CARD, None)
        for color, mesh in _by_color(meshes.table_mesh(board)):
            # It has no underside, and would vanish when seen from below.
            material = add_material(self._document, "Table", roughness, color, texture, double_sided=True)
            yield self._shape(mesh, mesh[:, COLUMNS["uv"]] if is_wood else None) | {"material": material}

    def _plain_parts(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        for color, mesh in _by_color(built.parts[built.parts[:, _IS_TRAP] == 0]):
            yield self._shape(mesh) | {"material": add_material(self._document, "Part", CARD, color)}

    def _traps(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        for color, mesh in _by_color(built.parts[built.parts[:, _IS_TRAP] != 0]):
            texture = self._document.add_texture(stripe_picture(color), tiles=True)
            material = add_material(self._document, "Trap", CARD, texture=texture)
            uv = mesh[:, COLUMNS["position"]] @ [[1, 0], [1, 0], [0, 0]] * STRIPES_A_METRE
            yield self._shape(mesh, uv) | {"material": material}

    def _artwork(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        for top, artwork in built.pictured:
            left, near, right, far = artwork.shown.bounds
            for color, mesh in _by_color(top):
                uv = (mesh[:, :2] - (left, far)) / (right - left, near - far)
                texture = self._document.add_texture(artwork.within(artwork.shown, color, _LARGEST_ARTWORK))
                material = add_material(self._document, "Artwork", CARD, texture=texture)
                yield self._shape(mesh, uv) | {"material": material}

    def _letters(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        if len(built.letters):
            texture = self._document.add_texture(letter_picture(built.sheet))
            for color, mesh in _by_color(built.letters):
                material = add_material(self._document, "Letters", CARD, color, texture, _INK_OPACITY)
                yield self._shape(mesh, mesh[:, COLUMNS["uv"]]) | {"material": material}

    def _shape(self, mesh: Floats, uv: Floats | None = None) -> Json:
        """A primitive but for its material, with each distinct vertex stored once."""
        columns = {
            "POSITION": y_up(mesh[:, COLUMNS["position"]]),
            "NORMAL": y_up(mesh[:, COLUMNS["normal"]]),
            **({} if uv is None else {"TEXCOORD_0": uv}),
        }
        corners = np.hstack(list(columns.values()))
        _, distinct, indices = np.unique(corners, axis=0, return_index=True, return_inverse=True)
        index_type = "<u2" if len(distinct) < 2**16 else "<u4"
        add = self._document.add_array
        return {
            "attributes": {name: add(values[distinct], VERTICES) for name, values in columns.items()},
            "indices": add(indices.ravel().astype(index_type), INDICES),
        }


def _by_color(mesh: Floats) -> Iterator[tuple[palette.Color, Floats]]:
    """Each gets a material, since some viewers ignore the colours of vertices."""
    colors = mesh[:, COLUMNS["color"]]
    for red, green, blue in np.unique(colors, axis=0).tolist():
        yield (red, green, blue), mesh[(colors == (red, green, blue)).all(axis=1)]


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
