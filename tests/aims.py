"""Searching briefly for aims. A search in full takes seconds, and few tests need the very best throws."""

from dicesim.batch.runs import throws
from dicesim.host import setup
from dicesim.throwing import find_aim
from dicesim.throwing.aim_search import FULL, QUICK

SHORT = QUICK._replace(rounds=4)


def search_quickly(patch):
    _replace_efforts(patch, lambda _: QUICK)


def shorten_full_searches(patch):
    """A search in full still differs from a rough one, so that neither can pass for the other."""
    _replace_efforts(patch, lambda effort: SHORT if effort == FULL else effort)


def _replace_efforts(patch, replaced):
    def find_quickly(board, hand, constraints=None, progress=lambda *_: None, effort=FULL, near=None):
        return find_aim(board, hand, constraints, progress, replaced(effort), near)

    for module in (setup, throws):
        patch.setattr(module, "find_aim", find_quickly)
