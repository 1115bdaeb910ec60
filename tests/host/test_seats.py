"""Players, as they are typed."""

import pytest

import dicesim

RED, BLUE = "#cc1016", "#1346c4"


class Over(dicesim.Rules):
    def round(self, table):
        table.end()


def seats_of(players):
    return dicesim.play(players, rules=Over, seed=1).seats


def test_players_take_the_colours_that_nobody_picked():
    seats = seats_of("steady, Expert:Ann:RED, steady::#123456")
    assert [(seat.kind, seat.name, seat.color) for seat in seats] == [
        ("steady", "Blue", BLUE),
        ("expert", "Ann", RED),
        ("steady", "Player 3", "#123456"),
    ]


@pytest.mark.parametrize(
    ("players", "message"),
    [
        ("you,stedy", 'Did you mean "steady"'),
        ("you:Ann,you:Ann", "another player's name"),
        ("you:A:red,you:B:red", "another player's name or colour"),
        ("you:A:mauve", "no colour"),
        ("you:A:red:more", "is not a player"),
        ("you:\x1b[2J", "is not a player"),
    ],
)
def test_faulty_players_are_refused(players, message):
    with pytest.raises(dicesim.InputError, match=message):
        seats_of(players)


def test_a_name_typed_without_a_utf8_locale_is_read_as_it_was_meant():
    assert seats_of("steady:Zo\udcc3\udcab")[0].name == "Zoë"
