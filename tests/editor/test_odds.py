"""The live odds, through the editor with no window."""

import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.editor import edits, tasks, values
from dicesim.editor.draft import Pick
from dicesim.editor.editor import Editor
from dicesim.editor.open_file import OpenFile
from dicesim.model.board_file.reading import board_path
from tests.aims import shorten_full_searches
from tests.boards import EASY
from tests.editor.drafts import settle_for_fewer_throws
from tests.viewer.user import PATIENCE, forking

AIMED = EASY + "\n[goals]\naim = [0, 70]\nspeed = 0.8\n"


@contextmanager
def editing(text, shortcuts=(shorten_full_searches, settle_for_fewer_throws)):
    Path("mine.toml").write_text(text)
    with forking(shortcuts), closing(Editor(OpenFile("mine.toml"))) as editor:
        yield editor


def until(editor, is_enough):
    """Gives all that was shown on the way."""
    shown, deadline = [], time.monotonic() + PATIENCE
    while not (shown and is_enough()):
        assert time.monotonic() < deadline
        editor.advance(0.002)
        shown.append(editor.odds.now)
        time.sleep(0.002)
    return shown


def sharpened(editor):
    live = editor.odds
    return until(editor, lambda: live.now and live.now.subject == editor.subject and live.now.is_final)


def set_key(editor, keys, value):
    editor.apply(lambda draft: edits.with_key(draft.picking([Pick("lawn")]), keys, value))


def thrown(editor, **options):
    aim = {"aim": (0, 0.07), "speed": 0.8}
    return dicesim.throw(editor.draft.board, 10_000, seed=1, workers=1, **aim, **options).summary()


def test_the_odds_never_blank_and_end_as_those_of_throw_with_the_old_ones_beside_them():
    with editing(AIMED, shortcuts=()) as editor:
        for keys, value in ((("rect", 1), 70), (("thickness",), 3)):
            old = sharpened(editor)[-1]
            set_key(editor, keys, value)
            shown = sharpened(editor)
            assert all(each.measured and each.heat for each in shown)
            expected = thrown(editor)
            assert shown[-1].measured["mean points"].value == pytest.approx(expected.mean_points.value)
            assert shown[-1].measured["share of lawn"].value == pytest.approx(expected.zones[0].share.value)
            assert editor.odds.of_throws[editor.before] is old
            assert old.measured != shown[-1].measured
        before = editor.before
        editor.save()
        set_key(editor, ("color",), "red")
        editor.advance(0)
        editor.holds_before = True
        set_key(editor, ("thickness",), 1)
        editor.choices["hand"] = "novice"
        assert sharpened(editor)[-1].measured["miss rate"].value == pytest.approx(
            thrown(editor, hand="novice").missed.value
        )
        assert editor.before.text == before.text
        until(editor, lambda: editor.before in editor.odds.of_throws)


def test_the_aim_follows_a_zone_that_is_moved_out_of_its_way():
    with editing(EASY.replace("[400, 140]", "[80, 80]")) as editor:
        sharpened(editor)
        set_key(editor, ("at", 0), 150)
        first, *_, last = (each for each in sharpened(editor) if each.subject == editor.subject)
        assert ("rough aim" in first.told, "rough aim" in last.told) == (True, False)
        assert first.measured["share of lawn"].value < 0.05 < 0.4 < last.measured["share of lawn"].value
        # The aim is that of the board which was shown last, though its odds were known already.
        editor.do(editor.file.undo)
        sharpened(editor)
        set_key(editor, ("at", 0), 1)
        first = next(each for each in sharpened(editor) if each.subject == editor.subject)
        assert first.measured["share of lawn"].value > 0.4


def test_a_new_goal_is_measured_on_a_board_that_plays_as_it_did():
    with editing(AIMED) as editor:
        steady = sharpened(editor)[-1].measured
        editor.apply(lambda draft: draft.with_value(("goals", "skill_gap"), [0, 99]))
        assert sharpened(editor)[-1].measured["skill gap"].low > 0
        editor.choices["hand"] = "novice"
        assert sharpened(editor)[-1].measured["mean points"].high < steady["mean points"].low


def test_the_report_is_of_the_launch_zone_that_is_chosen(monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    with editing(EASY + "[launches.north]\nat = [0, 220]\nrotate = 180\n") as editor:
        editor.choices["launch"] = "north"
        editor.start(tasks.report)
        until(editor, lambda: not editor.task)
    assert "--launch north" in Path("mine-report.html").read_text()


def test_a_board_with_no_odds_says_why_and_its_problems_and_then_recovers():
    with editing(EASY) as editor:
        set_key(editor, ("multiplier",), None)
        odds = sharpened(editor)[-1]
        assert (odds.measured, "no zone that scores" in odds.told, odds.faults[0].kind) == (
            {},
            True,
            "no zone",
        )
        editor.odds._thrower._process.kill()
        until(editor, lambda: "died" in editor.odds.now.told)
        editor.do(editor.file.undo)
        until(editor, lambda: editor.odds.now.measured)


def test_a_games_goals_are_measured_in_games():
    with editing(
        EASY + '[rules]\ndice = 1\nrounds = 2\n[goals]\nplayers = "steady+blind,steady+blind"\n'
    ) as editor:
        until(editor, lambda: editor.odds.games)
        assert editor.odds.games.measured["rounds"].value == pytest.approx(2, abs=0.2)
        playing = editor.odds._player
        editor.apply(lambda draft: draft.with_value(("goals", "rounds"), 2))
        editor.advance(0, is_dragging=True)
        assert (editor.odds._player, editor.odds.games.subject) == (playing, editor.subject.in_games)


def test_even_the_first_odds_of_a_tower_that_has_moved_are_of_drops_into_its_mouth():
    with editing(board_path("tower").read_text()) as editor:
        for edit in (
            lambda draft: values.with_face_up(draft, 6),
            lambda draft: edits.moved(draft.picking(map(Pick, draft.parts)), np.array([0.15, 0])),
        ):
            editor.apply(edit)
            *_, first = until(editor, lambda: editor.odds.now and editor.odds.now.subject == editor.subject)
            assert max(first.measured[name].value for name in ("escape rate", "face memory")) < 0.2
