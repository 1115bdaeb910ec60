"""Whatever is done to a stored file, it is refused in one line, or else it opens as something sound.

Boards, tables and drawings have such tests beside their others.
"""

import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import dicesim
from dicesim.design.comparing import as_result
from dicesim.games.diceland.scenarios import load_scenario, map_of, read_map
from tests.viewer.clips import replayed

STORED = Path(__file__).parent / "stored"
ESCAPE = "\x1b[2J"
ODD = [None, True, -1, 0, 7, 1e308, 10**30, "", "x", ESCAPE, [], [[]], {}, [0] * 9]
DOCUMENTS = ["run-1.csv.json", "diceland-match-1.csv.json", "diceland-1.json", "game-1.json"]
DOCUMENTS += ["match-4.csv.json", "game-4.json", "diceland-2.json"]
pytestmark = pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")


def scenario_text(path):
    field = load_scenario(path)
    assert read_map("", map_of(field), "").terrain == field.terrain
    return [field.name, *map_of(field)]


def game_text(path):
    """All of its text, and all that a replay says. It must survive being saved again."""
    game = dicesim.load_game(path)
    assert game.from_text(game.document(), "").model_dump() == game.model_dump()
    clips = replayed(game, most=30)
    stored = game.model_dump(exclude={"boards": {"__all__": {"source"}}, "events": {"__all__": {"paths"}}})
    del stored["rules"]  # a map has lines of its own, and rules are shown only through `printable`
    strings = [holder[key] for holder, key, _ in leaves(stored) if isinstance(holder[key], str)]
    return [*strings, *(clip.after.caption for clip in clips)]


def table_text(path):
    """All that its summary says. Every row must be counted in it."""
    result = as_result(path, "everything")
    summary, table = result.summary(), result.columns
    if isinstance(result, dicesim.Run):
        assert summary.throws == len(table["face"]) == sum(share.count for share in summary.faces.values())
    else:
        assert summary.games == len(set(table["game"])) or isinstance(result, dicesim.DicelandMatch)
        assert len(result) == summary.games
    return [*result.description(), *result.summary_blocks()]


def fate_of(path):
    """Whether it is "refused" or "opened". Either way, nothing that is shown could steer a terminal."""
    try:
        shown = {".toml": scenario_text, ".json": game_text}.get(path.suffix, table_text)(path)
    except dicesim.InputError as error:
        assert str(error).isprintable()  # noqa: PT017, as either way is right
        assert path.name in str(error) or "the stored board" in str(error)  # noqa: PT017
        return "refused"
    assert [text for text in shown if not text.replace("\n", "").isprintable()] == []
    return "opened"


def leaves(holder, route=()):
    """Each plain value's holder and key, and its route, in which all the items of a list are alike."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        here = (*route, key if isinstance(holder, dict) else "item")
        if isinstance(value, dict | list):
            yield from leaves(value, here)
        else:
            yield holder, key, here


def fate_with(folder, name, document, holder, key, value):
    table, before, holder[key] = name.replace(".csv.json", ".csv"), holder[key], value
    shutil.copy(STORED / table, folder)
    (folder / name).write_text(json.dumps(document))
    holder[key] = before
    return fate_of(folder / table)


@pytest.mark.parametrize(
    "name", ["scenario-1.toml", "run-1.parquet", "match-1.parquet", "diceland-match-1.csv", "diceland-1.json"]
)
def test_changed_bytes(tmp_path, name):
    whole, draw, fates = (STORED / name).read_bytes(), random.Random(1), Counter()
    for each in STORED.glob(f"{name}*"):
        shutil.copy(each, tmp_path)
    assert fate_of(tmp_path / name) == "opened"
    for _ in range(50):
        start, length = draw.randint(0, len(whole)), draw.randint(0, 4)
        slip = draw.choice([draw.randbytes(length), b"", b"-", b"9e99", b"\n", b'"'])
        (tmp_path / name).write_bytes(whole[:start] + slip + whole[start + length :])
        fates[fate_of(tmp_path / name)] += 1
    assert fates["refused"] >= 10


@pytest.mark.parametrize("name", DOCUMENTS)
def test_changed_values(tmp_path, name):
    document, draw, fates = json.loads((STORED / name).read_text()), random.Random(1), Counter()
    for _ in range(50):
        holder = document
        while True:
            key = draw.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and draw.randint(0, 5)):
                break
            holder = holder[key]
        fates[fate_with(tmp_path, name, document, holder, key, draw.choice(ODD))] += 1
    assert set(fates) == {"opened", "refused"}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_an_escape_sequence_in_any_text_is_never_shown(tmp_path, name):
    document = json.loads((STORED / name).read_text())
    texts = {route: (holder, key) for holder, key, route in leaves(document) if isinstance(holder[key], str)}
    fates = {
        fate_with(tmp_path, name, document, *place, place[0][place[1]] + ESCAPE) for place in texts.values()
    }
    assert fates == {"opened", "refused"}
