"""Gathering all that an agent needs to play, with no path of this computer, and its figures."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import as_text, read_bytes
from gb_pixel_env.common.toml_files import path_in
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.blind_replay import blind_replay
from gb_pixel_env.evaluation.replaying import OWN_GAME, film_run
from gb_pixel_env.evaluation.runs import Record, actions_of, play_runs, read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.catalogue import FINISH, FONT, GOALS, PROFILE, STUDENT
from gb_pixel_env.games.goals import FORMAT, ON_A_RECOGNISER, GoalFile
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.pool import Workers
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.network import Weights
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import EVALUATION_SEED, Effort
from gb_pixel_env.teaching.publishing import TaughtFolder

_NOT_FOR_PLAY = "extends id default rom state battery finish goals scenes route".split()
_FILM_PICTURES = 150
Files = dict[str, bytes]


def playing_files(game: GBPixelEnv) -> Files:
    """The profile, the student, the goals and all that those name, under plain names."""
    profile = game.profile
    if (path := profile.file(STUDENT)) is None or not profile.links:
        raise BadInput(f"{profile.where} has no student to pack. Give a folder that teach made.")
    student = Student.load(path)
    weights = student.weights
    if "controls" not in weights.header:  # release 0.1 left them to its folder
        header = {**weights.header, "controls": student.controls.content()}
        weights = Weights.create("student", header, weights.arrays)
    files = {STUDENT: weights.data, **_goal_files(profile.file(GOALS))}
    files |= {chapter.path.name: chapter.data for chapter in weights.chapters}
    keys = {
        key: value for key, value in profile.source.content().items() if key not in _NOT_FOR_PLAY
    }
    keys |= {"name": as_text(profile.name), "sha1": [game.rom.sha1], "sound": game.sound}
    for key, (name, data) in game.starting_files().items():
        keys[key], files[name] = name, data
    if profile.source.finish:
        keys["finish"], files[FINISH] = (
            FINISH,
            read_bytes(Path(profile.source.finish), "finish file"),
        )
    return {PROFILE: ProfileFile.parse(keys, profile.where).dumps().encode(), **files}


def _goal_files(path: Path | None) -> Files:
    content = GoalFile.load(path).content() if path else {"format": FORMAT}
    folder, files, names = Path(path or ".").parent, Files(), dict[str, str]()

    def renamed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {inner: renamed(part, inner) for inner, part in value.items()}
        if isinstance(value, list):
            return list(map(renamed, value))
        if key == "font":
            built_in = catalogue.is_name(value, folder, FONT)
            font = catalogue.locate(value if built_in else path_in(folder, value), FONT, "font")
            files[value := FONT] = read_bytes(font, "font")
        elif key in ON_A_RECOGNISER:
            data = read_bytes(path_in(folder, value), "recogniser")
            files[value := names.setdefault(value, f"recogniser-{len(names) + 1}.npz")] = data
        return value

    text = GoalFile.parse(renamed(content), path).dumps()
    return {GOALS: text.encode(), **files}


def as_taught(game: GBPixelEnv, files: Files) -> tuple[Result, list[Record]] | None:
    """The figures and the runs of its teaching, if those were measured on just these files."""
    if not (taught := TaughtFolder.of(game.profile)) or not taught.record.get("random"):
        return None
    with contextlib.suppress(BadInput):  # work/ may have been deleted
        runs = inside(taught.path, taught.record.get("evaluation"))
        with GBPixelEnv(game=runs / OWN_GAME, rom=game.rom.path) as measured:
            if playing_files(measured) == files:
                return {key: taught.record[key] for key in ("random", "blind")}, read_records(runs)
    return None


def measure(
    setup: Setup, folder: Path, workers: Workers, on_run: Callable[[str, int, int], None]
) -> tuple[Result, list[Record]]:
    """The same figures and runs, played now in that folder as a teaching would play them."""
    seeds, runs = range(EVALUATION_SEED, EVALUATION_SEED + Effort.runs), {}
    for name in ("student", "random"):
        runs[name] = records = list[Record]()
        rollout = replace(setup, driver=NamedDriver(name)).open()
        for record in play_runs(rollout, folder / name, seeds, workers):
            records.append(record)
            on_run(name, len(records), len(seeds))
    blind = blind_replay(
        setup, runs["student"], folder, workers, lambda *now: on_run("replay", *now)
    )
    random = {"runs": len(seeds), "crossed": sum(run["crossed"] for run in runs["random"])}
    return {"random": random, "blind": blind}, runs["student"]


def film_of(setup: Setup, records: list[Record], path: Path) -> bytes:
    """A short film of the run that gets furthest."""
    best = max(records, key=lambda run: (run["crossed"], len(run["links"]), bool(run["buttons"])))
    actions, rollout = actions_of(best), setup.open()
    with rollout.env:
        film_run(rollout, best["seed"], actions, path, most=_FILM_PICTURES)
    return path.read_bytes()
