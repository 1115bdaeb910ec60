"""What every game shares: the table that its rules play on, and its saved games, matches, words and clips."""
