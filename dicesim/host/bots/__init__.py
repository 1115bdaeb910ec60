"""The usual bot, which looks at the table in any game. See docs/bots.md."""
