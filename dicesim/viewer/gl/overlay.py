"""Laying cards over the scene: marks at places in it, and panels around its edges.

Places and boxes are in pixels, rightward and upward.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely
from PIL import Image
from pyglet import gl

from dicesim.core.arrays import Floats
from dicesim.model import Board
from dicesim.model.zones import zones_of
from dicesim.viewer.gl import cards
from dicesim.viewer.gl.gpu import Program, Texture
from dicesim.viewer.playback import layout
from dicesim.viewer.playback.frame import Arrow, Frame, Label, Point

# From pixels to a point, and whatever the card shows.
_MakeCard = Callable[..., Image.Image]
_Pair = tuple[float, float]
_Box = tuple[float, float, float, float]  # left, bottom, right and top
_Placed = tuple[Texture, _Box]

_KEPT_CARDS = 200

_AIM_DOTS, _MOST_ROAMING = 14, 24
# In radii of a die.
_RING, _ARROW_WIDTH, _SHORT_OF_TARGET = 1.3, 1.5, 0.55

_MARGIN = 16
# Below this many pixels to a point, text would be too small to read.
_LEAST_SCALE = 0.75


def _new_card(make: _MakeCard, scale: float, content: tuple[Hashable, ...], is_stretched: bool) -> Texture:
    return Texture(make(scale, *content), for_surface=is_stretched)


class _Sprites:
    """It keeps the cards that were used last, as Pillow is too slow to draw them in every frame."""

    def __init__(self) -> None:
        self._program = Program("sprite")
        self._no_vertices = gl.GLuint()
        gl.glGenVertexArrays(1, self._no_vertices)
        self._card = lru_cache(_KEPT_CARDS)(_new_card)
        self.screen, self.scale = (1, 1), 1.0

    def begin(self, screen: tuple[int, int], scale: float) -> None:
        self.screen, self.scale = screen, scale
        gl.glBindVertexArray(self._no_vertices)

    def card(
        self, make: _MakeCard, *content: Hashable, scale: float = 0, is_stretched: bool = False
    ) -> Texture:
        return self._card(make, scale or self.scale, content, is_stretched)

    def fill(self, card: Texture, box: Sequence[float]) -> None:
        left, bottom, right, top = box
        self._draw(card, (left, bottom), (right - left, 0), (0, top - bottom))

    def stretch(self, card: Texture, start: Sequence[float], end: Sequence[float], width: float) -> None:
        """From the middle of its left side to the middle of its right."""
        x, y = end[0] - start[0], end[1] - start[1]
        if (length := math.hypot(x, y)) > 0:
            up = -y * width / length, x * width / length
            self._draw(card, (start[0] - up[0] / 2, start[1] - up[1] / 2), (x, y), up)

    def _draw(self, card: Texture, origin: _Pair, along: _Pair, up: _Pair) -> None:
        width, height = self.screen
        card.bind()
        self._program.use(
            origin=(origin[0] / width, origin[1] / height, 0.0),
            sides=(along[0] / width, along[1] / height, up[0] / width, up[1] / height),
        )
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)


def _placed(card: Texture, x: float, y: float, anchor: _Pair = (0.5, 0.5)) -> _Placed:
    """With its `anchor` at x and y, on whole pixels so that its text stays crisp."""
    width, height = card.size
    left, bottom = round(x - anchor[0] * width), round(y - anchor[1] * height)
    return card, (left, bottom, left + width, bottom + height)


def _radius_at(frame: Frame, point: Point) -> float:
    """That of the die which lies there, if one does, and otherwise that of the usual kind."""
    radii = ((die, frame.board.dice[die.kind].radius) for die in frame.dice)
    there = ((math.dist(die.position, point) / radius, radius) for die, radius in radii)
    return min([(1.0, frame.board.die.radius), *there])[1]


@lru_cache(maxsize=4)
def _target(board: Board) -> Floats:
    """Points (n, 3) around its zones."""
    zones = zones_of(board)
    hull = shapely.get_coordinates(shapely.GeometryCollection([zone.outline for zone in zones]).convex_hull)
    return np.column_stack([hull, np.full(len(hull), max((zone.height for zone in zones), default=0))])


class _Marks:
    def __init__(self, sprites: _Sprites) -> None:
        self._sprites, self._placer = sprites, layout.BadgePlacer()

    def draw(self, frame: Frame, panels: Sequence[_Box]) -> None:
        """The label and the badges keep clear of the `panels`, and badges of what is being aimed at too."""
        if frame.likely_stops is not None:
            self._dots(frame, frame.likely_stops, cards.likely_stop)
        if frame.gauge:
            self._dots(frame, np.linspace(frame.gauge.start, frame.gauge.end, _AIM_DOTS), cards.aim_dot)
        for arrow in frame.arrows:
            self._arrow(frame, arrow)
        if not (frame.label or frame.badges):
            return
        sizes = [frame.board.dice[die.kind].radius for die in frame.dice]
        middles, radii = self._circles(frame, np.array([die.position for die in frame.dice]), sizes)
        dice = np.hstack([middles - radii[:, None], middles + radii[:, None]])
        label = self._label(frame.label, dice[frame.label.die], panels) if frame.label else None
        taken = [*panels, label[1]] if label else [*panels]
        if frame.gauge and len(target := frame.camera.project(_target(frame.board)) * self._sprites.screen):
            taken.append((*target.min(axis=0), *target.max(axis=0)))
        self._badges(frame, dice, taken)
        if label:
            self._sprites.fill(*label)

    def _circles(self, frame: Frame, points: Floats, radii: Sequence[float]) -> tuple[Floats, Floats]:
        """The middles (n, 2) and radii (n,) on the screen of dice at `points`. NaN behind the camera."""
        camera, screen = frame.camera, self._sprites.screen
        middles = camera.project(points) * screen
        tops = camera.project(points + np.outer(radii, camera.axes[1])) * screen
        return middles, tops[:, 1] - middles[:, 1]

    def _dots(self, frame: Frame, points: Floats, make: _MakeCard) -> None:
        card, places = self._sprites.card(make), frame.camera.project(points) * self._sprites.screen
        for x, y in places[np.isfinite(places[:, 0])].tolist():
            self._sprites.fill(*_placed(card, x, y))

    def _arrow(self, frame: Frame, arrow: Arrow) -> None:
        sprites, ends = self._sprites, [arrow.start, arrow.end or arrow.start]
        (start, end), radii = self._circles(frame, np.array(ends), [_radius_at(frame, each) for each in ends])
        if np.isnan(radii).any():
            return
        ring = _RING * radii[0]
        sprites.fill(sprites.card(cards.ring, is_stretched=True), [*start - ring, *start + ring])
        if (length := np.linalg.norm(end - start)) > ring + radii[1]:
            way = (end - start) / length
            tail, tip = start + 0.9 * ring * way, end - _SHORT_OF_TARGET * radii[1] * way
            sprites.stretch(sprites.card(cards.arrow, is_stretched=True), tail, tip, _ARROW_WIDTH * radii[0])

    def _label(self, label: Label, die: Floats, panels: Sequence[_Box]) -> _Placed | None:
        """Kept on the screen, since the die may have rolled out of the picture."""
        if np.isnan(die[0]):
            return None
        width, height = self._sprites.screen
        card = self._sprites.card(cards.bubble, label.text, label.note)
        side = max(0.08 * width, card.size[0] / 2)
        x, y = np.clip(((die[0] + die[2]) / 2, die[3]), (side, 0.1 * height), (width - side, 0.9 * height))
        for left, bottom, right, top in sorted(panels, key=lambda box: box[1]):
            if left - card.size[0] / 2 < x < right + card.size[0] / 2 and bottom - card.size[1] < y < top:
                y = top if bottom < height / 2 else bottom - card.size[1]
        return _placed(card, x, y, (0.5, 0))

    def _badges(self, frame: Frame, dice: Floats, panels: Sequence[_Box]) -> None:
        """A die that has the label needs no badge, nor does a blank face with no points."""
        sprites, middles = self._sprites, (dice[:, :2] + dice[:, 2:]) / 2
        is_seen = np.minimum(middles, sprites.screen - middles).min(axis=1) > 0
        labelled = frame.label and frame.label.die
        badges = [badge for badge in frame.badges if is_seen[badge.die] and badge.die != labelled]
        badges = [badge for badge in badges if badge.face or badge.points]
        # Long lines across a crowd of dice would hide them, so only a few badges with points may have one.
        roaming = [badge for badge in badges if badge.points]
        roaming = roaming if len(roaming) <= _MOST_ROAMING else []
        badges = [*roaming, *(badge for badge in badges if not (roaming and badge.points))]
        pictures = [sprites.card(cards.badge, frame.dice[b.die].color, b.face, b.points) for b in badges]
        sizes, own = np.reshape([card.size for card in pictures], (-1, 2)), [badge.die for badge in badges]
        count, taken = len(roaming), np.reshape(panels, (-1, 4))
        in_order = dice[own + [die for die in range(len(dice)) if die not in own]]
        names = [(frame.dice[die].color, *frame.dice[die].position.round(3).tolist()) for die in own[:count]]
        far = self._placer.place(names, sizes[:count], in_order, taken, sprites.screen)
        taken, in_order = np.vstack([taken, far]), np.roll(in_order, -count, axis=0)
        boxes = np.vstack([far, layout.beside_dice(sizes[count:], in_order, taken, sprites.screen)]).round()

        shown = np.flatnonzero(~np.isnan(boxes[:, 0])).tolist()
        starts = np.clip(middles[own], boxes[:, :2] + 4, boxes[:, 2:] - 4)
        ways, radii = starts - middles[own], (dice[own, 3:] - dice[own, 1:2]) / 2
        ends = middles[own] + 0.7 * radii * ways / np.maximum(np.linalg.norm(ways, axis=1)[:, None], radii)
        line = sprites.card(cards.leader_line, is_stretched=True)
        for index in shown:
            sprites.stretch(line, starts[index].tolist(), ends[index].tolist(), 5 * sprites.scale)
        for index in shown:
            sprites.fill(pictures[index], boxes[index].tolist())


class Overlay:
    def __init__(self) -> None:
        self._sprites = _Sprites()
        self._marks = _Marks(self._sprites)

    def draw(self, frame: Frame, size: tuple[int, int]) -> None:
        """Blending by alpha must be on."""
        left, bottom, right, top = frame.region
        width, height = size[0] / (right - left), size[1] / (top - bottom)  # of the whole window
        # What can be clicked is always to this scale, as `layout` expects.
        point = height / layout.points_across(width / height)[1]
        self._sprites.begin(size, max(point, min(_LEAST_SCALE, width / 900, height / 560)))
        panels = [*self._information(frame, point), *self._buttons(frame, point)]
        self._marks.draw(frame, [box for _, box in panels])
        for card, box in (*panels, *self._on_top(frame, point)):
            self._sprites.fill(card, box)

    def _information(self, frame: Frame, point: float) -> Iterator[_Placed]:
        card, (width, height), scale = self._sprites.card, self._sprites.screen, self._sprites.scale
        margin = _MARGIN * scale
        if (gauge := frame.gauge) and gauge.advised and not frame.keys:
            strength = card(cards.gauge, round(gauge.strength, 2), gauge.advised, gauge.text)
            yield _placed(strength, width - margin, 4 * margin, (1, 0))
        if frame.heat:
            yield _placed(card(cards.heat_legend, float(f"{frame.heat.peak:.2g}")), margin, margin, (0, 0))
        yield from self._left_column(frame)
        below = height - margin - (layout.CORNER_BUTTON[1] + 8) * point * bool(frame.corner_buttons)
        if frame.status:
            yield _placed(card(cards.pill, (frame.status,), 13), width - margin, below, (1, 1))
        if frame.caption:
            room = round(width / scale - 2 * _MARGIN, -1)
            yield _placed(card(cards.caption, frame.caption, room), width / 2, margin, (0.5, 0))

    def _left_column(self, frame: Frame) -> Iterator[_Placed]:
        """From the top. What is only there to be looked up is left out if it has no room."""
        margin, top = _MARGIN * self._sprites.scale, float(self._sprites.screen[1])
        for make, content, is_needed in (
            (cards.scoreboard, frame.scoreboard, True),
            (cards.share_list, frame.shares, True),
            (cards.legend, frame.legend, False),
            (cards.log, frame.log, False),
        ):
            if content and (
                (card := self._sprites.card(make, content)).size[1] + 5 * margin < top or is_needed
            ):
                yield _placed(card, margin, top - margin, (0, 1))
                top -= card.size[1] + margin / 2

    def _buttons(self, frame: Frame, point: float) -> Iterator[_Placed]:
        card, (width, height) = self._sprites.card, self._sprites.screen
        places = layout.button_places(len(frame.buttons), width / height)
        for index, (text, (x, y)) in enumerate(zip(frame.buttons, places, strict=True)):
            is_lit = frame.picked_button in (None, index)
            yield _placed(card(cards.button, text, is_lit, scale=point), x * width, y * height)
        places = layout.corner_button_places(len(frame.corner_buttons), width / height)
        for index, (words, (x, y)) in enumerate(zip(frame.corner_buttons, places, strict=True)):
            yield _placed(card(cards.corner_button, *words, index > 0, scale=point), x * width, y * height)

    def _on_top(self, frame: Frame, point: float) -> Iterator[_Placed]:
        card, (width, height), scale = self._sprites.card, self._sprites.screen, self._sprites.scale
        if frame.tooltip:
            (x, y), tooltip = frame.tooltip
            tip = card(cards.tooltip, tooltip)
            left = min(x * width + 18 * scale, width - tip.size[0])
            yield _placed(tip, left, min(y * height + 22 * scale, height - tip.size[1]), (0, 0))
        if frame.keys:
            yield _placed(card(cards.key_list, frame.keys, scale=point), width / 2, height / 2)
        if frame.menu:
            yield card(cards.shade), (0, 0, width, height)
            yield _placed(card(cards.menu_card, frame.menu, scale=point), width / 2, height / 2)
        if frame.notice:
            above = (4 if frame.caption else 1) * _MARGIN * scale
            yield _placed(card(cards.notice, frame.notice), width / 2, above, (0.5, 0))
