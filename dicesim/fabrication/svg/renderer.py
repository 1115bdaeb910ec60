"""Pictures from resvg, an SVG renderer that shares no code with our reader."""

import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

PROGRAM = Path(__file__).with_name("resvg_process.py")
# Only a stall is ended by this, and it decides no more than whether the check is made.
TIMEOUT = 20


class RendererError(Exception):
    """Its message is the end of a sentence about the renderer."""


def render(drawings: list[str], zoom: float, units_per_inch: float) -> list[NDArray[np.uint8]]:
    """(height, width, RGBA) for each. They must link to no file, which resvg would open."""
    options = {"zoom": zoom, "dpi": units_per_inch, "languages": ["en"], "shape_rendering": "crisp_edges"}
    files = map(base64.b64decode, ask_resvg(json.dumps([drawings, options]).encode()).split())
    return [np.asarray(Image.open(io.BytesIO(file)).convert("RGBA")) for file in files]


def ask_resvg(request: bytes) -> bytes:
    """It has a process of its own, since an odd file can make it overflow its stack or run without end."""
    command = [sys.executable, "-P", str(PROGRAM)]
    try:
        return subprocess.run(command, input=request, capture_output=True, timeout=TIMEOUT, check=True).stdout
    except subprocess.TimeoutExpired:
        raise RendererError(f"took over {TIMEOUT} s") from None
    except (subprocess.CalledProcessError, OSError):
        raise RendererError("failed on it") from None
