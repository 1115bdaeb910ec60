"""Drawing a frame: the board and its room, the dice's shadows, the dice, and then the text over them."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.model import Board, palette
from dicesim.model.dice import Die
from dicesim.model.towers import is_covered, towers_of
from dicesim.model.zones import ZoneKey
from dicesim.viewer.gl import meshes, textures
from dicesim.viewer.gl.gpu import Mesh, Program, SceneBuffer, Target, Texture, UniformRows
from dicesim.viewer.gl.mesh_shapes import box_mesh, edges_of, silhouettes
from dicesim.viewer.gl.overlay import Overlay
from dicesim.viewer.gl.quality import Quality
from dicesim.viewer.gl.room import room_mesh, room_picture, shows_room
from dicesim.viewer.gl.shadows import (
    LAMP,
    Grid,
    depth_view,
    die_shadows,
    lamp_pool,
    lamp_seen_from,
    light_map,
)
from dicesim.viewer.gl.textures import Singles, face_sheet
from dicesim.viewer.playback.camera import Camera
from dicesim.viewer.playback.frame import Frame, HeatMap, PosedDie

# --- The dice of a frame as the shaders take them, and what the graphics card holds for each kind.

# As in die.glsl. Setting each of these as a uniform of its own would take most of Python's time for a frame.
_FIELDS = {
    "place": "3f4",
    "radius": "f4",
    "body": "3f4",
    "inradius": "f4",
    "ink": "3f4",
    "lamp_seen": "f4",
    "turn": "4f4",
    "outline": "24f4",
    "faces": "(12,4)f4",
    "box": "(2,4)f4",
}
# Every graphics card lets a row start at a multiple of 256 bytes.
_POSED = np.dtype({"names": list(_FIELDS), "formats": list(_FIELDS.values()), "itemsize": 512})


class Kind:
    def __init__(self, die: Die) -> None:
        sheet = face_sheet(die)
        self.die, self.mesh, self.engraving = die, Mesh(meshes.die_mesh(die)), Texture(sheet.engraving)
        self.paint = Texture.premultiplied(sheet.paint) if sheet.paint else None


class Group(NamedTuple):
    """The dice of one kind in a frame."""

    kind: Kind
    rows: list[int]
    positions: Floats  # (n, 3)
    turns: Floats  # (n, 3, 3)


def posed(
    dice: Sequence[PosedDie], kinds: Sequence[Kind], heights: Singles, grid: Grid
) -> tuple[NDArray[np.void], list[Group]]:
    """A row of uniforms for each die, and the dice by their kind."""
    colors, places, orientations, indices = zip(*dice, strict=True)
    positions, quaternions, rows = np.array(places), np.array(orientations), np.zeros(len(dice), _POSED)
    turns, groups = rotations.matrices(quaternions), []
    inks = {color: palette.ink_on(palette.rgb(color)) for color in set(colors)}
    rows["place"], rows["turn"] = positions, quaternions[:, [1, 2, 3, 0]]
    rows["body"], rows["ink"] = [palette.rgb(color) for color in colors], [inks[color] for color in colors]
    for index in sorted(set(indices)):
        own, die = np.flatnonzero(np.equal(indices, index)), kinds[index].die
        groups.append(group := Group(kinds[index], own.tolist(), positions[own], turns[own]))
        rows["radius"][own], rows["inradius"][own] = die.radius, die.inradius
        shadows = die_shadows(die, group.positions, group.turns, heights, grid)
        rows["outline"][own], rows["faces"][own], rows["box"][own, :, :3] = shadows
    rows["lamp_seen"] = lamp_seen_from(positions, rows["radius"], heights, grid)
    return rows, groups


# --- The frame.

# While a board is put together or dragged about, its light is worked out again and again, and so coarsely.
_TEXELS, _ASSEMBLY_TEXELS = 560_000, 140_000

# The texture unit of each sampler in the shaders.
_UNITS = {"picture": 0, "light_map": 1, "heat": 2, "finishes": 3, "paint": 4}
_UNITS |= {"heat_beneath": 5, "lamp_depths": 6, "top_depths": 7}
_DEPTH_TEXELS = 768  # along each side
_GHOST_OPACITY = 0.5
_MOST_LIT = 36  # as in surface.vert

_Uniforms = dict[str, Any]


class _BoardLight:
    """The heights and shadows of the parts that have landed after so many turns."""

    def __init__(self, solids: list[Mesh], grid: Grid, turns: int, program: Program) -> None:
        self.grid, self.turns = grid, turns
        buffer = SceneBuffer(grid.size)
        buffer.begin()
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        program.use(**self.uniforms, assembled=float(turns))
        for mesh in solids:
            mesh.draw()
        self.heights = (1 - buffer.read_depth()) * np.float32(2 * grid.tallest)
        self.picture = Texture(light_map(self.heights, grid), mipmapped=False)

    @property
    def uniforms(self) -> dict[str, Any]:
        return {"light_frame": self.grid.frame, "tallest": self.grid.tallest}


class _Overhangs:
    """The depths of what has landed after so many turns, as they are seen from the lamp and from above."""

    def __init__(self, solids: list[Mesh], points: Floats, turns: int, program: Program) -> None:
        (lamp, texel), (above, other) = (depth_view(points, at, _DEPTH_TEXELS) for at in (LAMP, np.eye(3)))
        self.uniforms = {"from_lamp": lamp, "from_above": above, "depth_texel": max(texel, other)}
        self._depths: dict[str, SceneBuffer] = {}
        gl.glDisable(gl.GL_CULL_FACE)
        for name, view in ("lamp_depths", lamp), ("top_depths", above):
            self._depths[name] = SceneBuffer((_DEPTH_TEXELS, _DEPTH_TEXELS))
            self._depths[name].begin()
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
            program.use(camera=view, assembled=float(turns))
            for mesh in solids:
                mesh.draw()
        gl.glEnable(gl.GL_CULL_FACE)

    def bind(self) -> _Uniforms:
        for name, buffer in self._depths.items():
            buffer.bind_depth(_UNITS[name])
        return self.uniforms


class _Scenery:
    """What the graphics card holds for one board. It keeps the light of the `last`, if only print differs."""

    def __init__(self, board: Board, last: "_Scenery | None") -> None:
        self.board = board
        built = meshes.board_meshes(board)
        self.zone_numbers, self.turns, zone_areas = built.zone_numbers, built.turns, built.zone_areas
        table, room = meshes.table_mesh(board), room_mesh(board.table.outline.bounds)
        solids = np.vstack([built.parts, *(tops for tops, _ in built.artwork), table, room])
        self.edges, self.room = Mesh(np.vstack([edges_of(solids), built.shell.edges])), Mesh(room)
        self.shell = None if board.is_all_prisms else Mesh(built.shell.corners, built.shell.faces)
        self.has_glass, self.variant = bool(towers_of(board)), " OVERHANGS" * bool(self.shell)
        self.table, self.kinds = Mesh(table), cache(lambda: [Kind(die) for die in board.dice])
        self.parts, self.bevels, self.letters = Mesh(built.parts), Mesh(built.bevels), Mesh(built.letters)
        self.sheet, self.pool = Texture(built.sheet), lamp_pool(board)
        self.artwork = [(Mesh(tops), Texture.premultiplied(picture)) for tops, picture in built.artwork]
        # Made when a zone is first lit, as most never are.
        self.border = cache(lambda zone: Mesh(meshes.border_mesh(zone_areas.get(zone, []))))
        self.outlines = cache(lambda: Mesh(meshes.outline_mesh(board)))
        self._solids: list[object] = [
            (p.outline, p.top, p.is_prism) for p in (*board.parts, *board.launch_zones) if not p.printed
        ]
        self._solids.append(towers_of(board))
        self._points = np.vstack([built.parts[:, :3], built.shell.corners[:, :3]])
        self._overhangs: dict[int, _Overhangs] = {}  # by its turns
        self._lights: dict[bool, _BoardLight] = {}  # by whether it is the fine one, of the whole board
        if last and last._solids == self._solids and True in last._lights:
            self._lights[True] = last._lights[True]

    def light(self, frame: Frame, program: Program) -> _BoardLight:
        """`program` draws heights. This may change what is being drawn on."""
        turns = math.floor(frame.assembled * self.turns)
        is_whole = turns >= self.turns and (True in self._lights or not frame.is_sketch)
        if is_whole not in self._lights or self._lights[is_whole].turns != turns:
            grid = Grid.over(self.board, _TEXELS if is_whole else _ASSEMBLY_TEXELS)
            solids = [self.parts, *(tops for tops, _ in self.artwork)]
            self._lights[is_whole] = _BoardLight(solids, grid, turns, program)
        return self._lights[is_whole]

    def bind_overhangs(self, frame: Frame, programs: Callable[[str], Program]) -> _Uniforms:
        """This too may change what is being drawn on."""
        if not self.shell:
            return {}
        if (turns := math.floor(frame.assembled * self.turns)) not in self._overhangs:
            solids = [self.shell, self.parts, *(tops for tops, _ in self.artwork)]
            self._overhangs = {turns: _Overhangs(solids, self._points, turns, programs("depths"))}
        return self._overhangs[turns].bind() | {"border": palette.rgb(palette.LIT_BORDER)}


class Renderer:
    """Needs a current OpenGL 3.3 context."""

    def __init__(self) -> None:
        self._program = cache(Program)  # each is compiled when it is first needed
        self._heat: tuple[HeatMap, Texture, Texture] | None = None
        self._wood = Texture(textures.wood(), tiles=True)
        self._finishes = Texture(textures.finishes(), tiles=True)
        self._room = Texture(room_picture(), mipmapped=False)
        self._cube = Mesh(box_mesh((0, 0, 0), (1, 1, 1), (1, 1, 1)))
        self._overlay, self._posed = Overlay(), UniformRows()
        self._scenery: _Scenery | None = None
        self._buffer_for = lru_cache(maxsize=1)(SceneBuffer)
        self._drawn: tuple[Frame, SceneBuffer] | None = None

    def draw(self, frame: Frame, target: Target, quality: Quality) -> None:
        """Given the very frame that it drew last, it uses that scene again."""
        buffer = self._buffer_for(target.size, quality.samples)
        if not (self._drawn and self._drawn[0] is frame and self._drawn[1] is buffer):
            self._draw_scene(frame, buffer, quality)
            self._drawn = frame, buffer
        buffer.copy_to(target)
        gl.glDisable(gl.GL_DEPTH_TEST)
        _blend_by_alpha()
        self._overlay.draw(frame, target.size)

    def _draw_scene(self, frame: Frame, buffer: SceneBuffer, quality: Quality) -> None:
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glDisable(gl.GL_BLEND)
        if not (scenery := self._scenery) or scenery.board is not frame.board:
            scenery = self._scenery = _Scenery(frame.board, scenery)
        light = scenery.light(frame, self._program("heights"))
        overhangs = scenery.bind_overhangs(frame, self._program)
        light.picture.bind(_UNITS["light_map"])
        self._finishes.bind(_UNITS["finishes"])
        shared = {
            "camera": frame.camera.matrix,
            "eye": frame.camera.eye,
            "screen": buffer.size,
            "lamp": LAMP[2],
            "pool": scenery.pool,
            "assembled": float(frame.assembled * scenery.turns),
            **light.uniforms,
            **overhangs,
            **_UNITS,
        }
        buffer.begin()
        gl.glClearColor(*palette.rgb(palette.ROOM), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        self._draw_scenery(frame, scenery, quality, shared)
        groups = list[Group]()
        if frame.dice:
            rows, groups = posed(frame.dice, scenery.kinds(), light.heights, light.grid)
            self._posed.fill(rows)
            self._draw_die_shadows(frame, scenery, buffer, shared)
            if frame.sees_inside and scenery.shell:
                self._draw_ghosts(frame, scenery, groups, shared)
            self._draw_dice(groups, shared)
        if frame.sees_inside and scenery.has_glass:
            self._draw_glass(scenery, shared)
        if not buffer.is_multisampled:
            self._smooth_edges(frame.camera, scenery, groups, buffer, shared)

    def _draw_scenery(self, frame: Frame, scenery: _Scenery, quality: Quality, shared: _Uniforms) -> None:
        zones = list(filter(None, (scenery.zone_numbers.get(ZoneKey(*zone)) for zone in frame.lit)))
        heat = self._bind_heat(frame.heat) if frame.heat else {}
        lit = [*zones, *[-1] * _MOST_LIT][:_MOST_LIT]

        def draw(variant: str, mesh: Mesh) -> None:
            variant += " FINE" * quality.has_fine_detail + " HEAT" * bool(heat and variant != "LETTERS")
            self._program("surface", variant + scenery.variant).use(**shared, **heat, lit=lit)
            mesh.draw()

        for tops, picture in scenery.artwork:
            picture.bind()
            draw("ARTWORK", tops)
        if scenery.shell:
            gl.glDisable(gl.GL_CULL_FACE)
            draw("PARTS SHELL" + " OPENED" * (frame.sees_inside and scenery.has_glass), scenery.shell)
            gl.glEnable(gl.GL_CULL_FACE)
        draw("PARTS", scenery.parts)
        self._wood.bind()
        draw("PLANKS" if frame.board.table.material.name == "wood" else "PARTS", scenery.table)
        self._draw_room(frame, scenery, shared)

        _blend_by_alpha()
        gl.glDepthMask(False)
        draw("BEVELS", scenery.bevels)
        if zones or heat:
            self._program("border").use(**shared)
        if heat and frame.assembled >= 1:
            scenery.outlines().draw()
        for zone in zones:
            scenery.border(zone).draw()
        scenery.sheet.bind()
        draw("LETTERS", scenery.letters)
        gl.glDepthMask(True)
        gl.glDisable(gl.GL_BLEND)

    def _draw_room(self, frame: Frame, scenery: _Scenery, shared: _Uniforms) -> None:
        if not shows_room(frame.camera, table := frame.board.table.outline.bounds):
            return
        self._room.bind()
        self._program("room").use(**shared, table=table)
        # The walls are further off than a camera that is close to the board can see.
        gl.glEnable(gl.GL_DEPTH_CLAMP)
        gl.glDepthFunc(gl.GL_LEQUAL)
        scenery.room.draw()
        gl.glDepthFunc(gl.GL_LESS)
        gl.glDisable(gl.GL_DEPTH_CLAMP)

    def _draw_die_shadows(
        self, frame: Frame, scenery: _Scenery, buffer: SceneBuffer, shared: _Uniforms
    ) -> None:
        """Each darkens what has been drawn within a box, so the rest of the picture pays nothing for it."""
        program = self._program(
            "die_shadow", ("MULTISAMPLED" if buffer.is_multisampled else "PLAIN") + scenery.variant
        )
        program.use(
            **shared, to_world=np.linalg.inv(frame.camera.matrix), lamp_right=LAMP[0], lamp_up=LAMP[1]
        )
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFuncSeparate(gl.GL_ZERO, gl.GL_SRC_COLOR, gl.GL_ZERO, gl.GL_ONE)
        # The far sides of a box are in view even if the camera is inside it.
        gl.glCullFace(gl.GL_FRONT)
        with buffer.reading_depth():
            for row, die in enumerate(frame.dice):
                if die.position[2] > 0:  # or it has fallen from the table
                    self._posed.bind(row)
                    self._cube.draw()
        gl.glCullFace(gl.GL_BACK)
        gl.glDisable(gl.GL_BLEND)

    def _draw_dice(self, groups: list[Group], shared: _Uniforms) -> None:
        for kind, rows, *_ in groups:
            self._program("die", "PAINTED" if kind.paint else "PLAIN").use(**shared)
            kind.engraving.bind()
            if kind.paint:
                kind.paint.bind(_UNITS["paint"])
            for row in rows:
                self._posed.bind(row)
                kind.mesh.draw()

    def _draw_ghosts(self, frame: Frame, scenery: _Scenery, groups: list[Group], shared: _Uniforms) -> None:
        """Dice show faintly through what hides them. With only low meshes, they must be beneath one."""
        places = np.array([die.position for die in frame.dice])
        has_roofs = scenery.has_glass or any(part.is_raised and not part.mesh for part in frame.board.parts)
        shows = (places[:, 2] > 0) & (has_roofs or is_covered(frame.board, places))
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendColor(0, 0, 0, _GHOST_OPACITY)
        gl.glBlendFuncSeparate(gl.GL_CONSTANT_ALPHA, gl.GL_ONE_MINUS_CONSTANT_ALPHA, gl.GL_ZERO, gl.GL_ONE)
        gl.glDepthMask(False)
        gl.glDepthFunc(gl.GL_GREATER)
        self._draw_dice([each._replace(rows=[n for n in each.rows if shows[n]]) for each in groups], shared)
        gl.glDepthFunc(gl.GL_LESS)
        gl.glDepthMask(True)
        gl.glDisable(gl.GL_BLEND)

    def _draw_glass(self, scenery: _Scenery, shared: _Uniforms) -> None:
        """It is faint enough for the order of its layers not to matter."""
        assert scenery.shell
        self._program("surface", "PARTS SHELL GLASS OVERHANGS").use(**shared, lit=[-1] * _MOST_LIT)
        _blend_by_alpha()
        gl.glDepthMask(False)
        gl.glDisable(gl.GL_CULL_FACE)
        # Set back a little, or it would flicker with the end of a baffle that is fixed to it.
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1, 8)
        scenery.shell.draw()
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glDepthMask(True)
        gl.glDisable(gl.GL_BLEND)

    def _smooth_edges(
        self,
        camera: Camera,
        scenery: _Scenery,
        groups: list[Group],
        buffer: SceneBuffer,
        shared: _Uniforms,
    ) -> None:
        buffer.bind_copy()
        self._program("edge").use(**shared)
        scenery.edges.draw(gl.GL_LINES)
        if outlines := [silhouettes(each.kind.die, each.positions, each.turns, camera) for each in groups]:
            Mesh(np.vstack(outlines)).draw(gl.GL_LINES)

    def _bind_heat(self, heat: HeatMap) -> _Uniforms:
        if self._heat is None or self._heat[0] is not heat:
            picture = Texture(heat.picture)
            self._heat = heat, picture, Texture(heat.beneath) if heat.beneath else picture
        self._heat[1].bind(_UNITS["heat"])
        self._heat[2].bind(_UNITS["heat_beneath"])
        return {"heat_bounds": heat.bounds}


def _blend_by_alpha() -> None:
    gl.glEnable(gl.GL_BLEND)
    gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)
