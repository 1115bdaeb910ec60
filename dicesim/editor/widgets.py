"""ImGui's widgets, as the editor uses them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from imgui_bundle import imgui

GOOD, DOUBTFUL, BAD = (0.45, 0.85, 0.55, 1.0), (1.0, 0.81, 0.3, 1.0), (1.0, 0.5, 0.45, 1.0)
TEXT, DIM = (1.0, 1.0, 1.0, 1.0), (0.66, 0.68, 0.74, 1.0)
_FIXED = imgui.WindowFlags_.no_title_bar | imgui.WindowFlags_.no_resize | imgui.WindowFlags_.no_move
_LABEL_WIDTH = 84

Color = tuple[float, float, float, float]


def set_style() -> None:
    style = imgui.get_style()
    style.frame_rounding = style.grab_rounding = style.popup_rounding = 4
    style.window_border_size = 0
    shades = {
        (0.08, 0.09, 0.11): ("window_bg", "popup_bg"),
        (0.16, 0.17, 0.22): ("frame_bg", "table_header_bg"),
        (0.23, 0.25, 0.32): ("button", "header", "frame_bg_hovered", "frame_bg_active"),
        (0.34, 0.37, 0.47): ("button_hovered", "header_hovered", "header_active"),
        (0.62, 0.47, 0.1): ("button_active", "slider_grab", "slider_grab_active", "plot_histogram"),
        DOUBTFUL[:3]: ("check_mark",),
    }
    for shade, names in shades.items():
        for name in names:
            style.set_color_(getattr(imgui.Col_, name), imgui.ImVec4(*shade, 1))


def plain(text: object) -> str:
    """For a user's text, of which ImGui would hide whatever follows ##."""
    return str(text).replace("#", "#\u200b").encode(errors="replace").decode()


@contextmanager
def panel(name: str, box: Sequence[float], flags: int = 0) -> Iterator[None]:
    """`box` is its left, top, right and bottom."""
    left, top, right, bottom = box
    imgui.set_next_window_pos((left, top))
    imgui.set_next_window_size((right - left, bottom - top))
    imgui.begin(name, None, _FIXED | flags)
    try:
        yield
    finally:
        imgui.end()


def say(text: str, color: Color = TEXT) -> None:
    imgui.push_text_wrap_pos(0)
    imgui.text_colored(color, plain(text))
    imgui.pop_text_wrap_pos()


def tip(text: str) -> None:
    """For the widget before."""
    if text and imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(360)
        imgui.text(plain(text))
        imgui.end_tooltip()


def button(
    text: str, help_text: str = "", is_enabled: bool = True, is_lit: bool = False, width: float = 0
) -> bool:
    imgui.begin_disabled(not is_enabled)
    imgui.push_style_color(
        imgui.Col_.button,
        imgui.get_style_color_vec4(imgui.Col_.button_active if is_lit else imgui.Col_.button),
    )
    is_pressed = imgui.button(text, (width, 0))
    imgui.pop_style_color()
    imgui.end_disabled()
    tip(help_text)
    return is_pressed


def label(text: str) -> None:
    """Before a widget, which gets the rest of the line."""
    imgui.align_text_to_frame_padding()
    imgui.text_colored(DIM, plain(text))
    imgui.same_line(max(_LABEL_WIDTH, imgui.calc_text_size(plain(text)).x + 16))
    imgui.set_next_item_width(-1)


def choice(name: str, value: str, options: Sequence[str]) -> str | None:
    """Gives the option that has just been chosen, if any."""
    shown = list(dict.fromkeys([*options, value]))
    is_changed, index = imgui.combo(f"##{name}", shown.index(value), list(map(plain, shown)), 12)
    return shown[index] if is_changed else None


class Typing:
    """Fields whose text counts once it is entered, or the field is left."""

    def __init__(self) -> None:
        self._open: tuple[int, Callable[[], object]] | None = None

    def field(self, name: str, text: str, enter: Callable[[str], object], hint: str = "") -> None:
        flags = imgui.InputTextFlags_.auto_select_all
        is_changed, typed = imgui.input_text_with_hint(f"##{name}", hint, text, flags)
        if imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.escape):
            self._open = None
        elif is_changed:
            if self._open and self._open[0] != imgui.get_item_id():
                self.enter()
            self._open = imgui.get_item_id(), lambda: typed != text and enter(typed)

    def enter_if_left(self) -> None:
        if self._open and self._open[0] != imgui.internal.get_active_id():
            self.enter()

    def enter(self) -> None:
        was, self._open = self._open, None
        if was:
            was[1]()
