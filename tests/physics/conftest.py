import pytest

from dicesim.physics import ENGINES, NORMAL, Physics


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def new_world(engine):
    """Every test that takes this runs on both engines."""
    return lambda board, accuracy=NORMAL: Physics(engine, accuracy).new_world(board)
