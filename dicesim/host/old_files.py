"""Saved games and matches from before any game could be a file, when each of our two had formats of its own.

These are facts about old files, so they must not follow today's rules or defaults.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import RowPlaces, Table
from dicesim.core.errors import InputError, folded_key, quoted, suggestion
from dicesim.core.stored import check_document
from dicesim.host.matches.columns import OF_A_GAME, last_rows, outcome
from dicesim.host.rules import RuleValues

Document = dict[str, Any]

USUAL_TITLE = "Dice Attack!"
OLD_GAME_KINDS = ("Dice Attack! game", "Diceland game")
# For today's kind, the kinds that it takes the place of, each with its last format.
_OLD = {
    "dicesim game": dict(zip(OLD_GAME_KINDS, (3, 1), strict=True)),
    "dicesim match": {"dicesim match": 3, "Diceland match": 2},
}
_FORMATS = {"dicesim game": 1, "dicesim match": 4}
_RULES = {
    "dice": 3,
    "rerolls": 1,
    "target": 150,
    "rounds": None,
    "board_changes": [50, 100],
    "order": "leader_first",
    "fouls": True,
    "clear_traps": False,
}
_ENDINGS = ("wiped out", "more soldiers", "higher total", "moved second")
_OF_DICELAND = {"ending": "str", "attacks": "int", "soldiers_0": "int", "soldiers_1": "int"}


def upgraded(document: Mapping[str, Any], origin: object, kind: str) -> Document:
    """As today's `kind`, if it is of one that came before. It has yet to be checked."""
    old, version = str(document.get("kind")), document.get("format")
    if old not in _OLD[kind] or (old == kind and version not in range(1, _OLD[kind][old] + 1)):
        return dict(document)
    check_document(document, origin, old, _OLD[kind][old])
    try:
        new = (_of_diceland if old.startswith("Diceland") else _of_dice_attack)(dict(document))
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{origin}: is damaged. Restore it, or make it again.") from None
    return {"seconds_per_throw": 10, **document, **new, "kind": kind, "format": _FORMATS[kind]}


def _of_dice_attack(old: Document) -> Document:
    rules = _RULES | old.get("rules", {})
    certain = {"rounds": rules["rounds"]} if rules["rounds"] else {}
    certain |= {"comebacks": 0, "lead_changes": 0} if rules["rounds"] == 1 else {}
    if len(old["boards"]) != len(rules["board_changes"]) + 1:
        raise ValueError
    return {
        "game": old.get("game", USUAL_TITLE),
        "code": {"name": "DiceAttack"},
        "scene": "",
        "rules": rules,
        "changed_rules": RuleValues(**rules).differences(RuleValues(**_RULES)),
        "engine": old.get("engine", "pybullet"),  # at first there was no other
        "rulebook": [],
        "events": list(_dice_attack_events(old, rules)) if "events" in old else None,
        "certain": certain | ({} if rules["rerolls"] else {"rerolls": 0}),
        "recorded": {"extra_rounds": "bool"},
        "looks": False,
    }


def _dice_attack_events(old: Document, rules: Document) -> Iterator[Document]:
    """They had no captions and no scoreboard, and a reroll that was taken showed only as a pick-up."""
    names, points = [seat["name"] for seat in old["seats"]], dict[tuple[int, int], int]()
    totals, order, left, extra = [0] * len(names), list(range(len(names))), [0] * len(names), False

    def scores() -> list[int]:
        return [each + sum(points[die] for die in points if die[0] == n) for n, each in enumerate(totals)]

    def score() -> Document:
        aim = f"Playing to {rules['target']:,}" if rules["target"] and not extra else "The highest total wins"
        lists = {"totals": totals, "scores": scores(), "order": order, "dice_left": list(left)}
        return {"event": "score", **lists, "notes": [aim], "milestones": [*filter(None, [rules["target"]])]}

    def settle(rests: list[Document]) -> None:
        for rest in rests:
            value = rest["face"] if rest.get("face_value") is None else rest["face_value"]
            worth = value * rest["multiplier"] + rest.get("bonus", 0)
            points[rest["seat"], rest["die"]] = 0 if rest["foul"] else worth

    def answer(seat: int, word: str) -> Document:
        return {"event": "answer", "seat": seat, "question": "Throw it again?", "answer": word}

    for event in old["events"]:
        match event["event"]:
            case "round":
                extra, points = event["extra"], {}
                left = [rules["dice"] * (not extra or total == max(totals)) for total in totals]
                yield from (event, score())
                if extra:
                    text = "The leaders are level, so they alone play an extra round."
                    yield {"event": "say", "text": text}
            case "order":
                order = event["order"]
                left = [rules["dice"] * (seat in order) for seat in range(len(names))]
                yield score()
                yield {"event": "say", "text": f"The order is {', '.join(names[seat] for seat in order)}."}
            case "throw":
                left[event["rest"]["seat"]] = rules["dice"] - event["rest"]["die"]
                yield score()
                settle([*event["moved"], event["rest"]])
                left[event["rest"]["seat"]] -= 1
                yield event | {"scores": scores()}
            case "declined":
                yield answer(event["seat"], "No")
            case "pick_up":
                if event["reason"] == "reroll":
                    yield answer(event["seat"], "Yes")
                points.pop((event["seat"], event["die"]), None)
                settle(event["moved"])
                yield event | {"dice": [{"seat": event["seat"], "die": event["die"]}]}
            case "tally":
                totals = event["totals"]
                yield from ({"event": "pick_up", "dice": event["dice"], "moved": [], "paths": []}, event)
            case "over":
                yield event | {"recorded": {"extra_rounds": extra}}
            case _:
                yield event


def _of_diceland(old: Document) -> Document:
    steps = old.get("events", [])
    field = old.get("battlefield") or old.get("scenario") or {"name": "", "map": []}
    is_thrown = old.get("dice") == "physics" or any(step.get("handfuls") for step in steps)
    engine = old.get("engine", "pybullet" if is_thrown else None)
    rules = {"tiles": old.get("tiles", 18), "map": "\n".join(field["map"]), "map_name": field["name"]}
    rules |= {"terrain": old.get("terrain", True), "dice": "physics" if engine else "random"}
    return {
        "game": "Diceland",
        "code": {"name": "Diceland"},
        "scene": "Diceland",
        "changed_rules": "",
        "accuracy": "normal",
        "engine": engine,
        "boards": [],
        "rulebook": [],
        "certain": {},
        "rules": rules | {"nodes": old.get("nodes", 300)},
        "events": [event for step in steps for event in _diceland_events(step)],
        "recorded": _OF_DICELAND,
    }


def _diceland_events(step: Document) -> Iterator[Document]:
    """Whose turn it was is left out, as it follows from the rules."""
    verb, *words = step["action"].split()
    if step.get("handfuls"):
        yield from ({"event": "roll", **handful} for handful in step["handfuls"])
    elif verb in ("armies", "roll"):
        for faces in words if verb == "armies" else ["".join(words)]:
            yield {"event": "roll", "seat": None, "faces": list(map(int, faces)), "paths": []}
    else:
        yield {"event": "answer", "seat": None, "question": "", "answer": step["action"]}


def old_columns(scene: str) -> tuple[str, ...]:
    """Those about whole games that an old match has."""
    return ("first_turn", "winner", *_OF_DICELAND) if scene else ()


def with_game_columns(places: RowPlaces, table: Table, scene: str, players: int, rules: RuleValues) -> Table:
    """From sorted rows. Any column of the user's that has one of the new names makes way."""
    last = last_rows(table)
    counts = np.diff(last, prepend=-1)
    if scene:
        games = [_diceland_game(places, table, row) for row in last.tolist()]
    else:
        rows = (slice(row - count + 1, row + 1) for row, count in zip(last, counts, strict=True))
        games = [_dice_attack_game(places, columns.rows_of(table, each), players, rules) for each in rows]
    types = {name: OF_A_GAME.get(name, bool) for name in games[0]}
    added = columns.from_rows(types, [tuple(game.values()) for game in games])
    added = columns.rows_of(added, np.repeat(np.arange(len(last)), counts))
    added["totals"][np.diff(table["game"], append=-1) == 0] = ""
    taken = added.keys() - old_columns(scene)
    return {f"given_{name}" if name in taken else name: table[name] for name in table} | added


def _diceland_game(places: RowPlaces, table: Table, row: int) -> Document:
    """Only how it ended was kept, so it has no rounds."""
    if (winner := int(table["winner"][row])) not in (0, 1):
        raise places.fault(row, "winner is not one of the players. Give 0 or 1.")
    if folded_key(typed := table["ending"][row]) not in map(folded_key, _ENDINGS):
        raise places.fault(row, f"ending is {quoted(typed)}. {suggestion(typed, _ENDINGS)}")
    table["ending"][row] = folded_key(typed).replace("_", " ")
    cells = outcome([[int(table[f"soldiers_{player}"][row]) for player in (0, 1)]], [[0, 1]], [winner])
    return cells | {"throws": 0, "given_up": ""}


def _dice_attack_game(places: RowPlaces, game: Table, players: int, rules: RuleValues) -> Document:
    everyone = list(range(players))
    totals, orders, winners, is_extra = [[0] * players], [everyone], None, False
    for number in range(1, int(game["round"].max()) + 1):
        rows, playing = game["round"] == number, orders[-1]
        if is_extra:
            playing = [seat for seat in everyone if totals[-1][seat] == max(totals[-1])]
        if winners or (rows & ~game["is_reroll"]).sum() != rules.dice * len(playing):
            raise broken_game(places, game["game"][0])
        gains = np.bincount(game["seat"][rows], game["tallied"][rows], players).astype(int)
        totals.append((totals[-1] + gains).tolist())
        orders.append(playing)
        if is_extra or number == rules.rounds or (rules.target and max(totals[-1]) >= rules.target):
            best = max(totals[-1][seat] for seat in playing)
            leaders = [seat for seat in playing if totals[-1][seat] == best]
            winners, is_extra = (leaders, is_extra) if is_extra or len(leaders) == 1 else (None, True)
    bests = list(map(max, totals))
    is_stalled = totals[-21:] == totals[-1:] * 21 or len(bests) - bests.index(max(bests)) > 100
    if not (winners or (rules.target and is_stalled)):
        raise broken_game(places, game["game"][0])
    return outcome(totals, orders, winners) | {
        "rounds": rules.rounds or len(totals) - 1,
        "first_turn": game["seat"][0],
        "throws": len(game["seat"]),
        "given_up": "" if winners else "nobody came nearer the target",
        "extra_rounds": is_extra,
    }


def broken_game(places: RowPlaces, game: int) -> InputError:
    fix = "Keep or remove each game whole, restore the file, or play the match again with its seed."
    return InputError(f"{places.path}: rows of game {game} were removed or added. {fix}")
