"""Where things go on the screen, for both drawing them and clicking on them."""

from dicesim.playback.camera import ScreenPoint

BUTTON = (190.0, 46.0)
_BUTTON_GAP, _BUTTON_Y = 16.0, 92.0


def points_across(aspect: float) -> tuple[float, float]:
    """The screen's size in points. A narrow window has smaller text, so that it still fits."""
    height = max(720.0, 1000 / aspect)
    return height * aspect, height


def button_places(count: int, aspect: float) -> list[ScreenPoint]:
    """The middles of a row of buttons."""
    width, height = points_across(aspect)
    pitch = BUTTON[0] + _BUTTON_GAP
    return [(0.5 + (index - (count - 1) / 2) * pitch / width, _BUTTON_Y / height) for index in range(count)]


def button_at(place: ScreenPoint, count: int, aspect: float) -> int | None:
    width, height = points_across(aspect)
    for index, (x, y) in enumerate(button_places(count, aspect)):
        if abs(place[0] - x) * width <= BUTTON[0] / 2 and abs(place[1] - y) * height <= BUTTON[1] / 2:
            return index
    return None
