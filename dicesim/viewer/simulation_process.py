"""Performing a show in another process, so that simulating never holds up the window."""

import multiprocessing
import signal
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from loky.backend import get_context

from dicesim.core.errors import DicesimError, DicesimWarning
from dicesim.games.diceland.actions import Action
from dicesim.playback.clips import AimQuestion, ChoiceQuestion, Clip, Findings, NewBoard, RerollQuestion, Show
from dicesim.throwing import Aim


class Working(NamedTuple):
    """What the show is busy with."""

    task: str
    share: float


class Over(NamedTuple):
    """Nothing more will come."""

    error: DicesimError | None = None


News = Clip | AimQuestion | RerollQuestion | ChoiceQuestion | NewBoard | Findings | Working | Over


class Backstage:
    """The window's end of the line. Each clip and each question must be answered before the next comes."""

    def __init__(self, show: Show) -> None:
        self._line, far_end = multiprocessing.Pipe()
        self._process = get_context("loky").Process(target=_perform, args=(show, far_end), daemon=True)
        self._process.start()
        far_end.close()
        self._over = False

    def news(self) -> list[News]:
        """Whatever has arrived. It never waits."""
        arrived: list[News] = []
        while not self._over and self._line.poll():
            try:
                item = self._line.recv()
            except (EOFError, OSError):
                item = Over(DicesimError("the process that runs the physics died."))
            if isinstance(item, DicesimWarning):
                warnings.warn(item, stacklevel=1)
            else:
                arrived.append(item)
                self._over = isinstance(item, Over)
        return arrived

    def answer(self, reply: Aim | Action | bool | None = None) -> None:
        with suppress(OSError):  # a death is reported by `news`
            self._line.send(reply)

    def close(self) -> None:
        self._process.terminate()
        self._process.join()
        self._line.close()


class _RemoteStage:
    def __init__(self, line: Connection) -> None:
        self._line, self._is_owed = line, False

    def present(self, clip: Clip) -> None:
        self.wait()
        self._line.send(clip)
        self._is_owed = True

    def is_busy(self) -> bool:
        return self._is_owed and not self._line.poll()

    def post(self, news: NewBoard | Findings) -> None:
        self._line.send(news)

    def ask_aim(self, question: AimQuestion) -> Aim:
        aim: Aim = self._ask(question)
        return aim

    def ask_choice(self, question: ChoiceQuestion) -> Action:
        action: Action = self._ask(question)
        return action

    def ask_reroll(self, question: RerollQuestion) -> bool:
        return bool(self._ask(question))

    def progress(self, task: str, done: int, total: int) -> None:
        self._line.send(Working(task, done / total))

    def _ask(self, item: News) -> Any:
        self.wait()
        self._line.send(item)
        return self._line.recv()

    def wait(self) -> None:
        """For the answer to the last clip."""
        if self._is_owed:
            self._line.recv()
            self._is_owed = False


def _perform(show: Show, line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.showwarning = lambda message, *_, **__: line.send(DicesimWarning(str(message)))
    with suppress(EOFError, ConnectionError):  # the window has gone
        stage, over = _RemoteStage(line), Over()
        try:
            show.perform(stage)
        except DicesimError as error:
            over = Over(error)
        stage.wait()
        line.send(over)
