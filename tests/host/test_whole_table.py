"""Launch zones, handfuls, mixed dice, placing and flicking, as rules and bots use them."""

import io
import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest

import dicesim
from dicesim import Aim, InputError, RulesError
from dicesim.host.driver import events_of, played
from dicesim.host.setup import Setup
from dicesim.host.showing.terminal import Terminal
from dicesim.host.showing.views import view_for
from dicesim.viewer.cameras import camera_goal
from tests.boards import TWO_SEATS
from tests.viewer.clips import replayed

pytestmark = pytest.mark.usefixtures("quick_aims")
on_both_engines = pytest.mark.parametrize("engine", ["numba", "pybullet"])


class Fixed(dicesim.Bot):
    """It needs no search for its aim."""

    def aim(self, turn):
        if turn.choices:
            return turn.usual_aim
        return Aim("drop", (0, 0.15)) if turn.launch == "far" else Aim("roll", (0, 0.15), 1.2)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    (path := tmp_path_factory.mktemp("table") / "table.toml").write_text(TWO_SEATS)
    return path


@pytest.fixture
def setup_of(board):
    """Of a game whose one round is this function."""

    def make(play, players="steady+Fixed,steady+Fixed", bot=Fixed, **how):
        class Mine(dicesim.Rules):
            uses_points = False

            def round(self, table):
                play(table)
                table.end()

        return Setup.of(dicesim.load_game_file(board, rules=[Mine, bot]), players, seed=1, **how)

    return make


def everything(table):
    king = table.place(0, 200, 1, "king", "crown")
    table.place(60, 40)
    mine = table.place(0, 100, 0, value=3)
    table.flick(0, [mine])
    table.throw(1, die=["die", "king", "die"], launch="far")
    table.throw(0, 2)
    table.flick(0, king)
    table.totals = [sum(die.value for die in table.dice), len(table.dice)]


@on_both_engines
def test_a_die_is_placed_where_and_as_it_is_asked(setup_of, engine):
    dice = []

    def play(table):
        dice.extend([table.place(10, 100, 1, "King", "crown"), table.place(-300, 0, value=5)])

    played(setup_of(play, engine=engine))
    found = [(die.owner, die.kind, die.symbol, die.value, die.zone, die.foul, str(die)) for die in dice]
    assert found == [
        (1, "king", "crown", 1, "lawn", False, "Blue's king showing crown on lawn"),
        (None, "die", "", 5, "", False, "the 5"),
    ]
    places = np.array([die.rest.position_mm for die in dice])
    assert places == pytest.approx(np.array([(10, 100, 14), (-300, 0, 8)]), abs=0.03)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda table: table.place(150, 250), 'inside part "post"'),
        (lambda table: table.place(141, 250), 'inside part "post"'),
        (lambda table: table.place(203, 100), 'inside part "lawn"'),
        (lambda table: table.place(2000, 0), "off the table"),
        (lambda table: [table.place(x, 100, 0, "king") for x in (0, 23)], "inside Red's king"),
        (lambda table: table.place(0, "far"), "not a place"),
        (lambda table: table.place(0, 0, value=7), "no face"),
        (lambda table: table.place(0, 0, die="king", value="crwn"), 'Did you mean "crown"'),
        (lambda table: table.throw(0, die="kng"), 'Did you mean "king"'),
        (lambda table: table.throw(0, launch="fra"), 'Did you mean "far"'),
        (lambda table: table.throw(0, 0), "cannot be thrown at once"),
        (lambda table: table.throw(0, 3, ["die", "king"]), "2 kinds for 3 dice"),
        (lambda table: table.flick(0, []), "no die to flick"),
        (
            lambda table: [table.take(die := table.place(0, 50)), table.flick(0, die)],
            "not a die on the table",
        ),
        (lambda table: table.reroll(table.place(0, 50)), "takes an owner"),
    ],
)
def test_what_cannot_be_is_refused_by_its_cause(setup_of, call, words):
    with pytest.raises(RulesError, match=words):
        played(setup_of(call))


def test_dice_may_be_placed_side_by_side(setup_of):
    record = played(setup_of(lambda table: [table.place(x, 100) for x in (0, 16, 32)]))
    assert [die.position_mm[0] for die in record.rounds[0].dice] == pytest.approx([0, 16, 32], abs=0.05)


@on_both_engines
def test_the_usual_bot_flicks_the_die_that_is_nearest_a_rival_and_strikes_that(setup_of, engine):
    seen = {}

    def play(table):
        far, near = table.place(-150, 20, 0), table.place(0, 100, 0, "king")
        rival = table.place(0, 150, 1)
        seen.update(is_near=table.flick(0, [far, near]) is near, far=far, near=near, rival=rival)

    played(setup_of(play, "expert,expert", engine=engine))
    assert (seen["is_near"], seen["far"].y_mm, seen["rival"].y_mm > 200) == (True, pytest.approx(20), True)
    assert (seen["near"].touched[:2], seen["rival"].touched[:2]) == (("lawn", "die"), ("lawn", "king"))


def test_a_die_that_lands_straight_on_the_board_is_a_foul_only_in_dice_attack(setup_of, board):
    class Dropped(dicesim.DiceAttack):
        def round(self, table):
            dice.extend(table.throw(0, launch="far"))
            table.end()

    dice = []
    played(setup_of(lambda table: dice.extend(table.throw(0, launch="far"))))
    dicesim.play("steady+Fixed,steady+Fixed", game=board, rules=[Dropped, Fixed], seed=1)
    assert [(die.touched[0], die.foul, die.points > 0) for die in dice] == [
        ("lawn", False, True),
        ("lawn", True, False),
    ]


def test_a_reroll_is_of_the_same_kind_from_the_same_zone(setup_of):
    record = played(setup_of(lambda table: table.reroll(table.throw(0, die="king", launch="far")[0])))
    assert [(each.rest.kind, each.launch) for each in record.events if each.event == "throw"] == [
        (1, "far")
    ] * 2


def test_a_bot_may_use_only_the_styles_of_its_zone(setup_of):
    class Flicker(dicesim.Bot):
        def aim(self, turn):
            return Aim("flick", (0, 0.15), 1)

    for call, words in (
        (lambda table: table.throw(0, launch="far"), '"far" allows only toss or drop'),
        (lambda table: table.throw(0, 2), "handful"),
    ):
        with pytest.raises(RulesError, match=words):
            played(setup_of(call, "Flicker,steady", Flicker))


def test_a_bot_tries_handfuls_and_flicks_and_changes_nothing(setup_of):
    tried = []

    class Trying(Fixed):
        def aim(self, turn):
            [[trial, _]] = turn.trials([aim := super().aim(turn)], 2)
            tried.append((turn.kinds, turn.launch, [die.kind for die in trial.thrown], len(trial.dice)))
            return aim

    assert played(setup_of(everything, "Trying,Trying", Trying)).events == played(setup_of(everything)).events
    assert tried[:2] == [
        ([], "launch", ["die"], 3),
        (["die", "king", "die"], "far", ["die", "king", "die"], 6),
    ]


def test_such_a_game_is_taken_up_wherever_it_was_left(setup_of):
    whole = played(setup := setup_of(everything))
    saved = whole.from_text(whole.document(), "")
    for count in range(len(saved.events)):
        earlier = replace(setup, earlier=tuple(saved.events[:count]))
        assert earlier.saved_game(list(events_of(earlier))).totals == whole.totals


@pytest.mark.parametrize("damage", [{"launch": "near"}, {"others": [{"kind": 2}]}])
def test_a_saved_die_or_zone_that_the_board_lacks_is_refused(setup_of, damage):
    record = played(setup_of(lambda table: table.throw(0, 2)))
    document = json.loads(record.document())
    [throw] = [event for event in document["events"] if event["event"] == "throw"]
    throw |= damage | {"others": [throw["others"][0] | each for each in damage.get("others", ())]}
    with pytest.raises(InputError, match="is damaged"):
        record.from_document(document, "game.json")


def test_a_match_has_a_row_for_each_die_and_counts_a_handful_as_one_throw(setup_of, board, tmp_path):
    rules = [setup_of(everything).code.rules, Fixed]
    match = dicesim.match(
        2, "Fixed,Fixed", game=board, rules=rules, seed=1, workers=1, out=tmp_path / "m.csv"
    )
    names = ("throw", "seat", "kind", "launch", "style")
    assert list(zip(*(match.columns[name][:7].tolist() for name in names), strict=True)) == [
        (0, 0, "die", "", "flick"),
        *((1, 1, kind, "far", "drop") for kind in ("die", "king", "die")),
        *[(2, 0, "die", "launch", "roll")] * 2,
        (3, 0, "king", "", "flick"),
    ]
    assert (match.summary().throws.value, match.columns["touched"][0].startswith("lawn")) == (4, True)
    head, *rows = (tmp_path / "m.csv").read_text().splitlines()
    (tmp_path / "m.csv").write_text("\n".join([head, *rows[::-1]]))
    with pytest.warns(dicesim.DicesimWarning, match="sorted"):
        assert dicesim.load_match(tmp_path / "m.csv").summary() == match.summary()


def test_the_window_shows_each_kind_from_its_players_seat_and_no_points(setup_of):
    record = played(setup_of(everything))
    throws = [clip for clip in replayed(record) if clip.is_throw]
    assert [clip.during.caption for clip in throws] == [
        "Red flicks a die.",
        "Blue drops 3 dice.",
        "Red rolls 2 dice.",
        "Red flicks Blue's king.",
    ]
    assert (throws[1].kinds, len({color for color, _ in throws[1].dice})) == ((1, 0, 0, 0, 1, 0), 3)
    cameras = [camera_goal("thrower", record.boards[0].board, 1.5, clip, 0) for clip in throws]
    assert [round(math.cos(camera.yaw)) for camera in cameras] == [1, -1, 1, 1]
    assert not any(clip.after.badges or "point" in clip.after.caption for clip in throws)


def test_dice_that_were_placed_have_no_badges_until_they_are_shown(board):
    class Counted(dicesim.Rules):
        uses_points = True

        def round(self, table):
            table.place(0, 100)
            table.throw(0, die="king", launch="far")
            table.end()

    record = dicesim.play("Fixed", game=board, rules=[Counted, Fixed], seed=1)
    clips, view = replayed(record), view_for(record)
    assert [(len(clip.dice), len(clip.after.badges)) for clip in clips[:2]] == [(0, 0), (2, 2)]
    [throw] = [line for event in record.events for line in view.lines(event) if "drops" in line]
    assert re.search(r"king 1: (crown|X|blank), \d x 1 = \d, on lawn", throw)


@pytest.mark.looking
@pytest.mark.parametrize("launch", [{"rotate": 10}, {"styles": ["toss"]}, {"styles": ["drop"]}], ids=str)
def test_tactics_throw_only_as_their_launch_zone_allows(easy, launch):
    settings = {"rules.rounds": 1, "rules.dice": 2, "rules.fouls": False, "rules.rerolls": 0}
    game = dicesim.load_game_file(easy, settings | {f"launch.{key}": launch[key] for key in launch})
    record = dicesim.play("steady+tactics,steady", game=game, seed=1)
    styles = {event.release.style for event in record.events if event.event == "throw"}
    assert (record.is_finished, styles <= {*game.boards[0].launch_zone.styles}) == (True, True)


def test_a_person_types_each_kind_of_throw(setup_of, monkeypatch):
    def play(table):
        dice = [table.place(x, 100, 0) for x in (-100, 100)]
        table.flick(0, dice)
        table.throw(0, 2, launch="far")

    monkeypatch.setattr("sys.stdin", io.StringIO("2\ntoss\n100,0 0.4\nroll\ndrop 1\ndrop -50,120\n"))
    setup, terminal = setup_of(play, "you,steady+Fixed"), Terminal(io.StringIO(), lambda *_: None)
    view = view_for(setup.saved_game())
    events = events_of(setup, lambda *asked: view.ask_by_typing(terminal, *asked))
    flick, drop = (event for event in events if view.lines(event) and event.event == "throw")
    assert (flick.rest.id, flick.release.position_mm[:2]) == ((0, 1), pytest.approx((100, 100), abs=0.01))
    assert (drop.release.style, drop.release.aim_mm, len(drop.thrown)) == ("drop", (-50, 120), 2)
    assert terminal.screen.getvalue().count("Not thrown") == 3
