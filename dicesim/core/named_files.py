"""The files that another file may name. It may be a stranger's, so they are only those that came with it."""

import os
from pathlib import Path

from dicesim.core.errors import InputError, is_printable, quoted


def named_file(folder: Path, name: str) -> Path:
    """The path of `name`, if that is in `folder` or below once links are followed. It is not opened."""
    if not is_printable(name):
        raise InputError(f"{quoted(name)} is not a file's name. Correct it.")
    # Unlike `Path.resolve`, it lets a loop of links be, for whoever reads the file to tell of.
    if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
        raise InputError(
            f"{quoted(name)} leads outside this file's folder, and is not opened. "
            "Copy it into that folder or one below, and name the copy."
        )
    return folder / name
