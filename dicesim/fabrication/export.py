"""Boards in a form that something else can cut, print or show."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from dicesim.core.errors import InputError, look_up, printable
from dicesim.core.files import atomic, check_output, writing
from dicesim.core.units import MM
from dicesim.fabrication.drawings.exporting import cutting_sheet
from dicesim.fabrication.kit.contents import RuleSheet, kit_of
from dicesim.fabrication.kit.laser_sheets import SHEET_NAME, check_machine, kit_sheets
from dicesim.fabrication.kit.packing import Size
from dicesim.fabrication.kit.pdf.document import PAPERS, write_pdf
from dicesim.fabrication.pieces import Piece, flat_pieces, launch_piece, pieces_of, zones_laid_out
from dicesim.model import Board
from dicesim.model.outlines import extremes_of, triangles


@dataclass(frozen=True)
class Export:
    """What was asked for. Making it checks that."""

    out: Path
    paper: str
    stock: float | None
    kerf: float | None
    bed: Size | None
    overwrite: bool

    def __post_init__(self) -> None:
        look_up("paper", self.paper, PAPERS)
        if self.kind not in (".svg", ".pdf", ".stl", ".glb"):
            fix = "End its name in .svg, .pdf, .stl or .glb."
            raise InputError(f"{self.out}: cannot tell what to export. {fix}")
        if self.stock is not None and self.kind not in (".svg", ".pdf"):
            raise InputError(f"{self.out}: a model is not cut from sheets. Leave out the stock.")
        for name, value in (("kerf", self.kerf), ("bed", self.bed)):
            if value is not None and self.kind != ".svg":
                raise InputError(f"{self.out}: only an .svg is cut by a machine. Leave out the {name}.")
        check_machine(self.kerf or 0, self.bed)
        check_output(self.out, self.overwrite)

    @property
    def kind(self) -> str:
        return self.out.suffix.lower()

    @property
    def is_a_kit(self) -> bool:
        return self.kind == ".pdf" or any(each is not None for each in (self.stock, self.kerf, self.bed))

    def write(self, name: str, boards: Sequence[Board], rules: RuleSheet | None = None) -> list[Path]:
        """Gives the files. Only a kit holds several boards."""
        if len(boards) > 1 and not self.is_a_kit:
            choices = ", ".join(f"{number} is {board.name}" for number, board in enumerate(boards, start=1))
            fix = "Give one as `board=`, or export the whole game as a kit: a .pdf, or an .svg with `stock=`."
            raise InputError(f"{name}: has several boards: {choices}. {fix}")
        if self.kind == ".svg" and self.is_a_kit:
            return self._write_sheets(kit_sheets(kit_of(name, boards, self.stock), self.kerf or 0, self.bed))
        with atomic(self.out, overwrite=self.overwrite) as scratch:
            if self.kind == ".pdf":
                paper = look_up("paper", self.paper, PAPERS)
                write_pdf(scratch, kit_of(name, boards, self.stock), rules, paper)
            elif self.kind == ".svg":
                scratch.write_bytes(cutting_sheet(boards[0], flat_pieces(boards[0])).encode())
            else:
                pieces = pieces_of(boards[0], with_artwork=self.kind == ".glb")
                pieces += map(launch_piece, zones_laid_out(boards[0]))
                scratch.write_bytes(stl(pieces) if self.kind == ".stl" else glb(pieces))
        return [self.out]

    def _write_sheets(self, sheets: dict[str, str]) -> list[Path]:
        """All or none. Together they replace the sheets of an earlier export, whatever its bed."""
        files = {self.out.with_stem(self.out.stem + name): text for name, text in sheets.items()}
        with writing(self.out):
            earlier = sorted(filter(self._is_a_sheet, self.out.parent.iterdir()))
        for path in (*files, *earlier):
            check_output(path, self.overwrite)
        with ExitStack() as written:
            for path, text in files.items():
                written.enter_context(atomic(path, overwrite=self.overwrite)).write_bytes(text.encode())
        for path in earlier:
            if path not in files:
                with writing(path):
                    path.unlink()
        return list(files)

    def _is_a_sheet(self, path: Path) -> bool:
        """One that was exported as `out`, and not a user's copy of that under another name."""
        if not (path.stem.startswith(self.out.stem) and path.suffix == self.out.suffix and path.is_file()):
            return False
        ending = printable(path.stem.removeprefix(self.out.stem))
        return f'{SHEET_NAME}="{ending}"'.encode() in path.read_bytes()


# --- A board as triangles: STL in millimetres with z up, and GLB in metres with y up, as each is expected.

# Print is given this much height for each layer of it, so that a viewer shows it.
_INK = 0.02 * MM
_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def stl(pieces: list[Piece]) -> bytes:
    """One shell for each solid piece. Print has no thickness, and is left out."""
    shells = [_shell(piece) for piece in pieces if not piece.part.printed]
    if not shells:
        raise InputError("the board is all print, which has no solid. Export it as .svg, .pdf or .glb.")
    return bytes(trimesh.exchange.stl.export_stl(trimesh.util.concatenate(shells)))


def glb(pieces: list[Piece]) -> bytes:
    scene, layers = trimesh.Scene(), dict[Piece, int]()
    for piece in pieces:
        if piece.part.printed:
            beneath = (n for other, n in layers.items() if other.on is piece.on and _overlap(other, piece))
            layers[piece] = 1 + max(beneath, default=0)
        mesh = _shell(piece, layers.get(piece, 0) * _INK).apply_scale(MM)
        for name, each in _painted(piece, mesh).items():
            scene.add_geometry(each.apply_transform(_Z_UP_TO_Y_UP), node_name=name, geom_name=name)
    return bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=False))


def _painted(piece: Piece, mesh: trimesh.Trimesh) -> dict[str, trimesh.Trimesh]:
    """By name. A top that has a picture is a mesh of its own."""
    material = partial(trimesh.visual.material.PBRMaterial, metallicFactor=0, roughnessFactor=0.9)
    color = [*np.power(piece.color, 2.2), 1.0]
    sides = {"doubleSided": True} if piece.part.mesh else {}
    plain = trimesh.visual.TextureVisuals(material=material(baseColorFactor=color, **sides))
    if not piece.artwork:
        mesh.visual = plain
        return {piece.name: mesh}
    is_top, bounds = mesh.face_normals[:, 2] > 1e-6, extremes_of(piece.outline)
    top, rest = (trimesh.Trimesh(mesh.vertices, mesh.faces[rows]) for rows in (is_top, ~is_top))
    picture = piece.artwork.within(piece.outline, piece.color)
    places = (top.vertices[:, :2] - bounds[0]) / np.ptp(bounds, axis=0)
    top.visual, rest.visual = trimesh.visual.TextureVisuals(places, material(baseColorTexture=picture)), plain
    return {piece.name: rest, f"{piece.name} (image)": top}


def _overlap(one: Piece, other: Piece) -> bool:
    return bool(one.outline.intersects(other.outline) and (one.outline & other.outline).area > MM**2)


def _shell(piece: Piece, lift: float = 0) -> trimesh.Trimesh:
    """In millimetres, since trimesh merges points by an absolute tolerance."""
    if given := piece.part.mesh:
        mesh = trimesh.Trimesh(given.vertices / MM, given.faces.copy(), process=False)
        trimesh.repair.fix_inversion(mesh)  # if it is closed, and inside out
        return mesh
    flat, faces = np.unique(triangles(piece.outline).reshape(-1, 2), axis=0, return_inverse=True)
    prism = trimesh.creation.extrude_triangulation(flat / MM, faces.reshape(-1, 3), height=1)
    corners = np.array(prism.vertices)
    top = piece.part.top.at(corners[:, :2] * MM) + lift
    corners[:, 2] = np.where(corners[:, 2] > 0.5, top, piece.part.base) / MM
    # Where a ramp comes down to nothing, its side has no area.
    mesh = trimesh.Trimesh(corners.round(6), prism.faces)
    mesh.update_faces(mesh.nondegenerate_faces(height=1e-9))
    return mesh
