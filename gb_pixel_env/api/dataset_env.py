"""The environment of an exported dataset: its spec, which holds no path, and its entry point.

Datasets name ``make_env`` as their entry point, so it must keep its module, name and options.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gb_pixel_env import factory
from gb_pixel_env.common.files import PathLike, check_format, damage
from gb_pixel_env.corpus import Corpus, Episode
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.corpus.recorder import STARTING
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.games.profile_file import FORMAT, ProfileFile
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play

_GRADING = ("name", "labels", "text", "links", "last_link", "lost")
_TRIAL = 300  # decisions that must replay, where the settings had to be guessed


def make_env(
    *,
    game: Mapping[str, Any] | PathLike,
    needs_state: bool = False,
    needs_battery: bool = False,
    **options: Any,
) -> gym.Env[Any, Any]:
    """What ``recover_environment`` calls. ``game`` is a profile's content, or the usual kind."""
    if isinstance(game, Mapping):
        where = "The dataset's profile"
        check_format(game.get("format"), FORMAT, where)
        profile = Profile(ProfileFile.parse(game, where), where=where)
        options["rom"] = options.get("rom") or catalogue.built_in_rom(profile.sha1)
    else:
        profile = load_profile(game)
    if needs_state and not (profile.state or options.get("state") or options.get("start_at")):
        raise BadInput(
            "This dataset was played from a saved state, which it does not hold. "
            "Give that file: recover_environment(state=PATH)"
        )
    if needs_battery and not (profile.battery or options.get("battery")):
        raise BadInput(
            "This dataset was played from a battery save, which it does not hold. "
            "Give that file: recover_environment(battery=PATH)"
        )
    return factory.make_env(game=profile, **options)


make_env.metadata = factory.make_env.metadata  # type: ignore[attr-defined]


def env_spec(corpus: Corpus, profile: Profile) -> EnvSpec | None:
    """The environment that the corpus was played in, with that profile's labels and links.

    None if its episodes were played in different ones, or if that is not known.
    """
    played = [episode for episode in corpus if len(episode.buttons)]
    kinds: dict[object, list[Episode]] = {}
    for episode in [episode for episode in played if not episode.midway] or played:
        noted = json.dumps(episode.env, sort_keys=True) if episode.env else episode.path.parent
        kinds.setdefault((noted, episode.rom_sha1, episode.controls), []).append(episode)
    found = [_options(episodes[0], profile) for episodes in kinds.values()]
    if not found or found[0] is None or found.count(found[0]) < len(found):
        return None
    endings = [episode.ending for episode in played if episode.ending]
    graded = bool(profile.links) and all(ending.success is not None for ending in endings)
    lengths = [len(episode.buttons) for episode in played]
    ran_out = any(ending.truncated for ending in endings)
    budget = max(lengths) if ran_out else max(*lengths, profile.budget)
    options = found[0] | {"budget": budget, "graded": graded, "labels": bool(profile.labels)}
    return EnvSpec("GBPixel/Dataset-v0", f"{__name__}:make_env", kwargs=options)


def _options(episode: Episode, profile: Profile) -> dict[str, Any] | None:
    content = profile.source.content()
    game = {"format": FORMAT} | _only(content, _GRADING)
    if episode.env is None:
        return _guessed(episode, game | _only(content, STARTING), profile)
    with damage(episode.path, "episode"):
        noted = episode.env
        game |= _only(noted, STARTING) | {"sha1": [episode.rom_sha1]}
        options = _only(noted, ["emulator", "sound", "jitter", *["lost"] * bool(profile.links)])
        options |= {"needs_battery": True} if noted.get("battery") else {}
        return {"game": game, "needs_state": noted["state"], **options} | episode.controls.content()


def _guessed(episode: Episode, game: dict[str, Any], profile: Profile) -> dict[str, Any] | None:
    """For an episode that notes no environment: the usual settings, if they replay it."""
    made = origin([episode], frozenset(catalogue.built_in()))
    if episode.seed is None or made.rom_sha1 is None:
        return None
    rom = made.rom or (profile.rom if profile.rom and profile.rom.exists() else None)
    options = {"game": game | {"sha1": [made.rom_sha1]}, "needs_state": False, "sound": False}
    usual = profile.says_what_is_harmless or "presses"  # B was pressed in any game
    for jitter in (usual, "waits", False):
        tried: dict[str, Any] = options | {"jitter": jitter} | episode.controls.content()
        with (
            contextlib.suppress(BadInput),
            make_env(**tried, rom=rom, emulator=made.emulator) as env,
        ):
            if _replays(env, episode):
                game_env: Any = env.unwrapped
                return tried | {"emulator": game_env.emulator.name}
    return None


def _replays(env: gym.Env[Any, Any], episode: Episode) -> bool:
    moments = play(
        env, ScriptedDriver(episode.buttons[:_TRIAL].tolist()), episode.seed or 0, endless=True
    )
    seen = [moment.observation for moment in moments]
    return np.array_equal(seen, episode.observations()[: len(seen)])


def _only(content: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: content[key] for key in keys if key in content}
