"""Python code uses SI throughout; files and commands name their units."""

MM = 0.001
METRES_PER = {"mm": MM, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}

GRAVITY = 9.81


def length_text(metres: float) -> str:
    """Such as "304.8 mm"."""
    return f"{round(metres / MM, 2):zg} mm"
