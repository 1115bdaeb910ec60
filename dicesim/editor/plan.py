"""The board from straight above: the view, what is under the pointer, and what a drag snaps to."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.editor.draft import Draft, Pick
from dicesim.viewer.playback.camera import Camera, ScreenPoint

_ZOOMS = (40.0, 100_000.0)  # points on the screen to a metre
_MARGIN = 0.09


@dataclass(frozen=True)
class _PlanCamera(Camera):
    """It has no perspective, so that a wall's top is drawn over its foot."""

    height: float = 1.0  # of what it sees

    @cached_property
    def matrix(self) -> Floats:
        scales = np.array([2 / self.height / self.aspect, 2 / self.height, -1 / self.distance, 1])
        matrix = np.diag(scales)
        matrix[:2, 3] = -scales[:2] * self.target[:2]
        return matrix

    def pick(self, place: ScreenPoint, height: float) -> Floats:
        return np.asarray(self.target[:2] + np.subtract(place, 0.5) * (self.aspect, 1) * self.height)


@dataclass(frozen=True)
class View:
    """Places on the screen are in points, rightward and downward."""

    box: tuple[float, float, float, float]  # left, top, right and bottom
    middle: tuple[float, float] = (0.0, 0.0)
    zoom: float = 1000.0

    @property
    def size(self) -> Floats:
        return np.maximum(np.subtract(self.box[2:], self.box[:2]), 1)

    @property
    def camera(self) -> Camera:
        width, height = self.size.tolist()
        return _PlanCamera(
            (*self.middle, 0), 2, math.pi / 2, aspect=width / height, height=height / self.zoom
        )

    def on_screen(self, points: Any) -> Floats:
        return np.asarray(
            np.subtract(points, self.middle) * (self.zoom, -self.zoom) + self.box[:2] + self.size / 2
        )

    def on_board(self, places: Any) -> Floats:
        return np.asarray(
            (np.subtract(places, self.box[:2]) - self.size / 2) / (self.zoom, -self.zoom) + self.middle
        )

    def fitted(self, bounds: Floats) -> Self:
        corners = np.reshape(bounds, (2, 2))
        zoom = (self.size * (1 - 2 * _MARGIN) / np.maximum(np.ptp(corners, axis=0), MM)).min()
        return replace(self, middle=tuple(corners.mean(axis=0).tolist()), zoom=float(np.clip(zoom, *_ZOOMS)))

    def resized(self, box: tuple[float, float, float, float]) -> Self:
        """It goes on showing about as much."""
        view = replace(self, box=box)
        return replace(view, zoom=float(self.zoom * (view.size.min() / self.size.min())))

    def zoomed(self, notches: float, place: Floats) -> Self:
        """What is at `place` stays there."""
        view = replace(self, zoom=float(np.clip(self.zoom * 1.15**notches, *_ZOOMS)))
        return view.panned(place - view.on_screen(self.on_board(place)))

    def panned(self, by: Floats) -> Self:
        return replace(self, middle=tuple((self.middle - by / (self.zoom, -self.zoom)).tolist()))


def pick_at(draft: Draft, point: Floats, reach: float) -> Pick | None:
    """Of `picks_at`, one that is selected, so that it can be dragged from under another. Or the topmost."""
    there = picks_at(draft, point, reach)
    picked = (each for each in there if each in draft.picks or each.whole in draft.picks)
    return next(picked, there[0] if there else None)


def picks_at(draft: Draft, point: Floats, reach: float) -> list[Pick]:
    """The topmost copy there, and then whatever lies under a raised part or in a mesh, but does not carry it.

    A piece that is too thin to hit is picked from within `reach` of it.
    """
    spot, found = shapely.Point(point), list[tuple[Any, Pick]]()
    for order, piece in enumerate(draft.pieces.values()):
        is_thin = piece.shape.area / piece.shape.length < reach
        distances = shapely.distance(spot, list(piece.outlines.values()))
        if distances.min() <= reach * is_thin:
            copy = list(piece.outlines)[distances.argmin()]
            found.append(((round(piece.top, 9), order), piece.pick._replace(copy=copy)))
    there, carriers = [], set[Pick]()
    for _, pick in sorted(found, reverse=True):
        piece = draft.piece(pick)
        there += [pick] * (piece.pick not in carriers)
        carriers.update(map(Pick, piece.beneath))
        if not piece.storey:
            break
    return there


def picks_in(draft: Draft, corners: Floats) -> list[Pick]:
    box = shapely.box(*corners.min(axis=0), *corners.max(axis=0))
    return [pick for pick, piece in draft.pieces.items() if box.covers(piece.outline)]


class Snap:
    """To an edge or a middle of the pieces that stay, if one is within `reach`, and else to the grid."""

    def __init__(self, draft: Draft, moving: tuple[Pick, ...], grid: float, reach: float) -> None:
        staying = (
            outline
            for pick, piece in draft.pieces.items()
            for copy, outline in piece.outlines.items()
            if pick not in moving and pick._replace(copy=copy) not in moving
        )
        bounds = np.reshape(shapely.bounds(list(staying)), (-1, 2, 2))
        self._lines = np.vstack([(0, 0), *bounds, bounds.mean(axis=1)]).round(9)
        self._grid, self._reach = grid, reach

    def point(self, point: Floats) -> Floats:
        return self.shift(np.zeros((1, 2)), point, stays=False)

    def shift(self, marks: Floats, by: Floats, stays: bool = True) -> Floats:
        """So that one of `marks` (n, 2) comes to a line, or the first to the grid. A slight slip is none."""
        snapped = np.round((marks[0] + by) / self._grid) * self._grid - marks[0]
        for axis in (0, 1):
            shifts = (self._lines[:, axis, None] - marks[:, axis]).ravel()
            nearest = shifts[np.abs(shifts - by[axis]).argmin()]
            if stays and abs(by[axis]) < self._reach:
                snapped[axis] = 0
            elif abs(nearest - by[axis]) < self._reach:
                snapped[axis] = nearest
        return np.asarray(snapped.round(9))
