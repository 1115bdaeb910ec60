"""Letters that stand for things in a picture, as in its key."""

import itertools
import string
from collections.abc import Iterator


def letter_labels(left_out: str) -> Iterator[str]:
    """a to z, then aa, ab and so on, without the letters `left_out`."""
    letters = [letter for letter in string.ascii_lowercase if letter not in left_out]
    for length in itertools.count(1):
        yield from map("".join, itertools.product(letters, repeat=length))
