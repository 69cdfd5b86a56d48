"""With no demonstration, exploring makes one: the way to the furthest scene that can be played."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gb_pixel_env.demos.machine import read_demo_for
from gb_pixel_env.discovery import skip_title
from gb_pixel_env.discovery.takeover import at_power_on
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput


def furthest_demo(game: GBPixelEnv, explored: Mapping[str, Any]) -> Path:
    """By the doors from the start, and then by time. In a death or a menu, no player glides."""
    scenes = explored["scenes"]
    depths = {it["map"]: 0 for it in scenes[:1]}
    queue = list(depths)
    for scene in queue:
        for door in explored["doors"]:
            if door["from"] == scene and door["to"] not in depths:
                depths[door["to"]] = depths[scene] + 1
                queue.append(door["to"])
    for scene in sorted(scenes[1:], key=lambda it: (-depths.get(it["map"], 0), it["frames"])):
        if _ends_in_play(game, path := Path(scene["demo"])):
            return path
    raise BadInput(
        f"Exploring found no second scene to teach the way to: see {explored['report']}. "
        "Show the way with gbpixel play --real-time, and give that with --demo."
    )


def _ends_in_play(game: GBPixelEnv, path: Path) -> bool:
    with at_power_on(game) as prober:
        for press in read_demo_for(path, game).whole:
            prober.press(*press)
        state = prober.emulator.save()
        return bool((response := prober.respond(state)).gliding) and skip_title.stays(
            prober, state, response
        )
