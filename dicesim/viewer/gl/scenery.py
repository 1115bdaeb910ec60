"""What the graphics card holds for one board."""

import math
from typing import Any

import numpy as np
import shapely
from PIL import Image
from pyglet import gl

from dicesim.board import Board
from dicesim.viewer.gl import meshes
from dicesim.viewer.gl.die_faces import engraving
from dicesim.viewer.gl.edges import edges_of
from dicesim.viewer.gl.gpu import Mesh, Program, SceneBuffer, Texture
from dicesim.viewer.gl.light_map import Grid, light_map
from dicesim.viewer.gl.room import room_mesh

# While a board is put together its light is worked out after every turn, and so more coarsely.
_TEXELS, _ASSEMBLY_TEXELS = 560_000, 140_000


class BoardLight:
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
        buffer.delete()
        self.picture = Texture(light_map(self.heights, grid), mipmapped=False)

    @property
    def uniforms(self) -> dict[str, Any]:
        return {"light_frame": self.grid.frame, "tallest": self.grid.tallest}


class Scenery:
    def __init__(self, board: Board) -> None:
        self.board = board
        built = meshes.board_meshes(board)
        self.zone_numbers, self.turns, self._zone_areas = built.zone_numbers, built.turns, built.zone_areas
        table, room = meshes.table_mesh(board), room_mesh(board.table.outline.bounds)
        self.edges = Mesh(
            edges_of(np.vstack([built.parts, *(tops for tops, _ in built.artwork), table, room]))
        )
        self.table, self.die = Mesh(table), Mesh(meshes.die_mesh(board.die))
        self.parts, self.bevels, self.letters = Mesh(built.parts), Mesh(built.bevels), Mesh(built.letters)
        self.room = Mesh(room)
        self.sheet, self.numerals = Texture(built.sheet), Texture(engraving(board.die))
        # With its colours multiplied by their opacity, or clear pixels would darken their neighbours.
        self.artwork = [
            (Mesh(tops), Texture(Image.merge("RGBA", picture.convert("RGBa").split())))
            for tops, picture in built.artwork
        ]
        left, near, right, far = shapely.total_bounds(
            [part.outline for part in (board.launch_zone, *board.parts)]
        )
        span = max(far - near, right - left)
        self.pool = ((left + right) / 2, near + 0.65 * (far - near), 1 / (0.75 * span + 0.15) ** 2)
        self._borders: dict[int, Mesh] = {}
        self._lights: dict[bool, BoardLight] = {}

    def border(self, zone: int) -> Mesh:
        """Made when the zone is first lit, as most never are."""
        if zone not in self._borders:
            self._borders[zone] = Mesh(meshes.border_mesh(self._zone_areas.get(zone, [])))
        return self._borders[zone]

    def light(self, assembled: float, program: Program) -> BoardLight:
        """`program` draws heights. This may change what is being drawn on."""
        turns = math.floor(assembled * self.turns)
        is_whole = turns >= self.turns
        if is_whole in self._lights and self._lights[is_whole].turns != turns:
            self._lights.pop(is_whole).picture.delete()
        if is_whole not in self._lights:
            grid = Grid.over(self.board, _TEXELS if is_whole else _ASSEMBLY_TEXELS)
            solids = [self.parts, *(tops for tops, _ in self.artwork)]
            self._lights[is_whole] = BoardLight(solids, grid, turns, program)
        return self._lights[is_whole]

    def delete(self) -> None:
        for mesh in (
            self.table,
            self.die,
            self.parts,
            self.bevels,
            self.letters,
            self.room,
            self.edges,
            *self._borders.values(),
        ):
            mesh.delete()
        for picture in (self.sheet, self.numerals, *(light.picture for light in self._lights.values())):
            picture.delete()
        for tops, picture in self.artwork:
            tops.delete()
            picture.delete()
