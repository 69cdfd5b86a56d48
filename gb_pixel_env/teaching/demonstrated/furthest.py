"""With no demonstration, exploring makes one: the way to the furthest scene that can be played."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gb_pixel_env.demos.demo_file import read_demo
from gb_pixel_env.discovery import entry
from gb_pixel_env.discovery.bench import Bench
from gb_pixel_env.emulators import open_emulator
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
    bench = Bench(open_emulator(game.emulator.name, game.rom), colour=game.rom.colour)
    with contextlib.closing(bench.emulator):
        if game.from_state:
            game.reset()
            bench.emulator.load(game.emulator.save())
        for press in read_demo(path, game.rom).whole:
            bench.press(*press)
        state = bench.emulator.save()
        return bool((response := bench.respond(state)).gliding) and entry.stays(
            bench, state, response
        )
