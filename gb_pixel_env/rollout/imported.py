"""A user's own policy, named as ``MODULE:CALLABLE``."""

from __future__ import annotations

import functools
import importlib
import random
import re
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.observation import Info
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.wrappers import GoalObservation

_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
# For each policy, the modules that it brought into this process, and their files' times and sizes.
_sources: dict[str, dict[str, tuple[ModuleSpec, tuple[int, int] | None]]] = {}


def names_a_callable(policy: str) -> bool:
    return bool(_NAME.fullmatch(policy)) and not Path(policy).exists()


class ImportedDriver(Driver):
    """Plays the policy that a user's callable returns when it is given the environment.

    Each worker calls it for itself, so the policy need not pickle. Python's, NumPy's and torch's
    global generators are seeded for each episode, so that a run depends only on its seed.
    """

    identified = False  # it may read any module, file or server

    def __init__(self, name: str) -> None:
        self.name, self._folder = name, str(Path.cwd())
        self._module, _, self._path = name.partition(":")
        if self._module.endswith(".py") and Path(self._module).is_file():
            self._module = self._module.removesuffix(".py")
        self._policy: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_policy": None, "_state": None}

    def meet(self, env: gym.Env[Any, Any]) -> None:
        if self._policy is None:
            self._bare = isinstance(env, GoalObservation) and len(env.goals) == 1
            _refuse_edited(self.name)
            loaded = set(sys.modules) - {self._module}
            self._policy = self._callable()(env.env if self._bare else env)  # type: ignore[attr-defined]
            _note_sources(self.name, sys.modules.keys() - loaded)
            if not callable(getattr(self._policy, "predict", None)):
                raise BadInput(
                    f"{self.name} returned a {type(self._policy).__name__}, which has no predict. "
                    "Return something with predict(observation, state, episode_start)."
                )

    def start(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        if space := getattr(self._policy, "action_space", None):  # which a DQN explores with
            space.seed(seed)
        self._state: Any = None
        self._first = True

    def choose(self, observation: Any, info: Info) -> int:
        shown = observation["pixels"] if self._bare else observation
        first, self._first = self._first, False
        answer = self._policy.predict(shown, state=self._state, episode_start=np.array([first]))
        if not (isinstance(answer, tuple) and len(answer) == 2 and _is_one_index(answer[0])):
            raise BadInput(
                f"The predict of {self.name} returned {answer!r:.80}. Return one action's number "
                "and the policy's state, which may be None."
            )
        action, self._state = answer
        return int(np.asarray(action).item())

    def _callable(self) -> Any:
        module, path = self._module, self._path
        if self._folder not in sys.path:  # a console script's path lacks it
            sys.path.append(self._folder)
        try:
            found = importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise BadInput(
                f"--policy {self.name} needs the module {error.name}, which cannot be found. "
                "Install it, or run the command in its folder."
            ) from None
        try:
            made = functools.reduce(getattr, path.split("."), found)
        except AttributeError:
            made = None
        if not callable(made):
            own = [
                name for name, value in vars(found).items() if callable(value) and name[0] != "_"
            ]
            raise BadInput(f"{module} has no callable {path!r}. {choices(path, own)}")
        return made


def _note_sources(policy: str, modules: Iterable[str]) -> None:
    sources = _sources.setdefault(policy, {})
    for name in {*sources, *modules}:
        if spec := getattr(sys.modules.get(name), "__spec__", None):
            sources[name] = spec, _stamp(spec)


def _refuse_edited(policy: str) -> None:
    """Python imports a module once, so this process would play it as it was before an edit."""
    for name, (spec, stamp) in _sources.get(policy, {}).items():
        reloaded = getattr(sys.modules.get(name), "__spec__", None) is not spec
        if not reloaded and _stamp(spec) != stamp:
            raise BadInput(
                f"{spec.origin} has changed since Python imported it, so {policy} would play its "
                f"old code. Start Python again, or call importlib.reload({name})."
            )


def _stamp(spec: ModuleSpec) -> tuple[int, int] | None:
    """None for a module with no file of its own, as in an archive."""
    path = Path(spec.origin or "")
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None


def _is_one_index(action: Any) -> bool:
    return (value := np.asarray(action)).size == 1 and value.dtype.kind in "iu"
