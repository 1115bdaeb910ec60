"""Results files, with their columns as the manual names them."""

import csv
import re

import numpy as np

START = ("start_x_mm", "start_y_mm", "start_z_mm")
START_ORIENTATION = ("start_qw", "start_qx", "start_qy", "start_qz")
VELOCITY = ("vx_m_s", "vy_m_s", "vz_m_s")
SPIN = ("wx_rad_s", "wy_rad_s", "wz_rad_s")
LAUNCH = START + START_ORIENTATION + VELOCITY + SPIN
POSITION = ("x_mm", "y_mm", "z_mm")
ORIENTATION = ("qw", "qx", "qy", "qz")


def rows(run, *left_out):
    return {name: column.tolist() for name, column in run.columns.items() if name not in left_out}


def stacked(columns, names):
    return np.column_stack([columns[name] for name in names])


def write(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def touched(run):
    """The names of what each die met. A > in a name is doubled."""
    return [tuple(name.replace(">>", ">") for name in cell.split(" > ")) for cell in run.columns["touched"]]


def printed_tables(text):
    """The label and the count of each row of a summary, by the title of its table."""
    tables = {}
    for block in text.split("\n\n"):
        (title, *header), *lines = (re.split(r"  +", line) for line in block.splitlines())
        if header[:1] == ["Count"]:
            tables[title] = {cells[0]: int(cells[1]) for cells in lines if len(cells) > 1}
    return tables
