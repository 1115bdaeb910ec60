"""Every game, and one from outside the package, through every command."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2
import pytest

import dicesim
from dicesim.design.robustness import conditions_for
from dicesim.host.driver import events_of, played
from dicesim.host.setup import Setup
from tests.viewer.clips import clips_of

pytestmark = pytest.mark.usefixtures("quick_aims")

OURS = Path(__file__).parents[2] / "boards" / "games"
OUTSIDE = Path(__file__).parents[1] / "cases" / "games" / "duel.py"
GAMES, STANDARD = 4, {"rounds", "margin", "comebacks", "first_player_wins", "unfinished"}


class Entry(NamedTuple):
    game: str
    players: str
    settings: dict  # that keep it short
    rule: str  # to sweep and to tune
    values: tuple


ENTRIES = {
    "dice-attack": Entry(
        "dice-attack",
        "steady,expert",
        {"rules.dice": 1, "rules.rounds": 2, "rules.board_changes": [0, 1]},
        "rerolls",
        (0, 1),
    ),
    "cascade": Entry("cascade", "steady,steady", {"rules.dice": 1}, "rounds", (1, 2)),
    "gold-rush": Entry("gold-rush", "steady,steady", {"rules.target": 12}, "dice", (1, 2)),
    "diceland": Entry(
        "diceland", "greedy,random", {"rules.tiles": 8, "rules.dice": "physics"}, "tiles", (8, 10)
    ),
    "arena": Entry("arena", "steady,steady", {"rules.dice": 3}, "dice", (1, 2)),
    "bounce": Entry("bounce", "steady,steady", {"rules.tosses": 2, "rules.health": [2, 2]}, "lives", (1, 2)),
    "house": Entry("house", "steady,steady", {"rules.dice": 1, "rules.turns_to_begin": 1}, "dice", (1, 2)),
    "siege": Entry("siege", "steady,steady", {"rules.turns": 2, "rules.soldiers": 1}, "guards", (0, 1)),
    "outside": Entry(str(OUTSIDE), "steady+Merciful,steady,steady", {}, "lives", (1, 2)),
}


def test_every_game_of_ours_is_here():
    assert {*(path.stem for path in OURS.glob("*.toml")), "outside"} == set(ENTRIES)


@pytest.fixture(scope="module", params=ENTRIES)
def entry(request):
    return ENTRIES[request.param]


@pytest.fixture(scope="module")
def game(entry):
    return dicesim.load_game_file(entry.game, entry.settings)


@pytest.fixture(scope="module")
def flags(entry):
    settings = (f"--set={name}={value}" for name, value in entry.settings.items())
    return "--game", entry.game, *settings, "--seed", 1


@pytest.fixture(scope="module")
def python(game):
    """What must be given for it to be played again."""
    return ("--rules", game.code.file) if game.code.file else ()


@pytest.fixture(scope="module")
def setup(entry, game):
    return Setup.of(game, entry.players, seed=1)


@pytest.fixture(scope="module")
def saved(entry, game):
    return dicesim.play(entry.players, game=game, seed=1)


@pytest.fixture(scope="module")
def match(entry, game):
    return dicesim.match(GAMES, entry.players, game=game, seed=1, workers=1)


@pytest.fixture
def command(dicesim_cli):
    def run(*arguments, **how):
        result = dicesim_cli(*arguments, **how)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def rows(match):
    return {name: column.tolist() for name, column in match.columns.items()}


def test_a_seed_gives_one_game_in_the_library_and_the_terminal(entry, game, saved, flags, command, tmp_path):
    printed = command("play", *flags, "--players", entry.players, "--json", "--save", "game.json")
    assert json.loads(printed) == saved.json_summary()
    assert dicesim.load_game(tmp_path / "game.json").model_dump() == saved.model_dump()
    assert dicesim.play(entry.players, game=game, seed=2).events != saved.events


def test_a_saved_game_replays_as_it_was_played(entry, saved, flags, watch, tmp_path):
    saved.save(tmp_path / "game.json")
    live = clips_of(watch("watch", *flags, "--players", entry.players).source)
    replayed = clips_of(watch("watch", "game.json").source)
    assert (len(live) > 2, any(clip.is_poster for clip in live)) == (True, True)
    assert [(clip.after, len(clip.dice), clip.duration) for clip in replayed] == [
        (clip.after, len(clip.dice), clip.duration) for clip in live
    ]
    assert (bool(live[-1].result.scores.rows), bool(saved.rulebook)) == (True, True)


def test_no_score_in_bounce_is_ever_more_than_the_wounds_that_there_are_to_deal():
    game = dicesim.load_game_file("bounce", {"rules.health": [1, 1], "rules.lives": 10})
    boards = [each for each in dicesim.play("expert", game=game, seed=1).events if each.event == "score"]
    first_fight = [each for each in boards if each.notes[:1] == ["Bog Rat: 0 health"]]
    assert (
        {each.scores[0] for each in first_fight},
        max(each.scores[0] for each in boards if each.scores),
    ) == ({1}, 2)


def test_a_person_plays_by_typing_leaves_and_takes_it_up(entry, game, flags, python, dicesim_cli, tmp_path):
    """They give the same answers throughout, so leaving must change nothing."""
    placings = "".join(f"{value} {row}{n}\n" for row in "abcd" for n in range(1, 5) for value in range(1, 7))
    typed = "\n" * 200 if game.boards else placings + "1\n" * 200
    players = ("--players", "you," + entry.players.partition(",")[2].replace("random", "strong"), "--json")
    whole = dicesim_cli("play", *flags, *players, typed=typed)
    left = dicesim_cli(
        "play", *flags, *players, "--save", "game.json", typed=typed[: 1 if game.boards else 30]
    )
    assert (whole.returncode, left.returncode, dicesim.load_game(tmp_path / "game.json").is_finished) == (
        0,
        1,
        False,
    )
    ended = dicesim_cli("play", "game.json", "--resume", *python, "--json", typed=typed)
    assert json.loads(ended.stdout) == json.loads(whole.stdout)
    assert dicesim.load_game(tmp_path / "game.json").is_finished


def test_a_game_is_taken_up_wherever_it_was_left(game, saved):
    for count in (0, len(saved.events) // 2, len(saved.events) - 1):
        setup = Setup.after(
            saved.from_document(
                json.loads(saved.document()) | {"events": json.loads(saved.document())["events"][:count]}, ""
            ),
            game.code,
        )
        whole = setup.saved_game(list(events_of(setup)))
        assert (whole.events[:count], whole.is_finished) == (saved.events[:count], True)


def test_each_game_of_a_match_is_the_one_that_its_seed_plays(setup, match):
    table = match.columns
    for number in range(GAMES):
        alone, own = played(setup.for_game(number)), table["game"] == number
        players = [(seat + setup.shift(number)) % len(setup.seats) for seat in alone.winners]
        assert (set(table["game_seed"][own]), set(table["winners"][own])) == (
            {alone.seed},
            {f"[{' '.join(map(str, players))}]"},
        )
        if setup.boards:
            thrown = [die for event in alone.events if event.event == "throw" for die in event.thrown]
            assert table["x_mm"][own].tolist() == [rest.position_mm[0] for rest in thrown]
    assert (len(match), len(set(table["game_seed"]))) == (GAMES, GAMES)


@pytest.mark.parametrize("name", ["match.csv", "match.parquet"])
def test_a_stopped_match_resumes_with_its_seed_and_its_file_opens(
    entry, game, match, name, tmp_path, monkeypatch
):
    begun, for_game = [], Setup.for_game
    monkeypatch.setattr(Setup, "games_in_a_chunk", 2)
    monkeypatch.setattr(Setup, "for_game", lambda self, n: begun.append(n) or for_game(self, n))

    def stop(task, done, total):
        if (task, done) == ("Playing", 2):
            raise KeyboardInterrupt

    def run(games=GAMES, **how):
        return dicesim.match(
            games, entry.players, game=game, workers=1, out=tmp_path / name, keep_rows=False, **how
        )

    with pytest.raises(KeyboardInterrupt):
        run(seed=1, progress=stop)
    with pytest.raises(dicesim.InputError, match="is not finished"):
        dicesim.load_match(tmp_path / name)
    with pytest.raises(dicesim.InputError, match="its seed was 1 and is now 2"):
        run(seed=2, resume=True)
    with pytest.raises(dicesim.InputError, match=f"was {GAMES} and is now 9"):
        run(9, resume=True)
    assert begun == [0, 1]
    assert run(resume=True).summary() == run(resume=True).summary() == match.summary()
    assert begun == list(range(GAMES))
    loaded = dicesim.load_match(tmp_path / name)
    assert (type(loaded), rows(loaded)) == (type(match), rows(match))


def test_a_match_is_printed_reported_and_compared(entry, match, flags, command, tmp_path):
    printed = command("match", *flags, "--players", entry.players, "-n", GAMES, "--out", "m.csv", "--json")
    summary = json.loads(printed)
    summary.pop("goals", None)  # they are the game file's, and are not stored with a match
    assert summary == json.loads(command("report", "m.csv", "--json", "--out", "m.html"))
    measures = summary["measures"]
    assert set(measures) >= STANDARD
    assert all(each["low"] <= each["value"] <= each["high"] for each in measures.values())
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    assert (match.description()[0] in page, "<table>" in page, "<img" in page) == (True, True, True)
    comparison = dicesim.compare(match, tmp_path / "m.csv")
    assert (comparison.paired, {change.difference.value for change in comparison.changes}) == (True, {0})


def test_any_game_of_a_match_is_watched(setup, match, python, watch, tmp_path):
    match.save(tmp_path / "m.parquet")
    shown = watch("watch", "m.parquet", "--where", "game=3", *python)
    assert shown.source.record.events == played(setup.for_game(3)).events
    if setup.boards:
        shown = watch("watch", "m.parquet", "--where", "throw=1", *python)
        stops = [clip.dice[clip.thrown][1].position[-1, 0] * 1000 for clip in clips_of(shown.source)]
        rows = np.flatnonzero(match.columns["throw"] == 1)
        firsts = rows[np.unique(match.columns["game"][rows], return_index=True)[1]]  # of any handful
        assert stops == pytest.approx(match.columns["x_mm"][firsts], abs=0.001)


def test_a_person_cannot_sit_in_a_match(entry, game):
    with pytest.raises(dicesim.InputError, match="only bots"):
        dicesim.match(1, "you," + entry.players.partition(",")[2], game=game, workers=1)


def test_a_rule_is_swept(entry, flags, command):
    sweep = ("--sweep", f"rules.{entry.rule}={entry.values[0]},{entry.values[1]}", "--out", "sweep.svg")
    sizes = (
        "--search-games",
        20,
        "--workers",
        1,
        "--accuracy",
        "fast",
        f"--set=goals.players={entry.players}",
    )
    few, many = (
        row["measures"] for row in json.loads(command("tune", *flags, *sweep, *sizes, "--json"))["values"]
    )
    usual = {"ties"} if entry is ENTRIES["bounce"] else {"margin", "comebacks", "first player wins"}
    assert ({"rounds", *usual} <= set(few), few != many) == (True, True)


@pytest.mark.parametrize("name", ["dice-attack", "diceland", "outside"])
def test_a_copy_is_checked_tuned_and_tried_for_robustness(
    name, easy, dicesim_cli, command, tmp_path, monkeypatch
):
    entry = ENTRIES[name]
    command("board", "new", "mine.toml", "--from", entry.game)
    head = {
        "dice-attack": easy.read_text().replace(
            "[params]", "[params]\nknob = { value = 1, choices = [1, 3] }"
        )
        + '[rules]\nrounds = 2\ndice = "knob"\n[goals]\nthrows = [11, 20]\nplayers = "steady,steady"',
        "diceland": 'format = 1\n[params]\nknob = { value = 8, choices = [8, 20] }\n[rules]\nname = "Mine"\n'
        'tiles = "knob"\n[goals]\nattacks = [18, 40]\nplayers = "random,random"',
    }
    if name in head:
        (tmp_path / "mine.toml").write_text(head[name])
    assert "nothing is wrong" in command("board", "check", "mine.py")
    sizes = ("--workers", 1, "--seed", 1, "--accuracy", "fast", "--json")
    tuned = json.loads(
        command("tune", "mine.py", "--out", "tuned.toml", "--search-games", 20, "--candidates", 4, *sizes)
    )
    assert (tuned["reached"], tuned["params"] != {"knob": 1}) == (True, True)
    assert dicesim.load_game_file(tmp_path / "tuned.toml", rules=tmp_path / "mine.py").code.is_own
    assert "Give --rules" in dicesim_cli("play", "--game", "tuned.toml").stderr

    monkeypatch.setattr("dicesim.design.robustness.conditions_for", lambda boards: conditions_for(boards)[:2])
    robust = dicesim_cli(
        "robustness", "tuned.toml", "--rules", "mine.py", "--games", 20, "--throws", 100, *sizes
    )
    if name == "diceland":
        assert (robust.returncode, "has no board" in robust.stderr) == (2, True)
    else:
        assert set(json.loads(robust.stdout)["verdicts"]) == set(tuned["verdicts"])


def test_its_kit_has_its_docstring(entry, game, saved, dicesim_cli, tmp_path):
    settings = (f"--set={name}={value}" for name, value in entry.settings.items())
    result = dicesim_cli("board", "export", entry.game, *settings, "--out", "kit.pdf")
    if not game.boards:
        assert (result.returncode, "has no board" in result.stderr) == (2, True)
        return
    with pypdfium2.PdfDocument(tmp_path / "kit.pdf") as pages:
        words = " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())
    assert (saved.rulebook[0][1] in words, "{" in words) == (True, False)
