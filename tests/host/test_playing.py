"""Whole games on real physics."""

import itertools
import json

import numpy as np
import pytest

import dicesim
from dicesim import Aim, InputError
from dicesim.host.driver import events_of
from dicesim.host.setup import Setup
from dicesim.host.showing.terminal import Commentator
from tests.scenes import part, table

pytestmark = pytest.mark.usefixtures("quick_aims")


def between_people(aim, rerolls, board=None):
    setup = Setup.of(dicesim.load_game_file(board), "you,you", seed=1)
    return events_of(setup, lambda game, turn: rerolls if turn.options else aim)


def first_round(aim, rerolls):
    events = between_people(aim, rerolls)
    return list(itertools.takewhile(lambda event: not (event.event == "round" and event.round == 2), events))


def only(kind, events):
    return [event for event in events if event.event == kind]


def won_by(game, *winners):
    """Its last event, with other winners."""
    return game.events[-1].model_copy(update={"winners": list(winners)})


@pytest.fixture(scope="module")
def game():
    return dicesim.play("novice,steady,expert,expert,expert,steady", seed=1)


def test_a_game_runs_over_the_boards_to_a_winner(game):
    totals = np.cumsum([tally.scores for tally in game.rounds], axis=0).tolist()
    assert totals == [tally.totals for tally in game.rounds]
    assert [tally.board for tally in game.rounds] == [
        1 + (max(before) > 50) + (max(before) > 100) for before in [[0], *totals[:-1]]
    ]
    assert max(totals[-2]) < 150 <= max(game.totals) == game.totals[game.winners[0]]


def test_roll_offs_are_thrown(game):
    opening = only("roll_off", game.events)[:6]
    assert [event.rest.seat for event in opening] == list(range(6))
    assert all(len(event.paths[0].samples) > 100 for event in opening)


def test_dice_stay_where_they_lie_and_are_scored_where_later_dice_leave_them(game):
    lying, last, knocks = {}, {}, 0
    for event in game.events:
        if event.event == "throw":
            assert {path.id for path in event.paths} == {*lying, event.rest.id}
            for path in event.paths[:-1]:
                assert path.samples[0][1:4] == pytest.approx(lying[path.id].position_mm, abs=1e-3)
            knocks += sum(die.points != lying[die.id].points for die in event.moved)
            lying |= {die.id: die for die in (*event.moved, event.rest)}
            lying = {each: die for each, die in lying.items() if die.status != "off_table"}
        elif event.event == "pick_up":
            last, lying = lying, lying | {die.id: die for die in event.moved}
            for die in event.dice:
                del lying[die.id]
        elif event.event == "tally":
            assert (event.dice, lying) == (list(last.values()), {})
            assert event.scores == [
                sum(d.face * d.multiplier * (not d.foul) for d in event.dice if d.seat == s) for s in range(6)
            ]
            lying = {}
    assert knocks > 0


def test_bots_take_every_reroll_at_once(game):
    throws = only("throw", game.events)
    assert any(throw.is_reroll for throw in throws)
    for throw, following in itertools.pairwise(throws):
        assert following.is_reroll == (not throw.rest.zone and not throw.is_reroll)
        assert following.rest.id == throw.rest.id or not following.is_reroll


def test_every_die_leaves_from_the_launch_zone(game):
    starts = np.array([throw.release.position_mm for throw in only("throw", game.events)])
    assert ((starts >= (-100, -504.8, 11)) & (starts <= (100, -304.8, 45))).all()


@pytest.mark.parametrize(("speed", "pick_ups"), [(0.1, 6), (6, 0)])
def test_a_die_that_ends_on_the_launch_zone_or_leaves_the_table_is_picked_up(speed, pick_ups):
    events = first_round(Aim("flick", (1, 0), speed), rerolls=False)
    assert [event.answer for event in only("answer", events)] == ["No"] * 6
    assert (len(only("pick_up", events)), events[-1].scores) == (pick_ups, [0, 0])
    assert {len(event.paths) for event in only("throw", events)} == {1}


def test_a_missed_die_stays_on_the_table_unless_it_is_thrown_again():
    events = first_round(Aim("flick", (0, 0), 0.9), rerolls=True)
    assert (len(only("throw", events)), len(events[-1].dice)) == (12, 6)


def test_a_game_that_nobody_can_win_is_stopped():
    board = table(part("far", radius=20, at=[0, 9000], thickness=0, multiplier=1))
    loop = between_people(Aim("flick", (0, 0), 0.1), False, board)
    with pytest.raises(InputError, match=r"seed 1 was given up in round 20: nobody scored"):
        list(loop)


def test_a_person_cannot_play_in_the_library():
    with pytest.raises(InputError, match="only bots"):
        dicesim.play("you,steady")


def test_a_saved_game_opens_whole(game, tmp_path):
    game.save(tmp_path / "game.json")
    loaded = dicesim.load_game(tmp_path / "game.json")
    assert loaded.model_dump() == game.model_dump()
    assert [embedded.board for embedded in loaded.boards] == [
        dicesim.load_board(number) for number in (1, 2, 3)
    ]
    with pytest.raises(InputError, match="already exists"):
        game.save(tmp_path / "game.json")


def test_a_damaged_game_is_refused(game, tmp_path):
    path = tmp_path / "game.json"
    game.model_copy(update={"events": [won_by(game, 6)]}).save(path)
    with pytest.raises(InputError, match="a seat that nobody has"):
        dicesim.load_game(path)
    pathless = only("throw", game.events)[0].model_copy(update={"paths": []})
    game.model_copy(update={"events": [pathless]}).save(path, overwrite=True)
    with pytest.raises(InputError, match="has no path"):
        dicesim.load_game(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"events": [{"event": "tally"}]}))
    with pytest.raises(InputError, match=r'is damaged at "events\.0'):
        dicesim.load_game(path)


def test_the_commentary_tells_throws_tallies_boards_and_the_winner(game):
    commentator = Commentator(game.seats, [each.board for each in game.boards])
    text = "\n".join(line for event in game.events for line in commentator.lines(event))
    rest = next(throw.rest for throw in only("throw", game.events) if throw.rest.multiplier)
    assert f"{rest.face} x {rest.multiplier} = {rest.face * rest.multiplier}, on {rest.zone}" in text
    assert text.count("Tally:") == len(game.rounds)
    assert all(f"Round {tally.round}, on board {tally.board}, " in text for tally in game.rounds)
    assert text.endswith(f"{game.seats[game.winners[0]].name} wins with {max(game.totals)} points.")
    assert "Red and Blue share the win" in commentator.lines(won_by(game, 0, 1))[-1]
