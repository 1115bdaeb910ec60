"""Searching a board's params for values that meet its goals."""
