"""What the overlay draws at places in the scene: labels, badges, arrows, and the aim of a throw."""

from collections.abc import Sequence

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.playback.badge_places import BadgePlacer
from dicesim.playback.frame import Arrow, Frame, Label
from dicesim.viewer.gl.overlay import mark_cards
from dicesim.viewer.gl.overlay.sprites import Box, MakeCard, Sprites, box_of

_AIM_DOTS = 14
# In radii of a die.
_RING, _ARROW_WIDTH, _SHORT_OF_TARGET = 1.3, 1.5, 0.55


class Marks:
    def __init__(self, sprites: Sprites) -> None:
        self._sprites, self._placer = sprites, BadgePlacer()
        self.badge_boxes: Floats = np.empty((0, 4))  # in the last frame

    def draw(self, frame: Frame, panels: Sequence[Box]) -> None:
        """Badges keep clear of the `panels`."""
        sprites = self._sprites
        if frame.likely_stops is not None:
            self._dots(frame, frame.likely_stops, mark_cards.likely_stop)
        if frame.gauge:
            self._dots(frame, np.linspace(frame.gauge.start, frame.gauge.end, _AIM_DOTS), mark_cards.aim_dot)
        for arrow in frame.arrows:
            self._arrow(frame, arrow)
        middles, radii = self._circles(frame, np.reshape([die.position for die in frame.dice], (-1, 3)))
        dice = np.hstack([middles - radii[:, None], middles + radii[:, None]])
        label = self._label_box(frame.label, dice[frame.label.die]) if frame.label else None
        self._badges(frame, dice, [*panels, *filter(None, [label])])
        if frame.label and label:
            sprites.fill(sprites.card(mark_cards.bubble, frame.label.text, frame.label.note), label)

    def _circles(self, frame: Frame, points: Floats) -> tuple[Floats, Floats]:
        """The middles (n, 2) and radii (n,) on the screen of dice at `points`. NaN behind the camera."""
        camera, screen = frame.camera, self._sprites.screen
        middles = camera.project(points) * screen
        tops = camera.project(points + camera.axes[1] * frame.board.die.radius) * screen
        return middles, tops[:, 1] - middles[:, 1]

    def _dots(self, frame: Frame, points: Floats, make: MakeCard) -> None:
        card, places = self._sprites.card(make), frame.camera.project(points) * self._sprites.screen
        for place in places[np.isfinite(places[:, 0])].tolist():
            self._sprites.put(card, place)

    def _arrow(self, frame: Frame, arrow: Arrow) -> None:
        sprites = self._sprites
        (start, end), radii = self._circles(frame, np.array([arrow.start, arrow.end or arrow.start]))
        if np.isnan(radii).any():
            return
        ring = _RING * radii[0]
        sprites.fill(sprites.card(mark_cards.ring, is_stretched=True), [*start - ring, *start + ring])
        if (length := np.linalg.norm(end - start)) > ring + radii[1]:
            way = (end - start) / length
            tail, tip = start + 0.9 * ring * way, end - _SHORT_OF_TARGET * radii[1] * way
            sprites.stretch(
                sprites.card(mark_cards.arrow, is_stretched=True), tail, tip, _ARROW_WIDTH * radii[0]
            )

    def _label_box(self, label: Label, die: Floats) -> Box | None:
        """Kept on the screen, since the die may have rolled out of the picture."""
        if np.isnan(die[0]):
            return None
        card, (width, height) = (
            self._sprites.card(mark_cards.bubble, label.text, label.note),
            self._sprites.screen,
        )
        side = max(0.08 * width, card.size[0] / 2)
        place = np.clip(((die[0] + die[2]) / 2, die[3]), (side, 0.1 * height), (width - side, 0.9 * height))
        return box_of(card, place, (0.5, 0))

    def _badges(self, frame: Frame, dice: Floats, panels: Sequence[Box]) -> None:
        """A die that has the label needs no badge."""
        sprites, middles = self._sprites, (dice[:, :2] + dice[:, 2:]) / 2
        is_seen = np.minimum(middles, sprites.screen - middles).min(axis=1) > 0
        badges = [
            b for b in frame.badges if is_seen[b.die] and not (frame.label and frame.label.die == b.die)
        ]
        cards = [sprites.card(mark_cards.badge, frame.dice[b.die].color, b.face, b.points) for b in badges]
        own = [badge.die for badge in badges]
        self.badge_boxes = self._placer.place(
            [(frame.dice[die].color, *frame.dice[die].position.round(3).tolist()) for die in own],
            np.reshape([card.size for card in cards], (-1, 2)),
            dice[own + [die for die in range(len(dice)) if die not in own]],
            np.reshape(panels, (-1, 4)),
            sprites.screen,
        ).round()
        placed = [each for each in zip(cards, self.badge_boxes, own, strict=True) if not np.isnan(each[1][0])]
        line = sprites.card(mark_cards.leader_line, is_stretched=True)
        for _, box, die in placed:
            start, radius = np.clip(middles[die], box[:2] + 4, box[2:] - 4), (dice[die, 3] - dice[die, 1]) / 2
            way = (start - middles[die]) / max(float(np.linalg.norm(start - middles[die])), radius)
            sprites.stretch(line, start, middles[die] + 0.7 * radius * way, 5 * sprites.scale)
        for card, box, _ in placed:
            sprites.fill(card, box)
