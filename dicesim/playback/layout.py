"""Where things go on the screen, for both drawing them and clicking on them."""

from dicesim.playback.camera import ScreenPoint

BUTTON = (190.0, 46.0)
_BUTTON_GAP, _BUTTON_Y = 16.0, 92.0
_IN_A_ROW, MOST_BUTTONS = 4, 12
CORNER_BUTTON = (164.0, 34.0)
_CORNER_GAP, _CORNER_MARGIN = 8.0, 16.0


def points_across(aspect: float) -> tuple[float, float]:
    """The screen's size in points. A narrow window has smaller text, so that it still fits."""
    height = max(720.0, 1000 / aspect)
    return height * aspect, height


def button_places(count: int, aspect: float) -> list[ScreenPoint]:
    """The middles of rows of buttons, in reading order."""
    (width, height), places = points_across(aspect), []
    for index in range(count):
        row, column = divmod(index, _IN_A_ROW)
        across = (column - (min(_IN_A_ROW, count - row * _IN_A_ROW) - 1) / 2) * (BUTTON[0] + _BUTTON_GAP)
        up = _BUTTON_Y + ((count - 1) // _IN_A_ROW - row) * (BUTTON[1] + _BUTTON_GAP / 2)
        places.append((0.5 + across / width, up / height))
    return places


def corner_button_places(count: int, aspect: float) -> list[ScreenPoint]:
    """The middles of a row of buttons that runs leftward from the top right corner."""
    (width, height), (across, down) = points_across(aspect), CORNER_BUTTON
    from_right = (_CORNER_MARGIN + across / 2 + index * (across + _CORNER_GAP) for index in range(count))
    return [(1 - x / width, 1 - (_CORNER_MARGIN + down / 2) / height) for x in from_right]


def button_at(place: ScreenPoint, count: int, aspect: float) -> int | None:
    return _index_at(place, button_places(count, aspect), BUTTON, aspect)


def corner_button_at(place: ScreenPoint, count: int, aspect: float) -> int | None:
    return _index_at(place, corner_button_places(count, aspect), CORNER_BUTTON, aspect)


def _index_at(
    place: ScreenPoint, middles: list[ScreenPoint], size: tuple[float, float], aspect: float
) -> int | None:
    width, height = points_across(aspect)
    for index, (x, y) in enumerate(middles):
        if abs(place[0] - x) * width <= size[0] / 2 and abs(place[1] - y) * height <= size[1] / 2:
            return index
    return None
