"""Bots that look, at tables where the best move is plain. The real rules judge what they choose."""

import random
from dataclasses import replace

import pytest

import dicesim
from dicesim.host import driver, players
from dicesim.host.bots import stock
from dicesim.host.setup import Setup
from dicesim.model import read_board
from dicesim.physics import Physics
from tests.scenes import part

pytestmark = [pytest.mark.usefixtures("quick_aims"), pytest.mark.looking]

# A lawn, with a rich spot to its left and a pit to its right.
SOURCE = (
    'format = 1\nname = "Lawn"\n[launch]\nsize = [100, 100]\ngap = 60\n'
    + part("lawn", rect=[90, 160], at=[0, 80], thickness=0, multiplier=2)
    + part("spot", radius=6, at=[-90, 60], thickness=0, multiplier=3)
    + part("pit", rect=[50, 50], at=[95, 60], thickness=0, multiplier=-3)
)
BOARD = read_board(SOURCE)
SPOT, PIT, LAWN_CORNER = (-90, 60), (95, 60), (44, 159)
RED, BLUE, YELLOW = range(3)


def last_throw(totals, dice=()):
    """Rules in which Red has the game's last throw. `dice` are the owner, place and value of each."""

    class LastThrow(dicesim.Rules):
        seats = len(totals)

        def round(self, table):
            table.totals = list(totals)
            for owner, place, value in dice:
                table.place(*place, owner, value=value)
            table.throw(RED)
            table.totals = self.scores(table)
            table.end()

        def scores(self, table):
            own = ([die.points for die in table.dice if die.owner == seat] for seat in table.players)
            return [total + sum(points) for total, points in zip(table.totals, own, strict=True)]

    return LastThrow


@pytest.fixture(autouse=True)
def source_of_the_rules_alone(monkeypatch):
    """What a game reads of its dice is told from its file, and this one holds many games."""
    monkeypatch.setattr("dicesim.host.code._source_of", lambda _: "die.points")


def seated(rules, bot):
    return [f"expert{bot}", *["expert+blind"] * (rules.seats - 1)]


def match(rules, bot="", games=40, board=BOARD):
    return dicesim.match(games, seated(rules, bot), [board], rules=rules, seed=1, workers=1)


def wins(rules, bot="", **options):
    return match(rules, bot, **options).summary().wins[RED].value


def events(rules, kind, bot="", board=BOARD, seed=1):
    record = dicesim.play(seated(rules, bot), [board], rules=rules, seed=seed)
    return [event for event in record.events if event.event == kind]


@pytest.mark.parametrize("bot", ["", "+tactics"])
@pytest.mark.parametrize(
    ("rules", "intent", "least_gain"),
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
def test_it_finds_the_throw_that_wins_and_says_what_it_is(rules, intent, least_gain, bot):
    assert [throw.intent for throw in events(rules, "throw", bot)] == [intent]
    assert wins(rules, bot) > wins(rules, "+blind") + least_gain


def test_it_spares_its_own_die_where_the_usual_throw_would_strike_it():
    gem = part("gem", radius=3, at=[0, 10], on="lawn", thickness=0, multiplier=9)
    board = read_board(SOURCE + gem + part("far", rect=[90, 90], at=[0, 205], thickness=0, multiplier=9))
    rules = last_throw((0, 107), [(RED, (0, 10), 12)])
    [throw] = events(rules, "throw", board=board)
    assert throw.intent == "to spare its own 108"
    assert wins(rules, board=board) > wins(rules, "+blind", board=board) + 0.3


def test_it_does_not_miss_on_purpose_only_to_throw_again():
    rows = dicesim.match(4, "steady,steady", [2], seed=1, workers=1).columns
    assert (rows["speed_m_s"] < 2 * stock.NUDGE_SPEED).mean() < 0.05


def test_it_plays_for_the_win_and_not_for_the_mean():
    board = read_board(SOURCE + "[die]\nfaces = [-9, -9, -9, -9, 9, 9, 9, 9, 9, 9, 9, 9]")
    ahead, behind = last_throw((5, 0)), last_throw((0, 5))
    assert [throw.intent for throw in events(ahead, "throw", board=board)] == ["to miss the board"]
    assert (wins(ahead, board=board), wins(behind, board=board) > 0.5) == (1, True)


@pytest.mark.parametrize(
    "rules",
    [last_throw((0, 37), [(RED, SPOT, 12)]), last_throw((0, 37), [(BLUE, PIT, 12)])],
    ids=["its own is rich", "the other's is in the pit"],
)
def test_it_strikes_no_die_where_that_gains_nothing(rules):
    assert wins(rules) >= wins(rules, "+blind") - 0.05
    assert "knock" not in events(rules, "throw")[0].intent


class Golf(dicesim.Rules):
    """It has no `scores`, is counted as each round ends, and the lowest total wins."""

    seats = 2

    def round(self, table):
        for player in table.players:
            table.throw(player)
        for die in table.dice:
            table.totals[die.owner] += die.points
        table.take(*table.dice)
        if table.round == 2:
            table.end([player for player in table.players if table.totals[player] == min(table.totals)])


def test_it_learns_that_the_lowest_total_wins():
    assert wins(Golf) > 0.9


def test_a_match_counts_leads_downward_if_the_lowest_total_wins():
    class Upside(Golf):
        def round(self, table):
            table.totals = [[1, 5], [7, 5], [7, 9]][table.round - 1]
            if table.round == 3:
                table.end([RED])

    summary = match(Upside, games=2).summary()
    assert (summary.margin.value, summary.comebacks.value, summary.lead_changes.value) == (2, 1, 2)


def test_it_sticks_where_a_higher_total_would_be_a_bust():
    class Pontoon(dicesim.Rules):
        seats = 2

        def round(self, table):
            table.totals = [20, 14]
            for player in table.players:
                while table.totals[player] < 21 and table.ask(player, "More?", ["Stick", "Twist"]) == "Twist":
                    table.totals[player] += table.throw(player)[0].value
            best = max(total * (total < 22) for total in table.totals)
            table.end([player for player in table.players if table.totals[player] == best])

    assert wins(Pontoon, games=10) == 1


def test_it_looks_to_the_end_of_a_short_game_that_has_no_scores():
    class Vault(dicesim.Rules):
        seats = 2

        def start(self, table):
            self.picks = 0

        def round(self, table):
            self.picks += table.ask(RED, "How many?", [1, 2, 3])
            if table.round == 3:
                table.end(table.players if self.picks >= 8 else [])

    assert match(Vault, games=3).summary().losses.value == 0


@pytest.mark.parametrize(
    ("outside", "inside", "change", "name"),
    [
        ("COUNT = 0", "", "global COUNT; COUNT += 1", "COUNT"),
        ("DECK = list(range(9))", "", "DECK.pop()", "DECK"),
        ("class Pot: size = 0\nPOT = Pot()", "", "POT.size += 1", "POT"),
        ("", "seen = []", "Leaky.seen.append(1)", "Leaky.seen"),
    ],
)
def test_rules_that_change_what_all_games_share_are_refused(outside, inside, change, name, tmp_path):
    (path := tmp_path / "leaky.py").write_text(
        f"import dicesim\n{outside}\nclass Leaky(dicesim.Rules):\n    {inside}\n"
        f"    def round(self, table):\n        {change}\n        table.throw(0)\n        table.end()\n"
    )
    with pytest.raises(dicesim.RulesError, match=f"Leaky changes {name}, which all games share"):
        dicesim.play("expert", [BOARD], rules=path, seed=1)


@pytest.mark.parametrize("options", [["Bank", "Throw"], ["Throw", "Bank"]], ids=str)
def test_it_presses_its_luck_as_far_as_pays_whichever_option_is_first(options):
    class Press(dicesim.Rules):
        seats = 2

        def round(self, table):
            table.totals[BLUE] += 10
            for player in [RED]:
                pot = 0
                while pot < 200 and table.ask(player, f"{pot}", options) == "Throw":
                    [die] = table.throw(player)
                    table.take(die)
                    if (pot := (pot + die.value) * (die.value > 3)) == 0:
                        break
                table.totals[player] += pot
            if table.round == 4:
                table.end()

    asked = [each for seed in range(3) for each in events(Press, "answer", seed=seed) if each.seat == RED]
    # A quarter of the throws lose the pot, and the others add 8. So the mean is best if it banks at 24.
    assert {each.answer for each in asked if int(each.question) < 8} == {"Throw"}
    assert "Bank" in {each.answer for each in asked}
    assert max(int(each.question) for each in asked) < 50


def test_it_does_not_know_the_cards_to_come():
    class Guess(dicesim.Rules):
        seats = 1

        def round(self, table):
            table.random.random()
            guess = table.ask(0, "Which card?", range(4))
            table.end([0] * (guess == table.random.randrange(4)))

    assert 0.1 < wins(Guess, games=60) < 0.4


def test_its_trials_share_no_error_with_the_real_throws(monkeypatch):
    seen = {"make_tosses": set(), "make_trials": set()}
    for name, rows in seen.items():
        real = getattr(driver, name)

        def noting(*arguments, make=real, rows=rows, **named):
            throws = (getattr(request.throw, "randoms", ()) for request in arguments[-1])
            rows.update(number for randoms in throws for number in randoms)
            return make(*arguments, **named)

        monkeypatch.setattr(driver, name, noting)
    match(last_throw((5, 0), [(BLUE, (0, 60), 12), (RED, (0, 100), 9)]), "+tactics", games=3)
    assert all(seen.values())
    assert not set.intersection(*seen.values())


@pytest.mark.parametrize("keeps", [list, lambda pot: [lambda: pot]], ids=["plain data", "a lambda"])
def test_looking_changes_nothing_of_the_real_game(keeps, monkeypatch):
    class Keeper(dicesim.Rules):
        seats = 2

        def start(self, table):
            self.pots, self.table, self.first = [], table, table.place(0, 100, value=3)
            self.kept, self.first.marks = keeps(self.pots), []

        def round(self, table):
            for player in table.players:
                [die] = self.table.throw(player)
                self.pots.append(die.points + table.random.random())
                self.first.marks.append(player)
                table.totals[player] += self.pots[-1]
            table.record("kept", len(self.pots) + len(self.first.marks))
            if table.round == 3:
                table.end()

    looked, advise = [], players.Advice.aim

    def in_vain(advice, seat, holding, effort):
        outlook, _ = advice._outlook(seat)
        monkeypatch.setattr(advice, "_outlook", lambda _: (outlook, 0))
        advise(advice, seat, holding, effort)
        monkeypatch.delattr(advice, "_outlook")
        looked.append(bool(outlook.worths))
        return advice._players.usual_aim(seat, holding), ""

    blind = match(Keeper, "+blind", games=2).columns
    monkeypatch.setattr(players.Advice, "aim", in_vain)
    seen = match(Keeper, games=2).columns
    assert looked == [True] * 6
    for name in ("x_mm", "totals", "kept"):
        assert seen[name].tolist() == blind[name].tolist()


def test_a_mistake_in_a_game_that_is_only_imagined_stops_no_real_one():
    class Fragile(dicesim.Rules):
        seats = 1

        def round(self, table):
            table.totals[0] += 1 // (table.throw(0)[0].zone != "pit")
            table.end()

    assert match(Fragile, games=5).columns["totals"].tolist() == ["[[0] [1]]"] * 5


def test_an_ending_that_the_rules_fail_on_blinds_it_to_no_other():
    class Fragile(last_throw((5, 0), [(BLUE, SPOT, 12)])):
        def round(self, table):
            table.totals[RED] = 5
            table.place(*SPOT, BLUE, value=12)
            assert table.throw(RED)[0].zone != "pit"
            table.totals = self.scores(table)
            table.end()

    assert [throw.intent for throw in events(Fragile, "throw")] == ["to knock off Blue's 36"]


def test_a_game_depends_on_its_seed_alone_and_not_on_what_is_in_stock():
    game = read_board(f"{SOURCE}[rules]\ndice = 2\nrounds = 1\n")
    lineup, state = "expert+tactics,expert", random.getstate()
    rows = dicesim.match(4, lineup, game=game, seed=3, workers=1).columns
    stock.stock_of.cache_clear()
    seeds = reversed(dict.fromkeys(rows["game_seed"].tolist()))
    games = [dicesim.play(lineup, game=game, seed=seed) for seed in seeds][::-1]
    thrown = [event for game in games for event in game.events if event.event == "throw"]
    assert [event.rest.position_mm[0] for event in thrown] == rows["x_mm"].tolist()
    assert any(event.intent for event in thrown)
    assert random.getstate() == state


def test_a_bot_of_the_users_looks_in_whatever_it_leaves_out():
    class Silent(dicesim.Bot):
        def choose(self, turn):
            return turn.options[-1]

    rules = last_throw((5, 0), [(BLUE, SPOT, 12)])
    record = dicesim.play("expert+Silent,expert", [BOARD], rules=[rules, Silent], seed=1)
    assert [event.intent for event in record.events if event.event == "throw"] == ["to knock off Blue's 36"]


def test_a_bot_that_sets_the_advice_aside_does_not_keep_its_words():
    class Stubborn(dicesim.Bot):
        def aim(self, turn):
            super().aim(turn)
            return turn.usual_aim

    rules = last_throw((5, 0), [(BLUE, SPOT, 12)])
    record = dicesim.play("expert+Stubborn,expert", [BOARD], rules=[rules, Stubborn], seed=1)
    assert [event.intent for event in record.events if event.event == "throw"] == [""]


@pytest.mark.parametrize(("is_hurried", "intent"), [(True, ""), (False, "to knock off Blue's 36")])
def test_only_a_fresh_game_does_not_wait_for_the_engine(is_hurried, intent, monkeypatch):
    game = dicesim.load_game_file(BOARD, rules=last_throw((5, 0), [(BLUE, SPOT, 12)]))
    setup = replace(Setup.of(game, "expert,expert", seed=1), is_hurried=is_hurried)
    monkeypatch.setattr(Physics, "is_compiling", lambda _: True)
    assert [event.intent for event in driver.events_of(setup) if event.event == "throw"] == [intent]


def test_what_the_rules_print_is_printed_once(tmp_path, capsys):
    path = tmp_path / "loud.py"
    path.write_text(
        "import dicesim\nclass Loud(dicesim.Rules):\n    def round(self, table):\n"
        "        print('thrown', table.throw(0)[0].points > 99)\n        table.end()\n"
    )
    dicesim.play("expert", [BOARD], rules=path, seed=1)
    assert capsys.readouterr().err.count("thrown False") == 1
