"""Batches of throws, their statistics, and stored runs."""
