import pytest

import dicesim
from dicesim.fabrication.svg import cross_check, look, renderer, resvg_process
from tests.fabrication.namespaces import SPACES


@pytest.fixture(autouse=True)
def quick_renderer(monkeypatch, request):
    """Small pictures, drawn in this process. `monkeypatch.undo()` brings back the real thing."""
    monkeypatch.setattr(renderer, "ask_resvg", resvg_process.answer)
    monkeypatch.setattr(cross_check, "PIXELS", 150)
    if "fine_pictures" not in request.fixturenames:
        monkeypatch.setattr(look, "MOST_PIXELS", 600)


@pytest.fixture
def fine_pictures():
    """The artwork of an imported drawing has all the pixels that users get."""


@pytest.fixture
def imported(tmp_path):
    def run(body, page='width="200mm" height="100mm" viewBox="0 0 200 100"', head="", **options):
        (tmp_path / "in.svg").write_text(f"{head}<svg {SPACES} {page}>{body}</svg>", encoding="utf-8")
        return dicesim.import_board(tmp_path / "in.svg", tmp_path / "out.toml", overwrite=True, **options)

    return run
