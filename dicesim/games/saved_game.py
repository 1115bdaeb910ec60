"""The base of each game's saved file."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

from dicesim.core.files import PathLike
from dicesim.core.output_files import check_output, write_text
from dicesim.core.stored import StoredDocument


class SavedGame(StoredDocument):
    """A whole game, or as much of one as was played. With its dice's paths, it replays without physics."""

    @abstractmethod
    def json_summary(self) -> dict[str, Any]:
        """What `play --json` prints. Its `players` each have a `name`."""

    @property
    @abstractmethod
    def is_finished(self) -> bool: ...

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        check_output(Path(path), overwrite)
        write_text(Path(path), self.document(indent=None), overwrite=overwrite)
