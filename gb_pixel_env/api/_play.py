"""The ``play`` command."""

from __future__ import annotations

import os
import shlex

from gb_pixel_env.api._arguments import Paths, first_seed, listed, open_game, optional_path
from gb_pixel_env.api.results import PlayResult
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.corpus.origin import KIND as CORPUS
from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.demos.keyboard import MARK, KeyboardPlay, rules_to_watch
from gb_pixel_env.demos.real_time import RealTimePlay
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.replaying import keep_state
from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.script import HOUR, MOST_HOURS
from gb_pixel_env.jobs.folders import claim_folder, unfinished, unused_folder
from gb_pixel_env.teaching.drivers import NamedDriver


def play(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    watch: Paths = (),
    real_time: bool = False,
    speed: int = 1,
    seed: int = 0,
    out: PathLike | None = None,
) -> PlayResult:
    """Open a window to play by keyboard, watch the triggers' scores, mark scenes and record.

    It writes ``play.demo``, which ``teach`` takes. An earlier one is kept under another name.

    Args:
        goals: A goal file to watch, or ``"none"``. By default, the game's own.
        real_time: Play as on a console, in colour and with held keys. It records no corpus.
        watch: More recognisers' files, to show their scores.
        speed: A multiple of the console's speed, or 0 for no limit.
        out: By default, a new folder in ``corpora/``. One of earlier play is added to, unless
            another window is recording there.
    """
    setup = Setup.of_command(
        game, NamedDriver("random"), own_goals=True, rom=rom, state=state, goals=goals
    )
    seed, speed = first_seed(seed), whole_number("speed", speed, least=0)
    if real_time and (watch or goals):
        raise BadInput("--real-time shows no triggers. Leave it out, or --watch and --goals.")
    with open_game(game, rom, state, emulator, sticky=0, jitter=not real_time) as opened:
        rules = rules_to_watch(setup.goals, listed(watch))
        folder = optional_path(out) or unused_folder("corpora", opened.profile.name)
        earlier = [old.seed + 1 for old in Corpus.so_far(folder) if old.seed is not None]
        tape = DemoRecorder(opened, folder / catalogue.DEMO)
        person = (
            RealTimePlay(tape, speed)
            if real_time
            else KeyboardPlay(opened, rules, tape, seed=max([seed, *earlier]), speed=speed)
        )
        with person.open():
            recipe = {"driver": KeyboardPlay.name, "rom_sha1": opened.rom.sha1}
            claim_folder(folder, CORPUS, recipe, EPISODES, notes={"paths": setup.paths()})
            with unfinished(folder):
                keep_state(opened, folder)
                person.play()
    corpus = Corpus.so_far(folder)
    warnings = [f"The {tape.path.name} that was there before is now {path}." for path in tape.kept]
    if tape.filled:
        warnings.append(
            f"The recording stopped after {MOST_HOURS} hours, the most that a demonstration may "
            "last. To record what comes later, play from a state."
        )
    flags = {"--rom": rom, "--state": state, "--emulator": emulator, "--demo": tape.path}
    return PlayResult(
        decisions=corpus.decisions,
        episodes=len(corpus),
        marked=sum(len(occurrences(episode.labels()[MARK] > 0)) for episode in corpus),
        states=list(map(str, person.states)),
        demo=str(tape.path) if tape.written else None,
        hours=tape.written / HOUR,
        teach=_teach_command(game, flags) if tape.written else None,
        warnings=warnings,
        out=str(folder),
    )


def _teach_command(game: PathLike | None, flags: dict[str, PathLike | None]) -> str:
    def word(given: PathLike) -> str:
        text = os.fspath(given)
        return f"./{text}" if text.startswith("-") else text

    words = [part for flag, value in flags.items() if value for part in (flag, word(value))]
    return shlex.join(["gbpixel", "teach", *([word(game)] if game else []), *words])
