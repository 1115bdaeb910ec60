"""The audio device. It has a process of its own, since its drivers may print, hang or crash."""

import subprocess
import sys
from contextlib import suppress
from queue import Full, Queue
from subprocess import DEVNULL, PIPE
from threading import Thread

from dicesim.viewer.sound import device_process
from dicesim.viewer.sound.clicks import SAMPLE_RATE, Samples

# Sounds that the process has not taken. Any more would be too late to be worth playing.
_MOST_WAITING = 8


class Device:
    """No method waits for the device or raises an error because of it."""

    def __init__(self) -> None:
        self._messages: Queue[bytes | None] = Queue(_MOST_WAITING)
        self._process: subprocess.Popen[bytes] | None = None
        self._has_opened = False
        command = [sys.executable, "-P", device_process.__file__, str(SAMPLE_RATE)]
        with suppress(OSError):
            # In its own session, it is not suspended with the window, which would look like a lost device.
            self._process = subprocess.Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
            )
            self._sender = Thread(target=self._send_messages, args=[self._process], daemon=True)
            self._sender.start()

    @property
    def is_open(self) -> bool:
        return self._has_opened and self._process is not None and self._process.poll() is None

    def play(self, start: int, samples: Samples) -> None:
        """`start` counts samples on any steady clock. Only the differences between starts matter."""
        with suppress(Full):
            self._messages.put_nowait(device_process.HEADER.pack(start, samples.nbytes) + samples.tobytes())

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(Full):  # then the sender stops at the broken pipe
                self._messages.put_nowait(None)
            self._sender.join(timeout=1)

    def _send_messages(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        with suppress(OSError), process:
            self._has_opened = device_process.OPENED in process.stdout
            while self._has_opened and (message := self._messages.get()):
                process.stdin.write(message)
                process.stdin.flush()
