import subprocess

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
