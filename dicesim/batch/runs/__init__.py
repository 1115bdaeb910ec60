"""Runs: batches of single throws, with their summary and report."""
