"""A table's file with its settings, checked against each other as the rows are read."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dicesim.core.documents import parse_document
from dicesim.tables.columns import Table
from dicesim.tables.files import read_settings, settings_path
from dicesim.tables.fingerprints import FINGERPRINT_KEY, Differences, Fingerprint, Fingerprinter, row_numbers
from dicesim.tables.reader import Block, read_blocks


class StoredTable:
    def __init__(self, path: Path, types: Mapping[str, type]) -> None:
        self.path, self.settings_text = path, read_settings(path)
        self.differences: Differences | None = None  # once every block is read, if there is a fingerprint
        self._types, self._fingerprinter = types, Fingerprinter(types)

    @cached_property
    def _document(self) -> dict[str, Any]:
        return parse_document(self.settings_text or "{}", settings_path(self.path), "table's settings")

    @cached_property
    def fingerprint(self) -> Fingerprint | None:
        """None in a file of version 0.2 or earlier."""
        found = self._document.get(FINGERPRINT_KEY)
        return None if found is None else Fingerprint.from_document(found, settings_path(self.path))

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        for places, table in read_blocks(self.path, required, dropped, self._types):
            self._fingerprinter.add(table)
            yield places, table
        if self.fingerprint:
            self.differences = self._fingerprinter.differences(self.fingerprint, self._document, dropped)

    def restore_order(self, table: Table, was_in_order: bool) -> None:
        """Undo any sorting of `table`, in place. `was_in_order` is for a file that does not say."""
        if self.fingerprint:
            was_in_order = self.fingerprint.in_order
        if was_in_order and table and not self._fingerprinter.in_order:
            order = np.argsort(row_numbers(table, self._types), kind="stable")
            for name, column in table.items():
                table[name] = column[order]
