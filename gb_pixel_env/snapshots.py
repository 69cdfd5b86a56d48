"""Saving an environment's state in memory and restoring it, wrappers included.

A layer takes part through ``get_state()`` and ``set_state(state)``, and may add
``describe_state()``, whose result must be equal in any layer that can take its state.
"""

from __future__ import annotations

import copy
import numbers
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.errors import BadInput

# These keep a log of whole episodes, which going back must not erase.
_ONLY_THESE_ATTRIBUTES = {
    "Monitor": ("rewards", "needs_reset"),
    "RecordEpisodeStatistics": ("episode_returns", "episode_lengths"),
}
_SETTINGS = {"_saved_kwargs", "_cached_spec"}
_STATELESS = (gym.wrappers.PassiveEnvChecker, gym.wrappers.OrderEnforcing)
_PLAIN = (type(None), str, bytes, numbers.Number, np.generic, np.ndarray, np.random.Generator)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One moment of a wrapped environment. It pickles, and can be restored many times."""

    layers: list[tuple[str, Any]] = field(repr=False)
    states: list[Any] = field(repr=False)


def snapshot(env: gym.Env[Any, Any]) -> Snapshot:
    """Copy the state of the emulator, the frame stack, the budget and every wrapper."""
    layers = _layers(env)
    return Snapshot(list(map(_describe, layers)), list(map(_get, layers)))


def restore(env: gym.Env[Any, Any], moment: Snapshot) -> None:
    """Put ``env``, or another built in the same way, back to ``moment``.

    The same buttons then give the same observations and infos as they did from there.
    """
    if not isinstance(moment, Snapshot):
        raise BadInput(f"restore needs what snapshot(env) returned, not a {type(moment).__name__}.")
    layers = _layers(env)
    ours = list(map(_describe, layers))
    if ours != moment.layers:
        names = [[name for name, _ in side] for side in (moment.layers, ours)]
        differing = (pair for pair in zip(moment.layers, ours, strict=True) if pair[0] != pair[1])
        theirs, here = next(differing) if names[0] == names[1] else names
        raise BadInput(
            f"The snapshot is of {theirs}, and this environment has {here}. "
            "Restore it into one that is built in the same way."
        )
    if not getattr(env.unwrapped, "started", True):
        env.reset()  # wrappers refuse a step before their first reset
    for layer, state in zip(layers, moment.states, strict=True):
        if hasattr(layer, "set_state"):
            layer.set_state(state)
        else:
            vars(layer).update(copy.deepcopy(state))


def _layers(env: Any) -> list[Any]:
    """The environment and each wrapper that has state, innermost first."""
    if not isinstance(env, gym.Wrapper):
        if not hasattr(env, "get_state"):
            raise BadInput(
                f"{env} has no get_state(), so it cannot be put back. "
                "Give one GBPixel environment, with any wrappers, rather than a vector of them."
            )
        return [env]
    return _layers(env.env) + ([] if isinstance(env, _STATELESS) else [env])


def _describe(layer: Any) -> tuple[str, Any]:
    return type(layer).__name__, getattr(layer, "describe_state", lambda: None)()


def _get(layer: Any) -> Any:
    if hasattr(layer, "get_state"):
        return layer.get_state()
    names = _ONLY_THESE_ATTRIBUTES.get(type(layer).__name__) or vars(layer).keys() - _SETTINGS
    values = {name: getattr(layer, name) for name in names}
    return copy.deepcopy({name: value for name, value in values.items() if _plain(value)})


def _plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_plain, value.values()))
    if isinstance(value, list | tuple | deque | set | frozenset):
        return all(map(_plain, value))
    return isinstance(value, _PLAIN)
