"""From each event of a game to its clips, with their captions."""

from collections.abc import Sequence
from dataclasses import replace

from dicesim.board import Board
from dicesim.core.arrays import Track
from dicesim.games.dice_attack import record
from dicesim.games.dice_attack.record import DiePath, Event
from dicesim.games.dice_attack.rules import DieId
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.dice_attack.standings import Standings
from dicesim.games.seats import PERSON, Seat
from dicesim.playback.captions import listed, points_in_words, rest_sentence
from dicesim.playback.clips import HOLD, LEAD, Annotations, Clip, GameResult, assembly
from dicesim.playback.die_labels import badge_for, label_for, lit_by
from dicesim.playback.frame import Badge, Label

# Seconds, before a throw that a bot explains.
_TIME_TO_READ = 1.5
_PICKED_UP = {"launch_zone": "from the launch zone", "off_table": "from the floor", "trap": "from the trap"}


class ClipBuilder:
    """In a game that `is_live`, a person's die leaves with no pause before it."""

    def __init__(
        self, seats: Sequence[Seat], boards: Sequence[Board], rules: Ruleset, is_live: bool = False
    ) -> None:
        self._seats, self._boards, self._is_live = seats, boards, is_live
        self._standings = Standings(seats, boards, rules)
        self._built: Board | None = None
        self._lying: dict[DieId, Track] = {}

    def clips(self, event: Event) -> list[Clip]:
        if isinstance(event, record.Thrown):  # its clip has the score both before it and after it
            return [self._throw(event)]
        self._standings.add(event)
        match event:
            case record.PickedUp():
                return [self._pick_up(event)]
            case record.RoundBegun():
                return self._new_round()
            case record.RolledOff():
                return [self._roll_off(event)]
            case record.OrderSet():
                return [self._still(self._notes(self._order_in_words(event.order)), 1.0)]
            case record.RerollDeclined(seat=seat):
                declined = self._still(
                    self._notes(f"{self._seats[seat].name} declines the reroll.", seat), 0.7
                )
                return [replace(declined, is_poster=self._standings.all_are_thrown)]
            case record.Tallied():
                return [self._still(self._notes(self._round_in_words(event)), 4.0)]
            case record.GameOver():
                return [self._game_over(event.winners)]

    def waiting_for(self, seat: int) -> Clip:
        return self._still(self._notes("", seat), 0.0)

    @property
    def _board(self) -> Board:
        return self._boards[self._standings.board]

    def _new_round(self) -> list[Clip]:
        before, self._built, self._lying = self._built, self._board, {}
        if before == self._board:
            return []
        change = "moves on to" if before else "is played on"
        caption = f"{self._standings.round_name} {change} {self._board.name}."
        return [assembly(self._standings.board, self._notes(caption))]

    def _roll_off(self, event: record.RolledOff) -> Clip:
        rest, name = event.rest, self._seats[event.rest.seat].name
        value = record.roll_off_value(self._board, rest)
        result = f"rolls {value}" if rest.face else "rolls off the table, and goes again"
        during = self._notes(f"{name} rolls for the order of play.", rest.seat)
        label = Label(0, str(value) if rest.face else "again", "roll-off")
        after = during._replace(caption=f"{name} {result}.", label=label)
        dice, self._lying = self._moving(event.paths), {}
        return Clip(self._standings.board, dice, during, after, LEAD, 0.7, thrown=0)

    def _throw(self, event: record.Thrown) -> Clip:
        rest, seat = event.rest, self._seats[event.rest.seat]
        dice = self._moving(event.paths)
        verb = "takes the reroll" if event.is_reroll else f"{event.release.style}s a die"
        during = self._notes(f"{seat.name} {verb}{event.intent and f', trying {event.intent}'}.", rest.seat)
        self._standings.add(event)
        index, die = list(self._lying).index(rest.id), rest.resting_die
        after = self._notes(rest_sentence(f"{seat.name}'s die", self._board, die), rest.seat)._replace(
            label=label_for(self._board, index, die, dice[index][1], event.may_reroll), lit=lit_by(die)
        )
        is_by_person = self._is_live and seat.kind == PERSON
        return Clip(
            self._standings.board,
            dice,
            during,
            after,
            lead=0.0 if is_by_person else _TIME_TO_READ if event.intent else LEAD,
            hold=HOLD,
            thrown=index,
            is_poster=self._standings.all_are_thrown and not event.may_reroll,
            is_by_person=is_by_person,
        )

    def _pick_up(self, event: record.PickedUp) -> Clip:
        dice, place = self._moving(event.paths), _PICKED_UP.get(event.reason)
        caption = f"{self._seats[event.seat].name}'s die is picked up {place}." if place else ""
        notes = self._notes(caption, event.seat)
        return Clip(self._standings.board, dice, notes, notes)

    def _order_in_words(self, order: list[int]) -> str:
        names = [self._seats[seat].name for seat in order]
        return f"{names[0]} goes first, then {listed(names[1:])}." if len(names) > 1 else ""

    def _round_in_words(self, tally: record.Tallied) -> str:
        best = max(tally.totals)
        ahead = [seat.name for seat, total in zip(self._seats, tally.totals, strict=True) if total == best]
        lead = f"{listed(ahead)} {'leads' if len(ahead) == 1 else 'lead'} with {points_in_words(best)}"
        return f"{self._standings.round_name} is scored, and {lead}."

    def _game_over(self, winners: list[int]) -> Clip:
        names, points = (
            listed([self._seats[seat].name for seat in winners]),
            self._standings.totals[winners[0]],
        )
        headline = f"{names} {'wins' if len(winners) == 1 else 'share the win'}"
        caption = f"{headline} with {points_in_words(points)}."
        runner_up = self._standings.order[len(winners) :][:1]
        margin = "".join(
            f", {points - self._standings.totals[seat]:,} ahead of {self._seats[seat].name}"
            for seat in runner_up
        )
        result = GameResult(headline, f"With {points_in_words(points)}{margin}", self._standings.table())
        return replace(self._still(self._notes(caption, *winners), HOLD), result=result)

    def _notes(self, caption: str, *to_play: int) -> Annotations:
        return Annotations(self._standings.scoreboard(*to_play), caption, badges=self._badges())

    def _badges(self) -> tuple[Badge, ...]:
        rests = self._standings.dice
        return tuple(
            badge_for(index, rests[die].resting_die)
            for index, die in enumerate(self._lying)
            if die in rests and rests[die].face
        )

    def _moving(self, paths: list[DiePath]) -> tuple[tuple[str, Track], ...]:
        """The dice on these paths, which then lie where they end."""
        tracks = {path.id: path.track for path in paths}
        self._lying = {die: track.lying() for die, track in tracks.items()}
        return self._colored(tracks)

    def _colored(self, tracks: dict[DieId, Track]) -> tuple[tuple[str, Track], ...]:
        return tuple((self._seats[die.seat].color, track) for die, track in tracks.items())

    def _still(self, notes: Annotations, hold: float) -> Clip:
        return Clip(self._standings.board, self._colored(self._lying), notes, notes, hold=hold)
