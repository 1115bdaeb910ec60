"""Every public function refuses an argument of the wrong type, before it does any work."""

import inspect
import warnings
from pathlib import Path

import numpy as np
import pytest

import dicesim

FUNCTIONS = [getattr(dicesim, name) for name in dicesim.__all__ if name.islower()]
THROW = {"aim": (0, 0.15), "speed": 1.5, "push": 0, "seed": 1}
# Of the right type. No file is there, so nothing would be done even if a check let an argument by.
NEEDED = {"aim": (0, 0.1), "n": 1, "param": "ring", "study": "absent.csv"}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_argument_is_named_when_its_type_is_wrong(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parameters = inspect.signature(function).parameters
    needed = {n: NEEDED.get(n, "absent.toml") for n, each in parameters.items() if each.default is each.empty}
    if function is dicesim.most_points:
        needed = {}
    for name in parameters.keys() - {"study"}:
        for wrong in (object(), b"bytes", {1: 2}, [object()], 1j):
            with pytest.raises(dicesim.InputError, match=rf"^`{name}=` cannot be .+\. Give .+\.$"):
                function(**needed | {name: wrong})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"n": "100"}, "`n=` cannot be '100'. Give a whole number."),
        ({"n": 2.5}, "`n=` cannot be 2.5. Give a whole number."),
        ({"n": float("inf")}, "`n=` cannot be inf. Give a whole number."),
        ({"seed": True}, "`seed=` cannot be True. Give a whole number."),
        ({"overwrite": "no"}, "`overwrite=` cannot be 'no'. Give True or False."),
        ({"aim": (0, 1, 2)}, "`aim=` cannot be (0, 1, 2). Give a pair of numbers."),
        ({"speed": "fast"}, "`speed=` cannot be 'fast'. Give a number or a pair of numbers."),
        ({"aim": {0, 1}}, "`aim=` cannot be {0, 1}. Give a pair of numbers."),
        ({"progress": abs}, "`progress=` cannot be <built-in function abs>. Give a function of 3 arguments."),
        ({"board": None}, "`board=` cannot be None. Give a Board, a whole number, text or a path."),
    ],
)
def test_the_message_says_what_to_give(given, message):
    with pytest.raises(dicesim.InputError) as refusal:
        dicesim.throw(**{"board": 1, "n": 1} | given)
    assert str(refusal.value) == message


def test_what_only_looks_right_is_refused():
    with pytest.raises(dicesim.InputError, match="`players=` cannot be"):
        dicesim.match(1, {"steady", "expert"}, seed=1)
    with pytest.raises(dicesim.InputError, match="`speed=` cannot be"):
        dicesim.throw(1, 1, speed=10**400)
    with pytest.raises(dicesim.InputError, match='"True" is not a number'):
        dicesim.sweep(1, "ring", values=[True])


def test_numpys_values_lists_and_whole_floats_do_as_well_as_plain_ones():
    plain = dicesim.throw(1, 10, **THROW)
    other = dicesim.throw(
        np.int64(1), 1e1, aim=np.array([0, 0.15]), speed=[1.5, 1.5], push=np.float32(0), seed=1.0, workers=1.0
    )
    assert other.seed == 1
    np.testing.assert_array_equal(other.columns["x_mm"], plain.columns["x_mm"])


def test_what_is_not_a_function_refuses_them_too(tmp_path):
    with pytest.raises(dicesim.InputError, match="`path=` cannot be None"):
        dicesim.throw(1, 1, **THROW).save(None)
    with pytest.raises(dicesim.InputError, match="`overwrite=` cannot be 'no'"):
        dicesim.load_game(Path(__file__).parents[1] / "stored/game-1.json").save(
            tmp_path / "a", overwrite="no"
        )
    with pytest.raises(dicesim.InputError):
        dicesim.report(3, tmp_path / "a.html")
    for wrong in ({"target": 3}, {"target": ("a", "b")}, {"speed": "fast"}, {"push": None}, {"start": 1}):
        with pytest.raises(dicesim.InputError, match="wrong type"):
            dicesim.Aim(**{"style": "flick", "target": (0, 0.1), "speed": 1} | wrong)


def test_a_warning_points_at_the_users_own_line():
    with warnings.catch_warnings(record=True, action="always") as caught:
        dicesim.throw(1, 5, until=0.01, **THROW)
    assert {each.filename for each in caught} == {__file__}
