"""Shock Lobster, for make_demo.py: jump what comes along the ground, and otherwise attack."""

GROUND = 60


def choose(labels: dict[str, int]) -> str:
    low = [
        labels[f"obstacle_x_{i}"]
        for i in range(3)
        if labels[f"obstacle_on_{i}"] and labels[f"obstacle_y_{i}"] > 44
    ]
    if labels["y"] == GROUND and any(36 < x < 58 for x in low):
        return "a"
    return "b" if labels["energy"] >= 40 else "none"
