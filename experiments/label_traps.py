"""Traps in building a trigger, each broken and then fixed. Every count is from unseen episodes."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from study import Study, table

from gb_pixel_env.corpus import Corpus, Episode, RecordCorpus
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training import Scene
from gb_pixel_env.recognisers.training.pictures import blank
from gb_pixel_env.recognisers.training.probe import Probe
from gb_pixel_env.recognisers.training.scene import Roles

Row = list[object]
STACK, _, _ = SHAPE = 4, 36, 40
ENTRY = Scene(name="entry", positive="map=10", first=2)
ANNOUNCED = Scene(
    name="announced", positive="announcement=1", stack="newest", ignore=("battle>0,announcement=0",)
)


def counts(recogniser: Recogniser, scene: Scene, corpus: Corpus) -> list[str]:
    probe = Probe(recogniser, list(map(Roles(scene, corpus.label_names), corpus)), 1)
    fires, caught = probe.false_fires(recogniser.threshold), probe.caught(recogniser.threshold)
    return [f"{fires:,}/{len(probe.negatives):,}", f"{caught:,}/{len(probe.peaks):,}"]


def share(scene: Scene, corpus: Corpus, test: Any) -> str:
    """How many of the scene's positives pass ``test``, which marks an episode's rows."""
    rows = map(Roles(scene, corpus.label_names), corpus)
    marks = np.concatenate([test(marked.episode)[marked.positive] for marked in rows])
    return f"{marks.sum():,}/{len(marks):,}"


def held_out_accuracy(study: Study) -> list[Row]:
    """Trap 1: a place, learnt against its neighbours alone, against an event."""
    place = Scene(name="place", positive="map=10,battle=0,text=0", ignore=("map=10,busy=1",))
    neighbours = place.replace(ignore=(*place.ignore, "map<9", "map>11"))
    recogniser = study.train(neighbours)
    return [
        [
            "1. A place, tested against its neighbours",
            "",
            *counts(recogniser, neighbours, study.probe),
        ],
        ["1. The same, on all play", "", *counts(recogniser, place, study.probe)],
        [
            "1. Fixed: the entry, as an event",
            "",
            *counts(study.train(ENTRY, patch=True), ENTRY, study.probe),
        ],
    ]


class Cut(gym.Env[Any, Any]):
    """Shows a recorded episode again, as one episode for each stay on a map."""

    observation_space = gym.spaces.Box(0, 255, SHAPE, np.uint8)
    action_space = gym.spaces.Discrete(6)

    def __init__(self, episode: Episode) -> None:
        self.frames, self.maps = episode.frames()[STACK - 1 :], episode.labels()["map"]
        self.row = self.start = -1

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.start = self.row + 1
        observation, *_, info = self.step(0)
        return observation, info

    def step(self, action: int) -> Any:
        self.row += 1
        ages = np.maximum(np.arange(self.row - STACK + 1, self.row + 1), self.start)
        return self.frames[ages], 0.0, False, False, {"labels": {"map": self.maps[self.row]}}


def cut_at_doors(corpus: Corpus, folder: Path) -> Corpus:
    for episode in [] if (folder / "done").exists() else corpus:
        cut = Cut(episode)
        env = RecordCorpus(cut, folder)
        for at_door in np.diff(cut.maps, prepend=-1):
            env.reset(seed=cut.row + 1) if at_door else env.step(0)
        env.close()
    (folder / "done").touch()
    return Corpus(folder)


def the_probe_lies(study: Study) -> list[Row]:
    """Trap 2: corpora cut at every door hold no stack that spans one."""
    scene = ENTRY.replace(name="cut", skip=3)  # the rows that ENTRY takes from a whole episode
    recogniser = study.train(scene, corpus=cut_at_doors(study.corpus, study.folder / "cut-corpus"))
    cut = cut_at_doors(study.probe, study.folder / "cut-probe")
    return [
        ["2. Learnt and probed on episodes cut at doors", "", *counts(recogniser, scene, cut)],
        ["2. The same, on whole episodes", "", *counts(recogniser, ENTRY, study.probe)],
        [
            "2. Fixed: learnt on whole episodes",
            "",
            *counts(study.train(ENTRY), ENTRY, study.probe),
        ],
    ]


def the_last_room(study: Study) -> list[Row]:
    """Trap 3: asking only the newest frame lets the room before into the pile."""

    def dragged(episode: Episode) -> Any:
        return np.roll(episode.labels()["map"], STACK - 1) != 10

    newest = ENTRY.replace(name="newest", stack="newest", first=4)
    return [
        [
            title,
            f"{share(scene, study.corpus, dragged)} hold the gatehouse",
            *counts(study.train(scene), scene, study.probe),
        ]
        for title, scene in (
            ("3. The newest frame matches", newest),
            ("3. Fixed: all four match", ENTRY),
        )
    ]


def the_byte_is_not_the_picture(study: Study) -> list[Row]:
    """Trap 5: the battle byte, against the announcement."""

    def dark(episode: Episode) -> Any:
        return blank(episode.observations()[:, -1])

    byte = Scene(name="byte", positive="battle>0", stack="newest", first=2)
    return [
        [
            title,
            f"{share(scene, study.corpus, dark)} are blank",
            *counts(study.train(scene, patch=True), scene, study.probe),
        ]
        for title, scene in (
            ("5. The battle byte", byte),
            ("5. Fixed: the announcement", ANNOUNCED),
        )
    ]


def out_of_context(study: Study) -> list[Row]:
    """Trap 7: the shipped crop of the health bar, read everywhere and inside its gate."""
    bar = study.shipped("low-health")
    gated = Scene.of(bar, gate=study.shipped("battle"))
    return [
        [
            "7. The bar's crop, read everywhere",
            "",
            *counts(bar, gated.replace(gate=None), study.probe),
        ],
        ["7. Fixed: read inside the battle gate", "", *counts(bar, gated, study.probe)],
    ]


def main(options: argparse.Namespace) -> None:
    study = Study(options)
    traps = held_out_accuracy, the_probe_lies, the_last_room, the_byte_is_not_the_picture
    rows = [row for trap in (*traps, out_of_context) for row in trap(study)]
    table(["Trap", "Its positives", "False fires", "Occurrences caught"], rows)


if __name__ == "__main__":
    main(Study.arguments(__doc__).parse_args())
