"""The ``play`` command."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from gb_pixel_env.api._arguments import (
    Paths,
    first_seed,
    ignore,
    listed,
    open_game,
    optional_path,
    pasted,
)
from gb_pixel_env.api.results import PlayResult
from gb_pixel_env.common.files import PathLike, recipe_path
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.corpus.origin import KIND as CORPUS
from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.demos.playing import MARK, InRealTime, InSteps, Person, rules_to_watch
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.replaying import keep_start, read_demo_for, replay_options_for
from gb_pixel_env.emulators.states import saved_with_sound
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.script import HOUR, MOST_HOURS
from gb_pixel_env.jobs.folders import claim_folder, unfinished, unused_folder
from gb_pixel_env.teaching.drivers import NamedDriver


def play(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    battery: PathLike | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    continue_: PathLike | None = None,
    watch: Paths = (),
    step: bool = False,
    real_time: bool = False,
    speed: float = 1,
    seed: int = 0,
    out: PathLike | None = None,
    on_problem: Callable[[str], None] = ignore,
) -> PlayResult:
    """Play in a window, by keyboard or gamepad, and record it.

    It writes ``play.demo``, which ``teach`` takes, and a corpus, which ``trainscene`` takes. An
    earlier ``play.demo`` is kept under another name.

    Args:
        goals: A goal file to watch, or ``"none"``. By default, the game's own.
        continue_: A demonstration, or its folder, to replay at full speed and then carry on from.
        watch: More recognisers' files, to show their scores.
        step: Make each key one decision, so that the corpus has just an agent's actions.
        real_time: Play as on a console, which is the default.
        speed: A multiple of the console's speed, or 0 for no limit.
        seed: The first seed, with ``step``.
        out: By default, the folder whose play is continued, or else a new one in ``corpora/``.
            One of earlier play is added to, unless another window is recording there.
        on_problem: It is told if there is no sound device.
    """
    if step and real_time:
        raise BadInput("--step and --real-time are opposites. Leave one out.")
    files = {"rom": rom, "state": state, "battery": battery}
    setup = Setup.of_command(game, NamedDriver("random"), own_goals=True, goals=goals, **files)
    demos = [catalogue.locate(continue_, catalogue.DEMO, "demonstration")] if continue_ else []
    machine = replay_options_for(demos, game, rom, state, emulator, battery)
    if not (demos or step or _says_what_sound(setup)):
        machine = machine._replace(sound=True)
    seed = first_seed(seed)
    with open_game(game, rom, **machine._asdict(), sticky=0, jitter=step and not demos) as opened:
        earlier = read_demo_for(demos[0], opened) if demos else None
        folder = optional_path(out) or _folder_for(demos, opened.profile.name)
        seeds = [old.seed + 1 for old in Corpus.so_far(folder) if old.seed is not None]
        tape, rules = (
            DemoRecorder(opened, folder / catalogue.DEMO),
            rules_to_watch(setup.goals, listed(watch)),
        )
        person = (InSteps if step else InRealTime)(opened, rules, tape, max([seed, *seeds]), speed)
        with person.console.open(on_problem):
            recipe = {"driver": Person.name, "rom_sha1": opened.rom.sha1}
            claim_folder(folder, CORPUS, recipe, EPISODES, notes={"paths": setup.paths()})
            with unfinished(folder):
                keep_start(opened, folder)
                person.play(earlier)
    corpus = Corpus.so_far(folder)
    warnings = [f"The {tape.path.name} that was there before is now {path}." for path in tape.kept]
    if tape.filled:
        warnings.append(
            f"The recording stopped after {MOST_HOURS} hours, the most that a demonstration may "
            "last. To record what comes later, play from a state."
        )
    flags = {"rom": rom, "state": state, "emulator": emulator}
    return PlayResult(
        decisions=corpus.decisions,
        episodes=len(corpus),
        marked=sum(len(occurrences(episode.labels()[MARK] > 0)) for episode in corpus),
        states=list(map(str, person.states)),
        demo=str(tape.path) if tape.written else None,
        hours=tape.written / HOUR,
        teach=pasted("teach", game, **flags, demo=tape.path) if tape.written else None,
        carry_on=pasted("play", game, **flags, continue_=tape.path) if tape.written else None,
        warnings=warnings,
        out=str(folder),
    )


def _says_what_sound(setup: Setup) -> bool:
    """Whether the profile or the state settles it. A game can tell if its sound chip runs."""
    profile = load_profile(setup.game)
    state = optional_path(setup.state or profile.state)  # type: ignore[arg-type]
    return profile.sound is not None or bool(state and saved_with_sound(state) is not None)


def _folder_for(continued: list[Path], name: str) -> Path:
    folders = (path.parent for path in continued if recipe_path(path.parent, CORPUS).exists())
    return next(folders, None) or unused_folder("corpora", name)
