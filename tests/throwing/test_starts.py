"""No hand releases a die inside a part or another die."""

import itertools
import math

import numpy as np
import pytest

import dicesim
from dicesim import Aim, InputError, load_board
from dicesim.games.diceland.game import TrayThrow, tray
from dicesim.scoring.scores import resting_dice
from dicesim.throwing import HANDS, clear_aim, find_aim, launch
from dicesim.throwing.aim_search import Effort
from dicesim.throwing.starts import clear_start, part_in_the_way
from dicesim.viewer.person_input import Aiming
from dicesim.viewer.playback.clips import AimQuestion
from tests.core.units import MM
from tests.model.loading import board_from
from tests.scenes import NUMBA, launches, part

# The launch zone is 2 mm high, from -100 to 100 in x and from -200 to 0 in y.
LAWN = "format = 1\n[launch]\ngap = 0\n" + part(
    "lawn", rect=[400, 200], at=[0, 100], thickness=0, multiplier=1
)
CORNER = board_from(LAWN + part("post", rect=[60, 60], at=[90, -190], thickness=40))
# Over the usual start of a flick, and that of a roll.
SPINE = board_from(LAWN + part("spine", rect=[30, 170], at=[0, -115], thickness=40))
BRIEF = Effort(100, 2, 10, 4)
WILD = HANDS["novice"].scaled(10)


def is_buried(board, aim):
    return NUMBA.world(board).buried(launch(board, aim, WILD, 1, range(30))).any()


@pytest.mark.parametrize("engine", ["pybullet", "numba"])
def test_a_throw_from_inside_a_part_is_refused_with_a_start_that_works(cases, engine):
    board = load_board(cases / "physics/part-over-launch-zone.toml")
    with pytest.raises(InputError, match=r'0,-354.8 mm would be inside part "block".* such as 0,-413\.'):
        dicesim.throw(board, 10, aim=(0, 0.15), speed=1.2, engine=engine)
    assert not is_buried(board, Aim("flick", (0, 0.15), 1.2, start=(0, -0.413)))


@pytest.mark.parametrize(
    "options",
    [
        {"style": "flick", "speed": 1, "push": 0.003},
        {"style": "roll", "speed": 1},
        {"start": (0.02, -0.1), "speed": 1},
        {"start": (0.02, -0.1)},
    ],
)
def test_a_start_in_or_against_a_part_is_refused(options):
    with pytest.raises(InputError, match='inside part "spine"'):
        dicesim.throw(SPINE, 1, aim=(0, 0.1), engine="numba", **options)


def test_a_launch_zone_with_no_room_is_refused():
    board = board_from(LAWN + part("lid", rect=[190, 190], at=[0, -100], thickness=5))
    with pytest.raises(InputError, match='part "lid" leaves no room'):
        dicesim.throw(board, 1)


def test_a_part_on_a_corner_changes_no_throw_from_elsewhere():
    with_post, without = (
        dicesim.throw(board, 5, aim=(0, 0.1), speed=0.8, seed=1, engine="numba")
        for board in (CORNER, board_from(LAWN))
    )
    assert with_post.columns["y_mm"] == pytest.approx(without.columns["y_mm"])


def test_a_ramp_is_in_the_way_only_where_it_is_higher_than_the_launch_zone():
    board = board_from(LAWN + part("ramp", rect=[100, 100], at=[0, -50], thickness=[0, 4.4]))
    assert [part_in_the_way(board, (0, y * MM)) for y in (-62, -60)] == [None, "ramp"]


@pytest.mark.parametrize("style", ["flick", "roll"])
def test_no_scatter_buries_a_die_at_a_start_that_is_allowed(style):
    board = board_from(
        CORNER.source + part("ramp", rect=[70, 50], at=[-30, -60], rotate=30, thickness=[0, 60])
    )
    starts = list(map(tuple, np.random.default_rng(1).uniform((-0.1, -0.2), (0.1, 0), (60, 2)).tolist()))
    assert 5 < sum(clear_start(board, start) != start for start in starts) < 30
    assert not any(is_buried(board, Aim(style, (0, 0.1), 1, start=clear_start(board, s))) for s in starts)


def test_the_search_finds_a_clear_start():
    board = board_from(LAWN + part("pad", rect=[150, 200], at=[0, -100], thickness=9, multiplier=9))
    assert not is_buried(board, find_aim(board, HANDS["expert"], effort=BRIEF))


def test_tuning_passes_over_a_value_that_puts_a_part_on_the_start():
    text = LAWN + part("post", radius=10, at=["x", -50], thickness=30)
    text += "[params]\nx = { value = 80, choices = [0, 80] }\n[goals]\naim = [0, 100]\nspeed = 0.8\n"
    sweep = dicesim.sweep(board_from(text), "x", throws=100, seed=1, engine="numba", workers=1)
    assert list(sweep.impossible) == [0]
    assert 'inside part "post"' in sweep.impossible[0]


@pytest.mark.usefixtures("quick_aims")
def test_the_roll_off_and_a_typed_throw_start_beside_a_part(tmp_path, dicesim_cli):
    (tmp_path / "spine.toml").write_text(SPINE.source + "[rules]\nrounds = 1\nrerolls = 0\n")
    game = ("--game", "spine.toml", "--players", "you,you", "--seed", 1, "--save", "game.json")
    done = dicesim_cli("play", *game, typed="roll 0,100 0.8\n" * 20)
    events = dicesim.load_game(tmp_path / "game.json").events
    assert (done.returncode, "roll_off" in {each.event for each in events}) == (0, True)
    starts = {each.release.position_mm[:2] for each in events if each.event == "throw"}
    assert [(abs(x), y) for x, y in starts] == [(28, -180)]


def test_a_hand_moves_aside_from_a_die_that_lies_against_the_launch_zone():
    board = board_from(LAWN)
    rests = NUMBA.world(board).throw_each(launches((0, 8.5 * MM, 9 * MM)))
    [die] = resting_dice(board, rests)
    assert not die.on_launch_zone
    near, far = (Aim("flick", (0, 0.1), 1, start=(0, y * MM)) for y in (-8, -30))
    moved, same = (clear_aim(board, aim, 1, [(*rests.position[0], board.die.radius)]) for aim in (near, far))
    assert (
        2 * board.die.radius < math.dist(moved.start, rests.position[0, :2]) < 2 * board.die.radius + 3 * MM
    )
    assert same == far


def test_the_mouse_and_the_keys_cannot_put_the_die_in_a_part():
    class Overhead:
        def pick(self, place, height):
            return np.array(place)

    advice = Aim("flick", (0, 0.1), 1, start=(0.05, -0.1))
    aiming = Aiming(SPINE, AimQuestion("Ann", "red", advice, HANDS["steady"], np.full(14, 0.5)), {})
    aiming.hold({"A"}, 0.4)
    aims = [aiming.aim]
    assert aiming.grip(Overhead(), (0.005, -0.1))
    aims.append(aiming.aim)
    assert aiming.grip(Overhead(), (0, -0.015))
    aiming.change_style()
    assert not any(is_buried(SPINE, aim) for aim in (*aims, aiming.aim))


def test_a_full_handful_is_released_clear_of_the_tray_and_of_itself():
    thrown = TrayThrow.launches(tray(), [TrayThrow(8, np.ones(80))])
    assert not any(part_in_the_way(tray(), start) for start in thrown.position[:, :2].tolist())
    assert (
        min(itertools.starmap(math.dist, itertools.combinations(thrown.position, 2))) > 2 * tray().die.radius
    )
