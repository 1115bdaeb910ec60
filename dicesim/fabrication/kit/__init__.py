"""A kit: boards as flat pieces to cut from sheets, and the steps that put them together."""
