"""Carrying into a board file what has changed in its drawing, and nothing else.

Each shape is compared three ways: as it is drawn, as it is filed, and as its record says that both once were.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import shapely
from shapely.affinity import translate

from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.board.toml.editing import with_key_renamed, with_parts
from dicesim.board.toml.reading import read_board
from dicesim.board.toml.written_part import NOISE, UnwritableError, WrittenPart, from_mm, is_alike
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.fabrication.drawn import Shape, middle_of
from dicesim.fabrication.filed_shapes import BoardFile
from dicesim.fabrication.imported_pictures import Picture
from dicesim.fabrication.matching import Match, matches_of
from dicesim.fabrication.records import Drawn
from dicesim.fabrication.svg.problems import listed
from dicesim.fabrication.unique_names import UniqueNames

_IN_THE_FILE = "Undo that in the drawing, and make the change in the file."


class Update:
    """Making one works out its `text`, or refuses. `prefers_drawing` settles what both have changed."""

    def __init__(self, file: BoardFile, drawing: Sequence[Shape], prefers_drawing: bool) -> None:
        self._file, self._prefers_drawing, self._bases = file, prefers_drawing, file.records()
        matches = matches_of(self._bases, drawing, file.shapes)
        self._of_drawn = {match.drawn: match for match in matches if match.drawn}
        self._of_drawn = {shape: self._of_drawn[shape] for shape in drawing}  # from the back to the front
        self._of_filed = {match.filed: match for match in matches if match.filed}
        self._of_entry: dict[int, list[Match]] = defaultdict(list)
        for shape in file.shapes:
            self._of_entry[shape.entry].append(self._of_filed[shape])
        self._keys: dict[int, dict[str, Any]] = {}  # to change, in each part that stays
        self._added: dict[Match, tuple[int, dict[str, Any]]] = {}
        self._wanted: dict[Match, Outline] = {}
        self._redrawn: set[Match] = set()  # those that get the drawing's picture
        self._zones: dict[str, str] = {}  # the new names of any that are renamed
        self.notes: list[str] = []

        for entry, pieces in self._of_entry.items():
            if not self._is_deleted(pieces):
                self._keys[entry] = self._new_traits(file.parts[entry], pieces)
                self._keys[entry] |= self._new_outline(file.parts[entry], pieces)
        self._name_and_add()
        self._stack()
        changed = {entry: keys for entry in self._of_entry if (keys := self._keys.get(entry)) != {}}
        self.text = with_parts(file.board.source, changed, [*self._added.values()][::-1])
        if self.text != file.board.source:
            after = self._read_back()
            self.text = self._with_records(after, self._checked(after))
        else:
            self._check_order(file, {match: match.filed for match in matches if match.drawn and match.filed})

    @property
    def pictures(self) -> list[Picture]:
        return [
            each.picture for each, match in self._of_drawn.items() if each.picture and match in self._redrawn
        ]

    def _settles(self, match: Match, what: str, *, file_changed: bool, drawing_changed: bool) -> bool:
        """Where the two differ, whether the drawing's is taken."""
        if match.base and not (file_changed and drawing_changed):
            return not file_changed
        if self._prefers_drawing:
            return True
        why = "both have changed" if match.base else "nothing says which is newer"
        raise InputError(
            f"it differs from the drawing in {what} {quoted(match.name)}, and {why}. "
            "Make the two agree, or give `overwrite=True` too, to take the drawing's."
        )

    def _takes(self, match: Match, trait: str) -> bool:
        if not (match.drawn and match.filed):
            return False
        drawn, filed = match.drawn.record, match.filed.record
        base = match.base or filed
        if trait == "outline":
            shift = middle_of(match.filed.outline) - middle_of(match.drawn.showing)
            agree = is_alike(translate(match.drawn.showing, *shift), match.filed.outline)
            as_filed, as_drawn = base.outline == filed.outline, base.measures_like(drawn)
        elif trait == "name":  # the file numbers shapes that are called the same
            as_filed, as_drawn = base.name == filed.name, base.family == drawn.family
            agree = as_drawn or filed.name in (drawn.family, None if match.base else drawn.name)
        else:
            agree, as_filed, as_drawn = (
                a.has_same(trait, b) for a, b in ((drawn, filed), (base, filed), (base, drawn))
            )
        what = f"the {trait} of"
        return not agree and self._settles(
            match, what, file_changed=not as_filed, drawing_changed=not as_drawn
        )

    def _is_deleted(self, pieces: list[Match]) -> bool:
        """A part that has no record, in a file that has some, was added there."""
        gone = [
            match
            for match in pieces
            if match.filed and not match.drawn and (match.base or not self._bases)
            if self._settles(
                match,
                "having",
                file_changed=not (match.base and match.base.is_like(match.filed.record, by_digest=True)),
                drawing_changed=True,
            )
        ]
        if 0 < len(gone) < len(pieces):
            raise self._unequal(gone[0], "is deleted")
        return bool(gone)

    def _agreed(self, pieces: list[Match], trait: str) -> Drawn | None:
        """A record with the new value of one trait, if it has one. A part has the same in all its pieces."""
        taken = {match: match.drawn.record for match in pieces if match.drawn and self._takes(match, trait)}
        for match, new in list(taken.items())[:1]:
            others = (taken.get(each) or each.filed.record for each in pieces if each.filed)
            if not all(other.has_same("family" if trait == "name" else trait, new) for other in others):
                raise self._unequal(match, f"has a new {trait}")
            return new
        return None

    def _unequal(self, match: Match, change: str) -> InputError:
        assert match.filed
        spec = self._file.parts[match.filed.entry].spec
        kind = "copy" if spec.copies > 1 else "piece"
        return InputError(
            f"the shape {quoted(match.name)} {change}, but is only one {kind} of the part {quoted(spec.name)}. "
            f"Change every {kind} alike. Or undo that, and make it a part of its own in the file."
        )

    def _new_traits(self, part: WrittenPart, pieces: list[Match]) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        with _blaming(part):
            if new := self._agreed(pieces, "thickness"):
                near, far = (each * MM for each in new.thickness)
                if self._file.sheet and part.spec.thickness[0] > part.spec.thickness[1]:
                    near, far = far, near  # a sheet gives the low end first
                keys |= part.number("thickness", near if near == far else [near, far])
            if new := self._agreed(pieces, "multiplier"):
                keys |= part.number("multiplier", new.multiplier)
            if new := self._agreed(pieces, "bonus"):
                keys |= part.number("bonus", new.bonus or None)
                if (
                    new.multiplier is not None
                    and (keys | part.keys).get("multiplier") is None
                    and not new.bonus
                ):
                    keys["multiplier"] = 0
        for trait in ("material", "color"):
            if new := self._agreed(pieces, trait):
                keys[trait] = getattr(new, trait)
        return keys

    def _new_outline(self, part: WrittenPart, pieces: list[Match]) -> dict[str, Any]:
        """With the picture on it. They are worked out for its first copy, and the others are checked later."""
        old, new, cards, is_reshaped, is_moved = [], [], [], False, False
        for match in pieces:
            assert match.filed
            drawn = match.drawn or match.filed
            reshapes, moves = (
                self._takes(match, "outline"),
                drawn.has_a_place and self._takes(match, "position"),
            )
            source, place = drawn if reshapes else match.filed, drawn if moves else match.filed
            shift = middle_of(place.showing) - middle_of(source.showing)
            self._wanted[match] = translate(source.outline, *shift)
            if pieces[0].filed and match.filed.part is pieces[0].filed.part:
                old, new, cards = (
                    [*old, match.filed.outline],
                    [*new, self._wanted[match]],
                    [*cards, drawn.card],
                )
                is_reshaped, is_moved = is_reshaped or reshapes, is_moved or moves
        picture, keys = pieces[0].drawn and pieces[0].drawn.picture, dict[str, Any]()
        is_redrawn = not self._file.sheet and self._takes_picture(pieces[0], part, is_reshaped)
        # A picture is drawn as it lies on the board, and so is the slope of a ramp that a user has drawn.
        turn = (
            -part.spec.rotate
            if is_redrawn and picture
            else 0
            if part.spec.is_ramp and not self._file.sheet
            else None
        )
        with _blaming(part):
            if is_reshaped or is_moved or turn:
                was, now, within = (tidy(shapely.union_all(each)) for each in (old, new, cards))
                keys = part.reshaped(was, now, within if all(cards) else None, turn)
        if is_redrawn:
            self._redrawn.add(pieces[0])
            plain = {"image": None} | ({"label": None} if part.spec.label == "" else {})
            keys |= picture.keys_for(part.with_keys(keys)) if picture else plain
        return keys

    def _takes_picture(self, match: Match, part: WrittenPart, is_reshaped: bool) -> bool:
        """An image that a user has chosen, painted on or removed is left so."""
        if not (match.drawn and match.filed):
            return False
        old, new = self._file.picture_of(match.filed), match.drawn.picture
        if not match.base:
            return bool(new and (not part.spec.image or self._prefers_drawing))
        if match.base.picture != self._file.digest_of(match.filed, old) or (part.spec.image and not old):
            return False
        if not (is_reshaped or match.base.outline == match.filed.record.outline):
            return False
        return (
            (is_reshaped or not old.looks_like(new, match.drawn.outline)) if old and new else old is not new
        )

    def _name_and_add(self) -> None:
        parts, names = self._file.parts, UniqueNames()
        renamed = {
            entry: new.family for entry in self._keys if (new := self._agreed(self._of_entry[entry], "name"))
        }
        staying = self._keys.keys() - renamed.keys()
        for name in {
            *(parts[e].spec.name for e in staying),
            *(m.name for e in staying for m in self._of_entry[e]),
        }:
            names.take(name)
        for entry, keys in self._keys.items():
            spec, match = parts[entry].spec, self._of_entry[entry][0]
            called, zone = match.base.family if match.base else spec.name, spec.zone or spec.name
            if entry in renamed:
                keys["name"] = names.take(renamed[entry])
            if not any((parts[entry].keys | keys).get(key) is not None for key in ("multiplier", "bonus")):
                keys |= {"zone": None} if spec.zone else {}
            elif not spec.is_zone or (entry in renamed and zone in (called, spec.name)):
                self._zones[zone] = new = renamed.get(entry, called)
                keys["zone"] = None if new == keys.get("name", spec.name) else new

        left_out, prints = [], list[tuple[int, Outline]]()
        new_names = {
            shape: names.take(shape.record.family) for shape, m in self._of_drawn.items() if not m.filed
        }
        for drawn, match in reversed(self._of_drawn.items()):
            if match.filed:
                index = match.filed.entry
            elif self._is_added(match, drawn.record):
                # Print covers what comes before it in the file.
                index = min((i for i, above in prints if above.intersects(drawn.outline)), default=len(parts))
                keys = from_mm(drawn.new_keys(new_names[drawn]), self._file.document.context)
                if drawn.picture:
                    keys |= drawn.picture.keys_for(WrittenPart(keys, self._file.document.context))
                    self._redrawn.add(match)
                self._added[match], self._wanted[match] = (index, keys), drawn.outline
            else:
                left_out.append(quoted(match.name))
                continue
            prints += [(index, drawn.outline)] * drawn.is_printed
        removed = [quoted(parts[entry].spec.name) for entry in self._of_entry if entry not in self._keys]
        if removed:
            self.notes.append(f"these parts are not in the drawing, and are removed: {listed(removed)}.")
        if left_out:
            again = "To add them again, give `overwrite=True` too."
            self.notes.append(f"it no longer has {listed(left_out[::-1])}, which are left out. {again}")

    def _is_added(self, match: Match, drawn: Drawn) -> bool:
        if self._prefers_drawing or not (match.base or drawn.piece):
            return True
        is_changed = not (match.base and match.base.is_like(drawn))
        return self._settles(match, "lacking", file_changed=True, drawing_changed=is_changed)

    def _part_name(self, match: Match) -> str:
        """As it will be."""
        if not match.filed:
            return str(self._added[match][1]["name"]) if match in self._added else match.name
        entry = match.filed.entry
        return str(self._keys.get(entry, {}).get("name", self._file.parts[entry].spec.name))

    def _stack(self) -> None:
        """A part follows its carrier's new name. If that is deleted, it comes down onto what lay beneath."""
        drawn = {shape.record.name: match for shape, match in self._of_drawn.items()}
        filed = {self._file.parts[entry].spec.name: pieces[0] for entry, pieces in self._of_entry.items()}
        filed |= {shape.record.name: match for shape, match in self._of_filed.items()}
        bases = {match.base.name: match for match in (*drawn.values(), *filed.values()) if match.base}
        for shape, match in self._of_drawn.items():
            if match in self._added and shape.record.on:
                self._added[match][1]["on"] = self._part_name(drawn[shape.record.on])
        for entry, keys in self._keys.items():
            match, written = self._of_entry[entry][0], self._file.parts[entry].spec.on
            on = filed.get(written or "")
            # An exported piece stays on the same part wherever it lies on the sheet.
            if match.drawn and match.filed and match.drawn.has_a_place and not match.drawn.record.piece:
                was = bases.get((match.base and match.base.on) or "")
                new, now = drawn.get(match.drawn.record.on or ""), filed.get(match.filed.record.on or "")
                if new is not now and self._settles(
                    match, "what lies under", file_changed=now is not was, drawing_changed=new is not was
                ):
                    on = new
            while on and on.filed and on.filed.entry not in self._keys:
                on = filed.get(self._file.parts[on.filed.entry].spec.on or "")
            if (name := on and self._part_name(on)) != written:
                keys["on"] = name

    def _read_back(self) -> BoardFile:
        file, text = self._file, self.text
        kept = (file.parts[entry].keys | keys for entry, keys in self._keys.items())
        zones = {keys.get("zone") or keys["name"] for keys in kept}
        for old, new in self._zones.items():
            if old not in zones and new not in file.board.goals.share:
                text = with_key_renamed(text, ("goals", "share", old), new)
        try:
            board = read_board(text, "new", {}, file.board.name, file.board.path, file.board.mesh_corners)
        except InputError as error:
            _, _, fault = str(error).partition(": ")  # its line is in a text that will not be written
            raise InputError(f"the new drawing does not fit it: {fault}") from None
        return BoardFile(board, file.sheet)

    def _checked(self, after: BoardFile) -> dict[Match, Shape]:
        """What each shape of the drawing has become, which must be what was wanted."""
        pieces: dict[str, list[Shape]] = defaultdict(list)
        for shape in after.shapes:
            pieces[after.parts[shape.entry].spec.name].append(shape)
        found = {}
        for match, wanted in self._wanted.items():
            own = pieces[name := self._part_name(match)]
            alike = (each for each in own if is_alike(each.within_its_card(wanted), each.outline))
            if shape := next(alike, None):
                found[match] = own.pop(own.index(shape))
            elif (
                match.filed
                and len(self._of_entry[match.filed.entry]) > 1
                and match.drawn
                and self._is_edited(match)
            ):
                raise self._unequal(match, "is moved or reshaped")
            elif match.drawn:
                raise InputError(
                    f"the part {quoted(name)} would not be as it is drawn, since print is cut off at the edge "
                    f"of the part that it is `on`. {_IN_THE_FILE}"
                )
        self._check_order(after, found)
        return found

    def _is_edited(self, match: Match) -> bool:
        assert match.filed
        pieces = self._of_entry[match.filed.entry]
        return any(self._takes(each, trait) for each in pieces for trait in ("outline", "position"))

    def _check_order(self, after: BoardFile, found: dict[Match, Shape]) -> None:
        prints = [(m, found[m]) for m in self._of_drawn.values() if m in found and found[m].is_printed]
        inner = shapely.buffer([shape.outline for _, shape in prints], -NOISE)
        order = {shape: index for index, shape in enumerate(after.shapes)}
        for back, front in shapely.STRtree(inner).query(inner.astype(object), "intersects").T.tolist():
            (under, low), (over, high) = prints[back], prints[front]
            if back < front and order[low] > order[high] and low.level == high.level:
                ranks = [each.base.rank for each in (under, over) if each.base and each.base.rank is not None]
                if len(ranks) < 2 or ranks[0] > ranks[1]:  # otherwise it is the file that was changed
                    first, second = (quoted(self._part_name(each)) for each in (under, over))
                    raise InputError(f"{second} is drawn over {first}. Move it below that in the file.")

    def _with_records(self, after: BoardFile, found: dict[Match, Shape]) -> str:
        """Only those that no longer say how their shape is drawn are written again."""
        names = {match.drawn.record.name: shape.record.name for match, shape in found.items() if match.drawn}
        stale = [match.base for match in self._of_filed.values() if match.base and not match.drawn]
        new = {}
        for match, shape in found.items():
            if not match.drawn:
                continue
            base, drawn = match.base, match.drawn
            kept: dict[str, Any] = {"on": names.get(drawn.record.on or ""), "rank": base and base.rank}
            if match not in self._redrawn:
                kept["picture"] = base and base.picture
            if base and base.measures_like(drawn.record) and not self._takes(match, "outline"):
                kept["outline"] = base.outline
            record = after.record_of(drawn, shape).model_copy(update=kept)
            if not (
                base
                and base.is_like(record)
                and all(base.has_same(key, record) for key in ("name", "outline", "picture"))
                and (base.piece or base.on == record.on)
            ):
                new[shape] = record
                stale += [base] if base else []
        return after.with_records(new, stale)


@contextmanager
def _blaming(part: WrittenPart) -> Iterator[None]:
    try:
        yield
    except UnwritableError as error:
        raise InputError(
            f"the part {quoted(part.spec.name)} cannot be changed as drawn: {error}. {_IN_THE_FILE}"
        ) from None
