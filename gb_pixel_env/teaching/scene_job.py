"""``trainscene``'s job: find the corpus's game, build the trigger, check it live and ship it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import PathLike, file_stem, make_folder
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.origin import origin
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import game_and_rom, load_profile
from gb_pixel_env.jobs.folders import unused_folder
from gb_pixel_env.recognisers import Phrase
from gb_pixel_env.recognisers.training import Scene, Verdict, probe_phrase, train_scene
from gb_pixel_env.recognisers.training.scene import Roles
from gb_pixel_env.recognisers.training.shipping import write_verdict
from gb_pixel_env.teaching.live import with_live_check


def game_of(corpus: Corpus, rom: PathLike | None) -> tuple[PathLike, PathLike | None, list[str]]:
    """The game and the ROM that a corpus was recorded on, and any warning."""
    found = origin(corpus, frozenset(catalogue.built_in()))
    game, rom = found.game or catalogue.name_of(found.rom_sha1), rom or found.rom
    if game is not None:
        return game, rom, []
    if found.rom_sha1 is None:
        game = catalogue.default_game()
        warning = f"The corpus does not say which game it is from, so it was taken to be {game}."
        return game, rom, [f"{warning} If it is not, give --game."]
    if rom:  # a ROM with no profile
        return rom, None, []
    raise BadInput(
        f"The corpus is from the ROM with the SHA-1 {found.rom_sha1}, and does not say where "
        "that game is now. Give its profile or taught folder with --game."
    )


def font_of(game: PathLike | None) -> str:
    """A built-in name, or the path of the game's font."""
    name = game_and_rom(game, None)[0]
    if catalogue.is_name(name):
        return str(name)
    if name and (path := Path(name, catalogue.FONT)).is_file():
        return str(path)
    if (font := (profile := load_profile(name)).file(catalogue.FONT)) is None:
        raise BadInput(
            f"There is no {catalogue.FONT} beside the profile of {profile.name}, so --phrase has "
            "no letters to look for. Give --font the one that gbpixel check learns."
        )
    return str(font)


@dataclass(frozen=True)
class SceneJob:
    """
    Attributes:
        extra: Corpus folders that are all trained on.
        phrase: Printed words to probe, with their font, instead of training.
        live: The play of the live check, and how many episodes of it.
    """

    scene: Scene
    corpus: Corpus
    probe: Corpus | None
    extra: Sequence[PathLike]
    phrase: tuple[str, str] | None
    live: tuple[Setup, int] | None
    seed: int
    workers: int
    on_stage: Callable[[str], None]

    def run(self, folder: Path, warnings: Sequence[str]) -> dict[str, Any]:
        """Write the results into ``folder``, and return the report."""
        scene, phrase = self.scene, self.phrase and Phrase(*self.phrase)
        corpora = [corpus for corpus in (self.corpus, self.probe) if corpus is not None]
        if phrase and scene.latch:
            raise BadInput("A phrase has no release to measure. End its latch on another phrase.")
        if self.live:
            Roles(scene, self.live[0].open().game.profile.labels)  # fail now, not after training
        make_folder(folder)

        def build(mistakes: list[Path]) -> Verdict:
            if phrase:
                return probe_phrase(scene, phrase, *corpora, workers=self.workers)
            extra = Corpus(*self.extra, *mistakes) if self.extra or mistakes else None
            return train_scene(
                scene,
                self.corpus,
                self.probe,
                extra=extra,
                seed=self.seed,
                workers=self.workers,
                on_stage=self.on_stage,
            )

        if self.live:
            verdict = with_live_check(
                build,
                self.live[0],
                first_seed=max(
                    self.seed, 1 + max(episode.seed or 0 for each in corpora for episode in each)
                ),
                episodes=self.live[1],
                mistakes=unused_folder(str(folder), f"{file_stem(scene.name)}-live"),
                workers=self.workers,
                on_stage=self.on_stage,
            )
        else:
            verdict = build([])
        verdict.warnings += warnings
        return write_verdict(verdict, folder, font=self.phrase[1] if self.phrase else None)
