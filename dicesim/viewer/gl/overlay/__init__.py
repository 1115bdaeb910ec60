"""The scoreboard, labels, prompts and menus that lie over the scene."""

from dicesim.viewer.gl.overlay.panels import Overlay

__all__ = ["Overlay"]
