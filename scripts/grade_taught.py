"""Grade a taught folder by a profile's known addresses and links, rather than by its own.

The start, the controls and the budget are the folder's. Beside the student come blind replay,
random play, the student with no goals, and a replay of some runs with memory sealed off.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import gymnasium as gym
import tomlkit

from gb_pixel_env import api
from gb_pixel_env.emulators import PyBoyEmulator
from gb_pixel_env.evaluation.runs import actions_of, read_records
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.student import Student

STICKY, SEALED_RUNS = 0.25, 3
OWN = "sha1 start sound actions hold release blend harmless jitter_frames budget".split()


class Sealed(PyBoyEmulator):
    def read(self, address: int, count: int) -> bytes:
        raise AssertionError("memory was read")

    def read_bank(self, bank: int) -> bytes:
        raise AssertionError("memory was read")


def same_when_sealed(folder: Path, record: dict[str, Any]) -> bool:
    env = gym.make(
        "GBPixel/Cartridge-v0", game=folder, goals=folder, emulator=Sealed, sticky=STICKY
    )
    student, state = Student.load(folder, seed=record["seed"]), None
    observation, _ = env.reset(seed=record["seed"])
    for pressed in actions_of(record):
        action, state = student.predict(observation, state)
        if action != pressed:
            return False
        observation = env.step(action)[0]
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("known", metavar="PROFILE")
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--also", nargs="*", choices=["random", "no-goals"], default=["random"])
    options = parser.parse_args()
    taught, known = (
        load_profile(game).source.content() for game in (options.folder, options.known)
    )
    content = {
        key: known[key] for key in ("format", "labels", "text", "links", "lost") if key in known
    }
    options.out.mkdir(parents=True, exist_ok=True)
    profile = options.out / "known.toml"
    profile.write_text(tomlkit.dumps(content | {key: taught[key] for key in OWN if key in taught}))
    student = options.folder / "student.npz"
    players = {
        "student": (student, options.folder),
        "random": ("random", "none"),
        "no-goals": (student, "none"),
    }
    for name in ("student", *options.also):
        policy, goals = players[name]
        result = api.run(
            profile,
            policy=policy,
            goals=goals,
            sticky=STICKY,
            seed=options.seed,
            runs=options.runs,
            no_film=True,
            out=options.out / name,
        )
        print(f"{name}: {result.crossed}/{result.runs}, blind {result.blind}", flush=True)
    records = read_records(options.out / "student")[:SEALED_RUNS]
    same = sum(same_when_sealed(options.folder, record) for record in records)
    print(f"The same buttons with memory sealed: {same}/{len(records)}")


if __name__ == "__main__":
    main()
