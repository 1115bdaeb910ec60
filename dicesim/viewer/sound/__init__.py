"""A click for each impact of a die, in the window and in films."""

from dicesim.viewer.sound.speaker import Speaker, open_speaker

__all__ = ["Speaker", "open_speaker"]
