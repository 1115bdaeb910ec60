"""Asking what a design does, and changing it: goals, tuning, robustness, calibration and comparisons."""
