from contextlib import closing

import pytest

from dicesim.viewer.gl.surfaces import open_canvas


@pytest.fixture(scope="module")
def canvas(dense_screen, request):
    """A square of the module's `SIDE`."""
    import pyglet

    # The window's tests share this process, so pyglet must not be set to run without a display.
    pyglet.options.shadow_window, pyglet.options.dpi_scaling = False, "stretch"
    import pyglet.gl

    with closing(open_canvas((request.module.SIDE,) * 2)) as opened:
        yield opened
