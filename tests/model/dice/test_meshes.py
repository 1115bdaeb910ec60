"""Dice from mesh files, and the [die] table."""

import numpy as np
import pytest
import trimesh

from dicesim import InputError, load_board
from dicesim.model.dice import d4, d10, d12, d20
from dicesim.model.dice.convex import convex_shape, hull_of
from dicesim.model.dice.meshes import measure, read_mesh
from tests.core.units import MM
from tests.model.loading import board_from
from tests.scenes import ODD_SHAPES, mesh_die, prism

CUBE = trimesh.creation.box((16, 16, 16))
MIXED_PLY = (
    b"ply\nformat binary_little_endian 1.0\nelement vertex 5\nproperty float x\nproperty float y\n"
    b"property float z\nelement face 2\nproperty list uchar uchar vertex_indices\nend_header\n"
) + bytes([*[0] * 60, 4, 0, 1, 2, 3, 3, 0, 1, 4])


def hull(corners):
    return trimesh.convex.convex_hull(np.array(corners, dtype=float))


def die_of(tmp_path, mesh, keys=""):
    mesh.export(tmp_path / "odd.stl")
    (tmp_path / "board.toml").write_text(f'format = 1\n[die]\nmesh = "odd.stl"\n{keys}')
    return load_board(tmp_path / "board.toml").die


@pytest.mark.parametrize("kind", ["stl", "obj", "ply", "off", "glb"])
def test_only_the_true_corners_are_kept(tmp_path, kind):
    turned = CUBE.subdivide().subdivide().apply_transform(trimesh.transformations.euler_matrix(1, 2, 3))
    turned.export(tmp_path / f"cube.{kind}")
    corners = read_mesh(tmp_path / f"cube.{kind}", 1)
    assert np.linalg.norm(corners, axis=1) == pytest.approx([8 * 3**0.5] * 8)


@pytest.mark.parametrize(
    "standard", [d4(18 * MM, 0), d10(18 * MM, 0), d20(18 * MM, 0)], ids=["4", "10", "20"]
)
def test_a_standard_solid_with_rounded_figures_gives_the_standard_die(tmp_path, standard):
    turn = trimesh.transformations.euler_matrix(3, 1, 2)[:3, :3]
    die = die_of(tmp_path, hull((standard.core @ turn / MM + 40).round(3)), "edge_radius = 0")
    assert (die.sides, die.blank_faces, die.reads_down) == (standard.sides, 0, standard.reads_down)
    assert die.depths == pytest.approx(standard.depths, rel=1e-3)
    assert sorted(die.inertia) == pytest.approx(sorted(standard.inertia), rel=2e-3)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("tabs.obj", CUBE.export(file_type="obj").replace(" ", "\t").replace("\n", "\r\n  ").encode()),
        ("windows.obj", ("o Würfel\n" + CUBE.export(file_type="obj")).encode("cp1252")),
        ("padded.stl", CUBE.export(file_type="stl") + bytes(2)),
        ("metres.glb", CUBE.copy().apply_scale(MM).export(file_type="glb")),
        ("embedded.gltf", trimesh.exchange.gltf.export_gltf(CUBE, embed_buffers=True)["model.gltf"]),
    ],
)
def test_a_file_is_read_as_other_programs_write_it(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert np.abs(read_mesh(tmp_path / name, MM)) == pytest.approx(np.full((8, 3), 8 * MM))


def test_a_gltf_file_has_its_buffers_beside_it_and_its_parts_where_its_scene_puts_them(tmp_path):
    scene, half = trimesh.Scene(), trimesh.creation.box((2, 2, 1)).apply_translation((0, 0, 0.4))
    for way in (1, -1):
        scene.add_geometry(half.copy(), transform=np.diag([8, 8, 10 * way, 1.0]))
    for name, data in trimesh.exchange.gltf.export_gltf(scene).items():
        (tmp_path / name).write_bytes(data)
    assert read_mesh(tmp_path / "model.gltf", MM).volume_m3 == pytest.approx(16 * 16 * 18 * MM**3)
    for buffer in tmp_path.glob("*.bin"):
        buffer.write_bytes(b"")
    with pytest.raises(InputError, match="has no triangles"):  # what was read before is not used again
        read_mesh(tmp_path / "model.gltf", MM)


def test_faces_are_numbered_from_the_bottom_of_the_file_up():
    die = mesh_die(CUBE.vertices)
    assert die.normals.tolist() == [[0, 0, -1], [0, -1, 0], [-1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert die.ups.tolist() == die.normals.tolist()


def test_the_order_of_the_corners_changes_nothing():
    corners = ODD_SHAPES["chisel"]
    assert mesh_die(corners) == mesh_die(np.vstack([corners[::-1], corners[:3]]))


def test_a_face_that_the_die_falls_off_has_no_number():
    shape, die = convex_shape(ODD_SHAPES["chisel"] * MM), mesh_die(ODD_SHAPES["chisel"])
    assert shape.normals[shape.sides :] == pytest.approx(np.array([[0, 0, -1]]))
    assert (die.sides, die.values, die.reads_down) == (5, (1, 2, 3, 4, 5), True)


def test_an_uneven_die_is_centred_and_turned_to_its_principal_axes_without_being_mirrored():
    corners = ODD_SHAPES["skew tetrahedron"]
    die, solid = mesh_die(corners, 0), hull(corners)
    moments = solid.principal_inertia_components / solid.volume * MM**2
    assert sorted(np.divide(die.inertia, die.mass)) == pytest.approx(sorted(moments))
    assert np.abs(die.mesh().center_mass).max() < 1e-6 * MM
    assert np.linalg.det(die.normals[:3]) == pytest.approx(
        np.linalg.det(convex_shape(corners * MM).normals[:3])
    )


def test_a_size_scales_a_mesh_of_any_units(tmp_path):
    die = die_of(tmp_path, trimesh.creation.box((1e-3, 2e-3, 3e-3)), "size = 10\nfaces = [0, 0, -1, 1, 2, 9]")
    assert (die.depths / MM, die.values) == (pytest.approx([15, 10, 5, 5, 10, 15]), (0, 0, -1, 1, 2, 9))


@pytest.mark.parametrize(
    ("mesh", "keys", "words"),
    [
        (CUBE + CUBE.copy().apply_translation((30, 0, 0)), "", "holds 2 separate solids"),
        (
            CUBE.difference(trimesh.creation.box((14, 14, 16)).apply_translation((0, 0, 1))),
            "",
            "mostly hollow",
        ),
        (hull(prism(64, 12, 0.5)), "", "48 times as long as it is high"),
        (CUBE.copy().apply_scale((1, 1, 1e-6)), "", "is flat"),
        (trimesh.creation.icosphere(2, 9), "", "is not a die: it is round"),
        (CUBE.copy().apply_scale(1e-3), "", "0.016 mm high.*Check its units.*die.size"),
        (CUBE.copy().apply_scale(25.4), "", "406 mm high.*Check its units"),
        (hull(prism(4, 5, 70)), "", "10 times as long as it is high"),
        (CUBE, "faces = [1, 2]", "6 faces that it can lie on, and this lists 2"),
        (CUBE, "sides = 6", "either sides or mesh"),
        (CUBE, "edge_radius = 5", "edge_radius.*rounds"),
    ],
)
def test_an_unfit_mesh_gets_a_clear_message(tmp_path, mesh, keys, words):
    with pytest.raises(InputError, match=words):
        die_of(tmp_path, mesh, keys)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.stl", None, "cannot be read"),
        ("a.stl", b"", "no triangles"),
        ("a.stl", CUBE.export(file_type="stl")[:200], "cut short"),
        ("a.ply", b"ply\n\xff\xfe", "no triangles"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n", "no triangles"),
        ("a.obj", b"v 0 0 nan\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\n", "not a usable number"),
        ("a.ply", MIXED_PLY, "different numbers of corners"),
        ("a.gltf", b'{"extensionsRequired": ["KHR_draco_mesh_compression"]}', "without compression"),
        ("a.gltf", b'{"buffers": [{"uri": "%2E%2E/a.bin"}]}', "leads outside"),
        ("a.gltf", b'{"buffers": [{"uri": "a.bin"}]}', "a.bin: cannot be read"),
        ("a.gltf", b"[]", "no triangles"),
        ("a.blend", b"BLENDER", "one of: .stl"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, data, words):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        load_board(1, {"die.mesh": tmp_path / name})


def test_the_table_gives_sides_values_and_a_density():
    text = 'format = 1\n[params]\ntop = 7\n[die]\nsides = 4\ndensity = 7.8\nfaces = [0, -2, 1, "top"]'
    die = board_from(text).die
    assert (die.values, die.mass) == ((0, -2, 1, 7), pytest.approx(d4().mass * 7800 / 1190))
    assert board_from("format = 1").die == d12(0.018)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("sides = 7", "Use one of 4, 6, 8, 10, 12, 20"),
        ("faces = [1, 2, 3]", "12 faces, and this lists 3"),
        ("faces = 6", "not a list"),
        ("sides = 4\nfaces = [1, 2, 3, 4.5]", "not a whole number"),
        ("sides = 4\nfaces = [1, 2, 3, 1001]", "-1000 to 1000"),
        ("density = 1190", "looks like kg/m³. Give it in g/cm³: 1.19"),
        ("density = 0.0078", "looks like g/mm³. Give it in g/cm³: 7.8"),
        ("density = 0", "out of range"),
    ],
)
def test_a_faulty_table_gets_its_fix(keys, words):
    with pytest.raises(InputError, match=words):
        board_from(f"format = 1\n[die]\n{keys}")


def test_a_sharp_solid_keeps_even_its_small_faces():
    random = np.random.default_rng(1)
    clouds = [random.normal(0, 8, (count, 3)) for count in range(5, 35)]
    clipped = CUBE.intersection(hull([(40, 0, -20), (0, 40, -20), (-30, -30, 80), (-90, -90, -90)]))
    for corners in (*clouds, clipped.vertices, prism(5, 12, 5), ODD_SHAPES["rod"], ODD_SHAPES["cone"]):
        assert np.array_equal(measure(hull(corners).triangles, 1), hull_of(hull(corners).vertices).corners)
