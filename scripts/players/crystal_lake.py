"""Crystal Lake, for make_demo.py: stand above a foe, the nearer the lake the better, and stab."""

import itertools

FOES, TILE, REACH = (0, 1, 2, 3, 6), 8, 16
_lifted = itertools.cycle(("a", "none"))


def choose(labels: dict[str, int]) -> str:
    x, y = labels["x"], labels["y"]
    foes = [(labels[f"other_x_{i}"], labels[f"other_y_{i}"]) for i in FOES]
    gaps = [(a - x, b - REACH - y) for a, b in foes if b >= 3 * REACH] or [(0, 0)]
    across, down = min(gaps, key=lambda gap: abs(gap[0]) + abs(gap[1]) + 2 * gap[1])
    if abs(across) <= TILE and abs(down) < TILE:
        return next(_lifted)
    if down <= -TILE and (abs(across) > TILE or down > -REACH):
        return "up"
    if abs(across) > TILE or down < 0:
        return "right" if across > 0 or (down < 0 and x < 80) else "left"
    return "down"
