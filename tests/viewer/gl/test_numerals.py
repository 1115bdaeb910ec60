"""Each die is drawn with the value that the reader reports."""

import math
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw
from scipy import ndimage

from dicesim.core import rotations
from dicesim.core.units import MM
from dicesim.model.dice import d4, d6, d8, d10, d12, d20, face_up, read_faces
from dicesim.model.dice.convex import convex_die, convex_shape
from dicesim.viewer.cameras import CAMERAS, fixed_shot, shot
from dicesim.viewer.gl.cards import Card, scoreboard
from dicesim.viewer.gl.surfaces import open_canvas
from dicesim.viewer.gl.textures import font, is_underlined
from dicesim.viewer.playback.camera import FIELD_OF_VIEW, Camera
from dicesim.viewer.playback.frame import Frame, PosedDie, Scoreboard, Standing
from tests.scenes import table

SIDE, TURNS = 112, 120
BRICK = convex_die(
    convex_shape(np.array([(x, y, z) for x in (0, 14) for y in (0, 17) for z in (0, 21)]) * MM), 0.5 * MM
)


@pytest.fixture(scope="module")
def canvas(dense_screen):
    import pyglet

    # The window's tests share this process, so pyglet must not be set to run without a display.
    pyglet.options.shadow_window, pyglet.options.dpi_scaling = False, "stretch"
    import pyglet.gl

    with closing(open_canvas((SIDE, SIDE))) as opened:
        yield opened


def in_rings(ink):
    """(rings, turns), about the ink's middle and scaled to its spread, to leave only shape and turn."""
    ink = ndimage.gaussian_filter(np.asarray(ink, dtype=float), 1)
    centre = np.array(ndimage.center_of_mass(ink))[:, None, None]
    spread = math.sqrt(np.sum(ink * np.sum((np.indices(ink.shape) - centre) ** 2, axis=0)) / ink.sum())
    radius, angle = np.linspace(0.05, 2.2, 24)[:, None], np.arange(TURNS) * math.tau / TURNS
    places = centre + spread * radius * np.array([np.sin(angle), np.cos(angle)])[:, None]
    rings = ndimage.map_coordinates(ink, places, order=1) * np.sqrt(radius)
    return rings / np.linalg.norm(rings)


@cache
def written(value, mirrored):
    """Drawn afresh, not taken from the product's sheet."""
    image = Image.new("L", (120, 120))
    ImageDraw.Draw(image).text((60, 70), str(value), 255, font(50), anchor="ms")
    if abs(value) in (6, 9):
        half = font(50).getlength(str(value)) / 2 - 3
        ImageDraw.Draw(image).rectangle((60 - half, 75, 60 + half, 80), 255)
    return in_rings(np.asarray(image)[:, :: -1 if mirrored else 1])


def read(ink, values):
    """The likeliest of `values`, whether it is mirrored, and by how many degrees it is turned."""
    candidates = [(value, mirrored) for value in sorted(set(values)) for mirrored in (False, True)]
    spectra = np.fft.rfft([written(*each) for each in candidates]).conj() * np.fft.rfft(in_rings(ink))
    likeness = np.fft.irfft(spectra.sum(axis=1))
    best, turn = np.unravel_index(likeness.argmax(), likeness.shape)
    assert likeness.max() > 0.9
    value, mirrored = candidates[best]
    return value, mirrored and value not in (0, 8), math.remainder(turn * 360 / TURNS, 360)


def ink_seen(canvas, board, orientation, target, width, pitch=math.pi / 2, yaw=0):
    """In a circle of this width, about a target that is measured from the die's centre."""
    centre = np.array([0, -0.25, 0.05])
    distance = width / 2 / math.tan(FIELD_OF_VIEW / 2)
    camera = Camera(tuple(centre + target), distance, pitch, yaw, aspect=1)
    picture = canvas.paint(Frame(board, camera, (PosedDie("#000000", centre, orientation),)))
    return (np.asarray(picture.convert("L")) > 110) & (
        np.hypot(*np.indices((SIDE, SIDE)) - SIDE / 2) < SIDE / 2
    )


def lying_on_each_face(die):
    orientations = face_up(die, np.arange(1, die.sides + 1), np.arange(die.sides) * 0.7)
    return zip(orientations, read_faces(die, orientations)[0], strict=True)


@pytest.mark.parametrize(
    "die",
    [
        d8(),
        d10(),
        d12(),
        d20(),
        replace(d6(), given_values=(0, -2, 25, 6, -6, 100)),
        replace(BRICK, given_values=(7, 7, -1, 9, 12, 3)),
    ],
    ids=["d8", "d10", "d12", "d20", "values", "mesh"],
)
def test_the_top_face_shows_its_value_unmirrored(canvas, die):
    board = replace(table(), die=die)
    for orientation, face in lying_on_each_face(die):
        corners = die.core @ rotations.matrices(orientation).T
        top = corners[corners[:, 2] > corners[:, 2].max() - 1e-6]
        circle = shapely.maximum_inscribed_circle(shapely.multipoints(top[:, :2]).convex_hull, 1e-5)
        middle = np.array([*circle.coords[0], top[0, 2] + die.edge_radius])
        middle[:2] *= die.sides != 6  # a rectangle has many such circles
        ink = ink_seen(canvas, board, orientation, middle, 1.94 * circle.length)
        assert read(ink, die.values)[:2] == (die.values[face - 1], False)


def test_an_ordinary_d6_has_as_many_pips_as_its_value(canvas):
    board = replace(table(), die=d6())
    for orientation, face in lying_on_each_face(d6()):
        ink = ink_seen(canvas, board, orientation, np.array([0, 0, 8 * MM]), 15 * MM)
        assert (
            ndimage.label(ndimage.binary_opening(ink, iterations=2))[1] == face
        )  # without the edges' glints


@pytest.mark.parametrize("die", [d4(), replace(d4(), given_values=(-1, 6, 9, 12))], ids=["plain", "values"])
def test_a_d4_shows_its_value_upright_at_the_top_of_each_side(canvas, die):
    board = replace(table(), die=die)
    for orientation, face in lying_on_each_face(die):
        turn = rotations.matrices(orientation)
        tip = max(die.core @ turn.T, key=lambda corner: corner[2])
        for normal in np.delete(die.normals, face - 1, axis=0) @ turn.T:
            middle = normal * (die.depths[0] - die.edge_radius)
            target = normal * die.depths[0] + 0.32 * (tip - middle)
            view = math.asin(normal[2]), math.atan2(-normal[0], -normal[1])
            value, mirrored, degrees = read(
                ink_seen(canvas, board, orientation, target, 7 * MM, *view), die.values
            )
            assert (value, mirrored) == (die.values[face - 1], False)
            assert abs(degrees) < 10


def test_only_values_that_could_be_misread_are_underlined():
    assert [value for value in range(1, 21) if is_underlined(value, range(1, 21))] == [6, 9]
    values = (-9, 10, 16, 18, 69, 91)
    assert [value for value in values if is_underlined(value, values)] == [-9, 16, 91]


def test_the_scoreboard_has_a_dot_for_each_die_clear_of_name_and_total():
    def card(total, dice):
        standings = (Standing("Ann", "red", total, dice, False), Standing("Bo", "red", -123456, 12, False))
        return np.asarray(scoreboard(1, Scoreboard("", "", standings)).convert("L")).astype(int)

    for total in (0, -123456):
        bare = card(total, 0)
        for dice in (1, 3, 6, 7, 12):
            dots = card(total, dice) != bare
            assert ndimage.label(dots)[1] == dice
            assert bare[dots].max() < 40


@pytest.mark.parametrize("size", [5 * MM, 100 * MM])
def test_cameras_keep_a_die_of_any_size_in_view(size):
    board = replace(table(), die=d6(size, 0))
    left, back, _, front = board.launch_zone.outline.bounds
    for name in CAMERAS:
        places = fixed_shot(name, board, 16 / 9).project(np.array([(left, front, size), (left, back, size)]))
        assert ((places > 0) & (places < 1)).all()
    camera = shot("follow", board, 16 / 9, np.array([0, back, size / 2]))
    [(left, _), (right, _)] = camera.project(np.array([(x, back, size / 2) for x in (-size / 2, size / 2)]))
    assert 0.015 < right - left < 0.2


def test_a_sentence_that_starts_with_a_hebrew_name_still_runs_from_left_to_right():
    def right_end(name):
        card = Card(1, 400, 30)
        card.text(390, 15, f"{name} wins with 112 points.", 17, anchor="rm")
        return np.asarray(card.done().convert("L"), dtype=int)[:, -150:]

    assert np.abs(right_end("\u05d3\u05df") - right_end("Dan")).mean() < 10
