"""Grub Glide, for make_demo.py: flap while below the middle of the next ring."""


def choose(labels: dict[str, int]) -> str:
    return "a" if labels["y"] + 3 * labels["speed"] > labels["ring_y"] + 20 else "none"
