"""The files for an imported drawing's artwork, and each part's share of them."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dicesim.core.arrays import Floats
from dicesim.core.errors import printable
from dicesim.core.files import is_file, reading
from dicesim.core.output_files import numbered_names
from dicesim.core.units import MM
from dicesim.fabrication.svg.look import Look


class PictureFile(NamedTuple):
    path: Path
    contents: bytes


def picture_files(look: Look, out: Path, overwrite: bool) -> dict[int, PictureFile]:
    """For each of its pictures that a part shows, by number. No other picture's name is taken unasked."""
    names, files = numbered_names(out.with_name(f"{printable(out.stem)}-image.png")), {}
    for number in sorted({number for number in look.picture_numbers if number is not None}):
        look.pictures[number].save(file := io.BytesIO(), "PNG")
        contents = file.getvalue()
        with reading(out.parent):
            free = (
                name
                for name in names
                if not name.exists() or (is_file(name) and (overwrite or name.read_bytes() == contents))
            )
            files[number] = PictureFile(next(free), contents)
    return files


def with_pictures(
    parts: list[dict[str, Any]], look: Look, files: Mapping[int, PictureFile], bounds: Floats
) -> list[dict[str, Any]]:
    """The drawing's own words may serve as a caption."""
    size, middle = (bounds[2:] - bounds[:2]) / MM, (bounds[:2] + bounds[2:]) / 2 / MM
    return [
        keys
        if number is None
        else keys
        | {
            "label": "" if has_caption and (keys["multiplier"], keys["bonus"]) != (None, None) else None,
            "image": {
                "file": files[number].path.name,
                "size": size.round(3).tolist(),
                "at": ((middle - (keys["at"] or 0)).round(3) + 0).tolist(),
            },
        }
        for keys, has_caption, number in zip(parts, look.has_caption, look.picture_numbers, strict=True)
    ]
