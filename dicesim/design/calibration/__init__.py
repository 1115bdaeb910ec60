"""Fitting a hand, and perhaps a surface, to where real dice stopped."""
