"""A board with every kind of piece, and the kits of boards."""

import numpy as np
import shapely

import dicesim
from dicesim.fabrication.kit.contents import kit_of, material_text, size_text
from tests.core.units import MM
from tests.scenes import part

FIELD = part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
TEE = [[-30, 0], [30, 0], [30, 2], [1, 2], [1, 30], [-1, 30], [-1, 2], [-30, 2]]
AWKWARD = (
    "format = 1\n"
    + FIELD
    + part("slant", rect=[90, 4], at=[-80, 60], rotate=35, on="field", thickness=25)
    + part("arc", radius=60, inner_radius=56, angles=[20, 160], at=[60, 40], on="field", thickness=12)
    + part("pen", rect=[64, 44], at=[-90, 220], on="field", thickness=15)
    + "holes = [[[-30, -20], [30, -20], [30, 20], [-30, 20]]]\n"
    + part("dais", polygon=[[0, 0], [80, 0], [40, 70]], at=[40, 190], on="field", thickness=6, multiplier=3)
    + part("post", radius=5, at=[80, 215], on="dais", thickness=20)
    + part("tee", polygon=TEE, at=[-90, 110], on="field", thickness=9)
    + part("spike", polygon=[[-20, 0], [20, 0], [0, 40]], at=[100, 120], on="field", thickness=[0, 14])
    + part("chute", rect=[40, 70], at=[-20, 150], rotate=70, on="field", thickness=[14, 3])
)


def kit(*boards, stock=2 * MM):
    return kit_of("Kit", [dicesim.load_board(each) for each in boards], stock)


def listing(found):
    return {(each.name, size_text(each), material_text(each), each.count) for each in found.pieces}


def moved(area, transform):
    """By a matrix (3, 3)."""
    return shapely.transform(area, lambda points: np.c_[points, np.ones(len(points))] @ transform[:2].T)
