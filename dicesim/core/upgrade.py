"""What the documents of earlier releases left unsaid. Only the newest format is ever written."""

from collections.abc import Mapping
from typing import Any

# By a document's kind. These are facts about old files, so they must not follow today's defaults.
_DICE_ATTACK = {"game": "Dice Attack!", "rules": {}}
_LEFT_OUT: dict[str, dict[str, Any]] = {
    "Dice Attack! game": _DICE_ATTACK,
    "dicesim match": _DICE_ATTACK | {"seconds_per_throw": 10},
    "Diceland game": {"nodes": 300},
    "dicesim study": {"search_games": 0, "listed_boards": [], "robust": False},
}


def upgrade(document: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in the newest format. `document` has yet to be checked, but for its kind."""
    engine = "pybullet" if _was_simulated(document) else None  # at first there was no other
    return {"engine": engine, **_LEFT_OUT.get(document["kind"], {}), **document}


def _was_simulated(document: Mapping[str, Any]) -> bool:
    if isinstance(events := document.get("events"), list) and document["kind"] == "Diceland game":
        return any(isinstance(event, dict) and event.get("handfuls") for event in events)
    return bool(document.get("accuracy")) or document.get("dice") == "physics"
