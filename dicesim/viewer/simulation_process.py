"""Running a clip source, or other work, in another process, so that simulating never holds up the window."""

import multiprocessing
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from loky.backend import get_context

from dicesim.core.errors import DicesimError, DicesimWarning
from dicesim.core.progress import listeners
from dicesim.core.workers import safe_path
from dicesim.viewer.playback.clips import Clip, Question

_SECONDS_TO_END = 3.0


class ProgressUpdate(NamedTuple):
    """What the clip source is busy with."""

    text: str
    share: float = 0.0


class Finished(NamedTuple):
    """Nothing more will come."""

    error: DicesimError | None = None


class SimulationProcess:
    """The window's end of the pipe. Each clip and each question must be answered before the next comes."""

    def __init__(self, work: Callable[["RemoteSink"], object]) -> None:
        self._connection, far_end = multiprocessing.Pipe()
        context = get_context("loky")
        self._process = context.Process(target=_run, args=(work, far_end), daemon=True)
        with safe_path():
            self._process.start()
        far_end.close()
        self.is_over = False

    def messages(self) -> list[Any]:
        """Whatever has arrived. It never waits."""
        arrived = []
        while not self.is_over:
            try:
                if not self._connection.poll():  # on Windows, even this fails once the process has died
                    break
                item = self._connection.recv()
            except (EOFError, OSError):
                item = Finished(DicesimError("the process that runs the physics died."))
            if isinstance(item, DicesimWarning):
                warnings.warn(item, stacklevel=1)
            else:
                arrived.append(item)
                self.is_over = isinstance(item, Finished)
        return arrived

    def answer(self, reply: object = None) -> None:
        with suppress(OSError):  # a death is reported by `messages`
            self._connection.send(reply)

    def close(self) -> None:
        """Its work may catch the first signal, to tidy up."""
        for patience in (_SECONDS_TO_END, None):
            self._process.terminate()
            self._process.join(patience)
        self._connection.close()


class RemoteSink:
    """The other end."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._awaits_answer = connection, False

    def add_clip(self, clip: Clip) -> None:
        self.wait()
        self._connection.send(clip)
        self._awaits_answer = True

    def is_busy(self) -> bool:
        return self._awaits_answer and not self._connection.poll()

    def send_update(self, message: object) -> None:
        self._connection.send(message)

    def progress(self, task: str, done: int, total: int) -> None:
        self._connection.send(ProgressUpdate(f"{task}: {done / total:.0%}", done / total))

    def ask(self, question: Question) -> Any:
        self.wait()
        self._connection.send(question)
        return self._connection.recv()

    def has_news(self) -> bool:
        return self._connection.poll()

    def latest_news(self) -> Any:
        """Of what the window has sent unasked. It waits for some."""
        news = self._connection.recv()
        while self.has_news():
            news = self._connection.recv()
        return news

    def wait(self) -> None:
        """For the answer to the last clip."""
        if self._awaits_answer:
            self._connection.recv()
            self._awaits_answer = False


def _run(work: Callable[[RemoteSink], object], connection: Connection) -> None:
    multiprocessing.current_process().daemon = False  # or it could have no workers, which end with it
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.showwarning = lambda message, *_, **__: connection.send(DicesimWarning(str(message)))
    listeners.append(lambda text: connection.send(ProgressUpdate(text)))
    with suppress(EOFError, ConnectionError):  # the window has gone
        sink, over = RemoteSink(connection), Finished()
        try:
            work(sink)
        except DicesimError as error:
            over = Finished(error)
        sink.wait()
        connection.send(over)
