"""A click for each impact of a die, in the window and in films."""
