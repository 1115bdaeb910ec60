"""Bots with tactics, at tables where the best throw is plain. The real rules judge what they choose."""

from types import SimpleNamespace

import numpy as np
import pytest

import dicesim
from benchmarks.scenes import NUMBA, part
from dicesim.board import read_board
from dicesim.core.arrays import Rests, Touch
from dicesim.core.progress import silent
from dicesim.core.units import MM
from dicesim.dice import face_up
from dicesim.games.tactics import trials
from dicesim.games.tactics.bot import chosen
from dicesim.games.tactics.chances import Position
from dicesim.games.tactics.decision import Decision, zone_aims
from dicesim.host.events import Thrown
from dicesim.host.setup import Setup
from dicesim.host.tosses import TossRequest, make_tosses
from dicesim.physics import Physics
from dicesim.scoring.scores import resting_dice
from dicesim.throwing import HANDS, Aim
from dicesim.throwing.launches import HandThrow, throw_randoms

pytestmark = pytest.mark.usefixtures("quick_aims")

# A lawn, with a rich spot to its left and a pit to its right.
SOURCE = (
    'format = 1\nname = "Lawn"\n[launch]\nsize = [100, 100]\ngap = 60\n'
    + part("lawn", rect=[90, 160], at=[0, 80], thickness=0, multiplier=2)
    + part("spot", radius=6, at=[-90, 60], thickness=0, multiplier=3)
    + part("pit", rect=[50, 50], at=[95, 60], thickness=0, multiplier=-3)
)
BOARD, EXPERT = read_board(SOURCE), HANDS["expert"]
USUAL, AT_THE_SPOT = Aim("flick", (0, 0.08), 0.9, -0.0005), Aim("flick", (-0.09, 0.06), 1.1, -0.0005)
SPOT, PIT, LAWN_CORNER, TABLE = (-90, 60), (95, 60), (44, 159), (200, 300)
RED, BLUE, YELLOW = range(3)


def lying(place, face):
    height = BOARD.die.inradius
    position = np.array([[place[0] * MM, place[1] * MM, height]])
    orientation = face_up(BOARD.die, np.array([face]), np.zeros(1))
    [die] = resting_dice(BOARD, Rests(position, orientation, np.zeros(1, int), np.array([Touch.LAUNCH_ZONE])))
    return die


def last_throw(totals, dice=(), usual=USUAL, **changes):
    """Red's, in the last round. `dice` are the seat, place and face of each die on the table."""
    rules = SimpleNamespace(**{"dice": 2, "rerolls": 0, "target": None, "rounds": 2, "fouls": True} | changes)
    order, lie = list(range(len(totals)))[::-1], [(seat, lying(*rest)) for seat, *rest in dice]
    return Position(
        rules,
        BOARD,
        RED,
        totals,
        order,
        2,
        False,
        2 * len(order) - 1,
        0,
        lie,
        dict.fromkeys(order, (EXPERT, usual)),
    )


def choice(turn):
    """The aim, and the words for it."""
    return chosen(Decision(turn, seed=1), turn, ["Red", "Blue", "Yellow"])


def wins(turn, aim, throws=100):
    """The share of real throws after which Red alone has won."""
    (*owners,), table, won = (owner for owner, _ in turn.dice), [rest for _, rest in turn.dice], 0
    throws = [HandThrow(aim, EXPERT, row) for row, _ in zip(throw_randoms(7), range(throws), strict=False)]
    for reply in make_tosses(NUMBA.world(BOARD), [TossRequest(BOARD, each, table) for each in throws], False):
        points = np.bincount([*owners, RED], [die.points for die in reply.dice], len(turn.totals))
        red, *others = turn.totals + points
        won += red > max(others)
    return won / len(throws)


@pytest.mark.parametrize(
    ("turn", "intent", "least_gain"),
    [
        (last_throw((5, 0), [(BLUE, SPOT, 12)]), "to knock off Blue's 36", 0.7),
        (last_throw((5, 0), [(RED, PIT, 12)]), "to free its own -36 from its penalty", 0.5),
        (last_throw((0, 25)), "to gamble on spot", 0.05),
        # Yellow's die is the richer, but Yellow cannot win.
        (
            last_throw((110, 100, 0), [(BLUE, LAWN_CORNER, 12), (YELLOW, SPOT, 12)]),
            "to knock off Blue's 24",
            0.3,
        ),
    ],
    ids=["attacks", "frees", "gambles", "attacks the rival"],
)
def test_it_finds_the_throw_that_wins_and_says_what_it_is(turn, intent, least_gain):
    aim, words = choice(turn)
    assert words == intent
    assert wins(turn, aim) > wins(turn, USUAL) + least_gain


def test_it_spares_its_own_die_where_the_usual_throw_would_strike_it():
    turn = last_throw((0, 35), [(RED, SPOT, 12)], AT_THE_SPOT)
    aim, words = choice(turn)
    assert words == "to spare its own 36"
    assert wins(turn, aim) > wins(turn, AT_THE_SPOT) + 0.4


def test_it_says_so_when_it_means_to_miss():
    board = read_board(SOURCE + "[die]\nfaces = [-9, -9, -9, -9, -9, 9, 9, 9, 9, 9, 9, 9]")
    assert choice(last_throw((5, 0))._replace(board=board))[1] == "to miss the board"


@pytest.mark.parametrize(
    "turn",
    [
        last_throw((0, 37), [(RED, SPOT, 12)]),
        last_throw((0, 37), [(BLUE, PIT, 12)]),
        last_throw((7, 0), [(BLUE, SPOT, 1)]),
        last_throw((0, 500), [(BLUE, SPOT, 12)]),
    ],
    ids=["its own is rich", "the other's is in the pit", "it is ahead", "all is lost"],
)
def test_it_throws_as_usual_where_an_attack_gains_nothing(turn):
    assert choice(turn) == (USUAL, "")


@pytest.mark.parametrize(("totals", "takes"), [((0, 35), False), ((0, 38), True)])
def test_it_declines_a_reroll_that_can_only_hurt(totals, takes):
    turn = last_throw(totals, [(RED, SPOT, 12)], AT_THE_SPOT, rerolls=1)._replace(rerolls_taken=1)
    assert Decision(turn, seed=1).is_worth_throwing() is takes


@pytest.mark.parametrize(("fouls", "attacks"), [(True, False), (False, True)])
def test_a_foul_die_is_a_target_only_where_it_counts(fouls, attacks):
    turn = last_throw((5, 0), fouls=fouls)
    turn = turn._replace(dice=[(BLUE, lying(SPOT, 12)._replace(first_touch=Touch.BOARD))])
    assert choice(turn)[1] == ("to knock off Blue's 36" if attacks else "")


@pytest.fixture(scope="module")
def short_game(tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "lawn.toml"
    path.write_text(f"{SOURCE}[rules]\ndice = 1\nrounds = 1\n")
    return path


def test_a_game_of_a_match_is_the_game_that_its_seed_plays(short_game):
    players, options = "expert+tactics,expert", {"game": short_game, "engine": "numba"}
    rows = dicesim.match(3, players, seed=3, workers=1, **options).columns
    games = [
        dicesim.play(players, seed=seed, **options) for seed in dict.fromkeys(rows["game_seed"].tolist())
    ]
    thrown = [event for game in games for event in game.events if isinstance(event, Thrown)]
    assert [event.rest.position_mm[0] for event in thrown] == rows["x_mm"].tolist()
    assert {event.rest.seat for event in thrown if event.intent} == {RED}


def test_its_trials_share_no_error_with_the_real_throws(monkeypatch):
    seeds, launch_each = set(), trials.launch_each

    def noting(board, aims, hand, seed, indices):
        seeds.add(seed)
        return launch_each(board, aims, hand, seed, indices)

    monkeypatch.setattr(trials, "launch_each", noting)
    choice(last_throw((5, 0), [(BLUE, SPOT, 12)]))
    assert seeds
    assert 1 not in seeds


def test_a_match_compiles_the_engine_for_its_bots_whichever_referees(short_game, monkeypatch):
    prepared = []
    monkeypatch.setattr(Physics, "prepare", lambda physics: prepared.append(physics.engine))
    setup = Setup.of(dicesim.load_game_file(short_game), "expert,expert+tactics", engine="pybullet")
    setup.prepared(silent)
    assert set(prepared) == {"numba"}
    assert Setup.of(dicesim.load_game_file(short_game), "expert,expert+tactics").games_in_a_chunk == 1


def test_a_rich_zone_that_is_out_of_reach_does_not_stop_a_bot():
    tower = part("tower", radius=70, at=[0, 300], thickness=900, multiplier=9)
    assert [aim.target for aim in zone_aims(read_board(SOURCE + tower), EXPERT)] == [
        aim.target for aim in zone_aims(BOARD, EXPERT)[:2]
    ]
