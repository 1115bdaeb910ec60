"""Virtual screens, and what a test does on a machine that lacks what it needs."""

import contextlib
import ctypes.util
import os
import shutil
import subprocess

import pytest


def missing(reason):
    """A skip on a machine without graphics, but a failure in CI, which installs them."""
    (pytest.fail if os.environ.get("DICESIM_REQUIRE_GL") else pytest.skip)(reason)


@contextlib.contextmanager
def virtual_screen(dpi):
    """Desktops may write `dpi` with a fraction, so these screens do."""
    if absent := [tool for tool in ("Xvfb", "xdotool", "xprop") if not shutil.which(tool)]:
        missing(f"needs {', '.join(absent)}")
    if not ctypes.util.find_library("GL"):
        missing("needs OpenGL, such as Mesa's")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1800x1300x24", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            display = f":{server.stdout.readline().strip()}"
            setting = ["-f", "RESOURCE_MANAGER", "8s", "-set", "RESOURCE_MANAGER", f"Xft.dpi: {dpi}"]
            subprocess.run(["xprop", "-display", display, "-root", *setting], check=True)
            yield display
        finally:
            server.terminate()
