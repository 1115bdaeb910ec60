"""Choosing an engine, and getting worlds from it. Neither engine is imported until it is used."""

import sys
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from typing import Literal, Self, get_args

from dicesim.core import defaults
from dicesim.core.errors import InputError, look_up
from dicesim.core.progress import notify
from dicesim.model import Board
from dicesim.physics.compiled import background
from dicesim.physics.constants import ACCURACIES, NORMAL, Accuracy
from dicesim.physics.world import World

Engine = Literal["pybullet", "numba"]
ENGINES: dict[str, Engine] = {engine: engine for engine in get_args(Engine)}

ADD_PYBULLET = (
    "To add it, run `conda install -c conda-forge pybullet`. Or run `pip install '.[pybullet]'` in dicesim's "
    "folder, which needs a C++ compiler and fails on current Macs."
)


def is_installed(engine: Engine) -> bool:
    # `find_spec` fails on a module that another thread is in the midst of importing.
    return sys.modules.get(engine) is not None or find_spec(engine) is not None


def compile_in_background() -> None:
    """So that the numba engine is in the cache by the time that it is wanted. It returns at once."""
    background.start()


@dataclass(frozen=True)
class Physics:
    """Which engine throws the dice, and how finely."""

    engine: Engine
    accuracy: Accuracy = NORMAL

    @classmethod
    def of(cls, engine: str | None = None, accuracy: str = defaults.ACCURACY) -> Self:
        """As a user names them. The default engine is the same on every machine."""
        setting = look_up("accuracy", accuracy, ACCURACIES)
        chosen = look_up("engine", defaults.ENGINE if engine is None else engine, ENGINES)
        if chosen == "pybullet" and not is_installed(chosen):
            raise InputError(f'PyBullet is not installed. Use `engine="numba"`. {ADD_PYBULLET}')
        return cls(chosen, setting)

    @classmethod
    def nearest(cls, engine: Engine | None, accuracy: str = defaults.ACCURACY) -> Self:
        """As a stored file names them, or else the default for whichever of them we do not have."""
        if engine and not is_installed(engine):
            notify(f"This was begun in PyBullet, which is not installed, so numba goes on. {ADD_PYBULLET}")
            engine = None
        return cls.of(engine, accuracy if accuracy in ACCURACIES else defaults.ACCURACY)

    def for_watching(self) -> Self:
        """For a fresh game or throw, of which nobody has named the seed or the engine."""
        return replace(self, engine="pybullet") if is_installed("pybullet") else self

    @property
    def throws_a_second(self) -> int:
        """Roughly, on one core. It sizes chunks: long beside the cost of sending one, yet smooth to watch."""
        return 25 if self.engine == "pybullet" else 10_000

    def prepare(self) -> None:
        """Compile the engine if it needs it, so that workers find it in the cache and do not each do so."""
        if self.engine == "numba":
            from dicesim.physics.compiled.kernels import kernel

            kernel()

    def is_compiling(self) -> bool:
        """Whether a world would have to wait for it. Asking sets the compiling going, if that is needed."""
        if self.engine != "numba":
            return False
        from dicesim.physics.compiled import kernels

        return kernels.is_compiling()

    def new_world(self, board: Board) -> World:
        if self.engine == "numba":
            from dicesim.physics.compiled.world import CompiledWorld

            return CompiledWorld(board, self.accuracy)
        from dicesim.physics.pybullet.world import PyBulletWorld

        return PyBulletWorld(board, self.accuracy)

    def world(self, board: Board) -> World:
        """One that is kept for later calls, since making one costs many throws."""
        return _kept_world(self, board)


_kept_world = lru_cache(maxsize=6)(Physics.new_world)
