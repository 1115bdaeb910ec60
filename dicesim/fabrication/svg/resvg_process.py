"""The program that `renderer.py` starts. It imports nothing of ours, so that it starts quickly."""

import base64
import json
import sys

import resvg_py


def answer(request: bytes) -> bytes:
    """From JSON of the drawings and their options, a line of base64 PNG for each."""
    drawings, options = json.loads(request)
    pictures = (resvg_py.svg_to_bytes(svg_string=each, **options) for each in drawings)
    return b"\n".join(base64.b64encode(bytes(png)) for png in pictures)


if __name__ == "__main__":
    sys.stdout.buffer.write(answer(sys.stdin.buffer.read()))
