"""Files as people write them, and shorthand for editing them."""

from difflib import ndiff
from pathlib import Path

import numpy as np
import trimesh

from dicesim.editor.draft import Draft, Pick
from dicesim.host.code import Code
from tests.core.units import MM

PLAIN = """\
# My board
format = 1

[params]
card = 2     # what I have
r = { value = 30, min = 20, max = 40, step = 1 }
R = { value = 60, choices = [50, 60, 70] }
middle = 120

[[parts]]
name = "field"
rect = [300, "1 ft"]   # the whole card
at = [0, "6 in"]
thickness = "card"
multiplier = 1

# The prize
[[parts]]
name = "bull"
radius = "r"
at = [0, "middle"]
on = "field"
thickness = "2 * card"
multiplier = 3

[goals]
share.bull = [0.03, 0.08]  # rare

[[parts]]
name = "peg"
radius = 4
at = [-100, "middle + R"]
on = "field"
thickness = 15
repeat = { count = 6, step = [40, 0] }
"""

ODD = """\
Format = 1
Units = "in"
launch.gap = "far"
params = { far = 12, wide = { Value = 1, Min = 0.5, Max = 2 } }
launches = { east = { at = [12, 5], rotate = 90, size = [4, 4] } }
parts = [
  { Name = "deck ##1", Rect = [10, 10], At = [0, 5], Thickness = "2 mm", Multiplier = "x1" },  # first
  { name = "tooth", polygon = [[1, 1], [2, 1], ["2 + wide", 3]], scale = "wide", on = "deck ##1", thickness = 0.5 },
  { name = "slice", radius = 2, angles = [10, 70], at = [-2, 6], on = "deck ##1", thickness = 0, bonus = [1, 2, 3], repeat = { count = 3, rotate = 120 } },
  { name = "ramp", rect = [1, 2], at = [3, 7], rotate = 20, on = "deck ##1", thickness = [0, 0.3], holes = [{ radius = 0.2, at = [0.2, 0] }] },
  { name = "pin", radius = 0.1, at = [-4, 1], on = "deck ##1", thickness = 1, repeat = { count = [2, 2], step = [1, 1] } }
]

[Goals.Share]
"deck ##1" = 0.5
"""  # noqa: E501

RAISED = """\
format = 1
parts = [
  { name = "floor", rect = [300, 300], at = [0, 150], thickness = 2, multiplier = 1 },
  { name = "bridge", rect = [100, 60], at = [0, 150], z = 40, thickness = 2 },
  { name = "spot", radius = 10, at = [30, 150], on = "bridge", thickness = 0, multiplier = 5 },
  { name = "peg", radius = 4, at = [0, 150], on = "floor", thickness = 15 },
  { name = "tower", mesh = "box.stl", at = [-100, 60], on = "floor" },
]
"""


def mm(*lengths):
    return np.array(lengths) * MM


def write_box(path, size=(40, 60, 80)):
    Path(path).parent.mkdir(exist_ok=True)
    trimesh.creation.box(size).export(path)
    return Path(path)


def draft_of(text, *names):
    picks = tuple(name if isinstance(name, Pick) else Pick(name) for name in names)
    return Draft(text, Path("mine.toml"), Code(), picks).checked()


def changes(old, new):
    """The lines that have gone and come."""
    new = new.checked()
    return [line for line in ndiff(old.text.splitlines(), new.text.splitlines()) if line[0] in "+-"]


def added_lines(old, new):
    return [line[2:] for line in changes(old, new) if line[0] == "+"]


def settle_for_fewer_throws(patch):
    """The odds still go on to more while a goal is too close to tell."""
    patch.setattr("dicesim.core.defaults.HEAT_THROWS", 2000)
