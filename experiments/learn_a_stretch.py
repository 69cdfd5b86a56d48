"""PPO learns the way from the bedroom out to the village, paid by pixel triggers alone.

It starts from random weights, and then drives that stretch, as a new goal, in whole runs of the
student. Memory labels the triggers' corpus and grades the result. PPO's environment never reads it.
"""

from __future__ import annotations

import functools
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from study import THICKET, arguments, table, work_folder

from gb_pixel_env import api
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training import AUDIT_KINDS
from gb_pixel_env.sb3 import CrossingCallback, make_vec_env, policy_kwargs
from gb_pixel_env.student import Student
from gb_pixel_env.wrappers import Above, GoalReward, Latch

GAME = "GBPixel/Thicket-v0"
STRETCH = """format = 1
extends = "thicket"
budget = 200
links = [{ name = "downstairs", done = "map=1" }, { name = "village", done = "map=2" }]
"""
# They are about four steps apart, because PPO is slow to find sparser rewards.
WAYPOINTS = {
    "landing": "map=0,x>=4,y<=3",
    "downstairs": "map=1",
    "hall": "map=1,y>=4",
    "doormat": "map=1,x<=3,y>=5",
    "outside": "map=2",
}
NEW_GOAL = """
[[goals]]
name = "wake"
kind = "latch"
priority = 1
when = { all = [{ not = { holding = "spar" } }, { above = "loft.npz" }] }
until = { above = "outside.npz" }
"""


def train_triggers(folder: Path, quick: bool) -> Path:
    """A copy of Thicket's folder, with the waypoints and the new goal added."""
    corpus, out = folder / "opening", folder / "thicket-wakes"
    decisions, steps = (2400, 140) if quick else (15_000, 400)
    api.collect(budget=80, stray=0.1, decisions=decisions, out=corpus)
    shutil.copytree(THICKET, out, dirs_exist_ok=True)
    with (out / "goals.toml").open("a") as goals:
        goals.write(NEW_GOAL)
    # These are places, and a reward may be a little wrong where a goal may not.
    for name, selector in {"loft": "map=0", **WAYPOINTS}.items():
        if not (out / f"{name}.npz").exists():
            result = api.trainscene(
                name,
                corpus=corpus,
                positive_select=selector,
                stack="newest",
                margin=1,
                drop_blank=True,
                steps=steps,
                allow=AUDIT_KINDS,
                tolerate_false_fires=20,
                tolerate_misses=5,
                no_patch=quick,
                out=out,
            )
            if result.verdict != "ship":
                sys.exit(f"The trigger {name} was refused. See {result.report}.")
    return out


def rewarded(triggers: Path, env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """Each waypoint pays 1, once, and the last ends the episode."""
    for priority, name in enumerate(WAYPOINTS):
        seen = Above(Recogniser.load(triggers / f"{name}.npz"))
        env = Latch(env, goal=name, priority=priority, when=seen)
    return GoalReward(env, fired=dict.fromkeys(WAYPOINTS, 1.0), end_on="outside")


def learn(game: Path, triggers: Path, seed: int, timesteps: int, out: Path) -> None:
    torch.set_num_threads(1)
    wrap = functools.partial(rewarded, triggers)
    envs = make_vec_env(GAME, 16, processes=False, wrap=wrap, budget=60)
    model = PPO(
        "CnnPolicy",
        envs,
        policy_kwargs=policy_kwargs(),
        learning_rate=7e-4,
        n_steps=32,
        batch_size=128,
        n_epochs=3,
        gamma=0.95,
        gae_lambda=0.9,
        ent_coef=0.01,
        normalize_advantage=False,  # before any reward, it would blow noise up into a habit
        seed=seed,
        tensorboard_log=str(out.with_suffix("")),
    )
    graded = gym.make(GAME, game=game, graded=True)
    runs = min(5, timesteps // 500)
    curve = CrossingCallback(graded, every=timesteps, runs=runs)
    while model.num_timesteps < timesteps:
        model.learn(min(timesteps, 10_240), curve, reset_num_timesteps=False)
        rewards = [episode["r"] for episode in model.ep_info_buffer or ()]
        if sum(rewards) > (len(WAYPOINTS) - 0.03) * 100:  # the last 100 were all but fully paid
            break
    model.save(out)


def paid(triggers: Path, policy: Any, seed: int) -> str:
    """The waypoints that pay in one episode. With no policy, the buttons are random."""
    env, total, over = rewarded(triggers, gym.make(GAME, budget=60)), 0.0, False
    (observation, _), state = env.reset(seed=seed), None
    env.action_space.seed(seed)
    while not over:
        button = env.action_space.sample()
        if policy:
            button, state = policy.predict(observation, state, deterministic=True)
        observation, reward, terminated, truncated, _ = env.step(button)
        total, over = total + float(reward), terminated or truncated
    return f"{total:.0f} of {len(WAYPOINTS)}"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--learners", type=int, default=3)
    parser.add_argument("--timesteps", type=int, default=300_000, help="at most")
    options = parser.parse_args()
    folder, quick = work_folder(options), options.quick
    game = folder / "stretch.toml"
    game.write_text(STRETCH)
    triggers = train_triggers(folder, quick)

    def crossed(name: str, runs: int, played: Path, **flags: Any) -> str:
        runs = 1 if quick else runs
        result = api.run(
            played, seed=options.seed, runs=runs, no_film=True, out=folder / name, **flags
        )
        return f"{result.crossed}/{runs}"

    rows = []
    for title, name, policy in (
        ("Random buttons", "random", None),
        ("The student", "student", Student.load("thicket", goals=["default"])),
    ):
        stretch = crossed(f"stretch-{name}", 100, game, goals="none", policy=name)
        rows.append([title, "", stretch, paid(triggers, policy, options.seed), ""])
    for number in range(1 if quick else options.learners):
        seed = options.seed + 1000 * (number + 1)  # its episodes are not the measured ones
        model, took = folder / f"ppo-{seed}.zip", folder / f"ppo-{seed}.txt"
        if not took.exists():
            began = time.monotonic()
            learn(game, triggers, seed, 512 if quick else options.timesteps, model)
            took.write_text(f"{(time.monotonic() - began) / 60:.1f}")
        stretch = crossed(f"stretch-{seed}", 100, game, goals="none", policy=model)
        whole = crossed(
            f"whole-{seed}", 10, triggers, drive={"wake": model}, budget=50 if quick else None
        )
        pay = paid(triggers, PPO.load(model), options.seed)
        rows.append([f"PPO, seed {seed}", took.read_text(), stretch, pay, whole])
    table(
        [
            "Who plays",
            "Minutes to learn",
            "Finishes the stretch",
            "Paid, on one seed",
            "Then the student crosses",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
