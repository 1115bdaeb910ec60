"""Drawing a frame: shadows, then the lit scene with anti-aliasing, then the text over it."""

import math
from typing import Any

import numpy as np
import shapely
from PIL import Image
from pyglet import gl

from dicesim.board import Board, palette
from dicesim.board.zones import ZoneKey
from dicesim.core.arrays import Floats
from dicesim.playback.camera import look
from dicesim.playback.frame import Frame, HeatMap
from dicesim.viewer.gl import meshes, textures
from dicesim.viewer.gl.die_faces import face_sheet
from dicesim.viewer.gl.gpu import Mesh, Program, ShadowMap, Target, Texture
from dicesim.viewer.gl.overlay import Overlay

# The lamp is high, over the thrower's left shoulder.
_LAMP = look(math.radians(62), math.radians(52))
_UNMOVED = {"place": (0.0, 0.0, 0.0), "turn": (0.0, 0.0, 0.0, 1.0)}
_SAMPLES = 4
_SHADOW_SIZE = 2048
_HEAT_UNIT = 2
_MOST_LIT = 36  # as in solid.vert


class _Scenery:
    """What the graphics card holds for one board."""

    def __init__(self, board: Board) -> None:
        self.board = board
        built = meshes.board_meshes(board)
        self.zone_numbers, self.turns = built.zone_numbers, built.turns
        self.table, self.die = Mesh(meshes.table_mesh(board)), Mesh(meshes.die_mesh(board.die))
        self.parts, self.letters = Mesh(built.parts), Mesh(built.letters)
        self.sheet, self.numerals = Texture(built.sheet), Texture(face_sheet(board.die))
        # With its colours multiplied by their opacity, or clear pixels would darken their neighbours.
        self.artwork = [
            (Mesh(tops), Texture(Image.merge("RGBA", picture.convert("RGBa").split())))
            for tops, picture in built.artwork
        ]
        left, near, right, far = shapely.total_bounds(
            [part.outline for part in (board.launch_zone, *board.parts)]
        )
        self.pool = ((left + right) / 2, near + 0.65 * (far - near), 1 / (0.85 * (far - near) + 0.2) ** 2)

    def delete(self) -> None:
        for thing in (self.table, self.die, self.parts, self.letters, self.sheet, self.numerals):
            thing.delete()
        for tops, picture in self.artwork:
            tops.delete()
            picture.delete()


class Renderer:
    """Needs a current OpenGL 3.3 context."""

    def __init__(self) -> None:
        self._programs: dict[str, Program] = {}
        self._heat: tuple[HeatMap, Texture] | None = None
        self._caster = Program("solid.vert", "shadow.frag")
        self._shadows = ShadowMap(_SHADOW_SIZE)
        self._wood = Texture(textures.wood(), tiles=True)
        self._overlay = Overlay()
        self._scenery: _Scenery | None = None
        self._samples: Target | None = None

    def draw(self, frame: Frame, target: Target) -> None:
        if self._scenery is None or self._scenery.board is not frame.board:
            if self._scenery:
                self._scenery.delete()
            self._scenery = _Scenery(frame.board)
        if self._samples is None or self._samples.size != target.size:
            if self._samples:
                self._samples.delete()
            self._samples = Target(target.size, _SAMPLES)

        dice = []
        for die in frame.dice:
            w, x, y, z = die.orientation.tolist()
            dice.append({"place": die.position.tolist(), "turn": (x, y, z, w)})
        light, texel = _light_box(frame)
        shared = {"light": light, "texel": texel, "assembled": float(frame.assembled * self._scenery.turns)}
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glDisable(gl.GL_BLEND)
        self._cast_shadows(self._scenery, dice, shared)
        self._samples.begin()
        self._shade(self._scenery, frame, dice, shared)
        self._samples.copy_to(target)
        gl.glDisable(gl.GL_DEPTH_TEST)
        self._overlay.draw(frame, target.size)

    def _cast_shadows(self, scenery: _Scenery, dice: list[dict[str, Any]], shared: dict[str, Any]) -> None:
        self._shadows.begin()
        self._caster.use(camera=shared["light"], **shared, **_UNMOVED)
        scenery.parts.draw()
        for tops, _ in scenery.artwork:
            tops.draw()
        for pose in dice:
            self._caster.use(**pose)
            scenery.die.draw()

    def _shade(
        self, scenery: _Scenery, frame: Frame, dice: list[dict[str, Any]], shared: dict[str, Any]
    ) -> None:
        gl.glClearColor(*palette.rgb(palette.ROOM), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        numbers = filter(None, (scenery.zone_numbers.get(ZoneKey(*zone)) for zone in frame.lit))
        lit = [*numbers, *[-1] * _MOST_LIT][:_MOST_LIT]
        view = {"camera": frame.camera.matrix, "eye": frame.camera.eye, "sun": _LAMP[2], "pool": scenery.pool}
        heat = self._bind_heat(frame.heat) if frame.heat else {}

        def begin(variant: str, picture: Texture) -> Program:
            picture.bind()
            variant += " HEAT" if heat and variant.startswith(("CARD", "WOOD")) else ""
            if variant not in self._programs:
                self._programs[variant] = Program("solid.vert", "solid.frag", variant)
            program = self._programs[variant]
            program.use(**view, **shared, **heat, **_UNMOVED, lit=lit, picture=0, shadows=ShadowMap.UNIT)
            return program

        program = begin("DIE", scenery.numerals)
        for die, pose in zip(frame.dice, dice, strict=True):
            body = palette.rgb(die.color)
            program.use(**pose, body=body, ink=palette.ink_on(body))
            scenery.die.draw()
        for tops, picture in scenery.artwork:
            begin("CARD ARTWORK", picture)
            tops.draw()
        begin("CARD", self._wood)
        scenery.parts.draw()
        begin("WOOD" if frame.board.table.material.name == "wood" else "CARD", self._wood)
        scenery.table.draw()
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)
        begin("LETTERS", scenery.sheet)
        scenery.letters.draw()

    def _bind_heat(self, heat: HeatMap) -> dict[str, Any]:
        if self._heat is None or self._heat[0] is not heat:
            if self._heat:
                self._heat[1].delete()
            self._heat = heat, Texture(heat.picture)
        self._heat[1].bind(_HEAT_UNIT)
        return {"heat": _HEAT_UNIT, "heat_bounds": heat.bounds}


def _light_box(frame: Frame) -> tuple[Floats, float]:
    """A box around what the camera sees, and its texel. It moves in steps, or shadows' edges would crawl."""
    half = 2 ** (math.ceil(2 * math.log2(max(0.75 * frame.camera.distance, 0.2))) / 2)
    texel = 2 * half / _SHADOW_SIZE
    centre = np.round(_LAMP @ frame.camera.target / texel) * texel
    scale = np.array([1, 1, -0.25]) / half
    return np.vstack([np.column_stack([_LAMP, -centre]) * scale[:, None], (0, 0, 0, 1)]), texel
