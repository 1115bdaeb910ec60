"""The table, the board and the dice as glTF meshes, with pictures in place of the window's shaders."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image

from dicesim.board import Board, palette
from dicesim.board.palette import Color
from dicesim.core.arrays import Floats
from dicesim.dice import Die
from dicesim.viewer.gl import meshes, textures
from dicesim.viewer.gl.face_sheets import FaceSheet, face_sheet
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Tags
from dicesim.viewer.gltf.document import INDICES, VERTICES, Document, Json, y_up

_IS_TRAP = COLUMNS["tags"].start + Tags._fields.index("is_trap")
_INK_OPACITY = 0.85
_LARGEST_ARTWORK = 2048  # pixels

# Roughness, from 0 for a mirror to 1 for chalk.
_PLASTIC, _WOOD, _CARD = 0.35, 0.65, 0.9

_STRIPES_A_METRE = 55
_STRIPE_LIGHTNESS = 0.07


class Models:
    """Adds meshes to a document and returns their indices. What they share is stored once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._wood = cache(lambda: document.add_texture(textures.wood(), tiles=True))
        self._die, self._die_shape = cache(self._new_die), cache(self._new_die_shape)

    def board(self, board: Board) -> int:
        """With its table."""
        built = meshes.board_meshes(board)
        parts = *self._parts(built.parts, False), *self._parts(built.shell.triangles, True)
        primitives = [*self._table(board), *parts, *self._artwork(built), *self._letters(built)]
        return self._document.add("meshes", name=board.name, primitives=primitives)

    def die(self, die: Die, color: str) -> int:
        return self._die(die, face_sheet(die), color)

    def _new_die(self, die: Die, sheet: FaceSheet, color: str) -> int:
        shape, body, name = self._die_shape(die), palette.rgb(color), die.name.capitalize()
        picture = _two_toned(sheet.ink, body, palette.ink_on(body))
        if sheet.paint:
            picture = Image.alpha_composite(picture.convert("RGBA"), sheet.paint).convert("RGB")
        primitive = shape | self._material(name, _PLASTIC, texture=self._document.add_texture(picture))
        return self._document.add("meshes", name=name, primitives=[primitive])

    def _new_die_shape(self, die: Die) -> Json:
        mesh = meshes.die_mesh(die)
        return self._shape(mesh, mesh[:, COLUMNS["uv"]])

    def _table(self, board: Board) -> Iterator[Json]:
        is_wood = board.table.material.name == "wood"
        roughness, texture = (_WOOD, self._wood()) if is_wood else (_CARD, None)
        for color, mesh in _by_color(meshes.table_mesh(board)):
            # It has no underside, and would vanish when seen from below.
            material = self._material("Table", roughness, color, texture, double_sided=True)
            yield self._shape(mesh, mesh[:, COLUMNS["uv"]] if is_wood else None) | material

    def _parts(self, parts: Floats, double_sided: bool) -> Iterator[Json]:
        for color, mesh in _by_color(parts[parts[:, _IS_TRAP] == 0]):
            yield self._shape(mesh) | self._material("Part", _CARD, color, double_sided=double_sided)
        for color, mesh in _by_color(parts[parts[:, _IS_TRAP] != 0]):
            texture = self._document.add_texture(_stripe_picture(color), tiles=True)
            material = self._material("Trap", _CARD, texture=texture, double_sided=double_sided)
            uv = mesh[:, COLUMNS["position"]] @ [[1, 0], [1, 0], [0, 0]] * _STRIPES_A_METRE
            yield self._shape(mesh, uv) | material

    def _artwork(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        for top, artwork in built.pictured:
            left, near, right, far = artwork.shown.bounds
            for color, mesh in _by_color(top):
                uv = (mesh[:, :2] - (left, far)) / (right - left, near - far)
                texture = self._document.add_texture(artwork.within(artwork.shown, color, _LARGEST_ARTWORK))
                material = self._material("Artwork", _CARD, texture=texture)
                yield self._shape(mesh, uv) | material

    def _letters(self, built: meshes.BoardMeshes) -> Iterator[Json]:
        if len(built.letters):
            white = Image.new("L", built.sheet.size, 255)  # and clear where there is no ink
            texture = self._document.add_texture(Image.merge("LA", (white, built.sheet)))
            for color, mesh in _by_color(built.letters):
                material = self._material("Letters", _CARD, color, texture, _INK_OPACITY)
                yield self._shape(mesh, mesh[:, COLUMNS["uv"]]) | material

    def _material(
        self,
        name: str,
        roughness: float,
        color: Color = (1.0, 1.0, 1.0),
        texture: int | None = None,
        opacity: float = 1.0,
        double_sided: bool = False,
    ) -> Json:
        """`color` is in sRGB, and tints the texture, whose alpha counts only if `opacity` is under 1."""
        surface: Json = {
            "baseColorFactor": [*map(_linear, color), opacity],
            "metallicFactor": 0,
            "roughnessFactor": roughness,
        }
        if texture is not None:
            surface["baseColorTexture"] = {"index": texture}
        look = {"alphaMode": "BLEND" if opacity < 1 else "OPAQUE", "doubleSided": double_sided}
        return {"material": self._document.add("materials", name=name, pbrMetallicRoughness=surface, **look)}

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


def _by_color(mesh: Floats) -> Iterator[tuple[Color, Floats]]:
    """Each gets a material, since some viewers ignore the colours of vertices."""
    colors = mesh[:, COLUMNS["color"]]
    for red, green, blue in np.unique(colors, axis=0).tolist():
        yield (red, green, blue), mesh[(colors == (red, green, blue)).all(axis=1)]


def _stripe_picture(color: Color) -> Image.Image:
    """One stripe and one gap, from left to right."""
    red, green, blue = (min(1.0, channel + _STRIPE_LIGHTNESS) for channel in color)
    stripe = Image.new("L", (32, 1))
    stripe.paste(255, (0, 0, 16, 1))
    return _two_toned(stripe, color, (red, green, blue))


def _two_toned(ink: Image.Image, ground: Color, inked: Color) -> Image.Image:
    """With a palette, which makes a far smaller file than full colour."""
    picture = ink.copy()
    picture.putpalette(np.round(255 * np.linspace(ground, inked, 256)).astype(np.uint8).tobytes())
    return picture


def _linear(channel: float) -> float:
    """glTF's pictures are in sRGB, but its other colours are linear."""
    return round(channel / 12.92 if channel <= 0.04045 else float(((channel + 0.055) / 1.055) ** 2.4), 6)
