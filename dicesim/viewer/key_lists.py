"""The keys that the window's help lists. Each is given with what it does."""

from dicesim.throwing.hands import Style

Keys = list[tuple[str, str]]

CAMERA = [
    ("1  2  3  4  5", "Follow, thrower, above, side, map"),
    ("Drag, right-drag, wheel", "Orbit, pan, zoom"),
]


def throwing(style: Style) -> Keys:
    return [
        ("Drag on the launch zone", "Place the die, pull back, and let go"),
        ("Arrows", "Aim and strength"),
        ("W  A  S  D", "Move the die"),
        *([("Q  E", "Strike lower, higher")] if style == "flick" else []),
        ("T", "Roll instead" if style == "flick" else "Flick instead"),
        ("M", "Show or hide where such throws stop"),
        ("Enter", "Throw"),
    ]


def choosing(is_yes_or_no: bool) -> Keys:
    return [("Up  Down", "Pick an answer"), ("Enter", "Give it"), *[("Y  N", "Yes, no")] * is_yes_or_no]


def watching(is_aiming: bool, has_heat_map: bool, has_badges: bool) -> Keys:
    """The arrows belong to one who is aiming, and there is nothing ahead of them to skip."""
    return [
        ("Space", "Pause"),
        ("-  =", "Slower, faster"),
        (",  .", "One step back, forward"),
        *([] if is_aiming else [("Left  Right", "Rewind, advance"), ("F", "Skip ahead")]),
        ("R", "Replay the last throw"),
        *([("M", "Show or hide the heat map")] if has_heat_map else []),
        *([("B", "Show or hide the badges")] if has_badges else []),
    ]


def window(can_play: bool, has_sound: bool) -> Keys:
    return [
        ("Esc", "Menu"),
        *([("P", "Play it yourself")] if can_play else []),
        *([("V", "Sound off or on")] if has_sound else []),
        ("H", "Show or hide this list"),
        ("Shift+Esc", "Quit"),
    ]


def under_headings(groups: dict[str, Keys]) -> tuple[tuple[str, str], ...]:
    """A heading is an entry with no key."""
    return tuple(entry for heading, keys in groups.items() if keys for entry in (("", heading), *keys))
