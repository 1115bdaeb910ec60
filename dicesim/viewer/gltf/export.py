"""From a clip source to a .glb file."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path

from dicesim.board import Board
from dicesim.core.errors import DicesimWarning
from dicesim.core.output_files import atomic
from dicesim.core.progress import Progress
from dicesim.playback.clips import ClipSource
from dicesim.viewer.gltf.animation import Animation, Interval
from dicesim.viewer.gltf.camera_path import camera_path
from dicesim.viewer.gltf.die_paths import die_paths
from dicesim.viewer.gltf.document import Document
from dicesim.viewer.gltf.models import Models
from dicesim.viewer.gltf.span import TimedClip, collect_span


def record_gltf(
    source: ClipSource,
    path: Path,
    aspect: float,
    camera: str,
    at: float,
    seconds: float | None,
    progress: Progress,
    overwrite: bool,
) -> None:
    """At least `seconds` from `at`, or else up to the next poster frame. `aspect` is the camera's."""
    span, analysis = collect_span(source, at, seconds, progress)
    if analysis.heat:
        warnings.warn(f"{path}: a .glb has no heat map. Leave out --heat.", DicesimWarning, stacklevel=1)
    content = _document(span, source.boards, camera, aspect).to_bytes()
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)


def _document(span: Sequence[TimedClip], boards: Sequence[Board], camera: str, aspect: float) -> Document:
    document = Document()
    models, animation = Models(document), Animation(document, span[-1].end)
    for board, shown in _times_on_the_table(span, boards).items():
        animation.add_node({"name": f"Board {board.name}", "mesh": models.board(board)}, shown)
    for number, path in enumerate(die_paths(span, boards), 1):
        contents = {"name": f"Die {number}", "mesh": models.die(path.die, path.color)}
        animation.add_node(contents, [(path.appears, path.vanishes)], path.track)
    lens, track = camera_path(camera, aspect, span, boards)
    index = document.add("cameras", name=camera, type="perspective", perspective=lens)
    animation.add_node({"name": "Camera", "camera": index}, track=track)
    animation.finish("Throws")
    return document


def _times_on_the_table(span: Sequence[TimedClip], boards: Sequence[Board]) -> dict[Board, list[Interval]]:
    changes = [each for n, each in enumerate(span) if not n or each.clip.board != span[n - 1].clip.board]
    ends = [*(each.start for each in changes[1:]), math.inf]
    shown: dict[Board, list[Interval]] = {}
    for (start, clip), end in zip(changes, ends, strict=True):
        shown.setdefault(boards[clip.board], []).append((start, end))
    return shown
