"""Putting cards on the screen. Places and boxes are in pixels, rightward and upward."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence

from PIL import Image
from pyglet import gl

from dicesim.viewer.gl.gpu import Program, Texture

# From pixels to a point, and whatever the card shows.
MakeCard = Callable[..., Image.Image]
Box = tuple[float, float, float, float]  # left, bottom, right and top

_KEPT_CARDS = 200


class Sprites:
    """It keeps the cards that were used last, as Pillow is too slow to draw them in every frame."""

    def __init__(self) -> None:
        self._program = Program("sprite.vert", "sprite.frag")
        self._no_vertices = gl.GLuint()
        gl.glGenVertexArrays(1, self._no_vertices)
        self._cards: OrderedDict[Hashable, Texture] = OrderedDict()
        self.screen, self.scale = (1, 1), 1.0

    def begin(self, screen: tuple[int, int], scale: float) -> None:
        self.screen, self.scale = screen, scale
        gl.glBindVertexArray(self._no_vertices)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)

    def card(
        self, make: MakeCard, *content: Hashable, scale: float = 0, is_stretched: bool = False
    ) -> Texture:
        key = (make, scale or self.scale, *content)
        if key not in self._cards:
            self._cards[key] = Texture(make(scale or self.scale, *content), for_surface=is_stretched)
            if len(self._cards) > _KEPT_CARDS:
                self._cards.popitem(last=False)[1].delete()
        self._cards.move_to_end(key)
        return self._cards[key]

    def put(self, card: Texture, place: Sequence[float], anchor: tuple[float, float] = (0.5, 0.5)) -> None:
        self.fill(card, box_of(card, place, anchor))

    def fill(self, card: Texture, box: Sequence[float]) -> None:
        left, bottom, right, top = box
        self._draw(card, (left, bottom), (right - left, 0), (0, top - bottom))

    def stretch(self, card: Texture, start: Sequence[float], end: Sequence[float], width: float) -> None:
        """From the middle of its left side to the middle of its right."""
        x, y = end[0] - start[0], end[1] - start[1]
        if (length := math.hypot(x, y)) > 0:
            up = -y * width / length, x * width / length
            self._draw(card, (start[0] - up[0] / 2, start[1] - up[1] / 2), (x, y), up)

    def _draw(
        self, card: Texture, origin: tuple[float, float], along: tuple[float, float], up: tuple[float, float]
    ) -> None:
        width, height = self.screen
        card.bind()
        self._program.use(
            origin=(origin[0] / width, origin[1] / height, 0.0),
            sides=(along[0] / width, along[1] / height, up[0] / width, up[1] / height),
        )
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)


def box_of(card: Texture, place: Sequence[float], anchor: tuple[float, float]) -> Box:
    """With the card's `anchor` at `place`, on whole pixels so that its text stays crisp."""
    width, height = card.size
    left, bottom = round(place[0] - anchor[0] * width), round(place[1] - anchor[1] * height)
    return left, bottom, left + width, bottom + height
