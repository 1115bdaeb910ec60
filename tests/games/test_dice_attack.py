"""One test for each rule, with dice that stop as they are told. test_playing.py has the real ones."""

import itertools
import random
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from tests.host import scripted
from tests.host.scripted import rest, scored

MISS, HIT = rest(5), rest(5, 1)


@cache
def game_with(**rules):
    one_board = dicesim.load_game_file(1)
    return dicesim.load_game_file(one_board, {f"rules.{name}": value for name, value in rules.items()})


def play(players, throws, rolls=range(1000, 0, -1), answers=(), **rules):
    return scripted.play(game_with(**rules), players, throws, rolls, answers)


def rounds(*points, rolls=range(1000, 0, -1), **rules):
    """Of one die each. Each round has its points by seat, or None for a seat that sits out."""
    game, turns = game_with(dice=1, **rules), []
    for each in points:
        order = scripted.play(game, len(each), turns, rolls).order
        turns += scored(*(each[seat] for seat in order))
    return scripted.play(game, len(points[0]), turns, rolls)


class TestPlayers:
    def test_three_by_default_and_from_two_to_six(self):
        short = game_with(dice=1, rounds=1)
        counts = [
            len(dicesim.play(players, game=short, seed=1).totals)
            for players in (None, ["steady"] * 2, ["steady"] * 6)
        ]
        assert counts == [3, 2, 6]

    @pytest.mark.parametrize("players", [1, 7])
    def test_no_other_number(self, players):
        with pytest.raises(dicesim.InputError, match="2 to 6 players"):
            dicesim.play(["steady"] * players, game=game_with())


class TestOrder:
    def test_the_first_round_is_ordered_by_a_roll_off_high_roll_first_which_scores_nothing(self):
        game = play(3, [], [4, 12, 7])
        assert (game.order, game.totals, game.dice) == ([1, 2, 0], [0, 0, 0], [])

    def test_those_still_equal_roll_again_for_their_own_places(self):
        assert play(5, [], [3, 9, 3, 9, 5, 2, 2, 1, 2, 11, 12]).order == [3, 1, 4, 2, 0]

    def test_it_is_set_anew_each_round_most_points_first(self):
        assert rounds((5, 20, 10)).order == [1, 2, 0]
        assert rounds((5, 20, 10), (30, 0, 1)).order == [0, 1, 2]

    def test_only_equal_scores_roll_off(self):
        game = rounds((5, 20, 5), rolls=[3, 2, 1, 1, 12])
        assert (game.order, game.rolls) == ([1, 2, 0], 5)

    def test_the_leader_may_throw_last(self):
        assert rounds((5, 20, 10), order="leader_last").order == [0, 2, 1]

    def test_a_rotating_order_ignores_the_totals_and_needs_no_roll_off(self):
        second, third = (rounds(*[(9, 9, 1)] * count, order="rotating") for count in (1, 2))
        assert (second.order, third.order, third.rolls) == ([1, 2, 0], [2, 0, 1], 3)

    def test_a_die_that_always_ties_is_given_up(self):
        assert "is tied every time" in play(2, [], itertools.repeat(4)).given_up


class TestARound:
    def test_players_go_round_one_die_each_until_all_have_thrown_three(self):
        game = play(2, [HIT] * 6, [1, 2, 2, 1])
        assert (game.turns, game.round) == ([(1, 0), (0, 0), (1, 1), (0, 1), (1, 2), (0, 2)], 2)

    def test_a_die_on_no_zone_may_be_thrown_again_once_and_at_once(self):
        game = play(2, [MISS, MISS, HIT])
        assert (game.turns, game.asked, len(game.dice)) == (
            [(0, 0), (0, 0), (1, 0)],
            [(0, "Throw it again?")],
            2,
        )

    def test_a_die_whose_reroll_is_declined_stays(self):
        game = play(2, [MISS, HIT], answers=[False])
        assert (game.turns, len(game.dice)) == ([(0, 0), (1, 0)], 2)

    @pytest.mark.parametrize(("dice", "rerolls"), [(1, 0), (4, 0), (3, 1), (2, 3)])
    def test_each_die_that_misses_has_all_its_rerolls(self, dice, rerolls):
        game = play(2, [MISS] * (2 * dice * (1 + rerolls)), dice=dice, rerolls=rerolls)
        assert Counter(game.turns) == {(seat, die): 1 + rerolls for seat in (0, 1) for die in range(dice)}
        assert game.round == 2

    def test_dice_score_as_later_dice_leave_them_and_one_knocked_off_gets_no_reroll(self):
        knocked_off, turned_over, knocked_on = MISS, rest(12, 1), rest(2, 3)
        throws = [HIT, MISS, HIT, (MISS, {0: knocked_off, 1: knocked_on, 2: turned_over})]
        game = play(2, throws, answers=[False, False], dice=2)
        assert (game.totals, [seat for seat, _ in game.asked]) == ([12, 6], [1, 1])
        assert [each.knocked_off for each in game.throws] == [0, 0, 0, 1]

    def test_nothing_is_scored_and_no_board_changes_until_all_dice_are_thrown(self):
        game = play(2, [rest(12, 9)] * 5)
        assert (game.totals, game.board) == ([0, 0], 1)

    @pytest.mark.parametrize("stray", [{"on_launch_zone": True}, {"status": "off_table"}])
    def test_a_die_on_the_launch_zone_or_off_the_table_is_picked_up(self, stray):
        game = play(2, [rest(5, **stray), HIT, (HIT, {0: rest(5, **stray)})], rerolls=0)
        assert [(die.owner, die.number) for die in game.dice] == [(0, 1)]


class TestScoring:
    def test_each_die_adds_its_face_times_its_multiplier(self):
        throws = [MISS, rest(11, 2), MISS, rest(3, 1), rest(0), rest(4, 5)]
        assert play(2, throws, rerolls=0).totals == [0, 45]

    @pytest.mark.parametrize(
        ("die", "points"),
        [
            (rest(12, 3, foul=True), 0),
            (rest(12, 0), 0),
            (rest(4, -2), -8),
            (rest(0, 3), 0),
            (rest(2, 0, bonus=5), 5),
            (rest(2, 3, bonus=-7), -1),
        ],
        ids=["foul", "trap", "penalty", "blank face", "bonus", "forfeit"],
    )
    def test_a_die_on_any_zone_gets_no_reroll(self, die, points):
        game = play(2, [die, HIT], dice=1)
        assert (game.totals, game.asked) == ([points, 5], [])

    def test_a_foul_that_missed_gets_a_reroll_which_is_judged_afresh(self):
        assert play(2, [rest(12, foul=True), rest(12, 3), HIT], dice=1).totals == [36, 5]

    @pytest.mark.parametrize(("fouls", "totals"), [(True, [0, 0]), (False, [36, 36])])
    def test_a_die_thrown_or_knocked_into_a_foul_scores_only_without_that_rule(self, fouls, totals):
        foul = rest(12, 3, foul=True)
        assert play(2, [HIT, (foul, {0: foul})], dice=1, fouls=fouls).totals == totals

    @pytest.mark.parametrize(("clear_traps", "left"), [(True, [1, 2, 3]), (False, [0, 1, 2, 3])])
    def test_only_a_trap_is_cleared_and_only_if_the_rules_say(self, clear_traps, left):
        throws = [rest(4, 0), rest(4, 0, bonus=1), rest(0, 1), MISS]
        assert [die.owner for die in play(4, throws, rerolls=0, clear_traps=clear_traps).dice] == left


class TestBoards:
    @pytest.mark.parametrize(("total", "board"), [(50, 1), (51, 2), (100, 2), (101, 3), (149, 3)])
    def test_the_board_changes_once_any_total_is_over_50_then_over_100(self, total, board):
        assert rounds((0, 40), (1, total - 40)).board == board

    def test_a_large_round_can_skip_board_2(self):
        assert rounds((120, 0)).board == 3

    def test_a_board_does_not_come_back_when_penalties_lower_the_totals(self):
        assert rounds((11, 0), (-11, 0), board_changes=(10,)).board == 2


class TestEnd:
    @pytest.mark.parametrize("target", [150, 120])
    def test_the_target_ends_the_game_and_one_less_does_not(self, target):
        assert [rounds((total, 0), target=target).winners for total in (target - 1, target)] == [None, [0]]

    def test_the_highest_total_wins_not_the_first_there(self):
        assert rounds((149, 100), (5, 60)).winners == [1]

    def test_a_tie_below_the_lead_changes_nothing(self):
        assert rounds((151, 152, 151)).winners == [1]

    def test_tied_leaders_play_one_more_round_alone_on_board_3_added_to_their_totals(self):
        extra = rounds((155, 154, 155), rolls=[3, 2, 1, 1, 2])
        assert (extra.winners, extra.board, extra.order) == (None, 3, [2, 0])
        final = rounds((155, 154, 155), (4, None, 3))
        assert (final.totals, final.winners) == ([159, 154, 158], [0])

    def test_a_lead_still_shared_is_a_tie(self):
        assert rounds((150, 150, 150), (7, 2, 7)).winners == [0, 2]

    def test_one_who_sits_out_the_extra_round_cannot_win_by_the_others_penalties(self):
        assert rounds((150, 149, 150), (-9, None, -5)).winners == [2]

    def test_a_fixed_number_of_rounds_ends_whatever_the_totals(self):
        assert (rounds((900, 0), rounds=2).winners, rounds((900, 0), (-903, -1), rounds=2).winners) == (
            None,
            [1],
        )

    def test_a_tie_after_the_last_round_is_played_off_on_the_same_board(self):
        extra = rounds((4, 2, 4), rounds=1)
        assert (extra.winners, extra.order, extra.board) == (None, [0, 2], 1)

    @pytest.mark.parametrize(
        ("points", "last", "reason"),
        [((0,), 20, "nobody scored"), ((3, 3, -3, -3), 101, "nobody came nearer the target")],
    )
    def test_a_game_that_gets_nowhere_is_given_up(self, points, last, reason):
        game = play(2, itertools.cycle(scored(*points)), itertools.count(10**6, -1), dice=1)
        assert (game.winners, game.round, len(game.standings) - 1) == (None, last, last)
        assert game.given_up.startswith(reason)


@st.composite
def rulesets(draw):
    return {
        "dice": draw(st.integers(1, 5)),
        "rerolls": draw(st.integers(0, 3)),
        **draw(
            st.fixed_dictionaries({"target": st.integers(1, 150)})
            | st.fixed_dictionaries({"rounds": st.integers(1, 6)})
        ),
        "board_changes": tuple(sorted(draw(st.sets(st.integers(0, 120), max_size=4)))),
        "order": draw(st.sampled_from(["leader_first", "leader_last", "rotating"])),
        "fouls": draw(st.booleans()),
        "clear_traps": draw(st.booleans()),
    }


@settings(max_examples=80)
@given(rulesets(), st.integers(2, 6), st.integers(0, 2**32))
def test_any_rules_are_played_to_their_end_as_they_say(rules, players, seed):
    luck, zones = random.Random(seed), [(None, 0), (None, 0), (0, 0), (1, 0), (3, 0), (-1, 0), (0, 4)]
    script = []

    def throws():
        for multiplier, bonus in iter(lambda: luck.choice(zones), None):
            script.append(rest(luck.randint(0, 5), multiplier, luck.random() < 0.1, bonus))
            yield script[-1]

    rolls, answers = iter(lambda: luck.randint(0, 3), None), [luck.random() < 0.7 for _ in range(500)]
    game = play(players, throws(), rolls, answers, **rules)
    highest = [max(each.totals) for each in game.standings[1:]]
    usual = rules.get("rounds") or 1 + next(n for n, best in enumerate(highest) if best >= rules["target"])
    leaders = [seat for seat in range(players) if game.standings[usual].totals[seat] == highest[usual - 1]]
    assert game.round == usual + (len(leaders) > 1)
    for number, (before, after) in enumerate(itertools.pairwise(game.standings), start=1):
        made = [(each, told) for each, told in zip(game.throws, script, strict=True) if each.round == number]
        counts = Counter(each.dice[0].id for each, _ in made)
        assert sorted(after.order) == (leaders if number > usual else list(range(players)))
        assert set(counts) == {(seat, die) for seat in after.order for die in range(rules["dice"])}
        assert max(counts.values()) <= 1 + rules["rerolls"]
        if number <= usual:
            passed = sum(max(highest[: number - 1], default=0) > total for total in rules["board_changes"])
            assert {each.board for each, _ in made} == {1 + passed}
        if rules["order"] != "rotating":
            in_order = [before.totals[seat] for seat in after.order]
            assert in_order == sorted(in_order, reverse=rules["order"] == "leader_first")
        totals = list(before.totals)
        for each, told in made:
            if told.zone and not (told.foul and rules["fouls"]):
                totals[each.seat] += told.value * told.multiplier + told.bonus
        assert after.totals == totals
    best = max(game.totals[seat] for seat in game.order)
    assert set(game.winners) == {seat for seat in game.order if game.totals[seat] == best}
