"""What pyglet's window gets wrong on each kind of desktop."""

import sys
from typing import Any

import pyglet.app
import pyglet.window
from pyglet.window import key

# What an American keyboard has on X's key codes. Its digits serve in any layout.
_ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'", 52: "zxcvbnm,./"}
_AMERICAN = {first + index: ord(each) for first, row in _ROWS.items() for index, each in enumerate(row)}
_DIGIT_CODES = range(10, 20)
# Windows has codes of its own for these, and pyglet knows them only by their Latin characters.
_PUNCTUATION = {key.user_key(0xBC): "COMMA", key.user_key(0xBE): "PERIOD", key.user_key(0xBF): "SLASH"}


def key_name(symbol: int) -> str:
    return _PUNCTUATION.get(symbol * (sys.platform == "win32")) or key.symbol_string(symbol)


class DesktopWindow(pyglet.window.Window):  # type: ignore[misc]
    def _event_text_symbol(self, event: Any) -> tuple[str | None, int]:
        """Only X calls it. A key must have one name, whatever Shift does, and a Latin one in any layout."""
        from pyglet.libs.x11 import xlib

        text, symbol = super()._event_text_symbol(event)
        code = event.xkey.keycode
        if not code or key.NUM_SPACE <= (symbol or 0) <= key.NUM_EQUAL:
            return text, symbol
        plain = xlib.XKeycodeToKeysym(event.xkey.display, code, 0)
        return text, _AMERICAN.get(code, plain) if plain > key.ASCIITILDE or code in _DIGIT_CODES else plain

    def on_deactivate(self) -> None:
        """On X, a key that is let go in another window would never be heard again."""
        getattr(self, "pressed_keys", set()).clear()

    def come_to_the_front(self) -> None:
        """On macOS, that is left to pyglet's own loop. And there Cmd-Q would end Python without a word."""
        if sys.platform == "darwin":
            from pyglet.libs.darwin import cocoapy

            pyglet.app.platform_event_loop.start()
            menu = pyglet.app.platform_event_loop.NSApp.mainMenu().itemAtIndex_(0).submenu()
            menu.itemAtIndex_(menu.numberOfItems() - 1).setAction_(cocoapy.get_selector("performClose:"))
