"""Libbet, for make_demo.py: make for the nearest move that leaves a new track, then the exit."""

from collections import deque
from itertools import pairwise

Cell = tuple[int, int]
STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_been = list[Cell]()


def choose(labels: dict[str, int]) -> str:
    here = labels["x"], labels["y"]
    _been[:] = [*_been, here] if labels["tracks"] else [here]
    made = set(pairwise(_been))
    cells = ((x, y) for x in range(labels["map"]) for y in range(labels["height"]))
    shades = {(x, y): labels[f"cell_{8 * y + x}"] % 4 for x, y in cells}
    ways, seen = deque([(here, "")]), {here}
    while ways and here in shades:
        (x, y), first = ways.popleft()
        if labels["open"] and (x, y) == (labels["exit_x"], 0):
            return first or "up"
        for name, (dx, dy) in STEPS.items():
            for action, to in ((name, (x + dx, y + dy)), (f"{name}&a", (x + 2 * dx, y + 2 * dy))):
                if to not in shades or (brighter := (shades[to] - shades[x, y]) % 4) > 1:
                    continue
                if brighter and not labels["open"] and ((x, y), to) not in made:
                    return first or action
                if to not in seen:
                    seen.add(to)
                    ways.append((to, first or action))
    return "a"  # which drops through a trap door
