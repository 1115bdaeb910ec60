"""The clicks, and the sound of a film."""

import subprocess
import sys
from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from dicesim.core.progress import silent
from dicesim.model import Material
from dicesim.model.materials import MATERIALS
from dicesim.viewer import capture
from dicesim.viewer.playback.clips import Span
from dicesim.viewer.sound.clicks import CLICK_SAMPLES, SAMPLE_RATE, add_click, soundtrack
from dicesim.viewer.sound.impacts import Impact
from tests.viewer.sound.drops import DROP, DROP_TIMES, TABLE, clip_of, dropped, onsets

TWO_DROPS = np.r_[DROP_TIMES, DROP.duration + DROP_TIMES]


def click(material, impulse=1.0, time=0.0, octaves=0.0):
    samples = np.zeros(CLICK_SAMPLES, np.float32)
    add_click(samples, 0, Impact(time, impulse, material, octaves))
    return samples


def rendered(clips, seconds):
    return np.concatenate(list(soundtrack([Span(c, 0, c.duration) for c in clips], [TABLE], seconds)))


@pytest.fixture
def recorded(monkeypatch, tmp_path):
    """The sound decoded from a film of two drops, whose pictures are blank."""
    canvas = SimpleNamespace(paint=lambda frame: Image.new("RGB", (16, 16)), close=lambda: None)
    monkeypatch.setattr(capture, "open_canvas", lambda size: canvas)
    source = SimpleNamespace(boards=(TABLE,), produce_clips=lambda sink: list(map(sink.add_clip, [DROP] * 2)))

    def record(at, seconds):
        capture.record(source, tmp_path / "f.mp4", (16, 16), "side", at, seconds, silent, False)
        assert [path.name for path in tmp_path.iterdir()] == ["f.mp4"]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", tmp_path / "f.mp4", "-f", "f32le", "-"]
        decoded = subprocess.run(command, capture_output=True, check=True)
        assert b"Audio: aac" in decoded.stderr
        return np.frombuffer(decoded.stdout, "<f4")

    return record


def test_harder_materials_are_brighter():
    hertz = np.fft.rfftfreq(CLICK_SAMPLES, 1 / SAMPLE_RATE)
    powers = [np.abs(np.fft.rfft(click(MATERIALS[name]))) ** 2 for name in ("felt", "card", "wood", "die")]
    middles = np.array([np.average(hertz, weights=power) for power in powers])
    assert (middles[1:] > 1.5 * middles[:-1]).all()


@pytest.mark.parametrize(("octaves", "ratio"), [(-1, 0.5), (0.5, 1.41), (-5, 0.5)])
def test_a_click_has_the_pitch_of_its_die_within_an_octave(octaves, ratio):
    hertz = np.fft.rfftfreq(CLICK_SAMPLES, 1 / SAMPLE_RATE)
    usual, own = (np.abs(np.fft.rfft(click(MATERIALS["wood"], octaves=each))) for each in (0, octaves))
    assert hertz[own.argmax()] / hertz[usual.argmax()] == pytest.approx(ratio, rel=0.03)


def test_a_click_grows_with_its_impulse_and_varies_a_little():
    weak, strong, later = (click(MATERIALS["wood"], *each) for each in [(0.1, 0), (0.4, 0), (0.4, 0.1234)])
    assert np.abs(strong).max() == pytest.approx(4 * np.abs(weak).max(), rel=0.05)
    assert np.abs(strong - later).max() > 0.01


def test_a_boards_own_material_sounds_like_the_one_that_bounces_most_like_it():
    assert np.array_equal(click(Material("foam", 0.3, 0.1)), click(MATERIALS["felt"]))
    assert np.array_equal(click(Material("glass", 0.5, 0.8)), click(MATERIALS["wood"]))


def test_onsets_fall_on_the_impacts():
    samples = rendered([DROP] * 2, 2.9)
    assert len(samples) == 2.9 * SAMPLE_RATE
    assert onsets(samples) == pytest.approx(TWO_DROPS, abs=0.0005)


def test_a_click_is_whole_across_the_end_of_a_block():
    early, late = (clip_of([dropped(count=1)], lead) for lead in (0.355, 0.855))
    assert rendered([late], 2)[SAMPLE_RATE // 2 :] == pytest.approx(rendered([early], 1.5), abs=1e-6)


def test_many_dice_at_once_do_not_clip():
    assert 0.7 < np.abs(rendered([clip_of([dropped(0.5, count=1)] * 8)], 1)).max() < 0.81


@pytest.mark.parametrize("at", [0, 0.71])
def test_onsets_in_an_mp4_fall_on_the_impacts(recorded, at):
    expected = TWO_DROPS[(at < TWO_DROPS) & (at + 2 > TWO_DROPS)] - at
    assert onsets(recorded(at, 2)) == pytest.approx(expected, abs=0.001)


def test_a_film_with_no_impacts_is_silent(recorded):
    samples = recorded(0, 0.4)
    assert len(samples) >= 0.4 * SAMPLE_RATE
    assert not samples.any()


def test_sound_that_fills_the_disk_is_an_error_and_leaves_no_file(tmp_path):
    script = f"""
import pathlib, resource, numpy as np
from dicesim.viewer.films import write_film
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
write_film(pathlib.Path({str(tmp_path / "f.mp4")!r}), [], (16, 16), False, [np.sin(np.arange(48_000.0)) / 2])
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "f.mp4: cannot be written (ffmpeg stopped: File too large)" in said.splitlines()[-1]
    assert list(tmp_path.iterdir()) == []
