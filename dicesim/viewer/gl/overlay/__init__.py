"""The scoreboard, labels, prompts and menus that lie over the scene."""
