"""A policy for Skerry that reads memory: from the profile's labels to an action's name.

It keeps nothing between decisions, and expects one every six frames.
"""

import tomllib
from pathlib import Path

SCENES = Path(__file__).parent.parent / "cartridge" / "skerry" / "scenes"
PLAYING = 2
CRAB, EEL, GULL = 1, 2, 3
SEA = 999  # the height of a column with no ground
RUN, JUMP, LIGHT, HEAVY = (speed / 256 for speed in (320, -768, 29, 76))


def _heights(path):
    """For each column, the y of a figure that stands on it."""
    columns = zip(*tomllib.loads(path.read_text())["cells"].split(), strict=True)
    return [16 * (column.index("=") - 1) if "=" in column else SEA for column in columns]


HEIGHTS = [_heights(path) for path in sorted(SCENES.glob("*.toml"))]


def _ground(heights, x):
    return min(heights[min(int(x + side) // 16, len(heights) - 1)] for side in (3, 12))


def _landing(heights, x, y, speed, gravity):
    """The x at which a flight to the right ends, on the ground or in the sea."""
    while y < 128 and not (speed > 0 and y >= _ground(heights, x)):
        x += RUN * (y <= _ground(heights, x + RUN))
        speed += gravity
        y += speed
    return x


def _first_sea(heights, x):
    """How far the puffin can go before nothing is under it."""
    return next((far for far in range(100) if _ground(heights, x + far) == SEA), 100)


def _foes(labels, kind):
    """Each foe of a kind: how far ahead it is, how far below, and whether it is rising."""
    for i in range(10):
        if labels[f"foe_kind_{i}"] == kind:
            ahead, below = labels[f"foe_x_{i}"] - labels["x"], labels[f"foe_y_{i}"] - labels["y"]
            yield ahead, below, labels[f"foe_speed_{i}"] >= 128


def _in_the_air(labels, heights):
    x, y, flapping = labels["x"], labels["y"], labels["flapping"]
    speed = ((labels["speed_y"] ^ 0x8000) - 0x8000) / 256
    flight = _landing(heights, x, y, speed, LIGHT if flapping else HEAVY) - x
    sea, over_ground = _first_sea(heights, x), _ground(heights, x) != SEA
    crosses = sea < flight and _ground(heights, x + flight) != SEA
    if over_ground and not crosses:
        if sea < min(flight + 16, 28):
            return "none"
        if any(10 < ahead < 36 for ahead, _, _ in _foes(labels, GULL)):
            return "none"
    return "right&a" if flapping else "right"


def _on_the_ground(labels, heights):
    x, y = labels["x"], labels["y"]
    sea = _first_sea(heights, x)
    for ahead, below, _ in _foes(labels, CRAB):
        if 0 <= ahead < 44 and abs(below) < 12:
            return "right" if labels["a_down"] and ahead > 26 else _jump(labels)
    for ahead, below, rising in _foes(labels, GULL):
        if 9 < ahead < 36 and below > (-16 if rising else -40):
            return "left" if ahead < 14 else "none"
    if sea < 32:
        if any(0 < ahead < 70 and y + below < 140 for ahead, below, _ in _foes(labels, EEL)):
            return "left" if sea < 10 else "none"
        landing = _landing(heights, x - 3, y, JUMP, LIGHT)
        if landing > x + sea and _ground(heights, landing) != SEA:
            return _jump(labels)
    return _jump(labels) if _ground(heights, x + 10) < y else "right"


def _jump(labels):
    return "none" if labels["a_down"] else "right&a"  # a jump needs a fresh press


def choose(labels):
    if labels["mode"] != PLAYING:
        return "none"
    return (_on_the_ground if labels["grounded"] else _in_the_air)(labels, HEIGHTS[labels["map"]])
