"""Searches for the aims that we ship, and rewrites boards/aims.json.

    python .ci/aims.py [--check] [NAME ...]

Run it after a change to our boards, the hands, the physics or the search. With names, it searches only those
and new boards. With --check it writes nothing, and fails if the file would change.
"""

import argparse
import difflib
import json
import sys

from dicesim.throwing.aim import FILE, our_boards, searched_entry


def searched_text(names: list[str]) -> str:
    """JSON with a line for each aim."""
    boards, known, entries = our_boards(), json.loads(FILE.read_text()), []
    if unknown := set(names) - boards.keys():
        sys.exit(f"{', '.join(sorted(unknown))} has no aims to ship. Name any of {', '.join(boards)}.")
    for name, board in boards.items():
        entry = known[name] if names and name not in names and name in known else searched_entry(board)
        lines = [f'    "{key}": {json.dumps(value)}' for key, value in entry.items()]
        entries.append(f'  "{name}": {{\n' + ",\n".join(lines) + "\n  }")
    return "{\n" + ",\n".join(entries) + "\n}\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--check", action="store_true")
    given = parser.parse_args()
    text = searched_text(given.names)
    if not given.check:
        FILE.write_text(text, newline="\n")
    elif changes := list(difflib.unified_diff(FILE.read_text().splitlines(), text.splitlines())):
        sys.exit("\n".join([*changes[2:], "boards/aims.json is out of date. Run `python .ci/aims.py`."]))
