"""Many throws at once: the runner that every batch uses, runs of single throws, and their files."""
