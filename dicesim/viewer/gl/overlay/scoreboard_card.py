"""The scoreboard: each player's total, their points in this round, and how far they are along the way."""

import math

from PIL import Image

from dicesim.playback.captions import number_text
from dicesim.playback.frame import Scoreboard, Standing
from dicesim.viewer.gl.overlay.card import ACCENT, DIM, TEXT, Card, shortened, text_width

# A dot stands for each die that a player has yet to throw.
_DOT_PITCH, _FEW_DICE, _DOTS_IN_A_ROW = 12, 3, 6
_LONGEST_NAME, _LONGEST_LINE = 210, 400
_ROW, _BAR_ROW, _TALLY_ROW, _GOAL_ROW = 32, 9, 20, 19


def scoreboard(scale: float, panel: Scoreboard) -> Image.Image:
    standings = panel.standings
    title, subtitle = shortened(panel.title, 20, _LONGEST_LINE), _line(panel.subtitle)
    # The usual room is kept when less would do, so that the card does not change its width at every throw.
    for_total = max([50, *(text_width(number_text(each.total), 19) + 8 for each in standings)])
    for_round = max([44, *(text_width(_round_points(each), 15) + 8 for each in standings)]) * any(
        each.round_points is not None or each.tally for each in standings
    )
    most_left = max((each.dice_left for each in standings), default=0)
    columns = _FEW_DICE if most_left <= _FEW_DICE else max(_DOTS_IN_A_ROW, math.ceil(most_left / 2))
    widths = [
        text_width(title, 20),
        *(text_width(_line(each), 14, False) for each in (subtitle, *panel.goals)),
    ]
    for each in standings:
        widths += [
            text_width(_name(each), 17) + 44 + _DOT_PITCH * columns + for_round + for_total,
            text_width(_line(each.tally), 14, False) + 26,
        ]
    heights = [_ROW + _BAR_ROW * bool(panel.milestones) + _TALLY_ROW * bool(each.tally) for each in standings]
    width, top = 32 + max(widths), 64.0 if subtitle else 46.0
    card = Card(scale, width, top + sum(heights) + 6 * bool(heights) + (_GOAL_ROW + 2) * len(panel.goals))
    card.text(16, 23, title, 20)
    card.text(16, 47, subtitle, 14, DIM, bold=False)
    for each, height in zip(standings, heights, strict=True):
        y = top + 15
        if each.to_play:
            card.box(6, top, width - 12, height - 2, "#3b4152f0", 6)
        card.swatch(24, y, each.color)
        card.text(42, y, _name(each), 17, ACCENT if each.to_play else TEXT)
        _dice_left(card, width - 24 - for_total - for_round, y, each.dice_left)
        card.text(width - 16 - for_round, y, number_text(each.total), 19, anchor="rm")
        card.text(width - 16, y + 1, _round_points(each), 15, ACCENT if each.round_points else DIM, "rm")
        if panel.milestones:
            _progress_bar(card, y + 13, width - 58, each, panel.milestones)
        card.text(42, top + height - 15, _line(each.tally), 14, DIM, bold=False)
        top += height
    for row, goal in enumerate(panel.goals):
        card.text(16, top + 11 + _GOAL_ROW * row, _line(goal), 14, DIM if row else TEXT, bold=False)
    return card.done()


def _name(standing: Standing) -> str:
    return shortened(standing.name, 17, _LONGEST_NAME)


def _line(text: str) -> str:
    return shortened(text, 14, _LONGEST_LINE, False)


def _round_points(standing: Standing) -> str:
    return "" if standing.round_points is None else number_text(standing.round_points, "+")


def _dice_left(card: Card, right: float, y: float, count: int) -> None:
    rows = 1 if count <= _DOTS_IN_A_ROW else 2
    for column, row in (divmod(die, rows) for die in range(count)):
        card.box(right - _DOT_PITCH * column, y + 1 - 5 * rows + 10 * row, 8, 8, DIM, 4)


def _progress_bar(
    card: Card, top: float, span: float, standing: Standing, milestones: tuple[float, ...]
) -> None:
    """The total in white, and then this round's points in gold."""

    def along(total: float) -> float:
        return span * min(max(total / max(milestones[-1], 1), 0), 1)

    as_they_lie = standing.total + (standing.round_points or 0)
    card.box(42, top, span, 6, "#5a6175", 2)
    for total, color in ((as_they_lie, ACCENT), (min(standing.total, as_they_lie), TEXT)):
        if along(total):
            card.box(42, top, along(total), 6, color, 2)
    for total in milestones[:-1]:
        card.box(41 + along(total), top - 1, 2, 8, "#14161c", 0)
