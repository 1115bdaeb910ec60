"""Laying the scoreboard, prompts and menus around the edges of the scene, or over it."""

from collections.abc import Iterator

from dicesim.playback import layout
from dicesim.playback.frame import Frame
from dicesim.viewer.gl.gpu import Texture
from dicesim.viewer.gl.overlay import cards
from dicesim.viewer.gl.overlay.marks import Marks
from dicesim.viewer.gl.overlay.menu_card import menu_card
from dicesim.viewer.gl.overlay.scoreboard_card import scoreboard
from dicesim.viewer.gl.overlay.sprites import Box, Sprites, box_of

_MARGIN = 16
# Below this many pixels to a point, text would be too small to read.
_LEAST_SCALE = 0.75
_BUTTONS_BESIDE_LEGEND = 3

_Panels = Iterator[tuple[Texture, Box]]


class Overlay:
    def __init__(self) -> None:
        self._sprites = Sprites()
        self.marks = Marks(self._sprites)

    def draw(self, frame: Frame, size: tuple[int, int]) -> None:
        width, height = size
        # What can be clicked is always to this scale, as `layout` expects.
        point = height / layout.points_across(width / height)[1]
        self._sprites.begin(size, max(point, min(_LEAST_SCALE, width / 900, height / 560)))
        panels = [*self._information(frame, point), *self._buttons(frame, point)]
        self.marks.draw(frame, [box for _, box in panels])
        for card, box in (*panels, *self._on_top(frame, point)):
            self._sprites.fill(card, box)

    def _information(self, frame: Frame, point: float) -> _Panels:
        card, (width, height), scale = self._sprites.card, self._sprites.screen, self._sprites.scale
        margin = _MARGIN * scale
        if (gauge := frame.gauge) and not frame.keys:
            strength = card(cards.gauge, round(gauge.strength, 2), gauge.advised, gauge.text)
            yield _placed(strength, width - margin, 4 * margin, (1, 0))
        if frame.scoreboard:
            yield _placed(card(scoreboard, frame.scoreboard), margin, height - margin, (0, 1))
        if frame.legend and len(frame.buttons) <= _BUTTONS_BESIDE_LEGEND:
            yield _placed(card(cards.legend, frame.legend), width - margin, 4 * margin, (1, 0))
        below = height - margin - (layout.CORNER_BUTTON[1] + 8) * point * bool(frame.corner_buttons)
        if frame.status:
            yield (status := _placed(card(cards.pill, (frame.status,), 13), width - margin, below, (1, 1)))
            below = status[1][1] - margin / 2
        if frame.shares:
            yield _placed(card(cards.share_list, frame.shares), width - margin, below, (1, 1))
        if frame.caption:
            room = round(width / scale - 2 * _MARGIN, -1)
            yield _placed(card(cards.caption, frame.caption, room), width / 2, margin, (0.5, 0))

    def _buttons(self, frame: Frame, point: float) -> _Panels:
        card, (width, height) = self._sprites.card, self._sprites.screen
        places = layout.button_places(len(frame.buttons), width / height)
        for index, (text, (x, y)) in enumerate(zip(frame.buttons, places, strict=True)):
            is_lit = frame.picked_button in (None, index)
            yield _placed(card(cards.button, text, is_lit, scale=point), x * width, y * height)
        places = layout.corner_button_places(len(frame.corner_buttons), width / height)
        for index, (words, (x, y)) in enumerate(zip(frame.corner_buttons, places, strict=True)):
            yield _placed(card(cards.corner_button, *words, index > 0, scale=point), x * width, y * height)

    def _on_top(self, frame: Frame, point: float) -> _Panels:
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
            yield _placed(card(menu_card, frame.menu, scale=point), width / 2, height / 2)
        if frame.notice:
            yield _placed(
                card(cards.notice, frame.notice),
                width / 2,
                (4 if frame.caption else 1) * _MARGIN * scale,
                (0.5, 0),
            )


def _placed(
    card: Texture, x: float, y: float, anchor: tuple[float, float] = (0.5, 0.5)
) -> tuple[Texture, Box]:
    return card, box_of(card, (x, y), anchor)
