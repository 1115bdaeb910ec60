"""Writing films."""

import re
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from dicesim.viewer.capture import write_film


def test_an_mp4_says_its_colour_space_and_is_coded_in_it(tmp_path):
    color, size = (200, 40, 90), (32, 32)
    write_film(tmp_path / "f.mp4", [Image.new("RGB", size, color)] * 3, size, False, [np.zeros(4800)])
    command = [
        imageio_ffmpeg.get_ffmpeg_exe(),
        "-i",
        tmp_path / "f.mp4",
        "-frames:v",
        "1",
        "-f",
        "rawvideo",
        "-",
    ]
    done = subprocess.run(command, capture_output=True, check=True)
    assert b"yuv420p(tv, bt709/bt709/iec61966-2-1" in done.stderr
    # Decoded here, by the equations of BT.709.
    luma = (done.stdout[0] - 16) / 219
    blue, red = (luma + k * (done.stdout[at] - 128) / 224 for k, at in ((1.8556, 1024), (1.5748, 1280)))
    green = (luma - 0.2126 * red - 0.0722 * blue) / 0.7152
    assert 255 * np.array([red, green, blue]) == pytest.approx(color, abs=2)


@pytest.mark.parametrize("name", ["f.mp4", "f.gif"])
def test_a_film_on_a_full_disk_is_an_error_and_leaves_no_file(tmp_path, name):
    noise = "Image.fromarray(np.random.default_rng(1).integers(0, 255, (90, 160, 3), np.uint8))"
    script = f"""
import pathlib, resource, numpy as np
from PIL import Image
from dicesim.viewer.capture import write_film
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
write_film(pathlib.Path("{name}"), [{noise}] * 3, (160, 90), False)
"""
    said = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True).stderr
    assert re.search(rf"InputError: {name}: cannot be written .*File too large", said)
    assert list(tmp_path.iterdir()) == []
