"""The steps that put a board together, each with its cuts and its words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import shapely

from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.cuts import CLOSE_ENOUGH, PAPER, Cut
from dicesim.fabrication.kit.flattening import CutBoard
from dicesim.fabrication.kit.setting_out import Seat
from dicesim.fabrication.kit.walls_and_ramps import bevel_of
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.words import has_usual_throws, how_to_throw
from dicesim.model.outlines import middle_of

# A board with more parts than this gets one step for all those of a kind on a level.
_MOST_STEPS = 18
_MANY_LAYERS = 5
_MOST_NAMED, _MOST_PLACES = 4, 16
_SIDES = ("left", "right")


class Step(NamedTuple):
    title: str
    words: str
    cuts: Sequence[Cut]


class _Datum(NamedTuple):
    y: float
    name: str

    def along(self, y: float) -> str:
        way = (
            f"{length_text(abs(off))} {'beyond' if off > 0 else 'before'}"
            if (off := round(y - self.y, 4))
            else "level with"
        )
        return f"{way} the board's {self.name}"


def steps_of(board: CutBoard, labels: Mapping[Cut, str], shares_pieces: bool) -> list[Step]:
    """The last set out the launch zones."""
    writer, own, groups = _Writer(board, labels, shares_pieces), board.own_cuts, dict[object, list[Cut]]()
    by_name = len({(cut.of.part.name, _kind(cut)) for cut in own}) <= _MOST_STEPS
    for cut in own:
        key = cut.of.part.name if by_name else round(cut.of.part.base, 6)
        groups.setdefault((key, _kind(cut), cut.of.part.is_raised), []).append(cut)
    steps = [Step(_names(cuts), writer.words(cuts), cuts) for cuts in groups.values()]
    if stencil := board.cuts_of(board.setting_out.stencil):
        steps.insert(0, Step("stencil", writer.stencil_words(stencil), stencil))
    for seat in board.setting_out.seats:
        gauge = [cut for cut in board.cuts_of(seat.gauge) if all(cut not in step.cuts for step in steps)]
        steps.append(
            Step(set_apart(seat.piece.name), writer.launch_words(seat), board.cuts_of(seat.piece) + gauge)
        )
    return steps


def _kind(cut: Cut) -> str:
    """Paper or felt that covers a piece goes on with that piece."""
    if not cut.of.part.top.is_level:
        return "ramp"
    return "layer" if _is_a_cover(cut) else cut.form


def _is_a_cover(cut: Cut) -> bool:
    return cut.form == "print" and not cut.of.part.printed


def _names(cuts: Sequence[Cut]) -> str:
    return _some([set_apart(cut.of.part.name) for cut in cuts])


def _quoted(pieces: Sequence[Piece]) -> str:
    return _some([f'"{set_apart(piece.part.name)}"' for piece in pieces])


def _some(words: Sequence[str]) -> str:
    *others, last = distinct = list(dict.fromkeys(words))
    if len(distinct) > _MOST_NAMED:
        return f"{', '.join(distinct[: _MOST_NAMED - 1])} and {len(distinct) - _MOST_NAMED + 1} more"
    return f"{', '.join(others)} and {last}" if others else last


class _Writer:
    def __init__(self, board: CutBoard, labels: Mapping[Cut, str], shares_pieces: bool) -> None:
        # Another board may need the same layers apart.
        self._labels, self._join = labels, "Tape" if shares_pieces else "Glue"
        self._board, self._is_on_felt = board, board.board.table.material.name == "felt"
        # Places are measured from the centre line and from this. A board with seats all round has no front.
        _, near, _, far = board.board.bounds(0).tolist()
        has_a_front = any(zone.is_in_front for zone in board.board.launch_zones)
        self._datum = _Datum(near, "front") if has_a_front else _Datum((near + far) / 2, "middle")
        places = ((cut.of, place.of) for cut in board.cuts if cut.face for place in cut.face.covered)
        # The mark on a pier does not say where a bridge goes.
        self._marked = {
            piece for on, piece in places if not piece.part.is_raised or on.outline.covers(piece.outline)
        }

    def words(self, cuts: Sequence[Cut]) -> str:
        covers, cuts = list(filter(_is_a_cover, cuts)), [cut for cut in cuts if not _is_a_cover(cut)]
        pieces = list(dict.fromkeys(cut.of for cut in cuts))
        carriers = [piece.on for piece in pieces if piece.on]
        unmarked = [piece.outline for piece in pieces if piece not in self._marked]
        joints = (each for piece in pieces for each in self._board.joints.get(piece, ()))
        named = {each.part.name for each in (*pieces, *carriers)}
        beside = [each for each in joints if each.part.name not in named]
        is_raised = pieces[0].part.is_raised and not pieces[0].part.printed
        on = f"on {_quoted(carriers)}" if carriers else "on the table"
        if is_raised and len(carriers) < len(pieces):
            holders, beside = carriers + beside, []
            on = f"to {_quoted(holders) if holders else 'supports of your own, as the board gives none'}"
        on += "" if unmarked else f", at the mark{'s' * (len(pieces) > 1)}"
        fix = self._join if carriers or is_raised else "Put"
        them, listed = "them" if len(pieces) > 1 else "it", self._listed(cuts)
        match _kind(cuts[0]):
            case "print":
                sentences = [f"Lay {listed} flat {on}, and fix the edges down."]
            case "dowel":
                sentences = [f"{fix} {listed} upright {on}."]
            case "mesh":
                sentences = [f"3D-print {listed}.", f"{fix} {them} {on}, turned as drawn."]
            case "ramp":
                sentences = [*self._ramp_words(cuts), f"{fix} {them} {on}, sloping as drawn."]
            case "wall":
                sentences = [f"{fix} {listed} on edge {on}.", *self._wall_words(cuts)]
            case _ if len(cuts) > len(pieces):
                sentences = [self._stack_words(cuts, len(pieces)), f"{fix} {them} {on}."]
            case _:
                sentences = [f"{fix} {listed} {on}."]
        if is_raised:
            sentences.append(_heights(pieces))
        if beside:
            sentences.append(f"{self._join} {them} to {_quoted(beside)}{' too' * bool(carriers)}.")
        if unmarked:
            sentences.append(_places(unmarked, self._datum))
        if any(cut.needs_felt for cut in cuts):
            sentences.append(f"Cover {them} with thin felt.")
        if paper := [cut for cut in covers if cut.material == PAPER]:
            sentences.append(f"Lay {self._listed(paper)} on top, for this board's colour and points.")
        if felt := [cut for cut in covers if cut.material != PAPER]:
            sentences.append(f"{self._join} {self._listed(felt)} on top, and leave bare card at the marks.")
        if self._is_on_felt and any(cut.form in ("wall", "dowel") and not cut.of.on for cut in cuts):
            sentences.append(f"Cut the table's felt away there, and glue {them} to card laid under the felt.")
        return " ".join(sentences)

    def stencil_words(self, stencil: Sequence[Cut]) -> str:
        return (
            f"Cut the dashed shapes out of {self._listed(stencil)}, and lay it on the table with its marks "
            "on the centre line. Its holes are the marks for what stands on the table. Lift it away once "
            "those pieces are taped down."
        )

    def launch_words(self, seat: Seat) -> str:
        zone, gauge = map(self._board.cuts_of, (seat.piece, seat.gauge))
        words = f"{'Stack' if len(zone) > 1 else 'Lay'} {self._listed(zone)} "
        if not seat.zone.is_in_front:
            left, _, right, front = seat.zone.bounds
            corners = seat.zone.on_board([(left, front), (right, front)]).tolist()
            one, other = (f"{_across(x)} and {self._datum.along(y)}" for x, y in corners)
            words += f"as drawn. The corner to the left of its arrow goes {one}; that to the right, {other}."
        elif gauge:
            words += "on the centre line."
        else:
            gap = f"{length_text(seat.gap)} from" if seat.gap > MM / 20 else "touching"
            words += f"on the centre line, {gap} the board."
        if gauge:
            label = self._labels[gauge[0]]
            words += (
                f" Put {label} between it and the board, with the marks in line, to set the gap of "
                f"{length_text(seat.gap)}. Tape everything down, and take {label} away."
            )
            overhead = [part.outline for part in self._board.board.parts if not part.is_prism]
            if any(gauge[0].of.outline.dwithin(outline, CLOSE_ENOUGH) for outline in overhead):
                words += " The gap ends straight below the board's edge."
        return words + f" To throw: {how_to_throw(seat.zone)}" * (not has_usual_throws(self._board.board))

    def _listed(self, cuts: Sequence[Cut]) -> str:
        counts = Counter(self._labels[cut] for cut in cuts)
        has_copies = len(counts) < len(cuts)
        return _some([f"{count} of {label}" if has_copies else label for label, count in counts.items()])

    def _stack_words(self, cuts: Sequence[Cut], stacks: int) -> str:
        heights = {length_text(count * cuts[0].thickness) for count in Counter(c.of for c in cuts).values()}
        into = "a stack" if stacks == 1 else f"{stacks} stacks"
        height = f" {heights.pop()} high" if len(heights) == 1 else ""
        top = ", with the print on top" * any(cut.face for cut in cuts)
        height = height or ", each of the layers that its mark gives"
        block = " A block of that size will do as well." * (len(cuts) > _MANY_LAYERS * stacks)
        return f"{self._join} {self._listed(cuts)} into {into}{height}{top}.{block}"

    def _ramp_words(self, cuts: Sequence[Cut]) -> list[str]:
        props, slopes = ([cut for cut in cuts if cut.form == form] for form in ("prop", "slope"))
        sentences, slope = [], self._listed(slopes)
        if (bevel := max(bevel_of(cut.of, cut.thickness) for cut in slopes)) > MM:
            sentences.append(f"Sand the underside of {slope} to a sharp low edge, over {bevel / MM:.0f} mm.")
        if props:
            sentences.append(f"Glue {self._listed(props)} on edge under {slope}, as drawn.")
        return sentences or [f"Take {slope}."]

    def _wall_words(self, cuts: Sequence[Cut]) -> list[str]:
        sentences = []
        if any(cut.bend for cut in cuts):
            sentences.append("Score the outside every 5 mm, and bend it round.")
        if any(cut.layer for cut in cuts):
            sentences.append(f"{self._join} the layers face to face.")
        return sentences


def _heights(pieces: Sequence[Piece]) -> str:
    """Of raised pieces that share a base."""
    base, its = pieces[0].part.base, "Its" if len(pieces) == 1 else "Each one's"
    words = f"{its} underside is {length_text(base)} above the table"
    if pieces[0].part.top.is_level or len({(each.thickness, each.heading) for each in pieces}) > 1:
        return f"{words}."
    low, high = (length_text(base + each) for each in pieces[0].thickness)
    side = ("back", "left", "front", "right")[round(pieces[0].heading / (math.pi / 2)) % 4]
    return f"{words}, and its top slopes from {high} at the {side} down to {low}."


def _places(outlines: Sequence[shapely.Polygon], datum: _Datum) -> str:
    """Of pieces that have no mark to go by."""
    if len(outlines) <= 2:
        return " ".join(f"{'One' if len(outlines) > 1 else 'It'} {_place(each, datum)}" for each in outlines)
    middles = ((middle_of(each) - (0, datum.y)) / MM for each in outlines[:_MOST_PLACES])
    places = ", ".join(f"({x:z.0f},\xa0{y:z.0f})" for x, y in middles)
    more = ", and the rest as drawn" * (len(outlines) > _MOST_PLACES)
    return (
        f"Their middles, in mm right of the centre line and beyond the {datum.name}, are at {places}{more}."
    )


def _place(outline: shapely.Polygon, datum: _Datum) -> str:
    x, y = middle_of(outline).tolist()
    if datum.name == "middle":
        is_central = round(math.hypot(x, y - datum.y), 4) == 0
        return (
            "is centred on the board's middle."
            if is_central
            else f"has its middle {_across(x)}, and {datum.along(y)}."
        )
    side = f"has its middle {_across(x)}" if round(x, 4) else "is on the centre line"
    return f"{side}, with its near edge {datum.along(outline.bounds[1])}."


def _across(x: float) -> str:
    x = round(x, 4)
    return f"{f'{length_text(abs(x))} {_SIDES[x > 0]} of' if x else 'on'} the centre line"
