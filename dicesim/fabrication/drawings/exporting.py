"""A sheet with each part as it is seen from above, which can be edited and imported again."""

import math
from itertools import zip_longest
from typing import Any, Literal
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from dicesim.core.arrays import to_mm
from dicesim.core.errors import InputError, quoted, warn
from dicesim.core.units import MM
from dicesim.fabrication.drawings.drawn import (
    PieceDetails,
    SheetDetails,
    digest,
    named_material,
    shapes_of_pieces,
)
from dicesim.fabrication.kit.drawing import lines_of
from dicesim.fabrication.pieces import Piece, launch_piece, upright, zones_laid_out
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.document import CUT_LINE, DETAILS, new_sheet, sheet_text
from dicesim.fabrication.svg.names import plain_name
from dicesim.fabrication.svg.reading import listed
from dicesim.model import Board, LaunchZone, palette, read_board
from dicesim.model.board_file.assembly import near_edge_for
from dicesim.model.board_file.die_spec import LONGEST_SYMBOL
from dicesim.model.board_file.schema import HandSpec
from dicesim.model.dice import STANDARD_DICE, Die
from dicesim.model.dice.shapes import USUAL_KIND
from dicesim.model.launch_zones import USUAL_LAUNCH
from dicesim.model.materials import MATERIALS
from dicesim.model.outlines import extremes_of, middle_of
from dicesim.model.parts import scoring_text

_MARGIN, _LEAST_WIDTH, _SPACING = 10 * MM, 400 * MM, 12 * MM


def cutting_sheet(board: Board, pieces: list[Piece]) -> str:
    if not pieces:
        raise InputError(
            f"{board.name} has only meshes, which a sheet cannot hold. Export a .pdf, .stl or .glb."
        )
    if meshes := [quoted(name) for name in board.part_meshes]:
        doubt = f"{board.name}: a sheet cannot hold a mesh, so it leaves out {listed(meshes)}."
        warn(doubt)
    zones = {upright(launch_piece(zone), zone): zone for zone in zones_laid_out(board)}
    cut = [*(piece for piece in pieces if piece.is_cut), *zones]
    width = max(_LEAST_WIDTH, *(_size_of(piece)[0] for piece in cut))
    shifts = _lay_out(cut, width)
    depth = max(-piece.outline.bounds[1] - shifts[piece][1] for piece in cut)
    wide, deep = (f"{length / MM:.0f}" for length in (width + 2 * _MARGIN, depth + 3 * _MARGIN))
    root, shapes, notes = new_sheet("pieces", "notes ignore")
    notes.attrib |= {"font-family": "DejaVu Sans, sans-serif", "fill": palette.DARK_INK}

    def on_sheet(piece: Piece, points: Any) -> Any:
        shift = shifts[piece.card]
        return (((np.asarray(points) + shift) * (1, -1) + _MARGIN) / MM).tolist()

    def note(place: Any, size: float, text: str, **more: str) -> None:
        x, y = (f"{each:.2f}" for each in place)
        SubElement(notes, "text", {"x": x, "y": y, "font-size": f"{size:.2f}"} | more).text = text

    groups: dict[Piece, Element] = {}
    for piece in (*pieces, *zones):
        rings = (on_sheet(piece, points) for points, _ in lines_of(piece.outline))
        path = " ".join("M" + " ".join(f"{x:.6f},{y:.6f}" for x, y in ring) + "Z" for ring in rings)
        look = {"fill": palette.code(piece.color), "fill-rule": "evenodd"}
        look |= CUT_LINE if piece.is_cut else {}
        details = _piece_details(piece, on_sheet(piece, extremes_of(piece.outline)))
        names = {"inkscape:label": _label(piece), DETAILS: details.model_dump_json(exclude_none=True)}
        # A piece and its print are one group, so that they move together.
        if piece.card not in groups:
            groups[piece.card] = SubElement(notes if piece in zones else shapes, "g")
        # A launch zone is no part, so it is among the notes, and is imported from the sheet's tables.
        SubElement(groups[piece.card], "path", {"d": path} | look | ({} if piece in zones else names))
        if piece.is_cut:
            left, _, _, far = piece.outline.bounds
            words = f"{cut.index(piece) + 1}. {set_apart(piece.name)}", piece.build
            if piece.z:
                words = words[0], f"{piece.build}; z = {piece.z / MM:.4g}"
            if zone := zones.get(piece):
                x, y = to_mm(middle_of(zone.outline)).round(1)
                words = (
                    words[0],
                    f"{piece.build}; middle at {x:zg}, {y:zg}; turned {math.degrees(zone.angle):.4g}\xb0",
                )
            for rise, text in zip((5 * MM, 1.5 * MM), words, strict=True):
                note(on_sheet(piece, (left, far + rise)), 3 if _size_of(piece)[0] > 40 * MM else 2.4, text)
        if piece.caption:
            x, y, size = piece.caption
            ink = {"text-anchor": "middle", "fill": palette.code(palette.ink_on(piece.color))}
            note(on_sheet(piece, (x, y)), size / MM, set_apart(piece.part.caption), **ink)
    bar = float(deep) - 8
    stroke = {"fill": "none", "stroke": "#000", "stroke-width": "0.3"}
    SubElement(notes, "path", {"d": f"M10,{bar - 1}v1h100v-1"} | stroke)
    note((113, bar), 3.5, f"100 mm. {set_apart(board.name)}: cut on the red lines.")
    return sheet_text(root, wide, deep, {DETAILS: _sheet_details(board, pieces)})


def _size_of(piece: Piece) -> tuple[float, float]:
    left, near, right, far = piece.outline.bounds
    return right - left, far - near


def _lay_out(pieces: list[Piece], width: float) -> dict[Piece, tuple[float, float]]:
    """In rows, with room over each piece for its name. Each gets the shift that puts it there.

    The sheet's top left corner is at the origin, and y runs up, as on the board.
    """
    shifts, x, y, row = {}, math.inf, 0.0, 0.0
    for piece in sorted(pieces, key=lambda piece: -_size_of(piece)[1]):
        wide, deep = _size_of(piece)
        if x + wide > width:
            x, y, row = 0, y + row, deep + _SPACING
        left, _, _, far = piece.outline.bounds
        shifts[piece] = x - left, -y - _SPACING - far
        x += max(wide + _SPACING, 3 * _SPACING)
    return shifts


def _label(piece: Piece) -> str:
    part = piece.part
    low, high = (f"{round(each / MM, 6):f}".rstrip("0").rstrip(".") for each in piece.thickness)
    thickness = "printed" if part.printed else f"{high}mm" if part.top.is_level else f"{low}-{high}mm"
    scoring = "" if part.multiplier is None else scoring_text(part.multiplier, part.bonus)
    # The name comes last, where no number in it can be taken as part of the thickness.
    return " ".join(filter(None, (scoring, thickness, plain_name(piece.name))))


def _piece_details(piece: Piece, corners: Any) -> PieceDetails:
    part = piece.part
    return PieceDetails(
        name=piece.name,
        zone=part.zone or None,
        on=piece.carrier,
        z_mm=piece.z and round(piece.z / MM, 6),
        middle_mm=to_mm(middle_of(piece.outline)).tolist() if piece.is_cut else None,
        page_mm=np.round(np.multiply(corners, (1, -1)), 3).ravel().tolist() if piece.is_cut else None,
        fill=palette.code(piece.color),
        rotate=round(math.degrees(piece.heading), 6) + 0.0,
        material=named_material(part),
        color=part.color,
        label=part.label,
    )


def _sheet_details(board: Board, pieces: list[Piece]) -> str:
    """Every table but the parts, params and rules, as plain numbers, and only where it is not the default."""
    tables, plain = _tables(board), _tables(read_board("format = 1"))
    changed = {
        name: {key: value for key, value in table.items() if value != plain.get(name, {}).get(key)}
        for name, table in tables.items()
    }
    kept = {name: table for name, table in changed.items() if table}
    lacks: dict[Literal["die", "dice", "rules"], bool] = {
        "die": not tables["die"],
        "dice": len(tables["dice"]) < len(board.other_dice),
        "rules": board.has_rules,
    }
    return SheetDetails(
        name=board.name,
        left_out=[name for name in lacks if lacks[name]],
        tables=kept,
        had_images=any(part.image for part in board.parts),
        meshes=list(board.part_meshes) or None,
        mark=digest(repr((board.source, board.params)).encode()),
        pieces=tuple(shape.record for shape in shapes_of_pieces(pieces)),
    ).model_dump_json(exclude_none=True)


def _hand_table(hand: HandSpec) -> dict[str, float]:
    units = {"heading": math.radians(1), "placing": MM}
    return {key: round(value / units.get(key, 1), 9) for key, value in hand if value is not None}


def _die_table(die: Die) -> dict[str, Any]:
    """Empty unless it is one of the standard dice."""
    standard = STANDARD_DICE[die.sides](die.size, die.edge_radius) if die.sides in STANDARD_DICE else None
    is_alike = standard and np.array_equal(standard.normals, die.normals)
    if not (standard and is_alike and np.allclose(standard.depths, die.depths)):
        return {}
    symbols = zip_longest(die.symbols, die.images)
    return {
        "sides": die.sides,
        "size": round(die.size / MM, 6),
        "edge_radius": round(die.edge_radius / MM, 6),
        "faces": die.given_values,
        "symbols": [image.name if image else text[:LONGEST_SYMBOL] for text, image in symbols] or None,
        "density": round(die.density / 1000, 12),
    }


def _mm(*metres: Any) -> Any:
    return to_mm(np.squeeze(metres)).tolist()


def _launch_table(zone: LaunchZone) -> dict[str, Any]:
    left, back, right, front = zone.bounds
    return {
        "size": _mm(right - left, front - back),
        "thickness": _mm(zone.top.height),
        **({"at": _mm(middle_of(zone.outline))} if zone.gap is None else {"gap": _mm(zone.gap)}),
        "rotate": round(math.degrees(zone.angle), 9),
        "styles": zone.styles,
        "height": _mm(zone.height),
        "material": zone.material.name,
        "label": zone.label,
        "color": zone.color,
    }


def _tables(board: Board) -> dict[str, dict[str, Any]]:
    table, goals = board.table, board.goals
    zones = {zone.name: _launch_table(zone) for zone in board.launch_zones}
    dice = {die.name: keys for die in board.dice if (keys := _die_table(die))}
    usual = dice.pop(USUAL_KIND, {})
    for keys in dice.values():  # or it would have those of the usual kind
        keys["faces"] = keys["faces"] or (usual.get("faces") and list(range(1, keys["sides"] + 1)))
        keys["symbols"] = keys["symbols"] or (usual.get("symbols") and [])
    middle = _mm(middle_of(table.outline))
    near_edge = near_edge_for(board.launch_zones)
    is_placed = middle[0] or (middle[1] if near_edge is None else _mm(table.outline.bounds[1] - near_edge))
    used = {board.die_material, *(part.material for part in (table, *board.launch_zones, *board.parts))}
    return {
        "launch": zones.pop(USUAL_LAUNCH, {"styles": []}),
        "launches": zones,
        "table": {
            "size": _mm(np.ptp(extremes_of(table.outline), axis=0)),
            "at": middle if is_placed else None,
            "material": table.material.name,
        },
        "die": usual,
        "dice": dice,
        "materials": {
            each.name: {"friction": each.friction, "restitution": each.restitution}
            for each in sorted(used)
            if each != MATERIALS.get(each.name)
        },
        "hands": {name: _hand_table(hand) for name, hand in board.hands.items()},
        "goals": goals.model_dump(mode="json", exclude_defaults=True)
        | {key: _mm(value) for key in ("aim", "push", "start") if (value := getattr(goals, key)) is not None},
    }
