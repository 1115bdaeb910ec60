"""Seeded runs of edits of every kind, on our files and on odd ones."""

import random
import re
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from dicesim import InputError, load_game_file
from dicesim.editor import edits, values
from dicesim.editor.open_file import OpenFile
from dicesim.model.board_file.reading import board_path
from dicesim.model.board_file.writing import files_to_copy, write_copies
from tests.editor.drafts import ODD, PLAIN, RAISED, write_box

FILES = {
    "plain": PLAIN.encode(),
    "odd": ODD.encode(),
    "raised": RAISED.encode(),
    "windows": f"# Café\n{PLAIN}".rstrip().replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed": PLAIN.replace("\n\n", "\r\n\n").encode(),
    **{name: board_path(name).read_bytes() for name in ("2", "3", "cups", "arena", "bounce")},
}
TYPED = [
    "",
    "3",
    "0",
    "-2",
    "12.5",
    "1 cm",
    "[0, 5]",
    "[2, 2]",
    "nonsense",
    "1e9",
    "true",
    "nan",
    "'a\"",
    "2026-01-01",
]
KEYS = [
    ("thickness",),
    ("multiplier",),
    ("bonus",),
    ("at", 0),
    ("rotate",),
    ("repeat", "count"),
    ("name",),
    ("color",),
    ("on",),
    ("z",),
    ("scale",),
]


def any_edit(dice, draft):
    def point():
        return np.array([dice.randint(-200, 200), dice.randint(-50, 350)]) / 1000

    every = [
        pick._replace(copy=dice.choice([None, *piece.poses]) if len(piece.poses) > 1 else None)
        for pick, piece in draft.pieces.items()
    ]
    picks, keys = dice.sample(every, min(len(every), dice.choice([1, 1, 2]))), dice.choice(KEYS)
    names = [*draft.game.ranges]
    of_any = [
        partial(
            edits.added,
            kind=(kind := dice.choice(edits.KINDS)),
            points=[point() for _ in range(2 + (kind == "Polygon"))],
        ),
        lambda draft: values.with_params(
            draft, {name: dice.randint(1, 80) for name in dice.sample(names, bool(names))}
        ),
        lambda draft: values.with_goal(draft, ("goals", "miss_rate"), dice.choice(["", "5 to 9"]), True),
    ]
    of_picks = [
        partial(edits.moved, by=point() / 4),
        partial(edits.turned, angle=dice.uniform(-3, 3)),
        partial(edits.resized, side=dice.choice([(1, 0), (-1, 1), (0, -1)]), to=point()),
        *(edits.mirrored, edits.duplicated, edits.deleted),
        *[partial(edits.with_key, keys=keys, value=values.from_text(keys, dice.choice(TYPED)))] * 2,
        lambda draft: values.made_a_param(draft, (*draft.piece(picks[0]).place, "rotate"), picks[0].name),
    ]
    edit = dice.choice(of_any + of_picks * bool(picks))
    return lambda draft: edit(draft.picking(picks))


def looks(board):
    return board.digest, [(part.color, part.label) for part in board.parts], board.goals


@pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", FILES)
def test_what_is_saved_is_what_was_shown_and_undoing_it_all_gives_the_same_bytes(name, seed):
    (path := Path("mine.toml")).write_bytes(FILES[name])
    write_box("box.stl")
    write_copies(files_to_copy(FILES["arena"].decode(), {}, (board_path("arena").parent, Path())))
    dice, states = random.Random(f"{name}{seed}"), [FILES[name]]
    with closing(OpenFile(path)) as file:
        for _ in range(20):
            with suppress(InputError):
                file.apply(any_edit(dice, file.draft))
            file.save()
            assert looks(load_game_file(path).boards[0]) == looks(file.draft.board)
            if path.read_bytes() != states[-1]:
                states.append(path.read_bytes())
        assert len(states) > 5
        for state in states[-2::-1]:
            file.undo()
            assert file.data() == state
        file.save()
        assert (path.read_bytes(), file.can_undo) == (FILES[name], False)
        while file.can_redo:
            file.redo()
        assert file.data() == states[-1]


@pytest.mark.parametrize("name", ["plain", "odd", "2", "3", "cups"])
def test_no_drag_loses_a_comment_or_the_use_of_a_param(name):
    def kept(draft):
        words = re.findall(r"[A-Za-z_]+", repr(draft.document.section("parts")))
        return re.findall(r"# .*", draft.text), sorted(word for word in words if word in draft.game.ranges)

    Path("mine.toml").write_bytes(FILES[name])
    dice = random.Random(name)
    with closing(OpenFile("mine.toml")) as file:
        first = file.draft
        for _ in range(30):
            by, pick = np.array([dice.uniform(-0.02, 0.02) for _ in "xy"]), dice.choice([*first.pieces])
            file.apply(lambda draft, pick=pick: draft.picking([pick]))
            resize = partial(edits.resized, side=(1, 1), to=file.draft.picked_bounds[1] + by)
            with suppress(InputError):
                file.apply(
                    dice.choice(
                        [
                            partial(edits.moved, by=by),
                            partial(edits.turned, angle=0.3),
                            resize,
                            edits.mirrored,
                        ]
                    )
                )
        assert (file.draft.text != first.text, kept(file.draft)) == (True, kept(first))
