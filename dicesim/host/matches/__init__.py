"""Matches: many whole games between bots, and what they say about the game."""
