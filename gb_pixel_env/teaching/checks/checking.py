"""Trying a profile against a ROM."""

from __future__ import annotations

import itertools
import platform
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.emulators.diagnosis import why_it_stops
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.grader import already_passed
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.route import FURTHEST
from gb_pixel_env.network import Crop
from gb_pixel_env.observation import A
from gb_pixel_env.recognisers import Phrase
from gb_pixel_env.recognisers.training.scene import widened
from gb_pixel_env.reports.montage import contact_sheet, side_by_side
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.teaching.checks.trial import START, TEXT, TrialPlay, play_trial
from gb_pixel_env.teaching.goal_plan import GoalPlan
from gb_pixel_env.teaching.teachers.atlas import ahead

PICTURE = "check.png"
ROM, FONT, LINKS = "ROM", "font", "links"
OK, WARN, FAIL = "ok", "warn", "fail"
_TRIAL, _RANDOM_DECISIONS = 1500, 60
_JITTER_SEEDS, _ZOOM = 8, 8
_LEAST_WRAP = 16  # steps; a shorter jump is more likely a door
_LIBRARIES = ("gb-pixel-env", "pyboy", "gymnasium", "numpy", "onnxruntime")


@dataclass(frozen=True)
class Check:
    """One line of the report. ``result`` is ``OK``, ``WARN`` or ``FAIL``."""

    name: str
    result: str
    detail: str


def check(game: GBPixelEnv, folder: Path, *, seed: int) -> dict[str, Any]:
    """Run every check, and return the report. ``folder`` gets the picture, and any font learnt."""
    profile, plan = game.profile, GoalPlan(game.profile)
    scenes = {name: planned.scene.positive for name, planned in plan.scenes.items()}
    trial = play_trial(game, scenes, seed=seed, decisions=_TRIAL)
    checks = [
        _identity(game),
        _start(game, trial, seed),
        *_jitter(game, seed),
        *_labels(profile, trial),
        *_position(profile, trial),
        *_wrapping(profile, trial),
        *_text(profile, plan, trial),
        *_links(game, trial),
    ]
    write_whole(folder / PICTURE, _picture(profile, plan, trial))
    if trial.font:
        trial.font.save(folder / catalogue.FONT)
    return {
        "ok": all(line.result != FAIL for line in checks),
        "game": profile.name,
        "caveat": profile.caveat,
        "checks": [vars(line) for line in checks],
        "labels": {name: _summary([row[name] for row in trial.labels]) for name in profile.labels},
        "rom_sha1": game.rom.sha1,
        "profile_sha256": profile.sha256,
        "emulator": game.emulator.name,
        "seed": seed,
        "versions": {name: version(name) for name in _LIBRARIES}
        | {"python": platform.python_version(), "system": platform.platform()},
        "picture": str(folder / PICTURE),
    }


def _summary(seen: list[int]) -> dict[str, int]:
    return {"first": seen[0], "least": min(seen), "most": max(seen), "values": len(set(seen))}


def _picture(profile: Profile, plan: GoalPlan, trial: TrialPlay) -> bytes:
    """A PNG of each crop, drawn over the screen and over the observation."""
    start = trial.screens[START]
    cards = [(START, side_by_side(start, _ZOOM, ()))]
    if profile.text:
        rows = [Crop(2 * row, 2 * row + 2) for row in profile.text.rows]
        caption = f"text rows: {TEXT}" if trial.font else "text rows"
        cards.append((caption, side_by_side(trial.screens.get(TEXT, start), _ZOOM, rows)))
    for name, (scene, _) in plan.scenes.items():
        unmet = "" if name in trial.screens else " (not met, so drawn over the start)"
        drawn = side_by_side(trial.screens.get(name, start), _ZOOM, [scene.crop])
        cards.append((f"{name}, {scene.crop}{unmet}", drawn))
    return contact_sheet(cards, columns=2, font_size=13)


def _identity(game: GBPixelEnv) -> Check:
    rom = game.rom
    facts = (
        f"{rom.title!r}, {len(rom.data):,} bytes, {'colour' if rom.colour else 'grey'}, "
        f"cartridge type {rom.kind:02X}, SHA-1 {rom.sha1}."
    )
    if game.profile.sha1:
        return Check(ROM, OK, f"{facts} The profile expects that.")
    return Check(ROM, WARN, f'{facts} To pin it, add: sha1 = ["{rom.sha1}"]')


def _start(game: GBPixelEnv, trial: TrialPlay, seed: int) -> Check:
    name = "state" if game.from_state else "start script"
    started = None if game.from_state else game.profile.started
    if started and not started(trial.labels[0]):
        found = ",".join(f"{label}={trial.labels[0][label]}" for label, *_ in started.comparisons)
        return Check(
            name, FAIL, f"It should end at {started.text}, but ends at {found}. {_fix(game)}"
        )
    films = set()
    for attempt in range(2):
        rng = np.random.default_rng(attempt)
        buttons = rng.integers(len(game.controls.actions), size=_RANDOM_DECISIONS).tolist()
        moments = play(game, ScriptedDriver(buttons), seed, endless=True)
        films.add(b"".join(moment.observation[-1].tobytes() for moment in moments))
    if len(films) == 1:
        return Check(name, FAIL, f"None of the actions does anything after it. {_fix(game)}")
    return Check(name, OK, "The game answers to its actions after it.")


def _fix(game: GBPixelEnv) -> str:
    if game.from_state:
        return f"See {PICTURE}, and save the state at a moment of play."
    cause = why_it_stops(game.emulator, game.rom, game.profile.start)
    return cause or f"See {PICTURE}, and lengthen or correct 'start'."


def _jitter(game: GBPixelEnv, seed: int) -> Iterator[Check]:
    """Warn of what stays put while the jitter only waits, and is always changed by its presses.

    A value that differs on every seed is the game's chance, which the presses are meant to stir.
    """
    if game.from_state or not game.profile.harmless:
        return
    names, before, sides = list(game.profile.labels), game.jitter, []
    for game.jitter in ("waits", "presses"):
        resets = (game.reset(seed=seed + i)[0][-1] for i in range(_JITTER_SEEDS))
        sides.append(
            np.array([[*game.read_labels().values(), *frame.flat] for frame in resets], np.int64)
        )
    game.jitter, (waited, pressed) = before, sides
    repeats = (np.diff(np.sort(pressed, axis=0), axis=0) == 0).any(axis=0)
    changed = (waited == waited[0]).all(axis=0) & (pressed != waited[0]).all(axis=0) & repeats
    changes = [
        f"{name} from {waited[0, i]} to {pressed[0, i]}"
        for i, name in enumerate(names)
        if changed[i]
    ][:3]
    if changes or changed.any():
        detail = (
            f"Pressing {' or '.join(game.profile.harmless).upper()} at reset changes "
            f"{', '.join(changes) or 'the screen'}, so it is not harmless. Name another button in "
            "'harmless', or have the jitter only wait: harmless = []"
        )
        yield Check("jitter", WARN, detail)


def _labels(profile: Profile, trial: TrialPlay) -> Iterator[Check]:
    for rule in profile.sane:
        if broken := next((labels for labels in trial.labels if not rule(labels)), None):
            found = ",".join(f"{name}={broken[name]}" for name, *_ in rule.comparisons)
            yield Check("labels", FAIL, f"{rule.text} should always hold, unlike {found}.")
            return
    if profile.labels:
        changed = sum(len({labels[name] for labels in trial.labels}) > 1 for name in profile.labels)
        detail = f"{changed} of {len(profile.labels)} changed in {len(trial.labels):,} decisions."
        yield Check(
            "labels", OK if changed else WARN, detail + " Check the addresses." * (not changed)
        )


def _position(profile: Profile, trial: TrialPlay) -> Iterator[Check]:
    if (route := profile.route) is None:
        return
    cells: list[Any] = [tuple(labels[name] for name in route.position) for labels in trial.labels]
    free = list(map(route.free, trial.labels))
    steps = [
        cells[i + 1] == ahead(cells[i], button)
        for i, button in enumerate(trial.buttons)
        if button < A and free[i] and cells[i] != cells[i + 1] and cells[i][0] == cells[i + 1][0]
    ]
    if not any(free):
        yield Check("position", FAIL, f"The player was never free ({route.free.text}). Check it.")
    elif not steps:
        yield Check("position", FAIL, "Walking never changed x or y. Check their addresses.")
    elif sum(steps) < 0.8 * len(steps):
        fix = "Scale x and y to steps with a formula, or change 'hold' and 'release'."
        yield Check("position", FAIL, f"Only {sum(steps)}/{len(steps)} moves were one step. {fix}")
    else:
        yield Check(
            "position", OK, f"{sum(steps)}/{len(steps)} moves were one step the way pressed."
        )


def _wrapping(profile: Profile, trial: TrialPlay) -> Iterator[Check]:
    if (route := profile.route) is None:
        return
    area, *axes = route.position
    for name in axes:
        by_map = defaultdict(set)
        for labels in filter(route.free, trial.labels):
            by_map[labels[area]].add(labels[name])
        for number, values in by_map.items():
            if _wraps(sorted(values)):
                detail = (
                    f"On map {number}, {name} read from {min(values)} to {max(values)}, so it "
                    "seems to wrap below zero. Add signed = true to the label with its address."
                )
                yield Check(f"sign of {name}", WARN, detail)
                break


def _wraps(values: list[int]) -> bool:
    """An unsigned -1 is all ones in binary, and far from the values on the other side of zero."""
    top, gap = values[-1], max((b - a for a, b in itertools.pairwise(values)), default=0)
    far = top > FURTHEST or (values[0] == 0 and gap > max(top // 2, _LEAST_WRAP))
    return gap > FURTHEST or (top & (top + 1) == 0 and far)


def _text(profile: Profile, plan: GoalPlan, trial: TrialPlay) -> Iterator[Check]:
    if profile.text is None:
        return
    if trial.font is None:
        detail = (
            "The letters in memory never matched the screen, or none were printed. Check [text]."
        )
        yield Check(FONT, FAIL if plan.phrases else WARN, detail)
        return
    yield Check(FONT, OK, f"{len(trial.font.glyphs)} glyphs, read while the screen showed some.")
    for words in plan.phrases:
        tiles = profile.text.encode(words)
        in_memory = np.array([any(tiles in row for row in rows) for rows in trial.printed])
        on_screen = Phrase(words, trial.font).scores(np.array(trial.stacks)) > 0
        printings = occurrences(in_memory)
        seen = sum(bool(on_screen[start : end + 1].any()) for start, end in printings)
        false = int((on_screen & ~widened(in_memory, 1)).sum())
        detail = f"Seen in {seen}/{len(printings)} printings, and falsely on {false} rows."
        result = WARN if false or seen < len(printings) else OK
        yield Check(
            f'"{words}"', result, detail if printings or false else "Spelt, but not printed yet."
        )


def _links(game: GBPixelEnv, trial: TrialPlay) -> Iterator[Check]:
    profile = game.profile
    if profile.links and profile.route:
        met = already_passed(profile.links, trial.labels[0]) if game.from_state else 0
        for labels in trial.labels:
            while met < len(profile.links) and profile.links[met].done(labels):
                met += 1
        finished = f"finished {met} of {len(profile.links)} in {len(trial.labels):,} decisions"
        yield Check(LINKS, OK if met else WARN, f"The teacher {finished}, learning the walls.")
