"""From each event of a game on boards to its clips, with their captions and their scoreboard."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dicesim.core.arrays import Track
from dicesim.core.units import MM
from dicesim.host import events
from dicesim.host.events import NOBODY, DieId, DiePath, Event
from dicesim.host.game import roll_off_value
from dicesim.host.saved_games import StoredCode
from dicesim.host.seats import PERSON, Seat, name_on_scoreboard
from dicesim.host.showing.terminal import WITH_POINTS, Standings
from dicesim.model import Board
from dicesim.model.palette import NOBODYS
from dicesim.viewer.playback.captions import (
    VERBS,
    badge_for,
    handful_sentence,
    label_for,
    listed,
    lit_by,
    number_text,
    rest_sentence,
    upper_first,
)
from dicesim.viewer.playback.clips import (
    HOLD,
    LEAD,
    USUAL_VIEWPOINT,
    Annotations,
    Clip,
    GameResult,
    Viewpoint,
    assembly,
)
from dicesim.viewer.playback.frame import Label, Scoreboard, Standing
from dicesim.viewer.playback.layout import ScoreRow, ScoreTable

# Seconds, before a throw that a bot explains.
_TIME_TO_READ = 1.5
_TIME_TO_TURN = 1.2  # for the camera to go round the table
_LETTERS_A_SECOND = 25


class ClipBuilder:
    """In a game that `is_live`, a person's die leaves with no pause before it."""

    def __init__(
        self,
        seats: Sequence[Seat],
        boards: Sequence[Board],
        is_live: bool = False,
        code: StoredCode = WITH_POINTS,
    ) -> None:
        self._seats, self._is_live, self._now = seats, is_live, Standings(seats, boards, code)
        self.viewpoint = USUAL_VIEWPOINT
        self._sides: dict[int, Viewpoint] = {}  # where each seat last threw from
        self._placed: dict[int, list[tuple[float, float]]] = {}  # where each seat's dice were put
        self._built: Board | None = None
        self._lying: dict[DieId, Track] = {}
        # Dice that are cleared away stay in sight until the next move, as what is said next is about them.
        self._is_cleared = False
        self._last_throw: Annotations | None = None  # while its label is still true

    def clips(self, event: Event) -> list[Clip]:
        if self._is_cleared and isinstance(
            event, events.RoundBegun | events.Thrown | events.Placed | events.Answered
        ):
            self._clear()
        if isinstance(event, events.Thrown):  # its clip has the score both before it and after it
            return [self._throw(event)]
        now = self._now
        board = now.board
        now.add(event)
        if now.board is not board:
            self.viewpoint, self._sides, self._placed = USUAL_VIEWPOINT, {}, {}
        match event:
            case events.Placed(rest=rest):  # it is seen in the next clip
                self._placed.setdefault(rest.seat, []).append(rest.position_mm[:2])
                for die in (*event.moved, rest):
                    pose = np.array([die.position_mm]) * MM, np.array([die.orientation])
                    self._lying[die.id] = Track(np.zeros(1), *pose)
                self._drop_gone_dice()
            case events.Score() if self._built != now.board:
                change, self._built = "moves on to" if self._built else "is played on", now.board
                caption = f"{now.round_name if now.round else 'The game'} {change} {now.board.name}."
                return [assembly(now.board_index, Annotations(self._scoreboard(()), caption))]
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

    def waiting_for(self, seat: int, is_throw: bool, launch: str | None = None) -> Clip:
        """A throw is from the zone `launch`, or with none is of a die where it lies."""
        if self._is_cleared:
            self._clear()
        if is_throw:
            self._go_to(seat, launch)
        self._last_throw = None if is_throw else self._last_throw
        return self._still(self._notes("", seat), 0.0)

    def _go_to(self, seat: int, launch: str | None) -> bool:
        """Says whether that is elsewhere. One with no launch zone sits at the side where their dice began."""
        old, middle = self.viewpoint, self._now.board.middle
        if launch is not None:
            self._sides[seat] = Viewpoint(None if launch == self._now.board.launch_zone.name else launch)
        elif seat not in self._sides:
            x, y = middle - np.mean(self._placed.get(seat, [middle / MM - (0, 1)]), axis=0) * MM
            self._sides[seat] = Viewpoint(angle=round(math.atan2(-x, y) / (math.pi / 2)) * math.pi / 2)
        self.viewpoint = side = self._sides[seat]
        if launch is None and side.angle is None:
            self.viewpoint = side._replace(angle=self._now.board.using(launch=side.launch).launch_zone.angle)
        return self.viewpoint != old

    def _drop_gone_dice(self) -> None:
        self._lying = {each: track for each, track in self._lying.items() if each in self._now.lying}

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
        clip = self._clip(dice, during, after, lead=LEAD, hold=0.7, thrown=len(self._lying))
        return replace(clip, kinds=(*clip.kinds, 0), viewpoint=USUAL_VIEWPOINT)

    def _throw(self, event: events.Thrown) -> Clip:
        now, seat, is_in_place = self._now, self._seats[event.seat], event.flicked_by is not None
        dice, self._last_throw = self._moving(event.paths), None
        has_moved = self._go_to(event.seat, None if is_in_place else event.launch)
        intent = event.intent and f", trying {event.intent}"
        during = self._notes(f"{seat.name} {self._deed(event)}{intent}.", event.seat)
        now.add(event)
        index, rests = list(self._lying).index(event.rest.id), [die.resting_die for die in event.thrown]
        board, label = now.board.using(launch=event.launch), None
        if event.others:
            sentence = handful_sentence(f"{seat.name}'s dice", now.board, rests, now.has_points)
        else:
            sentence = rest_sentence(upper_first(now.name_of(event.rest)), board, rests[0], now.has_points)
            label = label_for(board, index, rests[0], dice[index][1], now.has_points)
        lit = tuple({zone: None for rest in rests for zone in lit_by(rest) if now.has_points})
        after = self._notes(sentence, event.seat)._replace(label=label, lit=lit)
        if len(self._lying) == len(now.lying):
            self._last_throw = after
        is_by_person = self._is_live and seat.kind == PERSON
        lead = (
            0.0 if is_by_person else _TIME_TO_READ if event.intent else _TIME_TO_TURN if has_moved else LEAD
        )
        clip = self._clip(dice, during, after, lead=lead, hold=HOLD, thrown=index, is_by_person=is_by_person)
        self._drop_gone_dice()
        return replace(clip, is_handful=bool(event.others))

    def _deed(self, event: events.Thrown) -> str:
        verb, kind = VERBS[event.release.style], self._now.board.dice[event.rest.kind].name
        if event.is_reroll:
            return "throws it again"
        if event.others:
            return f"{verb} {len(event.thrown)} dice"
        if event.rest.seat != event.seat:
            return f"{verb} {self._now.name_of(event.rest)}"
        return f"{verb} {'an' if kind[0] in 'aeiou' else 'a'} {kind}"

    def _pick_up(self, event: events.PickedUp) -> list[Clip]:
        if not self._now.lying:
            self._is_cleared = True
            return []
        self._last_throw = None
        self._drop_gone_dice()
        dice = self._moving(event.paths) if event.paths else self._colored(self._lying)
        return [self._clip(dice, notes := self._notes(""), notes)]

    def _round_in_words(self, tally: events.Tallied) -> str:
        best = max(tally.totals)
        ahead = [seat.name for seat, total in zip(self._seats, tally.totals, strict=True) if total == best]
        verb = ("has", "have") if len(ahead) == len(self._seats) else ("leads with", "lead with")
        lead = f"{listed(ahead)} {verb[len(ahead) > 1]} {self._now.total_in_words(best)}"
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
            badge_for(self._now.board, index, rests[die].resting_die)
            for index, die in enumerate(self._lying)
            if (die in self._now.lying or self._is_cleared) and die in rests and self._now.has_points
        )
        notes = Annotations(self._scoreboard(to_play), caption, badges=badges)
        last = self._last_throw
        return notes._replace(label=last.label, lit=last.lit) if last else notes

    def _scoreboard(self, to_play: Sequence[int]) -> Scoreboard:
        now, standings = self._now, []
        for seat in now.all_seats:
            name = name_on_scoreboard(self._seats, seat)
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
        return tuple((self.color_of(seat), track) for (seat, _), track in tracks.items())

    def color_of(self, seat: int) -> str:
        return NOBODYS if seat == NOBODY else self._seats[seat].color

    def _still(self, notes: Annotations, hold: float) -> Clip:
        return self._clip(self._colored(self._lying), notes, notes, hold=hold)

    def _clip(self, dice: tuple[tuple[str, Track], ...], *notes: Annotations, **more: Any) -> Clip:
        kinds = tuple(rest.kind if (rest := self._now.rests.get(die)) else 0 for die in self._lying)
        during, after = notes
        return Clip(self._now.board_index, dice, during, after, kinds=kinds, viewpoint=self.viewpoint, **more)
