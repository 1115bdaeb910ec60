"""What the window would play, without a window."""

from contextlib import suppress

from dicesim.host.showing.views import SavedClips


def clips_of(source, most=1000):
    class ClipSink:
        def add_clip(self, clip):
            clips.append(clip)
            if len(clips) == most:
                raise StopIteration

        def is_busy(self):
            return False

        def send_update(self, message):
            pass

        def progress(self, task, done, total):
            pass

    clips = []
    with suppress(StopIteration):
        source.produce_clips(ClipSink())
    return clips


def replayed(game, most=1000):
    return clips_of(SavedClips(game), most)
