"""Carrying into a board file what has changed in its drawing, and nothing else.

Each shape is compared three ways: as it is drawn, as it is filed, and as its record says that both were.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.fabrication.drawings.drawn import SAME_PLACE, BoardFile, Drawn, Shape
from dicesim.fabrication.pieces import UniqueNames
from dicesim.fabrication.svg.look import Picture
from dicesim.fabrication.svg.reading import listed
from dicesim.model.board_file.writing import with_key_renamed, with_parts
from dicesim.model.board_file.written_part import NOISE, UnwritableError, WrittenPart, from_mm, is_alike
from dicesim.model.outlines import middle_of, tidy
from dicesim.model.parts import Outline

_IN_THE_FILE = "Undo that in the drawing, and make the change in the file."


@dataclass(frozen=True, eq=False)
class Match:
    """A shape of the file, as it is drawn and as it once was. What both have changed is refused."""

    filed: Shape
    drawn: Shape | None
    base: Drawn | None
    prefers_drawing: bool  # where both have changed

    @property
    def name(self) -> str:
        return self.filed.record.name

    def settles(self, what: str, *, as_filed: bool, as_drawn: bool) -> bool:
        """Where the two differ, whether the drawing's is taken, given which of them the record is like."""
        if self.base and (as_filed or as_drawn):
            return as_filed
        if self.prefers_drawing:
            return True
        raise _conflict(f"{what} {quoted(self.name)}", self.base)

    def takes(self, trait: str) -> bool:
        """Whether the drawing has a change to it that the file lacks."""
        if not self.drawn or (trait == "position" and not self.drawn.has_a_place):
            return False
        drawn, filed = self.drawn.record, self.filed.record
        is_unsaid = trait in ("material", "color") and not getattr(drawn, trait)
        if not self.base and (is_unsaid or trait in self.filed.by_expression):
            return False
        base = self.base or filed
        if trait == "outline":
            agree = is_alike(_put(self.drawn.showing, self.drawn, self.filed), self.filed.outline)
            as_filed, as_drawn = base.outline == filed.outline, base.measures_like(drawn)
        elif trait == "name":  # the file numbers shapes that are called the same
            as_filed, as_drawn = base.name == filed.name, base.family == drawn.family
            agree = as_drawn or filed.name in (drawn.family, None if self.base else drawn.name)
        else:
            agree = drawn.has_same(trait, filed)
            as_filed, as_drawn = base.has_same(trait, filed), base.has_same(trait, drawn)
        return not agree and self.settles(f"the {trait} of", as_filed=as_filed, as_drawn=as_drawn)

    def is_edited(self) -> bool:
        return self.takes("outline") or self.takes("position")

    def is_deleted(self) -> bool:
        as_filed = bool(self.base and self.base.is_like(self.filed.record, by_digest=True))
        return not self.drawn and self.settles("having", as_filed=as_filed, as_drawn=False)

    def outline(self) -> Outline:
        """As it is to be. One of the two may have moved it, and the other reshaped it."""
        form = self.drawn if self.drawn and self.takes("outline") else self.filed
        place = self.drawn if self.drawn and self.takes("position") else self.filed
        return _put(form.outline, form, place)


def _put(outline: Outline, old: Shape, new: Shape) -> Outline:
    return translate(outline, *(middle_of(new.showing) - middle_of(old.showing)))


def _conflict(what: str, base: Drawn | None) -> InputError:
    why = "both have changed" if base else "nothing says which is newer"
    fix = "Make the two agree, or give `overwrite=True` too, to take the drawing's."
    return InputError(f"it differs from the drawing in {what}, and {why}. {fix}")


def _is_unchanged(first: Drawn, second: Drawn) -> bool:
    return first.is_placed_like(second) and first.measures_like(second)


def _always(*_: Drawn) -> bool:
    return True


# What two records must share, and a further test.
_Rule = tuple[Callable[[Drawn], Hashable], Callable[[Drawn, Drawn], bool]]
_BY_PIECE: _Rule = (lambda each: each.piece, _always)
_BY_NAME: _Rule = (lambda each: each.name, _always)
_BY_OUTLINE: _Rule = (_always, _is_unchanged)
# Shapes that are called the same are numbered afresh when one is deleted, so their numbers are no guide.
_IN_A_DRAWING: list[_Rule] = [
    _BY_PIECE,
    (lambda each: each.family, _is_unchanged),
    (lambda each: each.family, Drawn.measures_like),
    (lambda each: each.family, _always),
    _BY_OUTLINE,
    (lambda each: each.piece is None, Drawn.measures_like),
]


def _matches_of(
    filed: Sequence[Shape], drawn: Sequence[Shape], bases: Sequence[Drawn], prefers_drawing: bool
) -> tuple[list[Match], dict[Shape, Drawn | None]]:
    """One for each shape of the file. Then the shapes that only the drawing has, with their records."""
    in_drawing = _paired(bases, drawn, _IN_A_DRAWING, _in_order(bases, drawn))
    in_file = _paired(bases, filed, [_BY_NAME, _BY_OUTLINE])
    base_of = {shape: bases[index] for pairs in (in_drawing, in_file) for index, shape in pairs.items()}
    drawn_as = {shape: in_drawing.get(index) for index, shape in in_file.items()}
    new, others = ([each for each in shapes if each not in base_of] for shapes in (drawn, filed))
    unrecorded = _paired([each.record for each in new], others, [_BY_PIECE, _BY_NAME, _BY_OUTLINE])
    drawn_as |= {shape: new[index] for index, shape in unrecorded.items()}
    matches = [Match(shape, drawn_as.get(shape), base_of.get(shape), prefers_drawing) for shape in filed]
    taken = set(drawn_as.values())
    return matches, {shape: base_of.get(shape) for shape in drawn if shape not in taken}


def _in_order(bases: Sequence[Drawn], drawn: Sequence[Shape]) -> dict[int, Shape]:
    """Shapes of one name go by their order, if none has come or gone and those that moved did so as one.

    In a row that has been moved along, the nearest to each would be its neighbour.
    """
    indices, shapes, pairs = defaultdict(list), defaultdict(list), dict[int, Shape]()
    for index in sorted(range(len(bases)), key=lambda index: bases[index].rank or 0):
        indices[bases[index].family].append(index)
    for shape in (each for each in drawn if not each.record.piece):
        shapes[shape.record.family].append(shape)
    for family in (each for each in shapes if len(shapes[each]) == len(indices[each]) > 1):
        found = dict(zip(indices[family], shapes[family], strict=True))
        moves = np.array([np.subtract(shape.record.middle, bases[n].middle) for n, shape in found.items()])
        moves = moves[np.abs(moves).max(axis=1) > SAME_PLACE]
        if len(moves) and np.ptp(moves, axis=0).max() < 2 * SAME_PLACE:
            pairs |= found
    return pairs


def _paired(
    records: Sequence[Drawn], shapes: Sequence[Shape], rules: Sequence[_Rule], known: Mapping[int, Shape] = {}
) -> dict[int, Shape]:
    """By the first rule that holds, and then the nearest."""
    pairs = dict(known)
    for key, holds in rules:
        taken, groups = set(pairs.values()), defaultdict(list)
        for shape in shapes:
            if shape not in taken and key(shape.record):
                groups[key(shape.record)].append(shape)
        choices = [
            (math.dist(record.middle, shape.record.middle), index, shape)
            for index, record in enumerate(records)
            if index not in pairs
            for shape in groups[key(record)]
            if holds(record, shape.record)
        ]
        for _, index, shape in sorted(choices, key=lambda choice: choice[:2]):
            if index not in pairs and shape not in taken:
                pairs[index] = shape
                taken.add(shape)
    return pairs


def slip_between(drawn: Sequence[Drawn], bases: Sequence[Drawn]) -> Floats:
    """The shift back, in millimetres, if no shape is in its place and several have moved as one.

    That is so when the page has been resized.
    """
    named = {base.name: base.middle for base in bases}
    slips = np.array([np.subtract(named[each.name], each.middle) for each in drawn if each.name in named])
    alike = (slips[np.abs(slips - slip).max(axis=1) < SAME_PLACE] for slip in slips)
    most = max(alike, key=len, default=slips)
    if len(most) < 2 or any(_is_unchanged(each, base) for each in drawn for base in bases):
        return np.zeros(2)
    return np.asarray(np.median(most, axis=0))


class Update:
    """Making one works out its `text`, or refuses. `prefers_drawing` settles what both have changed."""

    def __init__(self, file: BoardFile, drawing: Sequence[Shape], prefers_drawing: bool) -> None:
        self._file, self._drawing, bases = file, drawing, file.records()
        self._matches, unfiled = _matches_of(file.shapes, drawing, bases, prefers_drawing)
        self._match_of = {match.drawn: match for match in self._matches if match.drawn}
        self._pieces: dict[int, list[Match]] = defaultdict(list)  # of each part, by its index
        for match in self._matches:
            self._pieces[match.filed.entry].append(match)
        self._keys: dict[int, dict[str, Any]] = {}  # to change, in each part that stays
        self._meshes = {entry: part.spec for entry, part in enumerate(file.parts) if part.spec.mesh}
        self._added: dict[Shape, dict[str, Any]] = {}
        self.pictures: dict[Shape, Picture | None] = {}  # for the shapes that get the drawing's
        self.notes: list[str] = []

        for entry, pieces in self._pieces.items():
            # A part that has no record, in a file that has some, was added there.
            if gone := [match for match in pieces if (match.base or not bases) and match.is_deleted()]:
                if len(gone) < len(pieces):
                    raise self._unequal(gone[0], "is deleted")
                continue
            try:
                self._keys[entry] = self._new_traits(entry) | self._new_outline(entry)
            except UnwritableError as error:
                problem = f"the part {quoted(file.parts[entry].spec.name)} cannot be changed as drawn"
                raise InputError(f"{problem}: {error}. {_IN_THE_FILE}") from None
        if removed := [quoted(file.parts[e].spec.name) for e in self._pieces if e not in self._keys]:
            self.notes.append(f"these parts are not in the drawing, and are removed: {listed(removed)}.")
        names = UniqueNames()
        zones = self._rename(names)
        self._add(unfiled, names, prefers_drawing)
        of_meshes = self._stack()

        changed = of_meshes | {entry: keys for entry in self._pieces if (keys := self._keys.get(entry)) != {}}
        text = with_parts(file.board.source, changed, self._insertions())
        for old, new in zones.items():
            text = with_key_renamed(text, ("goals", "share", old), new)
        after = file if text == file.board.source else file.with_text(text)
        found = self._checked(after)
        self._check_order(after, found)
        self.text = text if after is file else self._with_records(after, found, unfiled)

    def _agreed(self, entry: int, trait: str) -> Drawn | None:
        """A record with the new value of a trait, if there is one. All of a part's pieces must have it."""
        pieces = self._pieces[entry]
        taken = {match: match.drawn.record for match in pieces if match.drawn and match.takes(trait)}
        if not taken:
            return None
        first, new = next(iter(taken.items()))
        key = "family" if trait == "name" else trait
        if not all(taken.get(match, match.filed.record).has_same(key, new) for match in pieces):
            raise self._unequal(first, f"has a new {trait}")
        return new

    def _unequal(self, match: Match, change: str) -> InputError:
        spec = self._file.parts[match.filed.entry].spec
        kind = "copy" if spec.copies > 1 else "piece"
        return InputError(
            f"the shape {quoted(match.name)} {change}, but is only one {kind} of the part "
            f"{quoted(spec.name)}. Change every {kind} alike. "
            "Or undo that, and make it a part of its own in the file."
        )

    def _new_traits(self, entry: int) -> dict[str, Any]:
        part, keys = self._file.parts[entry], dict[str, Any]()
        if new := self._agreed(entry, "thickness"):
            near, far = (each * MM for each in new.thickness)
            if self._file.sheet and part.spec.thickness[0] > part.spec.thickness[1]:
                near, far = far, near  # a sheet gives the low end first
            keys |= part.number("thickness", near if near == far else [near, far])
        if new := self._agreed(entry, "multiplier"):
            keys |= part.number("multiplier", new.multiplier)
        if new := self._agreed(entry, "bonus"):
            keys |= part.number("bonus", new.bonus or None)
            if new.multiplier == new.bonus == 0:  # without that, it would be no zone
                keys |= part.number("multiplier", 0)
        for trait in ("material", "color"):
            if new := self._agreed(entry, trait):
                keys[trait] = getattr(new, trait)
        if "color" in keys and part.spec.image and self._file.sheet:
            self.notes.append(f"{quoted(part.spec.name)} has an image, which may hide its new colour.")
        return keys

    def _new_outline(self, entry: int) -> dict[str, Any]:
        """With its picture. Its first copy decides, and the others are checked later."""
        part, pieces, keys = self._file.parts[entry], self._pieces[entry], dict[str, Any]()
        first, *_ = copy = [match for match in pieces if match.filed.part is pieces[0].filed.part]
        drawn = first.drawn if not self._file.sheet and self._takes_picture(first) else None
        picture = drawn.picture if drawn else None
        # A picture is drawn as it lies on the board, and so is the slope of a user's own ramp.
        turn = -part.spec.rotate if picture else 0 if part.spec.is_ramp and not self._file.sheet else None
        if turn or any(match.is_edited() for match in copy):
            old, new = _joined(match.filed.outline for match in copy), _joined(map(Match.outline, copy))
            keys = part.reshaped(old, new, _joined((m.drawn or m.filed).card for m in copy) or None, turn)
        if drawn:
            self.pictures[drawn] = picture
            plain = {"image": None} | ({"label": None} if part.spec.label == "" else {})
            keys |= picture.keys_for(part.with_keys(keys)) if picture else plain
        return keys

    def _takes_picture(self, match: Match) -> bool:
        """An image that a user has chosen, painted on or removed is left so."""
        if not match.drawn:
            return False
        base, old, new = match.base, self._file.picture_of(match.filed), match.drawn.picture
        has_an_image = bool(self._file.parts[match.filed.entry].spec.image)
        if not base:
            return bool(new and (not has_an_image or match.prefers_drawing))
        if base.picture != self._file.digest_of(match.filed, old) or (has_an_image and not old):
            return False
        if match.takes("outline"):
            return bool(old or new)
        is_the_same = old.looks_like(new, match.drawn.outline) if old and new else old is new
        return not is_the_same and base.outline == match.filed.record.outline

    def _rename(self, names: UniqueNames) -> dict[str, str]:
        """A zone that was named after its shape goes on being so. Gives the new names of those that go."""
        parts = self._file.parts
        renamed = {entry: new.family for entry in self._keys if (new := self._agreed(entry, "name"))}
        for entry in self._keys.keys() - renamed.keys():
            for name in {parts[entry].spec.name, *(match.name for match in self._pieces[entry])}:
                names.take(name)
        for spec in self._meshes.values():
            names.take(spec.name)
        zones, staying = {}, {spec.zone or spec.name for spec in self._meshes.values() if spec.is_zone}
        for entry, keys in self._keys.items():
            spec, base = parts[entry].spec, self._pieces[entry][0].base
            called, zone = base.family if base else spec.name, spec.zone or spec.name
            if entry in renamed:
                keys["name"] = names.take(renamed[entry])
            if all((parts[entry].keys | keys).get(key) is None for key in ("multiplier", "bonus")):
                keys |= {"zone": None} if spec.zone else {}
            elif not spec.is_zone or (entry in renamed and zone in (called, spec.name)):
                zones[zone] = renamed.get(entry, called)
                keys["zone"] = None if zones[zone] == keys.get("name", spec.name) else zones[zone]
            else:
                staying.add(zone)
        goals = self._file.board.goals.share
        return {old: new for old, new in zones.items() if old not in staying and new not in goals}

    def _add(self, unfiled: dict[Shape, Drawn | None], names: UniqueNames, prefers_drawing: bool) -> None:
        left_out, context = [], self._file.document.context
        for shape, base in unfiled.items():
            if prefers_drawing or not (base or shape.record.piece):
                self._check_carrier(shape)
                self._added[shape] = keys = from_mm(shape.new_keys(names.take(shape.record.family)), context)
                if shape.picture:
                    self.pictures[shape] = shape.picture
                    keys |= shape.picture.keys_for(WrittenPart(keys, context))
            elif base and base.is_like(shape.record):
                left_out.append(quoted(base.name))
            else:
                raise _conflict(f"lacking {quoted(shape.record.name)}", base)
        if left_out:
            again = "To add them again, give `overwrite=True` too."
            self.notes.append(f"it no longer has {listed(left_out)}, which are left out. {again}")

    def _check_carrier(self, new: Shape) -> None:
        """A shape that is added to a sheet has its place from where its piece was at the export."""
        name = quoted(new.record.name)
        if not new.has_a_place:
            raise InputError(f"{name} is not drawn over a piece, so has no place. Draw it in front of one.")
        for drawn, match in self._match_of.items() if self._file.sheet else ():
            if drawn.record.name == new.record.on and not drawn.record.is_placed_like(match.filed.record):
                fault = f"is drawn on {quoted(match.name)}, which has moved in the file since the export"
                raise InputError(f"{name} {fault}. Export the sheet again, and draw on that.")

    def _insertions(self) -> list[tuple[int, dict[str, Any]]]:
        """At the end, or else before any print that is drawn over them."""
        found, above = [], list[tuple[int, Outline]]()
        for shape in reversed(self._drawing):
            if shape in self._added:
                covers = (index for index, outline in above if outline.intersects(shape.outline))
                found.append((min(covers, default=len(self._file.parts)), self._added[shape]))
                above += [(found[-1][0], shape.outline)] * shape.is_printed
            elif shape in self._match_of and shape.is_printed:
                above.append((self._match_of[shape].filed.entry, shape.outline))
        return found[::-1]

    def _name_of(self, shape: Shape) -> str:
        """That of its part, as it will be."""
        if shape in self._added:
            return str(self._added[shape]["name"])
        if not (filed := self._match_of[shape].filed if shape in self._match_of else shape).part:
            return shape.record.name
        return str(self._keys.get(filed.entry, {}).get("name", filed.part.name))

    def _stack(self) -> dict[int, dict[str, Any]]:
        """A part follows its carrier's new name. If that is deleted, it comes down onto what lay beneath.

        So does a mesh, and this gives the keys that change for those.
        """
        parts, drawn = self._file.parts, {shape.record.name: shape for shape in self._drawing}
        filed = {match.filed.part.name: match.filed for match in self._matches if match.filed.part}
        once = {match.base.name: match.filed for match in self._matches if match.base}

        def carrier(shape: Shape | None) -> str | None:
            if shape and shape.part and shape.entry not in self._keys:
                return now_called(parts[shape.entry].spec.on)
            return self._name_of(shape) if shape else None

        def now_called(name: str | None) -> str | None:
            return name if name in self._file.board.part_meshes else carrier(filed.get(name or ""))

        for shape, keys in self._added.items():
            keys["on"] = None if keys["z"] else carrier(drawn.get(shape.record.on or ""))
        for entry, keys in self._keys.items():
            match, written = self._pieces[entry][0], parts[entry].spec.on
            on, has_a_height = now_called(written), parts[entry].spec.z is not None
            # An exported piece stays on the same part, wherever it lies on the sheet.
            if match.drawn and match.drawn.has_a_place and not (match.drawn.record.piece or has_a_height):
                was = carrier(once.get((match.base and match.base.on) or ""))
                new = carrier(drawn.get(match.drawn.record.on or ""))
                if new != on and match.settles("what is under", as_filed=on == was, as_drawn=new == was):
                    on = new
            if on != written:
                keys["on"] = on
        return {n: {"on": on} for n, spec in self._meshes.items() if (on := now_called(spec.on)) != spec.on}

    def _checked(self, after: BoardFile) -> dict[Shape, Shape]:
        """What each shape of the drawing has become, which must be what was wanted."""
        pieces: dict[str, list[Shape]] = defaultdict(list)
        for shape in after.shapes:
            pieces[after.parts[shape.entry].spec.name].append(shape)
        found = {}
        for drawn in (each for each in self._drawing if each in self._added or each in self._match_of):
            match, own = self._match_of.get(drawn), pieces[self._name_of(drawn)]
            wanted = match.outline() if match else drawn.outline
            if alike := next((s for s in own if is_alike(s.on_its_card(wanted), s.outline)), None):
                found[drawn] = own.pop(own.index(alike))
                continue
            copies = self._pieces[match.filed.entry] if match else []
            if len(copies) > 1 and (edited := next(filter(Match.is_edited, copies), None)):
                raise self._unequal(edited, "is moved or reshaped")
            raise InputError(
                f"the part {quoted(self._name_of(drawn))} would not be as it is drawn, since print is "
                f"cut off at the edge of the part that it is `on`. Change that in the file, or undo the edit."
            )
        return found

    def _check_order(self, after: BoardFile, found: dict[Shape, Shape]) -> None:
        prints = [drawn for drawn, filed in found.items() if filed.is_printed and drawn.is_printed]
        inner = shapely.buffer([found[each].outline for each in prints], -NOISE).astype(object)
        order = {shape: index for index, shape in enumerate(after.shapes)}
        ranks = {drawn: match.base.rank for drawn, match in self._match_of.items() if match.base}
        for back, front in shapely.STRtree(inner).query(inner, "intersects").T.tolist():
            under, over = prints[back], prints[front]
            is_reversed = back < front and order[found[under]] > order[found[over]]
            if is_reversed and found[under].level == found[over].level:
                low, high = ranks.get(under), ranks.get(over)
                if low is None or high is None or low > high:  # otherwise it is the file that has changed
                    first, second = quoted(self._name_of(under)), quoted(self._name_of(over))
                    raise InputError(f"{second} is drawn over {first}. Move it to after that in the file.")

    def _with_records(
        self, after: BoardFile, found: dict[Shape, Shape], unfiled: dict[Shape, Drawn | None]
    ) -> str:
        """Only those that no longer say how their shape is drawn are written again."""
        names = {drawn.record.name: filed.record.name for drawn, filed in found.items()}
        new, stale = {}, [match.base for match in self._matches if not match.drawn]
        for drawn, filed in found.items():
            match = self._match_of.get(drawn)
            base = match.base if match else unfiled[drawn]
            kept: dict[str, Any] = {"on": names.get(drawn.record.on or ""), "rank": base and base.rank}
            if drawn not in self.pictures:
                kept["picture"] = base and base.picture
            if match and base and base.measures_like(drawn.record) and not match.takes("outline"):
                kept["outline"] = base.outline
            record = after.record_of(drawn, filed).model_copy(update=kept)
            keys = ["name", "family", "outline", "picture"] + ["on"] * (not record.piece)
            if not (base and base.is_like(record) and all(base.has_same(key, record) for key in keys)):
                new[filed] = record
                stale.append(base)
        return after.with_records(new, set(stale))


def _joined(outlines: Iterable[Outline | None]) -> Outline:
    return tidy(shapely.union_all(list(outlines)))
