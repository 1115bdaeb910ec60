"""Things that go wrong in dice simulators. benchmarks/pitfalls.py measures the rare ones on more throws."""

import math
from functools import cache

import numpy as np
import pytest
from scipy.stats import chisquare

from dicesim import Aim, load_board
from dicesim.core.arrays import MAX_SPEED, Rests, Status
from dicesim.model.dice import d12, read_faces
from dicesim.physics import ACCURACIES, Physics
from dicesim.throwing import HANDS, launch
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.scenes import NOTHING, PIT, PIT_CENTRE, launches, part, table
from tests.scoring.rests import scores


def at_board(board, count, speed=1.9, seed=1):
    return launch(board, Aim("flick", (0, 0.2), speed, -2 * MM), HANDS["steady"], seed, range(count))


def pile(world, count, seed):
    rests = Rests.none()
    for index in range(count):
        rests = world.throw_together(
            scenes.drops(1, 100 * seed + index, PIT_CENTRE, 0.015, 0.09), rests
        ).rests
    return rests


@cache
def on_an_open_table(engine):
    """Throws and their rests, which two tests need."""
    thrown = scenes.tumbles(400, 1.0, seed=14)
    return thrown, Physics(engine).new_world(table()).throw_each(thrown)


def readings(board, rests):
    found = scores(board, rests)
    return list(zip(found.face, found.zone, strict=True))


def same_bits(a, b):
    return all(np.array_equal(getattr(a, name), getattr(b, name)) for name in vars(a))


class TestReadTooEarly:
    @pytest.mark.parametrize("board", [1, 2, 3])
    def test_two_more_seconds_change_no_face_or_zone(self, new_world, board):
        board = load_board(board)
        world, thrown = new_world(board), at_board(board, 25)
        tosses = [world.throw_together(thrown.take([index])) for index in range(len(thrown))]
        later = [
            world.throw_together(thrown.take([i]), at_least=toss.seconds + 2) for i, toss in enumerate(tosses)
        ]
        before, after = (Rests.join([toss.rests for toss in series]) for series in (tosses, later))
        assert readings(board, before) == readings(board, after)

    def test_two_more_seconds_change_nothing_in_a_pile(self, new_world):
        world = new_world(table(PIT))
        rests = pile(world, 6, seed=1)
        later = world.throw_together(NOTHING, rests, at_least=2).rests
        assert readings(world.board, rests) == readings(world.board, later)

    @pytest.mark.parametrize("where", ["open floor", "near a rim", "leaning"])
    def test_a_lone_die_does_not_creep(self, new_world, where):
        world = new_world(table(part("step", rect=[200, 200], at=[0, 1100], thickness=2), friction=0.4))
        y = {"open floor": 0.5, "near a rim": 1.012, "leaning": 0.998}[where]
        drops = scenes.drops(100, 5, (0, y), 0.002, 0.015)
        rests = (world.throw_each(drops.take([index])) for index in range(100))
        rest = next(
            each for each in rests if read_faces(d12(), each.orientation)[1][0] == (where == "leaning")
        )
        later = world.throw_together(NOTHING, rest, at_least=60, at_most=61).rests
        assert np.linalg.norm(later.position - rest.position) < 0.05 * MM
        assert scenes.angle_between(later.orientation, rest.orientation)[0] < math.radians(0.5)


class TestSettling:
    def test_on_an_open_table_every_die_settles_flat_and_fair(self, new_world, engine):
        slower = new_world(table()).throw_each(scenes.tumbles(800, 0.5, seed=6))
        rests = Rests.join([slower, on_an_open_table(engine)[1]])
        face, cocked = read_faces(d12(), rests.orientation)
        assert (rests.status == Status.SETTLED).all()
        assert not cocked.any()
        assert chisquare(np.bincount(face, minlength=13)[1:]).pvalue > 0.01

    def test_a_die_balanced_on_an_edge_is_not_read_there(self, new_world):
        middle = d12().core[d12().edges[0]].mean(axis=0)
        height, down = np.linalg.norm(middle) + d12().edge_radius, rotations.unit(middle)
        axis = rotations.unit(np.cross(down, (0, 0, -1)))
        balanced = rotations.about(axis, math.acos(-down[2]) + math.radians(0.02))
        rests = new_world(table()).throw_each(launches((0, 5, height), balanced))
        assert not read_faces(d12(), rests.orientation)[1][0]

    def test_a_die_spun_like_a_top_falls_over_in_time(self, new_world):
        random = np.random.default_rng(7)
        tops = launches((0, 5, d12().radius), scenes.any_orientation(random, 20), spin=(0, 0, 300))
        assert (new_world(table()).throw_each(tops).status == Status.SETTLED).all()

    @pytest.mark.parametrize("trap", scenes.TRAPS)
    def test_wedged_dice_settle(self, new_world, trap):
        rests = new_world(table(scenes.TRAPS[trap])).throw_each(scenes.wedging(trap, 30, seed=8))
        assert (rests.status == Status.SETTLED).all()

    def test_a_die_that_is_cradled_by_three_others_stops_rocking(self, new_world):
        board = scenes.with_dice(table(scenes.BOWL), *scenes.MIXED_DICE)
        places = [
            (-45.658, 999.523, 19.823),
            (-56.725, 1004.675, 11),
            (-43.182, 987.848, 7.499),
            (-25.441, 997.016, 13),
        ]
        turns = [
            (0.85107, -0.04854, 0.44809, -0.26933),
            (-0.3447, -0.21307, 0.48054, 0.77773),
            (0.57724, 0.75828, -0.30297, 0.00467),
            (0.72794, 0, 0, 0.68564),
        ]
        cradle = launches(np.array(places) * MM, turns, kind=[2, 0, 3, 1])
        rests = new_world(board).throw_together(cradle).rests
        assert (rests.status == Status.SETTLED).all()
        assert rests.position[0, 2] > 19 * MM

    def test_eighteen_dice_settle_in_a_pile_without_sinking_into_each_other(self, new_world):
        rests = pile(new_world(table(PIT)), 18, seed=2)
        assert (rests.status == Status.SETTLED).all()
        apart = np.linalg.norm(rests.position[:, None] - rests.position, axis=2) + np.eye(18)
        assert apart.min() > 17.95 * MM
        assert rests.position[:, 2].max() > 20 * MM


@pytest.mark.parametrize("accuracy", ACCURACIES.values(), ids=ACCURACIES)
class TestTunnelling:
    def test_nothing_passes_through_a_thin_wall_at_the_top_speed(self, new_world, accuracy):
        world = new_world(table(part("wall", rect=[19000, 1], at=[0, 5000], thickness=5000)), accuracy)
        random, count = np.random.default_rng(9), 25
        start = np.column_stack([np.zeros(count), random.uniform(4.95, 4.98, count), np.full(count, 0.012)])
        velocity = MAX_SPEED * scenes.level(random.uniform(-1, 1, count))
        shots = launches(
            start, scenes.any_orientation(random, count), velocity, random.normal(0, 200, (count, 3))
        )
        for index in range(count):
            _, states = world.throw_together(shots.take([index]), record=True, at_most=0.05).samples[0]
            assert 4.975 < states.position[:, 1].max() < 4.9995 - 8.5 * MM

    def test_nothing_passes_through_a_thin_part_or_rests_sunk_in_it(self, new_world, accuracy):
        # Tiled, so that no die is ever over open floor, where a plane stands in.
        tiles = (
            part("tile", rect=[36, 36], at=[-72, 4928], thickness=0.5)
            + "repeat = {count=[5,5], step=[36,36]}\n"
        )
        fence = part("fence", radius=90, inner_radius=85, at=[0, 5000], thickness=3000)
        world = new_world(table(tiles + fence, restitution=0.2), accuracy)
        random = np.random.default_rng(10)
        start = np.column_stack([random.uniform((-0.05, 4.95), (0.05, 5.05), (8, 2)), np.full(8, 0.03)])
        rests = world.throw_each(launches(start, scenes.any_orientation(random, 8), (0, 0, -MAX_SPEED)))
        assert (rests.status == Status.SETTLED).all()
        assert rests.position[:, 2].min() > 9.48 * MM
        assert world.overlaps(rests.position, rests.orientation).max() < 0.02 * MM


class TestSeams:
    def test_a_slide_across_pieces_matches_a_slide_across_one_slab(self, new_world):
        random = np.random.default_rng(11)
        flat, heading = scenes.any_face_up(d12(), random, 40), random.uniform(-0.5, 0.5, 40)
        slides = launches((0, 1, 11 * MM), flat, scenes.level(heading))
        slab = part("slab", rect=[400, 300], at=[0, 1105], thickness=2)
        strips = (
            part("strip", rect=[400, 30], at=[0, 970], thickness=2) + "repeat = {count=10, step=[0,30]}\n"
        )
        whole, pieced = (
            scenes.distances(slides, new_world(table(parts)).throw_each(slides)) for parts in (slab, strips)
        )
        assert pieced.mean() == pytest.approx(whole.mean(), rel=0.01)
        assert pieced == pytest.approx(whole, rel=0.03)

    def test_a_die_reaches_the_floor_of_a_hole_just_wider_than_itself(self, new_world):
        radius = d12().radius / MM + 0.5
        world = new_world(table(part("plate", radius=60, inner_radius=radius, at=[0, 1000], thickness=30)))
        random = np.random.default_rng(12)
        dropped = launches(
            (0, 1, 0.045), scenes.any_orientation(random, 20), spin=random.normal(0, 5, (20, 3))
        )
        rests = world.throw_each(dropped)
        corners = d12().core @ rotations.matrices(rests.orientation)[:, 2, :, None]
        lowest = rests.position[:, 2] + corners.min(axis=(1, 2)) - d12().edge_radius
        assert lowest == pytest.approx(0, abs=0.02 * MM)


class TestSymmetry:
    def test_a_mirrored_board_gives_mirrored_results(self, new_world):
        boards = [table(scenes.lopsided(side)) for side in (1, -1)]
        thrown = scenes.tumbles(250, 1.0, seed=13, start=(0, 0.9), spread=0.2)
        rests = (
            new_world(boards[0]).throw_each(thrown),
            new_world(boards[1]).throw_each(scenes.mirrored(thrown)),
        )
        difference = rests[0].position - rests[1].position * (-1, 1, 1)
        # Tumbling magnifies the last bits, so only the averages can agree.
        assert (np.abs(difference.mean(axis=0)) < 3 * difference.std(axis=0) / math.sqrt(250)).all()
        assert rests[0].position[:, 0].mean() < -20 * MM < 20 * MM < rests[1].position[:, 0].mean()

    def test_a_turned_scene_gives_the_same_distances(self, new_world, engine):
        world, (thrown, rests) = new_world(table()), on_an_open_table(engine)
        straight = scenes.distances(thrown, rests)
        slanted = scenes.distances(thrown, world.throw_each(scenes.turned(thrown, math.radians(45))))
        assert slanted.mean() == pytest.approx(straight.mean(), rel=0.03)


class TestLeftoverState:
    def test_a_throw_is_the_same_alone_in_a_batch_in_any_order_and_recorded(self, new_world):
        board = load_board(3)
        thrown, order = at_board(board, 40, speed=2.2), np.random.default_rng(15).permutation(40)
        world = new_world(board)
        batch = world.throw_each(thrown)
        assert same_bits(world.throw_each(thrown.take(order)), batch.take(order))
        for index in range(0, 40, 4):
            assert same_bits(new_world(board).throw_each(thrown.take([index])), batch.take([index]))
            assert same_bits(
                world.throw_together(thrown.take([index]), record=True).rests, batch.take([index])
            )

    def test_a_throw_among_other_dice_is_the_same_whatever_came_before(self, new_world):
        board = load_board(2)
        world, thrown = new_world(board), at_board(board, 18)
        tables = [Rests.none()]
        for index in range(18):
            tables.append(world.throw_together(thrown.take([index]), tables[-1]).rests)
        assert not same_bits(tables[18].take(slice(9)), tables[9]), "no die was ever knocked"
        for index in np.random.default_rng(16).permutation(18):
            assert same_bits(
                world.throw_together(thrown.take([index]), tables[index], record=True).rests,
                tables[index + 1],
            )
        assert same_bits(new_world(board).throw_together(thrown.take([17]), tables[17]).rests, tables[18])


@pytest.mark.parametrize(("friction", "restitution"), [(2, 0), (1, 0.5), (0.1, 0.8)])
def test_dice_settle_on_any_material(new_world, friction, restitution):
    world = new_world(table(PIT, friction=friction, restitution=restitution))
    rests = world.throw_each(scenes.drops(10, 17, PIT_CENTRE, 0.015, 0.03))
    assert (rests.status == Status.SETTLED).all()
    assert np.abs(rests.position[:, :2] - PIT_CENTRE).max() < 22 * MM
