"""Games of Diceland that are set out by hand."""

from dicesim.games.diceland import rules
from dicesim.games.diceland.scenarios import read_map

# a1 a2 a3 a4 a5
#  b1 b2 b3 b4 b5
PLAINS = ". . . . .", " . . . . ."


def position(own, foe, rows=PLAINS, moved_first=0):
    """The start of a turn of seat 0's."""
    field = read_map("test", rows, "test")
    values = tuple((own | foe).get(name, 0) for name in field.names)
    masks = (sum(1 << field.names.index(name) for name in side) for side in (own, foe))
    return rules._begin_turn(rules.Opening(field, moved_first=moved_first), 0, values, *masks, 0)
