"""The board file: what it may say, reading it, and writing it."""
