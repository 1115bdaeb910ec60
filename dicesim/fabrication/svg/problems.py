"""Warnings about a drawing's shapes, with one line for all the shapes that have the same problem."""

from collections.abc import Iterator

_MOST_TITLES, _MOST_LINES = 5, 20


class Problems:
    def __init__(self) -> None:
        self._titles: dict[str, list[str]] = {}
        self._general: list[str] = []

    def add(self, title: str, problem: str) -> None:
        """`problem` is the end of a sentence that begins with the shape."""
        self._titles.setdefault(problem, []).append(title)

    def add_general(self, message: str) -> None:
        self._general.append(message)

    def lines(self) -> Iterator[str]:
        yield from self._general
        for problem, (first, *others) in list(self._titles.items())[:_MOST_LINES]:
            more = f" The same goes for {len(others)} more ({listed(others)})." if others else ""
            yield f"the shape {first} {problem}.{more}"
        if rest := list(self._titles.values())[_MOST_LINES:]:
            yield f"there are {len(rest)} more problems, with {listed([titles[0] for titles in rest])}."


def listed(titles: list[str]) -> str:
    distinct = list(dict.fromkeys(titles))
    return ", ".join(distinct[:_MOST_TITLES]) + ", ..." * (len(distinct) > _MOST_TITLES)
