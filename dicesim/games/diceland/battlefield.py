"""Hex tiles and their terrain.

Tiles are numbered in reading order. A set of them is an int, with one bit for each, since a game is played
thousands of times in a search.
"""

import math
from collections.abc import Mapping
from enum import Enum
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from random import Random
from typing import Self

from dicesim.core.errors import InputError

MIN_TILES, MAX_TILES = 8, 36

# Axial coordinates: q runs to the right along a row, and r from row to row toward the viewer.
Hex = tuple[int, int]
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1))


class Terrain(Enum):
    """Each with its letter in a map."""

    PLAINS = "."
    HILLS = "H"
    MOUNTAINS = "M"
    TOWN = "T"
    FOREST = "F"


def _members(offset: int) -> list[tuple[int, ...]]:
    table: list[tuple[int, ...]] = [()]
    for bit in range(offset, offset + 12):
        table += [(*lower, bit) for lower in table]
    return table


_LOW, _MIDDLE, _HIGH = map(_members, (0, 12, 24))


def members(tiles: int) -> tuple[int, ...]:
    """The numbers of a set of tiles, rising."""
    return _LOW[tiles & 4095] + _MIDDLE[tiles >> 12 & 4095] + _HIGH[tiles >> 24]


# For some of a tile's neighbours. There are few such sets, so a look-up is quicker than a call.
few_members = lru_cache(maxsize=2**13)(members)


def check_size(tiles: int) -> None:
    if tiles % 2 or not MIN_TILES <= tiles <= MAX_TILES:
        fix = f"Use an even number from {MIN_TILES} to {MAX_TILES}."
        raise InputError(f"a battlefield cannot have {tiles} tiles. {fix}")


class Battlefield:
    """Treat it as frozen."""

    def __init__(self, name: str, terrain: Mapping[Hex, Terrain]) -> None:
        check_size(len(terrain))
        self.name = name
        self.hexes = tuple(sorted(terrain, key=lambda place: place[::-1]))
        self.terrain = tuple(map(terrain.__getitem__, self.hexes))
        bit = {place: 1 << tile for tile, place in enumerate(self.hexes)}
        self.around = tuple([sum([bit.get((q + dq, r + dr), 0) for dq, dr in STEPS]) for q, r in self.hexes])
        self.everywhere = (1 << len(terrain)) - 1
        self.hills, self.mountains, self.towns, self.forests = (
            sum([1 << tile for tile, each in enumerate(self.terrain) if each is kind]) for kind in _FEATURES
        )
        self.high_ground = self.hills | self.mountains

    def __len__(self) -> int:
        return len(self.hexes)

    @classmethod
    def at_random(cls, tiles: int, random: Random) -> Self:
        """Compact, with about half of it plains and the rest evenly mixed."""
        check_size(tiles)
        hexes: list[Hex] = []
        # It grows at its edge, nearly always where that is nearest the middle.
        edge, seen = [(0.0, (0, 0))], {(0, 0)}
        while len(hexes) < tiles:
            q, r = place = heappop(edge)[1]
            hexes.append(place)
            for dq, dr in STEPS:
                if (beside := (q + dq, r + dr)) not in seen:
                    seen.add(beside)
                    across, down = beside[0] + beside[1] / 2, beside[1]
                    heappush(edge, (math.hypot(across, 0.95 * down) + 0.7 * random.random(), beside))
        hexes.sort(key=lambda _: random.random())
        first = int(4 * random.random())
        kinds = [_FEATURES[(first + index) % 4] for index in range(tiles // 2)]
        kinds += [Terrain.PLAINS] * (tiles // 2)
        return cls(f"{tiles} tiles", dict(zip(hexes, kinds, strict=True)))

    def as_plains(self) -> "Battlefield":
        """For the basic game."""
        return Battlefield(self.name, dict.fromkeys(self.hexes, Terrain.PLAINS))

    @cached_property
    def cells(self) -> tuple[tuple[int, int], ...]:
        """Each tile's row, and its column in half tiles, from the top left."""
        top, left = min(r for _, r in self.hexes), min(2 * q + r for q, r in self.hexes)
        return tuple((r - top, 2 * q + r - left) for q, r in self.hexes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A letter for the row, and a count along it: b3."""
        rows = [row for row, _ in self.cells]
        letters = [chr(ord("a") + row % 26) * (1 + row // 26) for row in rows]
        return tuple(f"{letter}{tile - rows.index(rows[tile]) + 1}" for tile, letter in enumerate(letters))

    def cut_off(self) -> tuple[int, ...]:
        """The tiles that are not joined to the largest group."""
        groups, left = [], self.everywhere
        while left:
            group, grown = 0, left & -left
            while grown != group:
                group = grown
                for tile in members(group):
                    grown |= self.around[tile]
            groups.append(group)
            left &= ~group
        return members(self.everywhere & ~max(groups, key=int.bit_count))


_FEATURES = (Terrain.HILLS, Terrain.MOUNTAINS, Terrain.TOWN, Terrain.FOREST)
