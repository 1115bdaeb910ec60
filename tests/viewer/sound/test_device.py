"""The audio device's process, with a PulseAudio server of the test's own or with none."""

import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import numpy as np
import psutil
import pytest

from dicesim.viewer.playback.clips import Timeline
from dicesim.viewer.sound.clicks import Speaker
from tests.screens import missing
from tests.viewer.sound.drops import DROP, TABLE


@pytest.fixture(autouse=True)
def socket(monkeypatch, tmp_path):
    """Hides any real device. ALSA complains aloud about its empty configuration."""
    (tmp_path / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/s")
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    return tmp_path / "s"


@pytest.fixture
def server(socket):
    if not (shutil.which("pulseaudio") and shutil.which("parec")):
        missing("needs pulseaudio and parec")
    modules = [
        f"module-native-protocol-unix socket={socket} auth-anonymous=1",
        "module-null-sink norewinds=1",
    ]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={each}" for each in modules)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(socket.exists)
            yield process
        finally:
            process.kill()


@contextmanager
def opened_speaker():
    before = set(psutil.Process().children())
    with closing(Speaker()) as speaker:
        [process] = set(psutil.Process().children()) - before
        yield speaker, process


@pytest.fixture
def speaker_and_process():
    with opened_speaker() as opened:
        yield opened


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def play_drops(speaker, count):
    timeline = Timeline(DROP)
    speaker.follow(timeline, [TABLE])
    for way in [1, -1] * count:
        timeline.seek(way * DROP.duration)
        speaker.follow(timeline, [TABLE])


def test_with_no_device_it_is_silent_and_prints_nothing(capfd):
    # capfd would miss the output of a process that a fixture started.
    with opened_speaker() as (speaker, process):
        wait_until(lambda: not process.is_running())
        play_drops(speaker, 1)
        assert not speaker.has_device
    assert capfd.readouterr() == ("", "")


def test_clicks_reach_a_real_server(server, speaker_and_process):
    speaker, _ = speaker_and_process
    command = ["timeout", "60", "parec", "--device=null.monitor", "--format=float32le", "--latency-msec=20"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:

        def loudest():
            return np.abs(np.frombuffer(recorder.stdout.read(8192), "<f4")).max()

        try:
            wait_until(lambda: speaker.has_device)
            assert loudest() == 0
            play_drops(speaker, 1)
            wait_until(lambda: loudest() > 0.1)
        finally:
            recorder.terminate()


def test_a_process_that_hangs_holds_up_nothing(server, speaker_and_process):
    speaker, process = speaker_and_process
    wait_until(lambda: speaker.has_device)
    process.suspend()
    play_drops(speaker, 30)
    speaker.close()
    wait_until(lambda: not process.is_running())


def test_a_process_that_dies_leaves_it_silent(server, speaker_and_process):
    speaker, process = speaker_and_process
    wait_until(lambda: speaker.has_device)
    process.kill()
    play_drops(speaker, 30)
    wait_until(lambda: not speaker.has_device)
