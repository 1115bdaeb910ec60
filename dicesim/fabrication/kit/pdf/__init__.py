"""A kit as pages to print at home."""
