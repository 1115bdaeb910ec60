"""From each event of a game on boards to its clips, with their captions and their scoreboard."""

from collections.abc import Sequence
from dataclasses import replace

from dicesim.board import Board
from dicesim.core.arrays import Track
from dicesim.host import events
from dicesim.host.commentary import Standings
from dicesim.host.events import DieId, DiePath, Event
from dicesim.host.game import roll_off_value
from dicesim.host.seats import PERSON, Seat
from dicesim.playback.captions import (
    badge_for,
    label_for,
    listed,
    lit_by,
    number_text,
    points_in_words,
    rest_sentence,
)
from dicesim.playback.clips import HOLD, LEAD, Annotations, Clip, GameResult, assembly
from dicesim.playback.frame import Label, Scoreboard, Standing
from dicesim.playback.layout import ScoreRow, ScoreTable

# Seconds, before a throw that a bot explains.
_TIME_TO_READ = 1.5
_LETTERS_A_SECOND = 25


class ClipBuilder:
    """In a game that `is_live`, a person's die leaves with no pause before it."""

    def __init__(self, seats: Sequence[Seat], boards: Sequence[Board], is_live: bool = False) -> None:
        self._seats, self._is_live, self._now = seats, is_live, Standings(seats, boards)
        self._built: Board | None = None
        self._lying: dict[DieId, Track] = {}
        # Dice that are cleared away stay in sight until the next move, as what is said next is about them.
        self._is_cleared = False
        self._last_throw: Annotations | None = None  # while its label is still true

    def clips(self, event: Event) -> list[Clip]:
        if self._is_cleared and isinstance(event, events.RoundBegun | events.Thrown | events.Answered):
            self._clear()
        if isinstance(event, events.Thrown):  # its clip has the score both before it and after it
            return [self._throw(event)]
        now = self._now
        now.add(event)
        match event:
            case events.Score() if self._built != now.board:
                change, self._built = "moves on to" if self._built else "is played on", now.board
                caption = f"{now.round_name if now.round else 'The game'} {change} {now.board.name}."
                return [assembly(now.board_index, self._notes(caption))]
            case events.RolledOff():
                return [self._roll_off(event)]
            case events.PickedUp():
                return self._pick_up(event)
            case events.Answered(seat=int(seat)):
                caption = f"{event.question} {self._seats[seat].name}: {event.answer}".strip()
                return [self._still(self._notes(caption, seat), 0.7)]
            case events.Said(text=text):
                return [self._still(self._notes(text), max(1.0, len(text) / _LETTERS_A_SECOND))]
            case events.Tallied():
                tally = self._still(self._notes(self._round_in_words(event)), 3.0)
                return [replace(tally, is_poster=True)]
            case events.GameOver(winners=winners):
                return [self._game_over(winners)]
        return []

    def waiting_for(self, seat: int, is_throw: bool) -> Clip:
        if self._is_cleared:
            self._clear()
        self._last_throw = None if is_throw else self._last_throw
        return self._still(self._notes("", seat), 0.0)

    def _clear(self) -> None:
        self._lying, self._is_cleared, self._last_throw = {}, False, None

    def _roll_off(self, event: events.RolledOff) -> Clip:
        rest, seat = event.rest, self._seats[event.rest.seat]
        value, self._last_throw = roll_off_value(self._now.board, rest), None
        result = f"rolls {value}" if rest.face else "rolls off the table, and goes again"
        during = self._notes(f"{seat.name} rolls for the order of play.", rest.seat)
        label = Label(len(self._lying), str(value) if rest.face else "again", "roll-off")
        after = during._replace(caption=f"{seat.name} {result}.", label=label)
        dice = (*self._colored(self._lying), (seat.color, event.paths[-1].track))
        return Clip(self._now.board_index, dice, during, after, LEAD, 0.7, thrown=len(self._lying))

    def _throw(self, event: events.Thrown) -> Clip:
        rest, seat, board = event.rest, self._seats[event.rest.seat], self._now.board
        dice, self._last_throw = self._moving(event.paths), None
        verb = "throws it again" if event.is_reroll else f"{event.release.style}s a die"
        during = self._notes(f"{seat.name} {verb}{event.intent and f', trying {event.intent}'}.", rest.seat)
        self._now.add(event)
        index, die = list(self._lying).index(rest.id), rest.resting_die
        after = self._notes(rest_sentence(f"{seat.name}'s die", board, die), rest.seat)
        after = after._replace(label=label_for(board, index, die, dice[index][1]), lit=lit_by(die))
        if len(self._lying) == len(self._now.lying):
            self._last_throw = after
        self._lying = {each: track for each, track in self._lying.items() if each in self._now.lying}
        is_by_person = self._is_live and seat.kind == PERSON
        lead = 0.0 if is_by_person else _TIME_TO_READ if event.intent else LEAD
        return Clip(self._now.board_index, dice, during, after, lead, HOLD, index, is_by_person=is_by_person)

    def _pick_up(self, event: events.PickedUp) -> list[Clip]:
        if not self._now.lying:
            self._is_cleared = True
            return []
        self._last_throw = None
        self._lying = {each: track for each, track in self._lying.items() if each in self._now.lying}
        dice = self._moving(event.paths) if event.paths else self._colored(self._lying)
        return [Clip(self._now.board_index, dice, notes := self._notes(""), notes)]

    def _round_in_words(self, tally: events.Tallied) -> str:
        best = max(tally.totals)
        ahead = [seat.name for seat, total in zip(self._seats, tally.totals, strict=True) if total == best]
        verb = ("has", "have") if len(ahead) == len(self._seats) else ("leads with", "lead with")
        lead = f"{listed(ahead)} {verb[len(ahead) > 1]} {points_in_words(best)}"
        return f"{self._now.round_name} is over, and {lead}."

    def _game_over(self, winners: list[int]) -> Clip:
        now, (headline, points) = self._now, self._now.result(winners)
        reason = points and f"With {points}"
        others = [seat for seat in now.order if seat not in winners]
        if points and others and (gap := now.totals[winners[0]] - now.totals[others[0]]) > 0:
            reason += f", {number_text(gap, ',')} ahead of {self._seats[others[0]].name}"
        rows = []
        for seat in now.all_seats:
            name, color = self._seats[seat].name, self._seats[seat].color
            gains = (number_text(each.scores[seat]) if seat in played else "" for each, played in now.tallies)
            rows.append(ScoreRow(name, color, tuple(gains), number_text(now.totals[seat]), seat in winners))
        heading = ScoreRow("Round", "", tuple(str(tally.round) for tally, _ in now.tallies), "Total")
        clip = self._still(self._notes(f"{headline}{points and f' with {points}'}.", *winners), HOLD)
        return replace(clip, result=GameResult(headline, reason, ScoreTable(heading, tuple(rows))))

    def _notes(self, caption: str, *to_play: int) -> Annotations:
        rests = self._now.rests
        badges = tuple(
            badge_for(index, rests[die].resting_die)
            for index, die in enumerate(self._lying)
            if (die in self._now.lying or self._is_cleared) and die in rests
        )
        notes = Annotations(self._scoreboard(to_play), caption, badges=badges)
        last = self._last_throw
        return notes._replace(label=last.label, lit=last.lit) if last else notes

    def _scoreboard(self, to_play: Sequence[int]) -> Scoreboard:
        now, standings = self._now, []
        people = [index for index, seat in enumerate(self._seats) if seat.kind == PERSON]
        for seat in now.all_seats:
            name = self._seats[seat].name + (" (you)" if people == [seat] else "")
            standing = Standing(name, self._seats[seat].color, now.totals[seat], 0, seat in to_play)
            if seat in now.order and now.is_tallied:
                standing = standing._replace(tally=now.sum_of(seat))
            elif seat in now.order:
                gain = None if now.scores is None else now.scores[seat] - now.totals[seat]
                standing = standing._replace(dice_left=now.dice_left[seat], round_points=gain)
            standings.append(standing)
        title, notes = ("Game over", ()) if now.is_over else (now.round_name, now.notes)
        return Scoreboard(title, now.board_title, tuple(standings), notes, now.milestones)

    def _moving(self, paths: list[DiePath]) -> tuple[tuple[str, Track], ...]:
        """The dice on these paths, which then lie where they end."""
        tracks = {path.id: path.track for path in paths}
        self._lying = {die: track.lying() for die, track in tracks.items()}
        return self._colored(tracks)

    def _colored(self, tracks: dict[DieId, Track]) -> tuple[tuple[str, Track], ...]:
        return tuple((self._seats[seat].color, track) for (seat, _), track in tracks.items())

    def _still(self, notes: Annotations, hold: float) -> Clip:
        return Clip(self._now.board_index, self._colored(self._lying), notes, notes, hold=hold)
