"""The bot for Dice Attack! that tries throws before it makes one. See docs/tactics.md."""

from dicesim.games.tactics.bot import TacticalBot

__all__ = ["TacticalBot"]
