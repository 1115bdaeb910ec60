import pytest

from dicesim.core.errors import InputError
from dicesim.host.seats import parse_seats
from dicesim.model.palette import PLAYER_COLORS

KINDS = {"you": "you", "steady": "steady"}


def test_players_take_the_colours_that_nobody_picked():
    seats = parse_seats("steady, You:Ann:RED, steady::#123456", KINDS)
    assert [(seat.kind, seat.name, seat.color) for seat in seats] == [
        ("steady", "Blue", PLAYER_COLORS["blue"]),
        ("you", "Ann", PLAYER_COLORS["red"]),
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
    with pytest.raises(InputError, match=message):
        parse_seats(players, KINDS)


def test_a_name_typed_without_a_utf8_locale_is_read_as_it_was_meant():
    assert parse_seats("you:Zo\udcc3\udcab", KINDS)[0].name == "Zoë"
