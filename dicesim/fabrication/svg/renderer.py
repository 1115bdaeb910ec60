"""Pictures from resvg, an SVG renderer that shares no code with our reader."""

import base64
import io
import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dicesim.core.files import shipped

PROGRAM = Path(__file__).with_name("resvg_process.py")
# Only a stall is ended by this, and it decides no more than whether the check is made.
TIMEOUT = 20


class RendererError(Exception):
    """Its message is the end of a sentence about the renderer."""


def render(drawings: list[str], zoom: float, units_per_inch: float) -> list[NDArray[np.uint8]]:
    """(height, width, RGBA) for each. They must link to no file, which resvg would open."""
    options = {
        "zoom": zoom,
        "dpi": units_per_inch,
        "shape_rendering": "crisp_edges",
        "skip_system_fonts": True,
    }
    return list(map(np.asarray, _pictures(drawings, options)))


def render_to_be_seen(drawings: list[str], zoom: float, units_per_inch: float) -> list[Image.Image]:
    """Likewise, with smooth edges and with text. Our own font stands in for any that this machine lacks."""
    families = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")
    options: dict[str, object] = {f"{family}_family": "DejaVu Sans" for family in families}
    options |= {"font_dirs": [str(shipped("assets") / "fonts")], "zoom": zoom, "dpi": units_per_inch}
    return _pictures(drawings, options | {"skip_system_fonts": not any("<text" in each for each in drawings)})


def _pictures(drawings: list[str], options: Mapping[str, object]) -> list[Image.Image]:
    request = json.dumps([drawings, {"languages": ["en"], **options}]).encode()
    return [
        Image.open(io.BytesIO(base64.b64decode(line))).convert("RGBA") for line in ask_resvg(request).split()
    ]


def ask_resvg(request: bytes) -> bytes:
    """It has a process of its own, since an odd file can make it overflow its stack or run without end."""
    command = [sys.executable, "-P", str(PROGRAM)]
    try:
        return subprocess.run(command, input=request, capture_output=True, timeout=TIMEOUT, check=True).stdout
    except subprocess.TimeoutExpired:
        raise RendererError(f"took over {TIMEOUT} s") from None
    except (subprocess.CalledProcessError, OSError):
        raise RendererError("failed on it") from None
