"""What a .glb shows when it is read back. `.ci/gltf` runs the Khronos validator."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.core.arrays import Track
from dicesim.host.events import Answered
from dicesim.host.showing.views import SavedClips
from dicesim.model import palette, read_board
from dicesim.model.dice import d4, d6, d10, d20, face_up
from dicesim.viewer.cameras import fixed_shot
from dicesim.viewer.gltf import record_gltf
from dicesim.viewer.playback.clips import Annotations, BoardAnalysis, Clip, assembly
from dicesim.viewer.playback.frame import HeatMap, Scoreboard
from tests.scenes import part, table
from tests.viewer.gltf.reading import MM, UP, Glb, assert_shows, ink_seen, value_on_top, y_up
from tests.viewer.numerals import BRICK, read

STORED = Path(__file__).parents[2] / "stored"
NOTES = Annotations(Scoreboard(""))
FELT = read_board('format = 1\nname = "Felt"\n[table]\nmaterial = "felt"\n')


@pytest.fixture
def record(tmp_path):
    def written(source, at=0, seconds=None, camera="above"):
        record_gltf(source, tmp_path / "f.glb", 1.5, camera, at, seconds, lambda *_: None, True)
        return Glb(tmp_path / "f.glb")

    return written


def source_of(*clips, boards=(FELT,)):
    return SimpleNamespace(boards=boards, produce_clips=lambda sink: [sink.add_clip(each) for each in clips])


def throw(end=(0, 0.1, 0.009), orientation=(1, 0, 0, 0), **others):
    """Half a second in the hand, a second in motion and half a second at rest."""
    positions, orientations = np.array([(0, -0.2, 0.05), end]), np.array([(0.6, 0.8, 0, 0), orientation])
    dice = (("#cc1016", Track(np.array([0.0, 1.0]), positions, orientations)),)
    return replace(Clip(0, dice, NOTES, NOTES, 0.5, 0.5, thrown=0, is_poster=True), **others)


def tallies(game):
    return [event.dice for event in game.events if event.event == "tally"]


def test_each_kind_of_die_has_its_own_shape_and_symbols(record, tmp_path):
    Image.new("RGB", (8, 8), "#00ff00").save(tmp_path / "leaf.png")
    symbols = '["leaf.png", "", "", "", "", ""]'
    (tmp_path / "b.toml").write_text(f"format = 1\n[dice.king]\nsides = 6\nsize = 30\nsymbols = {symbols}\n")
    board = dicesim.load_board(tmp_path / "b.toml")
    leaf_up, blank_up = face_up(board.dice[1], np.array([1, 2]), np.zeros(2))
    dice = [throw((x, 0.1, 0.015), turn).dice[0] for x, turn in enumerate([(1, 0, 0, 0), leaf_up, blank_up])]
    glb = record(source_of(throw(dice=tuple(dice), kinds=(0, 1, 1)), boards=(board,)))
    usual, leaf, blank = glb.nodes("Die")
    assert value_on_top(glb, usual, board.die) == 12
    for node, color in ((leaf, "#00ff00"), (blank, "#cc1016")):
        up = glb.turn(node, glb.seconds).inv().apply(UP)
        assert glb.colors(node, np.array([0.012 * up]), up)[0] == pytest.approx(palette.rgb(color), abs=0.03)
        [primitive] = glb.json["meshes"][glb.json["nodes"][node]["mesh"]]["primitives"]
        assert glb.array(primitive["attributes"]["POSITION"]).max() == pytest.approx(15 * MM)


def test_a_round_with_rerolls_and_pick_ups_ends_with_the_dice_that_were_scored(record):
    game = dicesim.load_game(STORED / "game-1.json")
    glb = record(SavedClips(game))
    assert_shows(glb, tallies(game)[0], game.boards[0].board.die)
    # Each keeps its node for as long as it lies on the table.
    assert len(glb.nodes("Die")) == sum(event.event in ("throw", "roll_off") for event in game.events)
    assert len(glb.shown("Die", 0)) == 1


def test_a_round_whose_last_reroll_is_declined_ends_with_its_dice_too(record):
    game = dicesim.load_game(STORED / "game-2.json")
    events = list(game.events)
    end = [event.event for event in events].index("tally")
    index = max(index for index in range(end) if events[index].event == "throw")
    events.insert(index + 1, Answered(seat=events[index].rest.seat, question="Throw it again?", answer="No"))
    glb = record(SavedClips(game.model_copy(update={"events": events})))
    assert_shows(glb, tallies(game)[0], game.boards[0].board.die)
    assert glb.seconds == pytest.approx(record(SavedClips(game)).seconds + 0.7), "the decline's own pause"


def test_a_start_after_one_rounds_last_die_gives_the_next_round(record):
    game = dicesim.load_game(STORED / "game-2.json")
    at = assembly(0, NOTES).duration + record(SavedClips(game)).seconds - 0.1
    assert_shows(record(SavedClips(game), at), tallies(game)[1], game.boards[0].board.die)


def test_diceland_ends_with_its_first_combat(record):
    game = dicesim.load_game(STORED / "diceland-1.json")
    glb = record(SavedClips(game))
    roll, choice = game.steps[10:12]
    standing = [*filter(None, choice.after.values), *sum(choice.after.opening.reserves, ())]
    seen = [value_on_top(glb, node, d6()) for node in glb.shown("Die", glb.seconds)]
    assert sorted(seen) == sorted([*standing, *roll.action.faces])


@pytest.mark.parametrize(
    ("die", "face"),
    [(d10(), 9), (d20(), 16), (replace(BRICK, given_values=(7, 7, -1, 9, 12, 3)), 3)],
    ids=["d10", "d20", "mesh"],
)
def test_other_dice_show_their_values(record, die, face):
    [orientation] = face_up(die, np.array([face]), np.array([0.7]))
    glb = record(source_of(throw(orientation=orientation), boards=(replace(FELT, die=die),)))
    assert value_on_top(glb, *glb.nodes("Die"), die) == die.values[face - 1]


def test_a_d4_shows_its_value_upright_at_the_top_of_each_side(record):
    die = d4()
    [orientation] = face_up(die, np.array([2]), np.array([0.7]))
    glb = record(source_of(throw(orientation=orientation), boards=(replace(FELT, die=die),)))
    turn = Rotation.from_quat(orientation, scalar_first=True)
    tip = UP * turn.apply(die.core.copy())[:, 2].max()
    for normal in y_up(turn.apply(np.delete(die.normals, 1, axis=0))):
        ink = ink_seen(glb, *glb.nodes("Die"), normal, 0.32 * tip, 7 * MM)
        value, is_mirrored, degrees = read(ink, die.values)
        assert (value, is_mirrored, abs(degrees) < 10) == (2, False, True)


def test_keys_rise_and_turns_are_unit_and_never_change_sign(record):
    """The path has a repeated time, two that 32 bits cannot tell apart, and rounded turns of either sign."""
    times = np.array([0, 0.2, 0.2, 0.4, 0.4 + 1e-9, 0.6, 0.8])
    turns = Rotation.from_rotvec(np.outer(times, (9, 2, 0))).as_quat(scalar_first=True).round(3)
    track = Track(times, np.outer(times, (0, 0.1, 0.1)), turns * (-1) ** np.arange(7)[:, None])
    glb = record(source_of(throw(dice=(("red", track),))), camera="follow")
    assert all((np.diff(times) > 0).all() for times, _, _ in glb.channels.values())
    _, quaternions, _ = glb.channels[*glb.nodes("Die"), "rotation"]
    assert np.linalg.norm(quaternions, axis=1) == pytest.approx(1, abs=1e-6)
    assert (np.sum(quaternions[1:] * quaternions[:-1], axis=1) > 0).all()


def test_a_die_moves_as_in_the_window_from_a_start_in_mid_air(record):
    clip = throw()
    glb = record(source_of(clip), at=0.75)
    [node] = glb.nodes("Die")
    for time in (0, 0.3, 1):
        [posed] = clip.dice_at(0.75 + time)
        assert glb.value(node, "translation", time) == pytest.approx(y_up(posed.position), abs=1e-6)
    [posed] = clip.dice_at(0.75)
    corner = Rotation.from_quat(posed.orientation, scalar_first=True).apply((1, 2, 3))
    assert glb.turn(node, 0).apply(y_up((1, 2, 3))) == pytest.approx(y_up(corner), abs=1e-5)


def test_a_viewer_that_plays_nothing_shows_the_last_frame(record):
    glb = record(source_of(throw(), throw((0.1, 0, 0.009))), seconds=3, camera="follow")
    assert {path for _, path in glb.channels} == {"translation", "rotation", "scale"}
    for node, path in glb.channels:
        assert glb.json["nodes"][node][path] == pytest.approx(glb.value(node, path, glb.seconds), abs=1e-6)


@pytest.mark.parametrize(
    ("at", "seconds", "length", "last"),
    [(0, None, 2, 0), (3.3, None, 1, 0), (4, None, 2.3, 1), (0, 0.1, 2, 0), (0, 2.7, 4, 1), (5.3, 99, 3, 2)],
)
def test_it_skips_the_assembly_and_ends_when_a_throw_does(record, at, seconds, length, last):
    glb = record(source_of(assembly(0, NOTES), *(throw((x, 0, 0.009)) for x in range(3))), at, seconds)
    [node] = glb.shown("Die", glb.seconds)
    assert (glb.seconds, glb.value(node, "translation", glb.seconds)[0]) == pytest.approx((length, last))


def test_a_length_does_not_end_on_a_bare_table_or_an_unread_roll(record):
    bare, roll = Clip(0, (), NOTES, NOTES, hold=1), throw(can_replay=True)
    assert record(source_of(throw(), bare, roll, throw(), throw()), seconds=2.5).seconds == 7


def test_a_start_after_the_end_is_an_error(record, tmp_path):
    with pytest.raises(InputError, match=r"after 9 s, as the playback ends at 2\.0 s"):
        record(source_of(throw()), at=9)
    assert list(tmp_path.iterdir()) == []


def test_a_die_that_falls_off_the_table_vanishes(record):
    glb = record(source_of(throw((2, 0, -0.05))))
    assert [len(glb.shown("Die", time)) for time in (1.4, 1.6, glb.seconds)] == [1, 0, 0]


def test_each_board_is_stored_once_and_shown_in_its_turn(record):
    boards = (FELT, table(die=d6()), FELT)
    glb = record(source_of(*(throw(board=n) for n in range(3)), boards=boards), seconds=6)
    felt, wood = glb.nodes("Board")
    assert [glb.shown("Board", time) for time in (1.9, 2.1, 4.1, 6)] == [[felt], [wood], [felt], [felt]]
    first, second, third = (glb.json["nodes"][node]["mesh"] for node in glb.nodes("Die"))
    assert first == third != second


def test_a_board_has_its_colours_artwork_stripes_and_letters(record, tmp_path):
    red, blue, clear = (255, 0, 0, 255), (0, 0, 255, 255), (0, 255, 0, 0)
    quarters = Image.fromarray(np.array([[red, blue], [clear, red]], np.uint8))
    quarters.resize((64, 64), Image.Resampling.NEAREST).save(tmp_path / "art.png")
    field = part("field", rect=[200, 200], at=[0, 100], thickness=2, multiplier=1, color="#808040")
    pit = part("pit", rect=[100, 200], at=[150, 100], thickness=0, multiplier=0)
    text = f'{FELT.source}{pit}{field}image = {{ file = "art.png", size = [100, 100] }}'
    (tmp_path / "board.toml").write_text(text)
    glb = record(source_of(throw(), boards=(dicesim.load_board(tmp_path / "board.toml"),)))

    def seen(*places):
        return glb.colors(*glb.nodes("Board"), y_up([(x * MM, y * MM, 0) for x, y in places]), UP)

    plain = palette.rgb("#808040")
    expected = [(1, 0, 0), (0, 0, 1), plain, plain, palette.rgb(palette.FELT)]
    assert np.allclose(seen((-25, 125), (25, 125), (-25, 75), (90, 125), (-150, 100)), expected, atol=0.02)
    stripes = seen(*((150, y) for y in range(10, 190)))[:, 0]
    assert np.count_nonzero(np.diff(stripes)) == 20
    assert stripes.min() == pytest.approx(palette.rgb(palette.TRAP)[0])
    [letters, *_] = (each for each in glb.json["materials"] if each["alphaMode"] == "BLEND")
    sheet = glb.picture(letters["pbrMetallicRoughness"]["baseColorTexture"]["index"])
    assert sheet.convert("RGBA").getextrema() == ((255, 255),) * 3 + ((0, 255),)


def test_the_camera_sees_what_the_windows_does(record):
    board = dicesim.load_board(2)
    glb = record(source_of(throw(), boards=(board,)), camera="side")
    [node], [camera] = glb.nodes("Camera"), glb.json["cameras"]
    lens, points = camera["perspective"], np.array([(0.1, 0.2, 0.01), (-0.1, 0, 0)])
    seen = glb.turn(node, 0).inv().apply(y_up(points) - glb.value(node, "translation", 0))
    places = seen[:, :2] / -seen[:, 2:] / np.tan(lens["yfov"] / 2) / (lens["aspectRatio"], 1) / 2 + 0.5
    assert places == pytest.approx(fixed_shot("side", board, 1.5).project(points), abs=1e-5)


def test_a_heat_map_is_left_out_with_a_warning(record):
    def produce_clips(sink):
        sink.send_update(BoardAnalysis(HeatMap(Image.new("RGBA", (2, 2)), (0, 0, 1, 1), 0.0)))
        sink.add_clip(throw())

    with pytest.warns(DicesimWarning, match="has no heat map"):
        record(SimpleNamespace(boards=(FELT,), produce_clips=produce_clips))


def test_the_command_records_a_throw_of_a_run_and_replaces_a_file_only_when_forced(dicesim_cli, tmp_path):
    def watch(*more):
        return dicesim_cli("watch", STORED / "run-1.csv", "--throw", 2, "--record", *more, new_process=False)

    (tmp_path / "f.GLB").write_text("mine")
    assert "End its name in .gif, .mp4 or .glb" in watch("f.gltf").stderr
    assert ("already exists" in watch("f.GLB").stderr, (tmp_path / "f.GLB").read_text()) == (True, "mine")
    assert watch("f.GLB", "--force").returncode == 0
    glb, run = Glb(tmp_path / "f.GLB"), dicesim.load_run(STORED / "run-1.csv")
    assert value_on_top(glb, *glb.shown("Die", glb.seconds), run.board.die) == run.columns["face"][2]
