"""What is drawn is what the physics and the reader say."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from dicesim import load_board
from dicesim.core.arrays import Rests
from dicesim.model import palette, read_board
from dicesim.model.dice import d6
from dicesim.model.zones import zones_of
from dicesim.viewer.cameras import aiming_shot, fixed_shot
from dicesim.viewer.gl.quality import BEST, LEVELS
from dicesim.viewer.playback.camera import Camera
from dicesim.viewer.playback.frame import Badge, Frame, Gauge, HeatMap, Label, PosedDie, heat_of
from tests.core.units import MM
from tests.viewer.overhangs import BRIDGE, bowl, mesh_board, tower

SIDE = 400
UPRIGHT = np.array([1.0, 0, 0, 0])
TWO_KINDS = "[die]\nsides = 6\nsize = 16\n[dice.king]\nsize = 32\n"
each_level = pytest.mark.parametrize("quality", LEVELS, ids=lambda level: level.name)


@pytest.fixture(scope="module")
def terraces():
    """One for all, as the renderer keeps what it has made for the last board."""
    return load_board(2, params={"first_step": 190, "plate": 100})


def colors_at(canvas, frame, *points, quality=BEST):
    """Red, green and blue from 0 to 1, at points in millimetres."""
    picture = np.asarray(canvas.paint(frame, quality)) / 255
    across, up = (frame.camera.project(np.array(points) * MM) * SIDE).astype(int).T
    return picture[SIDE - 1 - up, across]


def test_a_zone_is_drawn_where_it_is_and_arrives_in_its_turn(canvas, terraces):
    frame = Frame(terraces, fixed_shot("above", terraces, 1))
    expected = dict(zip((part.name for part in terraces.parts), palette.part_colors(terraces), strict=True))
    spots = {"terrace": (60, 195, 4), "ditch": (120, 195, 2), "field": (120, 185, 2)}
    for name, color in zip(spots, colors_at(canvas, frame, *spots.values()), strict=True):
        assert color == pytest.approx(expected[name], abs=0.08)
    # Neither the terrace nor its shadow is there yet.
    for color in colors_at(canvas, replace(frame, assembled=0.2), (60, 195, 2), (60, 188, 2)):
        assert color == pytest.approx(expected["field"], abs=0.08)


@pytest.mark.parametrize(
    ("zone", "inside", "edge"),
    [(("summit", 3), (-35, 250, 6), (-35, 217.5, 6)), (("ditch", 0), (140, 220, 2), (140, 191.5, 2))],
    ids=["summit", "trap"],
)
def test_a_lit_zone_is_brighter_in_its_own_hue_and_has_a_border(canvas, terraces, zone, inside, edge):
    frame, elsewhere = Frame(terraces, fixed_shot("above", terraces, 1)), (-100, 50, 2)
    dim, lit = (colors_at(canvas, replace(frame, lit=on), inside, edge, elsewhere) for on in ((), (zone,)))
    assert lit[0].sum() > 1.1 * dim[0].sum()
    assert lit[0] / lit[0].sum() == pytest.approx(dim[0] / dim[0].sum(), abs=0.01)
    assert lit[1] == pytest.approx(palette.rgb(palette.LIT_BORDER), abs=0.02)
    assert (lit[2] == dim[2]).all()


def test_a_step_shades_the_ground_before_it_and_not_its_own_top(canvas, terraces):
    frame = Frame(terraces, Camera((0.04, 0.19, 0), 0.15, math.radians(29), aspect=1))
    points = (30, 160, 2), (30, 188.5, 2), (30, 190, 3), (30, 198, 4), (30, 192, 4)
    field, foot, riser, terrace, brink = colors_at(canvas, frame, *points).sum(axis=1)
    assert riser < foot < 0.75 * field
    assert brink > 0.95 * terrace


@each_level
def test_a_die_casts_a_shadow_and_darkens_what_it_touches(canvas, terraces, quality):
    board, camera = replace(terraces, die=d6()), Camera((0.12, 0.04, 0), 0.15, math.pi / 2, aspect=1)
    away_from_lamp, toward_it, far_off = (132, 34, 2), (111, 44, 2), (95, 60, 2)

    def light_left(height):
        die = PosedDie("#ffffff", np.array([120, 40, height]) * MM, UPRIGHT)
        bare, shaded = (
            colors_at(canvas, Frame(board, camera, dice), away_from_lamp, toward_it, far_off, quality=quality)
            for dice in ((), (die,))
        )
        return shaded.sum(axis=1) / bare.sum(axis=1)

    cast, contact, clear = light_left(10)
    assert (cast < 0.75, contact < 0.9, clear) == (True, True, 1)
    assert (light_left(-40) == 1).all(), "a die below the table casts nothing on it"


@each_level
def test_each_die_has_the_size_and_the_shadow_of_its_own_kind(canvas, quality):
    board = read_board(f"format = 1\n{TWO_KINDS}")
    camera = Camera((0, 0, 0), 0.4, math.pi / 2, aspect=1)

    def darkened(*kinds):
        """The pixels of black dice and of their shadows, in the left half and in the right."""
        dice = tuple(
            PosedDie("#000000", np.array([x, 0, board.dice[kind].inradius]), UPRIGHT, kind)
            for x, kind in zip((-0.07, 0.05), kinds, strict=False)
        )
        picture = canvas.paint(Frame(board, camera, dice), quality)
        return np.asarray(picture.convert("L"), dtype=float).reshape(SIDE, 2, -1)

    left = darkened(1, 0) / darkened()
    body, shadow = ((left > low) & (left < high) for low, high in ((-1, 0.45), (0.5, 0.8)))
    for pixels in (body, shadow):
        large, small = pixels.sum(axis=(0, 2))
        assert 3 < large / small < 5


def test_every_launch_zone_is_drawn_turned_and_lettered_for_its_thrower(canvas):
    board = read_board(
        "format = 1\n[table]\nsize = [1200, 1200]\nat = [900, 0]\n"
        '[launch]\nat = [900, -300]\nsize = [200, 80]\nthickness = 0\nlabel = "Fig"\n'
        '[launches.far]\nat = [1000, 300]\nrotate = 150\nlabel = "Fig"\n'
        '[[parts]]\nname = "mat"\nrect = [800, 900]\nat = [900, 0]\nthickness = 0\ncolor = "black"\n'
    )

    def from_its_seat(zone):
        camera = Camera((*zone.outline.centroid.coords[0], 0), 0.4, math.pi / 2, -zone.angle, aspect=1)
        return np.asarray(canvas.paint(Frame(board, camera)).convert("L"), dtype=float)

    near, far = map(from_its_seat, board.launch_zones)
    assert (near > 60).mean() == pytest.approx(
        200 * 80 / (2 * 400 * math.tan(math.radians(16))) ** 2, rel=0.05
    )
    assert np.corrcoef(near.ravel(), far.ravel())[0, 1] > 0.99
    letters = (each[160:240, 100:300].ravel() for each in (near, far, far[::-1, ::-1]))
    upright, upside_down = np.corrcoef(list(letters))[0, 1:]
    assert (upright > 0.98, upside_down < 0.7) == (True, True)


def test_a_bare_table_with_no_launch_zone_is_drawn(canvas):
    board = read_board("format = 1\n[launch]\nstyles = []\n")
    camera = Camera((*board.table.outline.centroid.coords[0], 0), 0.5, math.pi / 2, aspect=1)
    assert (np.diff(np.asarray(canvas.paint(Frame(board, camera)), dtype=int)) < 0).all(), "it is all oak"


def test_badges_with_only_a_face_leave_a_crowd_of_dice_in_view(canvas):
    board, places = read_board(f"format = 1\n{TWO_KINDS}"), np.indices((7, 6, 1)).reshape(3, -1).T
    dice = tuple(PosedDie("#1346c4", 0.02 * (place - (3, 2.5, -0.4)), UPRIGHT) for place in places)
    frame = Frame(board, Camera((0, 0, 0), 0.6, math.pi / 2, aspect=1), dice)
    badges = tuple(Badge(index, "X", "") for index in range(len(dice)))
    bare, badged = (
        np.asarray(canvas.paint(each, LEVELS[-1])) for each in (frame, replace(frame, badges=badges))
    )
    changed = (bare != badged).any(axis=2)
    assert changed.sum() > 2000
    assert not changed[150:250, 140:260].any()


def _what_it_adds(canvas, frame, **more):
    """The rows and the columns of the pixels that change."""
    plain, changed = (np.asarray(canvas.paint(each), int) for each in (frame, replace(frame, **more)))
    return np.nonzero(np.abs(plain - changed).max(axis=2) > 40)


def test_while_a_person_aims_the_board_is_large_and_no_badge_hides_it(canvas):
    board = load_board(1)
    corners = np.array([(-170, 0, 2), (170, 0, 2), (170, 320, 2)]) * MM
    assert np.ptp(aiming_shot("follow", board, 16 / 9).project(corners)[:, 0]) > 0.4
    dice = tuple(PosedDie("red", np.array([x, 125, 13]) * MM, UPRIGHT) for x in (-40, 0, 40))
    frame = Frame(board, aiming_shot("follow", board, 1), dice, gauge=Gauge((0, 0, 0), (0, 0, 0), 0, 0, ""))
    badges = tuple(Badge(index, "12", "+36") for index in range(3))
    near, _, far = SIDE * (1 - frame.camera.project(corners)[:, 1])
    rows, _ = _what_it_adds(canvas, frame, badges=badges)
    assert np.mean((far < rows) & (rows < near)) < 0.3, "only their lines cross it"


def test_a_label_keeps_clear_of_the_buttons(canvas):
    board = load_board(1)
    camera = fixed_shot("above", board, 1)
    die = PosedDie("red", np.array([*camera.pick((0.5, 0.03), 0), 0.01]), UPRIGHT)
    frame = Frame(board, camera, (die,), label=Label(0, "missed"))
    asking = replace(frame, buttons=("Yes", "No", "Perhaps", "Never", "Later"))
    buttons, _ = _what_it_adds(canvas, replace(asking, label=None), buttons=())
    label, _ = _what_it_adds(canvas, asking, label=None)
    assert label.max() <= buttons.min()


def test_a_heat_map_keeps_the_outline_of_a_zone(canvas):
    board = load_board(1)
    heat = HeatMap(Image.new("RGBA", (2, 2), (255, 200, 60, 255)), (-1, -1, 1, 1), 0.01)
    frame = Frame(board, Camera((0.055, 0.125, 0), 0.1, math.pi / 2, aspect=1), heat=heat)
    inside, edge, outside = colors_at(canvas, frame, (51, 125, 2), (55, 125, 2), (59, 125, 2)).sum(axis=1)
    assert edge < min(inside, outside) / 2


def test_a_die_in_the_shadow_of_a_wall_is_dimmer(canvas, terraces):
    def brightness(y):
        die = PosedDie("#ffffff", np.array([120, y, 11]) * MM, UPRIGHT)
        frame = Frame(terraces, Camera(tuple(die.position), 0.03, math.pi / 2, aspect=1), (die,))
        return np.median(canvas.paint(frame).convert("L"))

    assert brightness(307) < 0.9 * brightness(270)


def test_without_multisampling_edges_are_still_smooth(canvas, terraces):
    """The pixels along a sloping edge take shades between those of its two sides."""
    die = PosedDie("#000000", np.array([0.12, 0.1, 0.2]), UPRIGHT)
    for target, dice in (((0.13, 0.19, 0.002), ()), ((0.129, 0.1, 0.2), (die,))):
        frame = Frame(terraces, Camera(target, 0.04, math.pi / 2, yaw=0.3, aspect=1), dice)
        low, best = (np.asarray(canvas.paint(frame, level).convert("L")) for level in (LEVELS[-1], BEST))
        # No pixel jumps from one side's shade to the other's where multisampling finds it half covered.
        is_split = (
            np.abs(best - (ndimage.maximum_filter(best, 3) / 2 + ndimage.minimum_filter(best, 3) / 2)) < 15
        )
        is_split &= ndimage.morphological_gradient(best, 3) > 140
        assert is_split.sum() > 50
        assert np.median(np.abs(low.astype(int) - best)[is_split]) < 30


@pytest.mark.parametrize("distance", [0.06, 1.5])
def test_a_low_camera_sees_a_room_all_around(canvas, terraces, distance):
    for yaw in (0, 2, 4):
        frame = Frame(terraces, Camera((0, -0.3, 0), distance, math.radians(4), yaw, aspect=1))
        picture = np.asarray(canvas.paint(frame, LEVELS[-1])) / 255
        assert np.isclose(picture, palette.rgb(palette.ROOM), atol=0.002).all(axis=2).mean() < 0.001


def test_every_players_die_stands_out_on_the_launch_zone():
    zone = np.array(palette.rgb(palette.LAUNCH_ZONE))
    assert min(np.linalg.norm(palette.rgb(color) - zone) for color in palette.PLAYER_COLORS.values()) > 0.5


@pytest.mark.parametrize("number", [1, 2, 3])
def test_zones_can_be_told_apart_by_lightness_alone(number):
    board = load_board(number)
    color_of = palette.part_colors(board)
    lightness = {
        zone.multiplier: palette.luminance(color_of[zone.part]) ** (1 / 3) for zone in zones_of(board)
    }
    assert np.diff(sorted(lightness.values())).min() > 0.09


def green_die(*place):
    return (PosedDie("#00ff00", np.array(place) * MM, UPRIGHT),)


def greenness(canvas, frame):
    """Around its die, from 0 to 1."""
    points = frame.dice[0].position / MM + np.random.default_rng(1).uniform(-4, 4, (30, 3))
    red, green, blue = colors_at(canvas, frame, *points).T
    return np.median(green - np.maximum(red, blue))


def test_a_bridge_is_open_beneath_and_a_die_there_shows_through_it(canvas):
    board = read_board(BRIDGE)
    low = Frame(board, Camera((0, 0.15, 0.01), 0.5, math.radians(8), aspect=1), green_die(0, 150, 12))
    above = replace(low, camera=fixed_shot("above", board, 1))
    assert greenness(canvas, low) > 0.4
    assert greenness(canvas, replace(above, sees_inside=True)) > greenness(canvas, above) + 0.4
    shaded, lit = colors_at(canvas, replace(low, dice=()), (40, 130, 2), (40, 30, 2)).sum(axis=1)
    assert 0.6 < shaded / lit < 0.9


def test_a_slope_is_bordered_and_heat_stays_on_its_own_level(canvas):
    board = read_board(BRIDGE)
    frame = Frame(board, Camera((0, 0.15, 0), 0.6, math.radians(35), aspect=1))
    lit = Frame(board, fixed_shot("above", board, 1), lit=(("slope", 3),))
    assert colors_at(canvas, lit, (49, 250, 37))[0] == pytest.approx(
        palette.rgb(palette.LIT_BORDER), abs=0.03
    )

    def warmed(height):
        rests = replace(Rests.none(), position=np.array([(0, 0.125, height)]), status=np.zeros(1, int))
        hot = colors_at(canvas, replace(frame, heat=heat_of(board, rests)), (0, 125, 2), (0, 125, 42))
        return (np.abs(hot - colors_at(canvas, frame, (0, 125, 2), (0, 125, 42))).max(axis=1) > 0.25).tolist()

    assert (warmed(0.01), warmed(0.05)) == ([True, False], [False, True])


def test_the_near_wall_of_a_tower_is_glass_from_any_side(canvas, tmp_path):
    board = mesh_board(tmp_path, tower())
    for yaw in 0, 2:
        frame = Frame(board, Camera((0, 0.15, 0.1), 0.6, 0.2, yaw, aspect=1), green_die(0, 150, 150))
        assert greenness(canvas, frame) < 0.05
        assert greenness(canvas, replace(frame, sees_inside=True)) > 0.5
        opened = replace(frame, dice=(), sees_inside=True)
        shelf, far_wall = colors_at(canvas, opened, (0, 138, 100), (0, 150, 150))
        assert shelf.sum() > 1.15 * far_wall.sum()


def test_a_bowl_is_solid_and_smooth_whichever_way_its_triangles_face(canvas, tmp_path):
    board = mesh_board(tmp_path, bowl())
    frame = Frame(board, fixed_shot("above", board, 1), sees_inside=True)
    ring = [(50 * math.cos(turn), 150 + 50 * math.sin(turn), 12.4) for turn in np.linspace(0, math.tau, 200)]
    shades = colors_at(canvas, frame, *ring).mean(axis=1)
    assert np.abs(np.diff(shades)).max() < 0.008 < 0.1 < np.ptp(shades)
    red, _, blue = colors_at(canvas, replace(frame, lit=(("part", 1),)), (95, 150, 40))[0]
    assert red > 3 * blue
    behind_its_side = Camera((0, 0.15, 0.01), 0.5, 0.1, aspect=1)
    assert greenness(canvas, replace(frame, camera=behind_its_side, dice=green_die(0, 150, 12))) < 0.05
