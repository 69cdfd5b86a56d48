"""Can Thicket be beaten without looking, or without healing?

Plays three studies, and prints one line for each.
"""

from __future__ import annotations

from typing import Any

import gymnasium as gym
from study import arguments

from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching import Teacher

GAME = "gb_pixel_env:GBPixel/Thicket-v0"


def taught_run(env: gym.Env[Any, Any], teacher: Teacher, seed: int) -> tuple[list[int], Any]:
    """The teacher's buttons, and the last info."""
    teacher.reset()
    _, info = env.reset(seed=seed)
    buttons, over = [], False
    while not over:
        buttons.append(teacher.advise(info["labels"])[0])
        teacher.pressed(buttons[-1])
        _, _, terminated, truncated, info = env.step(buttons[-1])
        over = terminated or truncated
    return buttons, info


def wins(env: gym.Env[Any, Any], seed: int, buttons: list[int]) -> bool:
    env.reset(seed=seed)
    return any(env.step(button)[4]["is_success"] for button in buttons)


def main() -> None:
    options = arguments(__doc__).parse_args()
    boots, others, runs = (20, 1, 1) if options.quick else (3000, 30, 100)
    first, profile = options.seed, load_profile("thicket")
    env = gym.make(GAME, labels=True, graded=True)

    states = {env.reset(seed=first + i)[1]["labels"]["generator"] for i in range(boots)}
    print(f"Different generator states after reset: {len(states)}/{boots}")

    buttons, _ = taught_run(env, Teacher(profile), first)
    elsewhere = sum(wins(env, first + 1 + i, buttons) for i in range(others))
    own = int(wins(env, first, buttons))
    print(f"The teacher's buttons win on their own seed: {own}/1; on others: {elsewhere}/{others}")

    stubborn = Teacher(profile, heal=False)
    endings = (taught_run(env, stubborn, first + i)[1]["labels"] for i in range(runs))
    blackouts = sum(labels["blackouts"] > 0 for labels in endings)
    print(f"Runs with a blackout, for a teacher that never heals: {blackouts}/{runs}")


if __name__ == "__main__":
    main()
