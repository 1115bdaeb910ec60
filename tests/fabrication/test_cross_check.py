"""The second renderer: what it catches, what it is shown, and what happens when it fails."""

import json

import pytest

from dicesim import DicesimWarning
from dicesim.fabrication.svg import painting, properties, renderer, resvg_process, transforms

# All black, so that the bull would not show in a plain picture.
TARGET = (
    '<rect id="field_x1_2mm" width="200" height="100"/>'
    '<g transform="translate(30)"><circle id="bull_x3" cx="50" cy="50" r="20"/></g>'
)


def test_a_shape_that_we_misplace_is_named_by_the_renderer_in_its_own_process(imported, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(properties, "_steps", lambda *_: [transforms.translation(27, 0)])
    with pytest.warns(DicesimWarning, match=r'the shape "bull" may be misread[^.]*\. Look it over\.$'):
        imported(TARGET)


@pytest.mark.parametrize("is_drawn", [True, False])
def test_a_shape_that_only_one_of_us_draws_is_named(imported, monkeypatch, is_drawn):
    monkeypatch.setattr(
        painting, "_meets_its_conditions", lambda element: is_drawn or element.tag != "circle"
    )
    with pytest.warns(DicesimWarning, match='the shape "bull" may be misread'):
        imported(TARGET.replace("<circle", '<circle systemLanguage="de"') if is_drawn else TARGET)


def test_the_renderer_is_shown_no_other_file(imported, monkeypatch):
    shown = []

    def answer(request):
        shown.extend(json.loads(request)[0])
        return resvg_process.answer(request)

    monkeypatch.setattr(renderer, "ask_resvg", answer)
    links = (
        "<style>@import url(other.css); @font-face{src: url(other.ttf)} rect{cursor: url(other.png)}</style>"
        '<image href="other.png" width="9" height="9"/>'
        '<filter id="f"><feImage xlink:href="other.png"/></filter>'
        '<g id="ignore"><use xlink:href="other.svg#a"/><text font-family="other">A</text></g>'
    )
    with pytest.warns(DicesimWarning, match="links to a (style sheet|picture), which is not opened"):
        imported(links + TARGET)
    assert "<circle" in shown[0]
    assert "other" not in "".join(shown)


@pytest.mark.parametrize(
    ("program", "timeout", "fate"),
    [
        ("import os; os._exit(101)", 20, "failed on it"),
        ("import time; time.sleep(60)", 0.1, "took over 0.1 s"),
    ],
)
def test_a_renderer_that_fails_costs_only_the_check(imported, monkeypatch, tmp_path, program, timeout, fate):
    monkeypatch.undo()
    (tmp_path / "program.py").write_text(program)
    monkeypatch.setattr(renderer, "PROGRAM", tmp_path / "program.py")
    monkeypatch.setattr(renderer, "TIMEOUT", timeout)
    with pytest.warns(DicesimWarning, match=f"a second renderer {fate}"):
        assert len(imported(TARGET).parts) == 2
