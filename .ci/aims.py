"""Searches for the aims that we ship, and rewrites boards/aims.json.

    python .ci/aims.py [--check]

Run it after a change to our boards, the hands, the physics or the search. With --check it writes nothing,
and fails if the file would change.
"""

import argparse
import difflib
import json
import sys

from dicesim.throwing.aim import FILE, our_boards, searched_entry


def searched_text() -> str:
    """JSON with a line for each aim."""
    entries = []
    for name, board in our_boards().items():
        lines = [f'    "{key}": {json.dumps(value)}' for key, value in searched_entry(board).items()]
        entries.append(f'  "{name}": {{\n' + ",\n".join(lines) + "\n  }")
    return "{\n" + ",\n".join(entries) + "\n}\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        FILE.write_text(searched_text(), newline="\n")
    elif changes := list(difflib.unified_diff(FILE.read_text().splitlines(), searched_text().splitlines())):
        sys.exit("\n".join([*changes[2:], "boards/aims.json is out of date. Run `python .ci/aims.py`."]))
