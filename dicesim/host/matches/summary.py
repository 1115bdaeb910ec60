"""What a match says about a game: its statistics, and their tables for the terminal and the report."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.runs.summary import RunSummary, ThrowCounts, points_limits, zones_text
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table, rows_of
from dicesim.core import stats
from dicesim.core.errors import InputError, quoted
from dicesim.core.stats import COUNT, Estimate, Limits, Measures, Share, form_of
from dicesim.host.matches.columns import COLUMNS, MEASURES, MISTAKE, filled, from_cell, last_rows
from dicesim.host.rulebook import distinct_boards
from dicesim.host.saved_games import StoredCode, StoredSetup
from dicesim.host.seats import Seat
from dicesim.model import Board
from dicesim.reports.text_tables import TextTable, shares_table, table_text

# A few games may be given up by bad luck. More than this share are the fault of the game.
_MOST_UNFINISHED = 0.1
_MOST_WORDS = 20
_OWN_FIELDS = ("rounds", "rerolls", "knock_offs", "comebacks", "margin", "lead_changes", "throws")
OF_A_CONTEST = ("margin", "comebacks", "first_player_wins", "lead_changes")
_Names = Collection[str] | None  # of the recorded measures. None until a match is played


@dataclass(frozen=True)
class FirstRoundPlace:
    """How those fared who threw in one place in the first round."""

    points: Estimate  # in that round
    wins: Share


@dataclass(frozen=True)
class BoardUse:
    number: int  # the first, if it stands for several
    name: str
    played: Share
    throws: RunSummary | None  # None if it was never played


@dataclass(frozen=True)
class RoundScores:
    """Of the games that had this round."""

    round: int
    games: int
    points: Estimate  # for each player, in the round
    totals: list[Estimate]  # after it, by the place in which the player finished


@dataclass(frozen=True)
class MatchSummary:
    """Shares are of games, and means are for a game. A tie is nobody's win, nor is an unfinished game."""

    games: int
    measures: dict[str, Estimate]  # those of every game, and then those that the rules record
    words: dict[str, dict[str, Share]]  # for each measure that is a word
    wins: list[Share]  # by seat
    wins_by_hand: dict[str, Share]  # of all the seats with that hand together
    ties: Share
    losses: Share  # that nobody won or shared
    unfinished: Share  # given up. The other figures count them as they then stood
    extra_rounds: Estimate | None  # if the rules record that
    places: list[FirstRoundPlace]
    first_less_last: Estimate  # points in the first round
    rounds: Estimate
    median_rounds: float
    games_by_rounds: dict[int, int]
    boards: list[BoardUse]  # one for each stage of the game
    distinct_boards: list[BoardUse]  # with the stages that use the same board taken together
    rerolls: Estimate
    knock_offs: Estimate
    comebacks: Estimate  # games won by a player who was behind as the last round began
    warnings: list[str]  # about unfinished games, and the intervals
    margin: Estimate  # of the winner over the next player; 0 in a tie
    lead_changes: Estimate  # from one sole leader to another, judged after each round
    throws: Estimate  # with rerolls, and without roll-offs
    minutes: Estimate
    seconds_per_throw: float
    scores_by_round: list[RoundScores]
    is_a_contest: bool  # or else the measures of who led and won mean nothing


def _games_in(table: Table, players: int, recorded: _Names) -> Table:
    """One row for each game, with its measures. With None, any column that is not ours was recorded."""
    last = last_rows(table)
    game, first = rows_of(table, last), np.append(0, last[:-1] + 1)
    totals = list(map(from_cell, game["totals"]))
    seat_at = np.tile(np.arange(players), (len(last), 1))
    found = {
        "winner": game["winner"],
        **{name: game[name] for name in ("rounds", "margin")},
        "comebacks": game["comeback"],
        "first_player_wins": game["winner"] == game["first_turn"],
        **{name: game[name] for name in ("unfinished", "lead_changes")},
        "ties": (game["winner"] < 0) & (game["winners"] != "[]"),
        "losses": (game["winners"] == "[]") & ~game["unfinished"],
        "top_score": np.array([max(each[-1]) for each in totals]),
    }
    if "seat" in table:
        found["throws"] = game["throws"]
        found["rerolls"] = np.add.reduceat(table["is_reroll"].astype(int), first)
        found["knock_offs"] = np.add.reduceat(table["knocked_off"], first)
        found["_boards"] = np.bitwise_or.reduceat(1 << table["board"], first)
        # Whoever threw nothing in the first round comes after those who did.
        index, place = np.searchsorted(last, np.arange(last[-1] + 1)), seat_at + players
        opening = (table["round"] == 1) & (table["seat"] >= 0)
        place[index[opening], table["seat"][opening]] = table["place"][opening]
        seat_at = place.argsort(axis=1)
    gains = np.subtract([each[:2][-1] for each in totals], [each[0] for each in totals])
    for place_, seats in enumerate(seat_at.T):
        found[f"_points_{place_}"] = gains[np.arange(len(last)), seats]
        found[f"_wins_{place_}"] = seats == game["winner"]
    return found | {name: game[name] for name in (_recorded_columns(table) if recorded is None else recorded)}


def _recorded_columns(table: Table) -> list[str]:
    return [name for name in table if name not in COLUMNS and name != MISTAKE]


def _column_types(tables: Sequence[Table]) -> dict[str, str]:
    found = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        kinds = {table[name].dtype.kind if name in table else "f" for table in tables}
        found[name] = next(kind for code, kind in _KINDS.items() if code in kinds)
    return found


_KINDS = {"O": "str", "f": "float", "i": "int", "b": "bool"}


def _limits_of(measures: Measures, certain: Mapping[str, int], boards: Sequence[Board]) -> dict[str, Limits]:
    """What is known of each, besides its samples."""
    of_a_throw = max((points_limits(board).unseen for board in boards), default=COUNT.unseen)
    found = {}
    for name, samples in measures.items():
        unseen = of_a_throw if name in ("margin", "top_score") else COUNT.unseen
        found[name] = _limits(samples, unseen)
        if name in certain and (samples == certain[name]).all():
            found[name] = Limits.exactly(certain[name])
    if "rounds" in found and not found["rounds"].is_fixed and measures["rounds"].all():
        found["rounds"] = COUNT._replace(least=1)
    if "rounds" in certain and not found["lead_changes"].is_fixed:
        most = max(certain["rounds"] - 1, measures["lead_changes"].max())
        found["lead_changes"] = COUNT._replace(most=most)
    return found


def _limits(samples: NDArray[Any], unseen: float) -> Limits:
    least = -math.inf if (samples < 0).any() else 0
    return Limits(least, math.inf, unseen) if (samples % 1 == 0).all() else Limits(least, math.inf, 0, step=0)


def _unfinished_text(games: Table, reason: str) -> str:
    count = f"{games['unfinished'].sum():,} of {len(games['winner']):,}"
    return f"{count} games had to be given up. In the first, {reason}"


def check_games_end(games: Table, reason: str) -> None:
    """For those who judge a game by its figures, which mean little if it often has no end."""
    if games["unfinished"].mean() > _MOST_UNFINISHED:
        raise InputError(f"the game may never end: {_unfinished_text(games, reason)}.")


class MatchCounts:
    """Taken a table of whole games at a time, so that no row need be kept."""

    def __init__(
        self, seats: Sequence[Seat], boards: Sequence[Board], certain: Mapping[str, int], recorded: _Names
    ) -> None:
        self._hands, self._boards, self._certain = [seat.kind for seat in seats], boards, certain
        self._recorded, self._tables = recorded, list[Table]()
        self._distinct = list(distinct_boards(boards).values())
        self._stages = [(number,) for number in range(1, len(boards) + 1)]
        self._throws = {numbers: ThrowCounts() for numbers in (*self._stages, *self._distinct)}
        # For each round: how often all the players together scored so much, then each place had such a total.
        self._rounds = defaultdict[int, defaultdict[int, Counter[float]]](partial(defaultdict, Counter))
        self.reason = self.mistake = ""
        self.names: dict[str, None] = {}  # of the recorded measures

    def add(self, table: Table) -> None:
        if MISTAKE in table:
            self.mistake = self.mistake or next(filter(None, table[MISTAKE]))
            if not len((table := without_mistakes(table))["game"]):
                return
        self._tables.append(_games_in(table, len(self._hands), self._recorded))
        self.names |= dict.fromkeys(_recorded_columns(table) if self._recorded is None else self._recorded)
        self.reason = self.reason or next(filter(None, table["given_up"]), "")
        for numbers, counts in self._throws.items():
            counts.add(rows_of(table, np.isin(table["board"], numbers)))
        if self._boards:
            last = last_rows(table)
            for cell, winner in zip(table["totals"][last], table["winner"][last].tolist(), strict=True):
                self._add_rounds(from_cell(cell), winner)

    def _add_rounds(self, totals: Sequence[Sequence[float]], winner: int) -> None:
        finish = sorted(range(len(self._hands)), key=lambda seat: (seat != winner, -totals[-1][seat]))
        for number, after in enumerate(totals[1:], start=1):
            values = sum(after) - sum(totals[number - 1]), *(after[seat] for seat in finish)
            for index, value in enumerate(values):  # fractions are rounded, so that they stay few
                self._rounds[number][index][value if value % 1 == 0 else float(f"{value:.3g}")] += 1

    def __len__(self) -> int:
        return sum(len(table["winner"]) for table in self._tables)

    @property
    def games(self) -> Table:
        if len(self._tables) > 1:
            types = _column_types(self._tables)  # some may lack a measure that others have
            self._tables = [
                columns.joined([filled(each, types, len(each["winner"])) for each in self._tables])
            ]
        return self._tables[0]

    @property
    def recorded(self) -> dict[str, str]:
        """The type of each."""
        types = _column_types(self._tables)
        return {name: types[name] for name in sorted(self.names)}

    @property
    def measures(self) -> Measures:
        """Each for the games that have it."""
        games = self.games
        numbers = (
            name for name in games if name[0] != "_" and name != "winner" and games[name].dtype != object
        )
        found = {name: games[name][~np.isnan(games[name])] for name in numbers}
        if not (self._boards or found["rounds"].any()):  # an old file did not keep them
            del found["rounds"], found["comebacks"], found["lead_changes"]
        return {name: found[name] for name in sorted(found, key=lambda name: name * (name in self.names))}

    @property
    def limits(self) -> dict[str, Limits]:
        return _limits_of(self.measures, self._certain, self._boards)

    @property
    def is_a_contest(self) -> bool:
        """Whether one player ever beat another."""
        return len(self._hands) > 1 and bool((self.games["winner"] >= 0).any())

    def played(self, numbers: Sequence[int]) -> NDArray[Any]:
        """Whether each game used any of these boards."""
        played: NDArray[Any] = self.games["_boards"] & sum(1 << number for number in numbers) > 0
        return played

    def words(self, name: str) -> list[str]:
        """The commonest values of a measure that is a word."""
        return [word for word, _ in Counter(self.games[name]).most_common(_MOST_WORDS)]

    def warnings(self) -> list[str]:
        found, count = [], len(self)
        if self.games["unfinished"].any():
            given_up = _unfinished_text(self.games, self.reason)
            found.append(f"{given_up}. The figures count them as they then stood.")
        for name, samples in self.measures.items():
            if len(samples) < count:
                doubt = f"{quoted(name)} is of the {len(samples):,} games in {count:,} that recorded it."
                found.append(f"{doubt} To count the others too, record it in `start`.")
        return found

    def summary(self, seconds_per_throw: float) -> MatchSummary:
        games, limits, hands, seats = self.games, self.limits, np.array(self._hands), range(len(self._hands))
        measures = {
            name: stats.estimate(each, limits[name]) for name, each in self.measures.items() if len(each)
        }
        none, rounds, unseen = Estimate(0, 0, 0), games["rounds"], limits["top_score"].unseen

        def share(chosen: NDArray[Any]) -> Share:
            return stats.share(int(chosen.sum()), len(self))

        def points(samples: NDArray[Any]) -> Estimate:
            return stats.estimate(samples, _limits(samples, unseen))

        def words(name: str) -> dict[str, Share]:
            return {word: share(games[name] == word) for word in self.words(name)}

        uses = {numbers: self._board_use(numbers) for numbers in self._throws}
        distinct, throws = [uses[numbers] for numbers in self._distinct], measures.get("throws", none)
        of_throws = [each for use in distinct if use.throws for each in use.throws.warnings]
        gap = games["_points_0"] - games[f"_points_{seats[-1]}"]
        return MatchSummary(
            games=len(self),
            measures=measures,
            words={name: words(name) for name, kind in self.recorded.items() if kind == "str"},
            wins=[share(games["winner"] == seat) for seat in seats],
            wins_by_hand={
                hand: share(np.isin(games["winner"], np.flatnonzero(hands == hand))) for hand in self._hands
            },
            ties=share(games["ties"]),
            losses=share(games["losses"]),
            unfinished=share(games["unfinished"]),
            extra_rounds=measures.get("extra_rounds"),
            places=[
                FirstRoundPlace(points(games[f"_points_{place}"]), share(games[f"_wins_{place}"]))
                for place in seats
            ],
            first_less_last=stats.estimate(gap, _limits(gap, unseen)._replace(least=-math.inf)),
            median_rounds=float(np.median(rounds)),
            games_by_rounds=dict(sorted(Counter(rounds.tolist()).items())),
            boards=[uses[numbers] for numbers in self._stages],
            distinct_boards=distinct,
            warnings=self.warnings() + of_throws,
            minutes=throws.times(seconds_per_throw / 60),
            seconds_per_throw=seconds_per_throw,
            scores_by_round=self._scores_by_round(unseen),
            is_a_contest=self.is_a_contest,
            **{name: measures.get(name, none) for name in _OWN_FIELDS},
        )

    def _scores_by_round(self, unseen: float) -> list[RoundScores]:
        def mean(counts: Counter[float]) -> Estimate:
            values = np.array(list(counts))
            return stats.counted_mean(values, np.array(list(counts.values())), _limits(values, unseen))

        return [
            RoundScores(number, points.total(), mean(points).times(1 / len(totals)), list(map(mean, totals)))
            for number, counts in sorted(self._rounds.items())
            for points, *totals in [counts.values()]
        ]

    def numbers_of(self, number: int) -> tuple[int, ...]:
        """All that one board has."""
        return next(numbers for numbers in self._distinct if number in numbers)

    def throws_at(self, number: int) -> RunSummary | None:
        return self._board_use(self.numbers_of(number)).throws

    def _board_use(self, numbers: tuple[int, ...]) -> BoardUse:
        board, counts = self._boards[numbers[0] - 1], self._throws[numbers]
        played = stats.share(int(self.played(numbers).sum()), len(self))
        return BoardUse(numbers[0], board.name, played, counts.summary(board) if counts.throws else None)


def without_mistakes(table: Table) -> Table:
    if MISTAKE not in table:
        return table
    return rows_of({name: table[name] for name in table if name != MISTAKE}, table[MISTAKE] == "")


# --- The summary of a match as tables of text, which the terminal and the report both show.

_COMMON, _MOST_ROUNDS = 0.05, 12
PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")


def seat_wins(summary: MatchSummary, seats: Sequence[Seat]) -> list[tuple[str, Share]]:
    names = [f"{number}: {seat.label}" for number, seat in enumerate(seats)]
    wins = list(zip(names, summary.wins, strict=True))
    if len(seats) > 1 and not summary.is_a_contest:
        wins = [("won together", summary.ties)]
    elif len(seats) > 1 and (summary.boards or summary.ties.value):
        wins.append(("tie", summary.ties))
    others = {"lost by all": summary.losses, "unfinished": summary.unfinished}
    return wins + [(name, share) for name, share in others.items() if share.value]


def wins_tables(summary: MatchSummary, seats: Sequence[Seat]) -> list[TextTable]:
    by_seat = shares_table("Wins by seat" if summary.boards else "Wins", seat_wins(summary, seats))
    by_hand = shares_table("Wins by hand", summary.wins_by_hand.items())
    return [by_seat, by_hand] if summary.boards and summary.is_a_contest else [by_seat]


def figure(estimate: Estimate) -> str:
    return estimate.formatted(form_of(estimate))


def recorded_in(summary: MatchSummary) -> dict[str, Estimate]:
    return {name: each for name, each in summary.measures.items() if name not in MEASURES}


def places_table(summary: MatchSummary, code: StoredCode) -> TextTable:
    rows = [
        (f"threw {name}", place.points.formatted(".1f"), place.wins.formatted(".1%"))
        for name, place in zip(PLACES, summary.places, strict=False)
    ]
    gap = ("first less last", summary.first_less_last.formatted("+.1f"), "")
    return TextTable(("In round 1", f"{title(code.totals_are[1])} in it", "Won the game"), [*rows, gap])


def games_tables(summary: MatchSummary) -> list[TextTable]:
    """The measures, and then each that is a word."""
    is_contest, measures = summary.is_a_contest, summary.measures
    rows = [  # each with the measure that it needs
        ("rounds", "rounds", summary.rounds.formatted()),
        ("rounds", "rounds, the median", f"{summary.median_rounds:g}"),
        ("throws", f"minutes, at {summary.seconds_per_throw:g} s a throw", summary.minutes.formatted(".1f")),
        ("throws", "throws", summary.throws.formatted(".1f")),
        ("rerolls", "rerolls", figure(summary.rerolls)),
        ("knock_offs", "dice knocked off", figure(summary.knock_offs)),
        ("top_score", "highest total", measures["top_score"].formatted(".1f")),
        ("margin" * is_contest, "winning margin", summary.margin.formatted(".1f")),
        ("lead_changes" * is_contest, "lead changes", summary.lead_changes.formatted()),
        ("comebacks" * is_contest, "comebacks in the last round", figure(summary.comebacks)),
        ("margin" * is_contest, "won by the first player", figure(measures["first_player_wins"])),
        *((name, name.replace("_", " "), figure(each)) for name, each in recorded_in(summary).items()),
    ]
    numbers = TextTable(("In a game", "Mean or share"), [row[1:] for row in rows if row[0] in measures])
    return [numbers, *(shares_table(title(name), each.items()) for name, each in summary.words.items())]


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def common_rounds(summary: MatchSummary) -> list[RoundScores]:
    """Without the last few, which hardly any game reaches."""
    return [each for each in summary.scores_by_round if each.games >= _COMMON * summary.games]


def rounds_table(summary: MatchSummary, code: StoredCode) -> TextTable:
    """Where nobody wins alone, the totals are the highest and the lowest."""
    ends = ("The winner's", "The loser's") if summary.is_a_contest else ("The highest", "The lowest")
    rounds, rows = common_rounds(summary), []
    for each in rounds[:: math.ceil(len(rounds) / _MOST_ROUNDS) or 1]:
        means = (estimate.formatted(".1f") for estimate in (each.points, each.totals[0], each.totals[-1]))
        rows.append((str(each.round), str(each.games), *means))
    gained = f"{title(code.totals_are[1])} a player"
    return TextTable(("Round", "Games", gained, *(f"{end} total" for end in ends)), rows)


def boards_table(summary: MatchSummary, code: StoredCode) -> TextTable:
    columns = slice(3 if code.uses_points else 2)
    rows = []
    for use in summary.distinct_boards:
        points = use.throws.mean_points.formatted() if use.throws else ""
        rows.append((f"{use.number}: {use.name}", use.played.formatted(".1%"), points)[columns])
    return TextTable(("Board", "Played in", "Points a throw")[columns], rows)


def summary_blocks(summary: MatchSummary, settings: StoredSetup, group_zones: bool) -> list[str]:
    seats, code = settings.seats, settings.code
    shown = [
        *wins_tables(summary, seats),
        *[places_table(summary, code)] * (summary.is_a_contest and bool(summary.boards)),
        *games_tables(summary),
        rounds_table(summary, code),
        boards_table(summary, code),
    ]
    blocks = [table_text(table) for table in shown if table.rows]
    for use in summary.distinct_boards:
        if use.throws:
            blocks.append(zones_text(use.throws, group_zones, f"Zone of board {use.number}"))
    return [*blocks, "Figures in brackets are 95% intervals."]
