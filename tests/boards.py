"""Board files that several folders of tests play on."""

# One wide zone just past the launch zone: aims are found, and games are over, in a few seconds.
EASY = """\
format = 1
name = "Easy"

[params]
times = 3

[launch]
size = [100, 100]
gap = 30

[[parts]]
name = "lawn"
rect = [400, 140]
at = [0, 70]
thickness = 0
multiplier = "times"
"""

# Two launch zones that face each other, and two kinds of die.
TWO_SEATS = """
format = 1
[die]
sides = 6
size = 16
[dice.king]
size = 24
density = 7.8
symbols = ["crown", "", "", "", "", "X"]
[launch]
thickness = 0
[launches.far]
at = [0, 700]
rotate = 180
styles = ["toss", "drop"]
[[parts]]
name = "lawn"
rect = [400, 300]
at = [0, 150]
thickness = 2
multiplier = 1
[[parts]]
name = "post"
radius = 4
at = [150, 250]
on = "lawn"
thickness = 30
"""
