"""What the documents of earlier releases left unsaid. Only the newest format is ever written."""

from collections.abc import Mapping
from typing import Any

# By a document's kind. These are facts about old files, so they must not follow today's defaults.
_LEFT_OUT: dict[str, dict[str, Any]] = {
    "dicesim study": {"search_games": 0, "listed_boards": [], "robust": False},
}


def upgrade(document: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in the newest format. `document` has yet to be checked, but for its kind."""
    engine = "pybullet" if document.get("accuracy") else None  # at first there was no other
    return {"engine": engine, **_LEFT_OUT.get(document["kind"], {}), **document}
