"""Every sentence of the rules in docs/games.md."""

import itertools
from random import Random

import pytest

import dicesim
from dicesim.core.errors import IllegalMoveError
from dicesim.games.diceland import rules
from dicesim.games.diceland.battlefield import STEPS, Battlefield, Terrain, members
from dicesim.games.diceland.rules import (
    Armies,
    Attack,
    Ending,
    Heal,
    Move,
    Phase,
    Place,
    as_words,
    from_words,
)
from dicesim.games.diceland.scenarios import read_map
from tests.games.diceland.positions import PLAINS, position


def play(game, *actions):
    for action in actions:
        game = rules.apply(game, from_words(game.field, action))
    return game


def army(game, seat):
    return {game.field.names[tile]: game.values[tile] for tile in members(game.tiles_of(seat))}


def offered(game):
    return [as_words(game.field, choice) for choice in rules.choices(game)]


def refused(game, action, reason):
    with pytest.raises(IllegalMoveError, match=reason):
        play(game, action)
    assert action not in offered(game)


@pytest.fixture
def fresh():
    return rules.new_game(read_map("test", (". . . .", " . . . ."), "test"))


@pytest.mark.parametrize("tiles", [6, 9, 38])
def test_a_battlefield_has_an_even_number_of_tiles_from_8_to_36(tiles):
    with pytest.raises(dicesim.InputError, match="even number from 8 to 36"):
        Battlefield.at_random(tiles, Random(1))


def test_each_player_rolls_half_the_tiles_and_two_more(fresh):
    refused(fresh, "armies 12345 12345", "takes 6 of the faces")
    refused(fresh, "armies 123457 123456", "from 1 to 6")
    assert play(fresh, "armies 123456 111111").phase == Phase.PLACE


@pytest.mark.parametrize(
    ("faces", "first"), [("611111 555555", 0), ("644444 651111", 1), ("665431 665432", 1)]
)
def test_more_sixes_place_first_and_then_more_fives_and_so_on(fresh, faces, first):
    assert play(fresh, f"armies {faces}").turn == first


def test_equal_armies_are_both_rolled_again(fresh):
    assert play(fresh, "armies 123456 654321") == fresh


def test_players_take_turns_to_place_one_of_their_dice_on_an_empty_tile(fresh):
    game = play(fresh, "armies 665432 544321", "place 6 a1")
    assert (game.turn, army(game, 0), game.opening.reserves[0]) == (1, {"a1": 6}, (6, 5, 4, 3, 2))
    refused(game, "place 5 a1", "is taken")
    refused(game, "place 6 a2", "no 6 left")


@pytest.mark.parametrize(
    ("faces", "first"), [("655531 555521", 0), ("655521 555531", 1), ("655531 555522", 1)]
)
def test_the_higher_pair_left_over_has_the_first_turn_or_else_whoever_placed_second(fresh, faces, first):
    placings = (f"place {5 + (name == 'a1')} {name}" for name in fresh.field.names)
    game = play(fresh, f"armies {faces}", *placings)
    assert (game.phase, game.turn, game.opening.moved_first) == (Phase.ATTACK, first, first)
    assert (army(game, 0)["a1"], all(game.values)) == (6, True)


def test_an_attack_is_compulsory_and_is_on_an_adjacent_enemy():
    game = position({"a1": 3, "a5": 2}, {"a2": 4, "b3": 1})
    assert offered(game) == ["attack a1 a2"]
    refused(game, "stay", "compulsory")
    refused(game, "move a5 a4", "compulsory")
    refused(game, "attack a5 b3", "not next to")
    refused(game, "attack a1 b1", "no enemy")
    refused(game, "attack b3 a2", "you have no soldier")


@pytest.mark.parametrize(
    ("attacker", "defender", "roll", "own", "foe"),
    [
        (3, 5, 4, {"a1": 2}, {"a2": 5}),  # repelled
        (3, 5, 3, {"a1": 3}, {"a2": 2}),  # perfect
        (3, 5, 2, {"a1": 2}, {"a2": 3}),  # casualties
        (4, 4, 4, {"a2": 4}, {}),  # removed, and the attacker advances
        (6, 1, 2, {"a2": 2}, {}),
        (1, 1, 2, {}, {"a2": 1}),  # its tile is left empty
    ],
)
def test_the_three_outcomes(attacker, defender, roll, own, foe):
    game = play(
        position({"a1": attacker, "b5": 1}, {"a2": defender, "b3": 1}), "attack a1 a2", f"roll {roll}"
    )
    assert (army(game, 0), army(game, 1)) == (own | {"b5": 1}, foe | {"b3": 1})


def test_there_is_one_attack_in_a_turn():
    game = play(position({"a1": 3, "b5": 1}, {"a2": 5}), "attack a1 a2", "roll 3")
    refused(game, "attack a1 a2", "waiting for a move")


def test_a_combined_attack_takes_two_neighbours_of_the_target_and_of_each_other():
    game = position({"a1": 2, "b1": 5, "a3": 4}, {"a2": 4, "b5": 1})
    assert [each for each in offered(game) if "+" in each] == ["attack a1+b1 a2"]
    refused(game, "attack a1+a3 a2", "next to each other")
    refused(game, "attack a1+b1+a3 a2", "two soldiers")


def test_in_a_combined_attack_the_player_picks_one_of_two_rolls_and_one_soldier():
    game = play(position({"a1": 2, "b1": 5}, {"a2": 4, "b5": 1}), "attack a1+b1 a2")
    refused(game, "roll 2", "takes 2")
    game = play(game, "roll 2 5")
    assert offered(game) == ["choose a1 2", "choose a1 5", "choose b1 2", "choose b1 5"]
    refused(game, "choose a1 3", "neither die")
    refused(game, "choose b5 2", "not in this attack")
    assert army(play(game, "choose b1 5"), 0) == {"a1": 2, "a2": 5}
    assert army(play(game, "choose a1 5"), 0) == {"a1": 1, "b1": 5}
    assert army(play(game, "choose a1 2"), 1)["a2"] == 2


def test_one_soldier_may_move_to_an_adjacent_empty_tile_or_none_may():
    game = position({"a1": 3, "a2": 1}, {"a5": 4})
    assert offered(game) == ["stay", "move a1 b1", "move a2 a3", "move a2 b1", "move a2 b2"]
    refused(game, "move a1 a2", "not an empty tile next to")
    refused(game, "move a1 b2", "not an empty tile next to")
    refused(game, "move a5 a4", "you have no soldier")
    assert (army(play(game, "move a1 b1"), 0), play(game, "move a1 b1").turn) == ({"a2": 1, "b1": 3}, 1)


def test_a_soldier_that_has_advanced_or_is_next_to_an_enemy_may_not_move():
    game = play(position({"a1": 3, "a4": 2, "b1": 1}, {"a2": 1, "a5": 4}), "attack a1 a2", "roll 3")
    refused(game, "move a2 a1", "just advanced")
    refused(game, "move a4 a3", "next to an enemy")
    assert "move b1 a1" in offered(game)


def test_a_soldier_in_a_forest_may_move_from_beside_an_enemy_but_not_after_advancing():
    rows = "F F . . .", PLAINS[1]
    assert "move a1 b1" in offered(play(position({"a1": 3}, {"a2": 6}, rows), "attack a1 a2", "roll 3"))
    game = play(position({"a1": 3, "b1": 1}, {"a2": 1, "a5": 1}, rows), "attack a1 a2", "roll 3")
    refused(game, "move a2 a1", "just advanced")


@pytest.mark.parametrize("letter", "HM")
def test_hills_and_mountains_are_safe_from_combined_attacks_but_may_make_them(letter):
    game = position({"a1": 2, "b1": 5}, {"a2": 4}, (f". {letter} . . .", PLAINS[1]))
    refused(game, "attack a1+b1 a2", "safe from a combined attack")
    assert "attack a1+b1 a2" in offered(
        position({"a1": 2, "b1": 5}, {"a2": 4}, (f"{letter} . . . .", PLAINS[1]))
    )


def test_mountains_are_entered_only_at_set_up():
    rows = "M M . . .", PLAINS[1]
    game = play(position({"a1": 3}, {"a2": 1, "a5": 1}, rows), "attack a1 a2", "roll 3")
    assert army(game, 0) == {"a1": 3}
    refused(game, "move a1 a2", "closed once empty")
    assert "move a1 b1" in offered(game)
    assert "place 6 a1" in offered(play(rules.new_game(game.field), "armies 6111111 1111111"))


def test_one_soldier_in_a_town_heals_by_one_up_to_six_and_the_player_chooses_which():
    game = play(position({"a1": 2, "a2": 5, "a3": 6, "b1": 1}, {"b5": 1}, ("T T T . .", PLAINS[1])), "stay")
    assert offered(game) == ["heal a1", "heal a2"]
    refused(game, "heal a3", "below 6")
    refused(game, "heal b1", "in a town")
    after = play(game, "heal a2")
    assert (army(after, 0), after.turn) == ({"a1": 2, "a2": 6, "a3": 6, "b1": 1}, 1)


@pytest.mark.parametrize(
    ("own", "foe", "actions"),
    [
        ({"a1": 3}, {"a2": 6}, ["attack a1 a2", "roll 3"]),
        ({"a1": 3}, {"a2": 1, "b5": 1}, ["attack a1 a2", "roll 3"]),
        ({"a1": 3, "b1": 3}, {"a2": 6}, ["attack a1+b1 a2", "roll 3 3", "choose b1 3"]),
        ({"b1": 3}, {"b5": 1}, ["move b1 a1"]),
    ],
    ids=["attacked", "advanced", "was the other in a combined attack", "moved"],
)
def test_a_soldier_that_attacked_or_moved_does_not_heal(own, foe, actions):
    game = play(position(own, foe, ("T T . . .", PLAINS[1])), *actions)
    assert (game.turn, set(army(game, 0).values())) == (1, {3})


@pytest.mark.parametrize(("attacker", "winner"), [(2, 0), (1, 1)])
def test_a_player_with_no_soldiers_loses_at_once(attacker, winner):
    game = play(position({"a1": attacker}, {"a2": 1}), "attack a1 a2", "roll 2")
    assert (game.phase, rules.result(game)) == (Phase.OVER, (winner, Ending.WIPED_OUT))
    refused(game, "stay", "it is over")


@pytest.mark.parametrize(
    ("own", "foe", "moved_first", "result"),
    [
        ({"a1": 1, "b1": 1}, {"a5": 6}, 0, (0, Ending.MORE_SOLDIERS)),
        ({"a1": 2}, {"a5": 3}, 1, (1, Ending.HIGHER_TOTAL)),
        ({"a1": 2}, {"a5": 2}, 0, (1, Ending.MOVED_SECOND)),
        ({"a1": 2}, {"a5": 2}, 1, (0, Ending.MOVED_SECOND)),
    ],
)
def test_it_ends_once_both_have_had_no_attack_and_never_in_a_draw(own, foe, moved_first, result):
    game = play(position(own, foe, moved_first=moved_first), "stay")
    assert game.phase == Phase.MOVE
    assert (play(game, "stay").phase, rules.result(play(game, "stay"))) == (Phase.OVER, result)


def test_it_goes_on_if_the_moves_leave_an_attack_and_the_count_then_starts_again():
    game = play(position({"a1": 3}, {"a4": 1, "b5": 1}), "move a1 a2", "move a4 a3")
    assert (game.phase, game.turn) == (Phase.ATTACK, 0)
    assert play(game, "attack a2 a3", "roll 3", "stay").phase == Phase.MOVE


def test_terrain_can_be_switched_off():
    assert set(Battlefield.at_random(36, Random(1)).as_plains().terrain) == {Terrain.PLAINS}


def is_allowed(game, action):
    try:
        rules.apply(game, action)
    except IllegalMoveError:
        return False
    return True


def random_steps(tiles, seed):
    return dicesim.play_diceland("random,random", tiles=tiles, dice="random", seed=seed).steps


@pytest.mark.parametrize("tiles", range(8, 37, 2))
def test_random_games_keep_the_invariants(tiles):
    for seed in range(12):
        field = (steps := random_steps(tiles, seed))[0].before.field
        assert (len(field), field.cut_off(), field.terrain.count(Terrain.PLAINS)) == (tiles, (), tiles // 2)
        assert all(
            abs(field.terrain.count(kind) - tiles / 8) < 1 for kind in Terrain if kind != Terrain.PLAINS
        )
        assert sum(each.bit_count() for each in field.around) >= 3 * tiles
        for before, action, after, _ in steps:
            occupied = after.own | after.foe
            assert not after.own & after.foe
            assert [bool(value) for value in after.values] == [
                bool(occupied >> tile & 1) for tile in range(tiles)
            ]
            assert max(after.values) <= 6
            assert from_words(field, as_words(field, action)) == action
            if not isinstance(action, Place | Armies):
                assert not occupied & ~(before.own | before.foe) & field.mountains
                assert sum(after.values) - sum(before.values) <= isinstance(action, Heal)
                assert occupied.bit_count() - (before.own | before.foe).bit_count() in (0, -1)
        assert not rules.in_contact(field, after.own, after.foe)


def test_the_choices_on_offer_are_all_that_the_rules_allow():
    field = (steps := random_steps(12, 5))[0].before.field
    tiles = range(12)
    groups = [*itertools.combinations(tiles, 1), *itertools.combinations(tiles, 2)]
    every = [rules.STAY, *map(Heal, tiles), *itertools.starmap(Move, itertools.product(tiles, tiles))]
    every += itertools.starmap(Attack, itertools.product(groups, tiles))
    for game, *_ in steps:
        if game.phase in (Phase.ATTACK, Phase.MOVE, Phase.HEAL):
            assert {action for action in every if is_allowed(game, action)} == set(rules.choices(game))
    for (q, r), around in zip(field.hexes, field.around, strict=True):
        assert {field.hexes[tile] for tile in members(around)} == {(q + a, r + b) for a, b in STEPS} & {
            *field.hexes
        }
