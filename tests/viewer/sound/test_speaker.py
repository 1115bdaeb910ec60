"""What the window plays as its timeline moves, on a clock and a device that stand in for real ones."""

import numpy as np
import pytest

from dicesim.viewer.playback.clips import Timeline
from dicesim.viewer.sound.clicks import SAMPLE_RATE, Speaker
from dicesim.viewer.sound.device_process import Mixer
from tests.viewer.sound.drops import DROP, DROP_TIMES, TABLE, bounces, clip_of, dropped, onsets

FRAME = 1 / 15


class Window:
    """It is its speaker's device too."""

    is_open = True

    def __init__(self, *clips):
        self.timeline, self.now, self.samples = Timeline(clips[0]), 0.0, np.zeros(12 * SAMPLE_RATE)
        for clip in clips[1:]:
            self.timeline.append(clip)
        self.speaker = Speaker(self, lambda: self.now)
        self.speaker.follow(self.timeline, [TABLE])

    def play(self, start, samples):
        self.samples[start : start + len(samples)] += samples

    def run(self, frames, move=lambda timeline: timeline.play(FRAME)):
        for _ in range(frames):
            self.now += FRAME
            move(self.timeline)
            self.speaker.follow(self.timeline, [TABLE])
        return onsets(self.samples)


@pytest.mark.parametrize(("speed", "height"), [(1 / 8, 0.1), (1, 0.1), (4, 1.6)])
def test_clicks_keep_their_spacing_at_any_speed(speed, height):
    window = Window(clip_of([dropped(height)], hold=0.4))
    window.timeline.speed = speed
    expected = bounces(height, 0.6, 4)[0] / speed
    assert window.run(150) == pytest.approx(expected, abs=0.002)


def test_rewinding_sounds_the_impacts_in_reverse_across_clips():
    window = Window(DROP, DROP)
    window.timeline.seek(np.inf)
    window.timeline.take_played()
    expected = 2 * DROP.duration - np.r_[DROP_TIMES, DROP.duration + DROP_TIMES][::-1]
    assert window.run(50, lambda timeline: timeline.seek(-FRAME)) == pytest.approx(expected, abs=0.001)


def test_a_step_over_an_impact_sounds_it_once_each_way():
    window = Window(DROP)
    window.timeline.time = DROP_TIMES[0] - 2.5 / 240
    window.run(4, lambda timeline: timeline.step(1 / 240))
    heard = window.run(4, lambda timeline: timeline.step(-1 / 240))
    assert heard / FRAME == pytest.approx([2.5, 5.5], abs=0.1)


@pytest.mark.parametrize("jump", [Timeline.skip, Timeline.replay, lambda timeline: timeline.restart(DROP)])
def test_a_jump_is_silent(jump):
    window = Window(DROP, DROP)
    window.timeline.time = DROP_TIMES[1] + 0.01
    assert len(window.run(3, jump)) == 0


def test_a_new_timeline_is_silent_until_it_moves_again():
    window = Window(DROP)
    window.timeline = Timeline(DROP)
    assert len(window.run(1, lambda timeline: timeline.seek(DROP_TIMES[1] + 0.01))) == 0
    assert len(window.run(15)) == 2


def test_what_passes_while_it_is_muted_is_never_heard():
    window = Window(DROP)
    window.speaker.is_muted = True
    window.run(13)
    window.speaker.is_muted = False
    assert window.run(15) == pytest.approx(DROP_TIMES[2:], abs=0.001)


def test_a_clips_impacts_are_found_once(monkeypatch):
    searched = []
    monkeypatch.setattr(
        "dicesim.viewer.sound.clicks.impacts_in", lambda clip, board: searched.append(clip) or []
    )
    Window(DROP).run(20)
    assert len(searched) == 1


def test_the_mixer_keeps_the_spacing_of_sounds_that_arrive_unevenly():
    mixer, played = Mixer(1000), []
    for start, wait in [(5000, 80), (5070, 50), (5140, 100)]:
        mixer.add(start, np.ones(1, np.float32))
        played.append(mixer.take(wait))
    assert np.diff(np.flatnonzero(np.concatenate(played))).tolist() == [70, 70]


@pytest.mark.parametrize("start", [100, 9000])
def test_the_mixer_soon_plays_a_sound_that_is_far_too_late_or_early(start):
    mixer = Mixer(1000)
    mixer.add(0, np.ones(1, np.float32))
    mixer.take(500)
    mixer.add(start, np.full(1, 5, np.float32))
    assert 0.9 < mixer.take(60).max() < 1
