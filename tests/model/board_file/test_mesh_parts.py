"""Parts that are read from mesh files, and parts that are raised."""

import numpy as np
import pytest
import trimesh

import dicesim
from dicesim import load_board
from dicesim.model.meshes import Mesh, crossings, face_tree, relief_of, ridges_of
from tests.core.units import MM
from tests.model.loading import stored_copy

WEDGE = trimesh.convex.convex_hull(
    [(0, 0, 0), (60, 0, 0), (0, 40, 0), (60, 40, 0), (0, 40, 20), (60, 40, 20)]
)


@pytest.fixture
def board_of(tmp_path):
    def load(keys="", triangles=WEDGE.triangles, name="part.stl", more=""):
        corners = np.reshape(triangles, (-1, 3))
        trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False).export(
            tmp_path / name
        )
        entry = f'[[parts]]\nname = "it"\nmesh = "{name}"\nat = [0, 20]\nmultiplier = 1\n{keys}\n'
        (tmp_path / "board.toml").write_text(f"format = 1\n{entry}{more}")
        return load_board(tmp_path / "board.toml")

    return load


def corners_mm(board):
    return np.unique((board.parts[0].mesh.vertices / MM).round(1) + 0.0, axis=0).tolist()


@pytest.mark.parametrize(
    ("keys", "triangles", "name"),
    [
        ("", WEDGE.triangles - (500, -80, 33), "part.obj"),
        ("", WEDGE.triangles[:, ::-1], "part.ply"),
        ("", WEDGE.triangles[1:], "PART.STL"),
        ("", np.vstack([WEDGE.triangles, WEDGE.triangles[:, ::-1], np.zeros((1, 3, 3))]), "part.stl"),
        ("scale = 25.4", WEDGE.triangles / 25.4, "part.stl"),
        ("scale = 1000", WEDGE.triangles / 1000, "part.off"),
        ("scale = [2, 4, 0.5]", WEDGE.triangles / (2, 4, 0.5), "part.stl"),
        ('up = "Y"', WEDGE.triangles[..., [0, 2, 1]] * (1, 1, -1), "part.stl"),
        ('up = "-z"', WEDGE.triangles * (1, -1, -1), "part.stl"),
        ("", WEDGE.triangles[..., [0, 2, 1]] * (1, 1, -1) / 1000, "part.glb"),
    ],
)
def test_a_mesh_is_the_same_part_however_it_was_saved(board_of, keys, triangles, name):
    assert (
        corners_mm(board_of(keys, triangles, name)) == np.unique(WEDGE.vertices - (30, 0, 0), axis=0).tolist()
    )


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_standing_a_mesh_up_never_mirrors_it(board_of, up):
    mesh = board_of(f'up = "{up}"').parts[0].mesh
    assert trimesh.Trimesh(mesh.vertices / MM, mesh.faces).volume == pytest.approx(WEDGE.volume)


@pytest.mark.parametrize(
    ("keys", "triangles", "message"),
    [
        (
            "",
            WEDGE.triangles / 1000,
            r"line 4.*0.06 by 0.04 by 0.02 mm.*too small.*scale = 1000 if its file is in m",
        ),
        ("", WEDGE.triangles / 25.4, "scale = 25.4 if its file is in in"),
        ("", WEDGE.triangles * 1000, "too large.*0.0025 makes it 150 mm long"),
        ("", np.zeros((2, 3, 3)), "no triangle with any area"),
        ("", WEDGE.triangles * (1, 1, np.nan), "not a number"),
        ("thickness = 3", WEDGE.triangles, "thickness: a mesh has its own shape"),
        ("radius = 3", WEDGE.triangles, "both radius and mesh"),
        ('up = "w"', WEDGE.triangles, "up: .*axis"),
        ("scale = [1, 2, 3, 4]", WEDGE.triangles, r"\[x, y, z\]"),
        ('z = 4\non = "it"', WEDGE.triangles, "Keep either z or on"),
        ("z = -4", WEDGE.triangles, "z: it is out of range"),
        (
            '[[parts]]\nname = "ink"\nradius = 4\nthickness = 0\non = "it"',
            WEDGE.triangles,
            "printed on a mesh",
        ),
        ('[[parts]]\nname = "ink"\nradius = 4\nthickness = 0\nz = 9', WEDGE.triangles, "print cannot hang"),
    ],
)
def test_what_is_wrong_is_said_with_its_fix(board_of, keys, triangles, message):
    with pytest.raises(dicesim.InputError, match=message):
        board_of(keys, triangles)


def test_a_download_that_was_cut_short_is_called_that(board_of, tmp_path):
    board_of()
    (tmp_path / "part.stl").write_bytes((tmp_path / "part.stl").read_bytes()[:300])
    with pytest.raises(dicesim.InputError, match="cut short, at 300 of 484 bytes"):
        load_board(tmp_path / "board.toml")


def test_a_small_mesh_is_doubted_until_it_has_a_scale(board_of):
    with pytest.warns(dicesim.DicesimWarning, match="only 15 by 10 by 5 mm.*scale = 10 if its file is in cm"):
        board_of("", WEDGE.triangles / 4)
    assert board_of("scale = 1", WEDGE.triangles / 4).parts[0].highest == pytest.approx(5 * MM)


def test_what_is_on_a_mesh_or_on_a_raised_part_is_raised_too(board_of):
    lid = '[[parts]]\nname = "lid"\nrect = [60, 40]\nat = [0, 20]\nthickness = 2\non = "it"'
    board = board_of("z = 10", more=lid)
    assert [(round(part.base / MM), part.is_raised) for part in board.parts] == [(10, True), (30, True)]
    assert {fault.kind for fault in dicesim.check_board(board)} == {"unattached"}
    assert dicesim.check_board(load_board(board, {"parts.it.z": 0})) == []
    assert load_board(board, {"parts.lid.z": 50}).parts[1].base == pytest.approx(50 * MM)


def test_a_stored_board_has_its_mesh_and_opens_no_file(board_of, tmp_path):
    board = board_of("rotate = 30\nscale = 1.7", WEDGE.triangles * 1.2345678912)
    (tmp_path / "part.stl").unlink()
    assert stored_copy(board) == board
    assert load_board(board, {"parts.it.multiplier": 2}).parts[0].mesh == board.parts[0].mesh
    with pytest.raises(dicesim.InputError, match=r"is damaged at .*part_meshes"):
        stored_copy(board, part_meshes=lambda meshes: {"it": meshes["it"][:-40]})
    with pytest.raises(dicesim.InputError, match="triangles are missing"):
        stored_copy(board, part_meshes={})


def test_a_board_names_no_mesh_outside_its_folder(board_of, tmp_path):
    board_of()
    (tmp_path / "inner").mkdir()
    (path := tmp_path / "inner/board.toml").write_text(
        (tmp_path / "board.toml").read_text().replace('"part', '"../part')
    )
    with pytest.raises(dicesim.InputError, match=r"line 4.*outside"):
        load_board(path)
    assert load_board(path, {"parts.it.mesh": str(tmp_path / "part.stl")}).parts[0].mesh


def test_flat_seams_are_no_ridges_and_the_relief_is_the_highest_point():
    mesh = Mesh.of(WEDGE.subdivide().triangles * MM)
    assert len(ridges_of(mesh).ends) == 2 * 9
    places = np.array([(30, 20), (30, 45), (90, 20)]) * MM
    assert relief_of(mesh).at(places) == pytest.approx([10 * MM, -np.inf, -np.inf], abs=0.6 * MM)
    assert relief_of(mesh, 8 * MM).at(places) == pytest.approx([14 * MM, 20 * MM, -np.inf], abs=0.6 * MM)


def test_the_tree_misses_nothing_that_a_search_of_every_triangle_finds():
    random = np.random.default_rng(1)
    mesh = Mesh.of(random.uniform(-1, 1, (700, 1, 3)) + random.normal(0, 0.08, (700, 3, 3)))
    points, ways = random.uniform(-1, 1, (2, 40, 3))
    rows, faces = np.mgrid[:40, :700].reshape(2, -1)
    apart = trimesh.triangles.closest_point(mesh.triangles[faces], points[rows]) - points[rows]
    near, found = (
        np.linalg.norm(apart, axis=1) < 0.2,
        set(zip(*face_tree(mesh).near(points, 0.2), strict=True)),
    )
    assert set(zip(rows[near], faces[near], strict=True)) <= found
    assert len(found) < 2 * near.sum()
    first, second, third = mesh.triangles[faces].swapaxes(0, 1)
    system = np.stack([first - second, first - third, ways[rows]], axis=2)
    u, v, share = np.linalg.solve(system, (first - points[rows])[..., None])[..., 0].T
    through = (u > 0) & (v > 0) & (u + v < 1) & (share > 0) & (share < 1)
    assert through.sum() > 5
    assert sorted(zip(*crossings(mesh, points, ways)[:2], strict=True)) == list(
        zip(rows[through], faces[through], strict=True)
    )
