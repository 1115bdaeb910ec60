"""The files for an imported drawing's artwork, and each part's share of them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PIL import Image

from dicesim.board.parts import Outline
from dicesim.board.toml.written_part import WrittenPart
from dicesim.core.arrays import Floats
from dicesim.core.errors import printable
from dicesim.core.files import is_file, reading
from dicesim.core.output_files import numbered_names
from dicesim.core.units import MM
from dicesim.fabrication.svg.look import Look

# Two pictures are compared in squares of this size. Drawing one again changes a few by up to so much, of 255.
_SQUARE, _RESAMPLING = 1 * MM, 12


@dataclass(frozen=True, eq=False)
class Picture:
    """As one part shows it."""

    path: Path
    contents: bytes
    size: Floats
    offset: Floats  # of its middle, from that of the part's bounds
    has_caption: bool = False  # the drawing's own words serve as one

    def keys_for(self, part: WrittenPart) -> dict[str, Any]:
        size, at = part.in_units([self.size, self.offset + part.own_middle])
        label = {"label": ""} if self.has_caption and part.spec.is_zone and part.spec.label is None else {}
        return label | {"image": {"file": self.path.name, "size": size, "at": at}}

    def looks_like(self, other: "Picture", outline: Outline) -> bool:
        """Inside the outline of their part."""
        bounds = np.reshape(outline.bounds, (2, 2))
        span = np.ptp(bounds, axis=0)
        across, along = np.clip(span / _SQUARE, 8, 1000).astype(int).tolist()
        x, y = np.meshgrid((np.arange(across) + 0.5) / across, 1 - (np.arange(along) + 0.5) / along)
        inner = outline.buffer(-2 * max(span / (across, along)))
        is_inside = shapely.contains_xy(inner, bounds[0, 0] + x * span[0], bounds[0, 1] + y * span[1])
        ours, theirs = (each._sampled(span, (across, along))[is_inside] for each in (self, other))
        differences = np.abs(ours - theirs).max(axis=1)
        return not len(differences) or bool(differences.max() <= _RESAMPLING and differences.mean() < 1)

    def _sampled(self, span: Floats, squares: tuple[int, int]) -> Floats:
        with Image.open(io.BytesIO(self.contents)) as image:
            shares = 0.5 + (np.outer((-0.5, 0.5), span) - self.offset * (1, -1)) / self.size
            left, top, right, bottom = (shares.clip(0, 1) * image.size).ravel().tolist()
            sampled = image.convert("RGBa").resize(
                squares, Image.Resampling.BILINEAR, (left, top, right, bottom)
            )
        return np.asarray(sampled, float)


def pictures_of(look: Look, outlines: Sequence[Outline], out: Path, overwrite: bool) -> list[Picture | None]:
    """For each shape. Their files go beside `out`, where no other picture's name is taken unasked."""
    names, files = numbered_names(out.with_name(f"{printable(out.stem).strip()}-image.png")), {}
    for number in sorted({number for number in look.picture_numbers if number is not None}):
        look.pictures[number].save(file := io.BytesIO(), "PNG")
        contents = file.getvalue()
        with reading(out.parent):
            free = (
                name
                for name in names
                if not name.is_symlink()
                and (not name.exists() or (is_file(name) and (overwrite or name.read_bytes() == contents)))
            )
            files[number] = next(free), contents
    whole = shapely.total_bounds(outlines).reshape(2, 2)
    offsets = whole.mean(axis=0) - shapely.bounds(outlines).reshape(-1, 2, 2).mean(axis=1)
    return [
        None if number is None else Picture(*files[number], np.ptp(whole, axis=0), offset, has_caption)
        for number, offset, has_caption in zip(look.picture_numbers, offsets, look.has_caption, strict=True)
    ]
