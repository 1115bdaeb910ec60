import sqlite3
from contextlib import suppress

import pytest


@pytest.fixture(autouse=True)
def unsynced_studies(monkeypatch):
    """A study waits for the disk several times for each candidate, which matters only in a power cut."""

    def connect(*arguments, connect=sqlite3.connect, **options):
        database = connect(*arguments, **options)
        with suppress(sqlite3.DatabaseError):  # that of a damaged file is for dicesim to find
            database.execute("PRAGMA synchronous = OFF")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect)
