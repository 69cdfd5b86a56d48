"""A saved Stable-Baselines3 or sb3-contrib model, played repeatably."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from gb_pixel_env.common.files import PathLike, read_bytes, sha256_of
from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput
from gb_pixel_env.goal_index import legend_of
from gb_pixel_env.network.memo import Memo
from gb_pixel_env.observation import SHAPE

_PIXELS = gym.spaces.Box(0, 255, SHAPE, np.uint8)
_LIBRARIES = {"gb_pixel_env", "sb3_contrib", "stable_baselines3", "torch"}
_WRAP_IT = "To play it through wrappers of your own, use --policy MODULE:CALLABLE."


class Checkpoint:
    """A saved model that draws actions as its ``predict`` would, but from ``seed``.

    Loading unpickles the file, as Stable-Baselines3 does, so load only what you trust.

    Args:
        goals: The environment's goals. A model that sees the goal must have had the same ones.

    Attributes:
        controls: Those of the environment that it was trained on, or None if they are not known.
        runs_own_code: Whether it uses classes of the user's, which may change while the file does
            not.
    """

    def __init__(self, path: PathLike, goals: Sequence[str], seed: int = 0) -> None:
        data = read_bytes(Path(path), "model")
        self.seed, self.sha256, self._path = seed, sha256_of(data), path
        saved, self._policy = _load(data, path)
        packages = {type(part).__module__.partition(".")[0] for part in self._policy.modules()}
        self.runs_own_code = not packages <= _LIBRARIES
        seen, actions = saved["observation_space"], saved["action_space"]
        if not isinstance(actions, gym.spaces.Discrete):
            raise BadInput(
                f"{path} chooses from {actions}, and not one action by number. {_WRAP_IT}"
            )
        self._actions = int(actions.n)
        self.controls = Controls.stored_in(vars(actions)) if "controls" in vars(actions) else None
        self._bare = seen == _PIXELS
        self._indices = [] if self._bare else _goal_indices(seen, goals, path)
        self._exploration = saved.get("exploration_rate", 0.0)
        self._memo: Memo[Any] = Memo()

    def require(self, controls: Controls | None) -> None:
        """Refuse an environment's ``controls`` if they are not those that it was trained with."""
        if self.controls:
            self.controls.require(controls, self._path)
        elif controls and len(controls.actions) != self._actions:
            raise BadInput(
                f"{self._path} chooses from {self._actions} actions, and this game has {controls}. "
                "Play with the controls that it was trained with."
            )

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[int, Any]:
        """For one observation with its goal. Pass the state back on the next decision.

        The state counts the episode's decisions, beside a recurrent model's memory.
        """
        fresh = state is None or bool(episode_start)
        decision, memory = (0, None) if fresh else state
        shown = observation["pixels"]
        if not self._bare:
            shown = {"pixels": shown, "goal": self._indices[observation["goal"]]}
        rng, policy = np.random.default_rng([self.seed, decision, 5]), self._policy
        if isinstance(policy, ActorCriticPolicy | DQNPolicy) and not hasattr(policy, "lstm_actor"):
            key = hash(observation["pixels"].tobytes()), self._bare or shown["goal"]
            if (probabilities := self._memo.get(key)) is None:
                probabilities = self._memo.keep(key, self._probabilities(shown))
            action = (
                probabilities.argmax()
                if deterministic
                else rng.choice(self._actions, p=probabilities / probabilities.sum())
            )
        else:
            with torch.random.fork_rng([]):
                torch.default_generator.manual_seed(int(rng.integers(1 << 62)))
                action, memory = policy.predict(shown, memory, np.array([fresh]), deterministic)
            if not deterministic and rng.random() < self._exploration:
                action = rng.integers(self._actions)
        return int(action), (decision + 1, memory)

    def _probabilities(self, shown: Any) -> Any:
        tensor, _ = self._policy.obs_to_tensor(shown)
        with torch.inference_mode():
            if not isinstance(self._policy, DQNPolicy):
                return self._policy.get_distribution(tensor).distribution.probs[0].double().numpy()
            probabilities = np.full(self._actions, self._exploration / self._actions)
            probabilities[int(self._policy.q_net(tensor).argmax())] += 1 - self._exploration + 1e-9
            return probabilities


def _load(data: bytes, path: PathLike) -> tuple[Any, Any]:
    """What the model saved, and its policy."""
    try:
        with warnings.catch_warnings(record=True) as heard, torch.random.fork_rng([]):
            warnings.simplefilter("always")
            saved: Any
            saved, parameters, _ = load_from_zip_file(io.BytesIO(data), device="cpu")
            for key in {"policy_class", "policy_kwargs"} - saved.keys():  # it only warns of these
                messages = (str(warning.message) for warning in heard)
                said = [text.rpartition("Exception: ")[2] for text in messages if key in text]
                raise ImportError(said[0] if said else f"it has no {key}")
            spaces = saved["observation_space"], saved["action_space"]
            policy = saved["policy_class"](*spaces, lambda _: 0.0, **saved["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except ModuleNotFoundError as error:
        fix = (
            "Run: pip install sb3-contrib"
            if "sb3_contrib" in str(error)
            else "Install it, or add its folder to $PYTHONPATH."
        )
        raise BadInput(
            f"{path} needs the module {error.name}, which cannot be found. {fix}"
        ) from None
    except Exception as error:  # unpickling can fail in any way
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise BadInput(
            f"{path} is not a Stable-Baselines3 model that loads ({cause}). "
            "Give the file that model.save() wrote, with its policy's classes installed."
        ) from None
    policy.set_training_mode(False)
    return saved, policy


def _goal_indices(seen: Any, goals: Sequence[str], path: PathLike) -> list[int]:
    """The model's own number for each of those goals."""
    parts = getattr(seen, "spaces", {})
    with_goal = isinstance(parts, dict) and parts.keys() == {"pixels", "goal"}
    if not (
        with_goal and parts["pixels"] == _PIXELS and isinstance(parts["goal"], gym.spaces.Discrete)
    ):
        raise BadInput(
            f"{path} was trained on {seen}, and a run shows {SHAPE} pixels, alone or with a goal's "
            f"number. {_WRAP_IT}"
        )
    legend = legend_of(parts["goal"])
    known = legend.goals if legend else goals
    if set(known) != set(goals) or parts["goal"].n != len(goals):
        theirs = f"the goals {', '.join(known)}" if legend else f"{parts['goal'].n} goals"
        raise BadInput(
            f"{path} was trained on {theirs}, and not on {', '.join(goals)}. "
            "Give the --goals that it was trained with."
        )
    return list(map(known.index, goals))
