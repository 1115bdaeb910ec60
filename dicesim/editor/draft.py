"""One state of a board's file: its text, the pieces that it describes, and which of them are selected."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from shapely import affinity

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.files import named_file
from dicesim.host.code import Code
from dicesim.host.game_file import GameFile, read_game
from dicesim.model import Board
from dicesim.model.board_file.assembly import poses_of
from dicesim.model.board_file.document import Document, key_in
from dicesim.model.board_file.fields import KeyPath, faults_at
from dicesim.model.board_file.part_shapes import outline_of, read_part_mesh, shaped
from dicesim.model.board_file.schema import BoardSpec, PartSpec
from dicesim.model.board_file.writing import with_value
from dicesim.model.launch_zones import USUAL_LAUNCH, LaunchZone
from dicesim.model.meshes import Mesh, footprint_of
from dicesim.model.outlines import rect, tidy
from dicesim.model.parts import Outline

_ALWAYS_MEASURED = {
    *("mean_points", "share", "miss_rate", "stuck_rate", "escape_rate", "face_memory"),
    *("rounds", "comebacks", "first_player_wins", "margin"),
}


class Pick(NamedTuple):
    """A part or a launch zone, or one copy of a part that repeats."""

    name: str
    is_launch: bool = False
    copy: int | None = None

    @property
    def whole(self) -> "Pick":
        return self._replace(copy=None)


class Pose(NamedTuple):
    """Where a piece's own axes are on the board."""

    x: float
    y: float
    angle: float

    @property
    def axes(self) -> Floats:
        """Rows (2, 2): its own x and y."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])

    def on_board(self, points: Any) -> Floats:
        return np.asarray(points @ self.axes + self[:2])

    def in_own_axes(self, points: Any) -> Floats:
        return np.asarray(np.subtract(points, self[:2]) @ self.axes.T)


@dataclass(frozen=True)
class Piece:
    """A part with all its copies, or a launch zone. It is whole, even where its print is cut off."""

    pick: Pick
    place: KeyPath  # of its table in the file
    shape: Outline  # in its own axes
    poses: dict[int, Pose]  # by the number of the copy
    top: float
    spec: PartSpec | None = None  # of a part
    mesh: Mesh | None = None  # in its own axes
    beneath: tuple[str, ...] = ()  # the parts that it is stacked on, from the top
    storey: str | None = None  # the nearest mesh or raised part of those and itself. A prism has none

    @cached_property
    def outlines(self) -> dict[int, Outline]:
        poses = self.poses.items()
        return {n: affinity.affine_transform(self.shape, [*p.axes.T.ravel(), p.x, p.y]) for n, p in poses}

    @cached_property
    def outline(self) -> Outline:
        return shapely.union_all(shapely.make_valid(list(self.outlines.values())))

    @property
    def on(self) -> str | None:
        return self.spec.on if self.spec else None


@dataclass(frozen=True, eq=False)
class Draft:
    """Its text ends in a newline. It may be faulty halfway through an edit, and then `game` raises."""

    text: str
    path: Path
    code: Code
    picks: tuple[Pick, ...] = ()

    @cached_property
    def game(self) -> GameFile:
        with warnings.catch_warnings(action="ignore"):  # its faults are marked on the board
            game = read_game(self.text, self.path, self.code)
        if game.some_boards() and not game.is_board:
            listed = ", ".join(map(str, self.written(("boards",))))
            raise InputError(f"{game.name} has no parts of its own. Edit one of its boards: {listed}.")
        return game

    @property
    def board(self) -> Board:
        return self.game.boards[0]

    @cached_property
    def gist(self) -> str:
        """It is the same for drafts that differ only in looks, or in the ranges of their params and goals.

        It begins with the board's digest.
        """
        goals = self.game.goals
        needs = sorted(goals.model_fields_set - _ALWAYS_MEASURED), goals.throw, goals.hand, goals.players
        return self.board.digest + repr((self.board.hands, self.game.rules, self.code.source, needs))

    @cached_property
    def document(self) -> Document:
        return Document(self.text, str(self.path), {})

    @cached_property
    def spec(self) -> BoardSpec:
        with self.document.blaming():
            return BoardSpec.model_validate(self.document.tables, context=self.document.context)

    @cached_property
    def parts(self) -> dict[str, Piece]:
        specs = {spec.name: spec for spec in self.spec.parts}

        def piece(index: int, spec: PartSpec) -> Piece:
            stack, below = {spec.name: spec}, spec.on
            while below in specs and below not in stack:  # a loop is refused when the board is put together
                stack[below], below = specs[below], specs[below].on
            top = sum((each.z or 0) + heights[name] for name, each in stack.items())
            storey = next((name for name, each in stack.items() if each.z or name in meshes), None)
            shape = tidy(footprint_of(mesh)) if (mesh := meshes.get(spec.name)) else outline_of(spec)
            beneath = tuple(stack)[1:]
            return Piece(
                Pick(spec.name), ("parts", index), shape, _poses(spec), top, spec, mesh, beneath, storey
            )

        with self.document.blaming():
            meshes = {s.name: self._mesh_of(index, s) for index, s in enumerate(specs.values()) if s.mesh}
            heights = {n: meshes[n].bounds[1, 2] if s.mesh else max(s.thickness) for n, s in specs.items()}
            return {spec.name: piece(index, spec) for index, spec in enumerate(specs.values())}

    def _mesh_of(self, index: int, spec: PartSpec) -> Mesh:
        with faults_at("parts", index, "mesh"):
            read = read_part_mesh(named_file(self.path.parent, spec.mesh or ""))
        with faults_at("parts", index):
            return shaped(spec, read, self.spec.units)

    @cached_property
    def pieces(self) -> dict[Pick, Piece]:
        """The parts in the order of the file, and then the launch zones."""
        return {each.pick: each for each in (*self.parts.values(), *map(_launch, self.board.launch_zones))}

    def piece(self, pick: Pick) -> Piece:
        return self.pieces[pick.whole] if pick.is_launch else self.parts[pick.name]

    def outlines_of(self, pick: Pick) -> list[Outline]:
        outlines = self.piece(pick).outlines
        return list(outlines.values()) if pick.copy is None else [outlines[pick.copy]]

    @cached_property
    def picked_bounds(self) -> Floats:
        """(2, 2): the near left and the far right corner of all that is selected."""
        outlines = [outline for pick in self.picks for outline in self.outlines_of(pick)]
        return np.reshape(shapely.total_bounds(outlines), (2, 2))

    def written(self, place: KeyPath) -> Any:
        """As the file has it, or None."""
        found: Any = self.document.tables
        for key in place:
            if isinstance(found, dict):
                found = found.get(key_in(found, str(key)))
            else:
                found = found[key] if isinstance(found, list) and isinstance(key, int) else None
        return found

    def with_value(self, place: KeyPath, value: Any) -> Self:
        return self.with_text(with_value(self.text, place, value))

    def with_text(self, text: str) -> Self:
        return self if text == self.text else replace(self, text=text)

    def picking(self, picks: Iterable[Pick]) -> Self:
        """It keeps all that has been read of the text, so that nothing is drawn afresh."""
        new = replace(self, picks=tuple(dict.fromkeys(picks)))
        vars(new).update({k: v for k, v in vars(self).items() if k not in ("picks", "picked_bounds")})
        return new

    def checked(self) -> Self:
        """It raises if the text is faulty. What is no longer there is no longer selected."""
        there = (pick for pick in self.picks if pick.whole in self.pieces)
        picks = tuple(pick for pick in there if pick.copy in (None, *self.piece(pick).poses))
        return self if self.game and picks == self.picks else self.picking(picks)


def _poses(spec: PartSpec) -> dict[int, Pose]:
    return {copy: Pose(*pose) for copy, pose in poses_of(spec).items()}


def _launch(zone: LaunchZone) -> Piece:
    left, back, right, front = zone.bounds
    shape = rect(right - left, front - back)
    x, y = np.round(zone.outline.centroid.coords[0], 9).tolist()
    place = ("launch",) if zone.name == USUAL_LAUNCH else ("launches", zone.name)
    return Piece(Pick(zone.name, True), place, shape, {0: Pose(x, y, zone.angle)}, zone.top.height)
