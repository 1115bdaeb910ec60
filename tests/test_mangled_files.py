"""Whatever is done to a stored file, reading it gives a result or our own error. Boards, tables and
drawings have such tests beside their others.
"""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from dicesim.games.diceland.scenarios import load_scenario

STORED = Path(__file__).parent / "stored"
ODD = [None, True, -1, 0, 7, 1e308, 10**30, "", "x", "\x1b[2J", [], [[]], {}, [0] * 9]

pytestmark = pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")


def opened(path):
    if path.suffix == ".toml":
        return load_scenario(path).names
    if path.suffix == ".json":
        game = dicesim.load_game(path)
        return getattr(game, "totals", None), getattr(game, "winner", None)
    study = dicesim.load_match(path) if "match" in path.name else dicesim.load_run(path)
    return study.description(), study.summary()


@pytest.mark.parametrize(
    "name", ["scenario-1.toml", "run-1.parquet", "match-1.parquet", "diceland-match-1.csv", "diceland-1.json"]
)
@settings(max_examples=50)
@given(data=st.data())
def test_bytes(tmp_path_factory, name, data):
    path, whole = tmp_path_factory.getbasetemp() / name, (STORED / name).read_bytes()
    with suppress(FileNotFoundError):
        shutil.copy(STORED / f"{name}.json", path.parent)
    start, length = data.draw(st.integers(0, len(whole))), data.draw(st.integers(0, 4))
    slip = data.draw(
        st.binary(min_size=length, max_size=length) | st.sampled_from([b"", b"-", b"9e99", b"\n", b'"'])
    )
    path.write_bytes(whole[:start] + slip + whole[start + length :])
    with suppress(dicesim.InputError):
        assert opened(path)


@pytest.mark.parametrize(
    "name", ["run-1.csv.json", "diceland-match-1.csv.json", "diceland-1.json", "game-1.json"]
)
@settings(max_examples=50)
@given(data=st.data())
def test_values(tmp_path_factory, name, data):
    folder, table = tmp_path_factory.getbasetemp(), name.replace(".csv.json", ".csv")
    shutil.copy(STORED / table, folder)
    holder = document = json.loads((STORED / name).read_text())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5))):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from(ODD))
    (folder / name).write_text(json.dumps(document))
    with suppress(dicesim.InputError):
        assert "\x1b" not in "".join(map(str, opened(folder / table)[0] or ()))
