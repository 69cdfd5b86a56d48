"""Finding what on the screen announces a moment of play: strips, or else a trained network.

A trigger is refused if it fires once while it is armed and not yet due, or misses one occurrence.
"""

from __future__ import annotations

import contextlib
import copy
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import file_stem, write_whole
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.labels import AREA, FREE
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import STACK
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.strips import STRIPS
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.recognisers.training.shipping import write_verdict
from gb_pixel_env.recognisers.training.splits import TooRare
from gb_pixel_env.recognisers.training.strip_search import StripMatch, StripSearch
from gb_pixel_env.recognisers.training.verdict import Verdict, probe_phrase, train_scene
from gb_pixel_env.reports.montage import png
from gb_pixel_env.teaching.teachers.tabular_policy import TO_NOTICE
from gb_pixel_env.teaching.teachers.transition_model import STAGE
from gb_pixel_env.teaching.triggers import figures_of

_ROLE = "teacher_role"
_UNARMED, _EARLY, _DUE, _AFTER = range(4)
_PROBED = 3  # every third episode is kept for the verdict


class Moment(NamedTuple):
    """The beginning of a stage, and the name of the goal that would begin there.

    Attributes:
        lasts: Whether what can then be seen by just standing there may announce it. That is so
            beyond a door, but is no proof that a talk took place.
    """

    name: str
    stage: int
    lasts: bool

    @classmethod
    def after(cls, links: Sequence[Link], stage: int) -> Moment:
        link = links[stage - 1]
        return cls(file_stem(f"after-{link.name}"), stage, link.done.labels == [AREA])


class TriggerFinder:
    """Finds triggers, and writes each one's files to ``folder``. Episodes must note their stages.

    Args:
        runs: Play that passes through the moments. An episode may begin or end on the way.
        others: More play on which a trigger is armed, such as deaths. It may be cut off anywhere.
        ahead: Whether a trigger may fire as soon as the player is last free before its moment.
    """

    def __init__(
        self, runs: Corpus, others: Corpus, folder: Path, seed: int, workers: int, *, ahead: bool
    ) -> None:
        self._corpus, self._runs, self._ahead = copy.copy(runs), len(runs), ahead
        self._corpus.episodes = [*runs, *others]
        self._folder, self._seed, self._workers = folder, seed, workers
        self._labels = [episode.labels() for episode in self._corpus]
        self._learnt = [i for i in range(len(self._corpus)) if i % _PROBED]

    @functools.cached_property
    def _search(self) -> StripSearch:
        return StripSearch(self._corpus.episodes[i].frames()[STACK - 1 :] for i in self._learnt)

    def find(self, armed: int, moments: Sequence[Moment]) -> Result | None:
        """The best trigger for any one of those moments, given that it is armed from that stage.

        Returns its ``name``, ``stage``, ``picture`` and figures, or None if all are refused.
        """
        for moment, verdict in self._verdicts(armed, moments):
            if verdict.ships:
                report = write_verdict(verdict, self._folder, portable=True)
                named = {"name": moment.name, "stage": moment.stage}
                return named | {"picture": self._picture(verdict)} | figures_of(report)
        return None

    def _verdicts(self, armed: int, moments: Sequence[Moment]) -> Iterator[tuple[Moment, Verdict]]:
        """Strips come first, since they cost nothing, and the surest first. Then a network."""
        strips = [(at, found) for at in moments if (found := self._strips(armed, at))]
        for at, found in sorted(strips, key=lambda pair: (len(pair[1].strips), -pair[1].rows)):
            if found.share == 1:
                with contextlib.suppress(TooRare):
                    yield at, self._probe(armed, at, found)
        for at in moments[-1:]:
            with contextlib.suppress(TooRare):
                scene = _scene(at).replace(drop_blank=True, allow=["previous-room"])
                marked = self._marked(armed, at.stage, range(len(self._corpus)))
                yield at, train_scene(scene, marked, seed=self._seed, workers=self._workers)

    def _roles(self, episode: int, armed: int, cut: int) -> NDArray[Any]:
        """Each row's role for the trigger of stage ``cut``, which is due until soon after that."""
        stages = self._labels[episode][STAGE]
        free = np.flatnonzero(self._labels[episode].get(FREE, np.ones(len(stages))))
        roles = np.where(stages < armed, _UNARMED, np.where(stages < cut, _EARLY, _AFTER))
        link, ending = int(np.searchsorted(stages, cut)), self._corpus.episodes[episode].ending
        is_cut_off = ending and ending.truncated and np.count_nonzero(free >= link) < TO_NOTICE
        is_a_run = episode < self._runs and link > 0 and not is_cut_off
        begin = max(free[free < link], default=-1) + 1 if self._ahead else link
        if link < len(stages) or not is_a_run:
            end = max(free[free >= link][:TO_NOTICE], default=len(stages)) + 1
            roles[begin:end] = _DUE if is_a_run else _AFTER
        # The goal before may have come on as early as it was due.
        armed_at = np.searchsorted(stages, armed)
        if self._ahead and armed_at < len(stages) and len(before := free[free < armed_at]):
            roles[before[-1] + 1 :][roles[before[-1] + 1 :] == _UNARMED] = _EARLY
        return roles

    def _strips(self, armed: int, moment: Moment) -> StripMatch | None:
        windows, never, elsewhere = [], [], []
        for episode, numbers in zip(self._learnt, self._search.numbers, strict=True):
            roles, labels = self._roles(episode, armed, moment.stage), self._labels[episode]
            windows += [numbers[roles == _DUE]] * (_DUE in roles)
            never.append(numbers[roles == _EARLY])
            held_up = labels.get(FREE, np.ones(len(roles))) == 0
            other_talks = held_up & (np.abs(labels[STAGE] - moment.stage + 0.5) > 1)
            elsewhere.append(numbers[other_talks | (~held_up & (not moment.lasts))])
        if not windows:
            return None
        others = (np.unique(np.concatenate(frames)) for frames in (never, elsewhere))
        return self._search.find(windows, *others)

    def _marked(self, armed: int, cut: int, episodes: Sequence[int]) -> Corpus:
        marked = copy.copy(self._corpus)
        marked.episodes = [
            marked.episodes[i].with_labels({_ROLE: self._roles(i, armed, cut)}) for i in episodes
        ]
        return marked

    def _probe(self, armed: int, moment: Moment, found: StripMatch) -> Verdict:
        header = {"name": moment.name, "crop": str(found.crop)}
        recogniser = Recogniser(Weights.create("recogniser", header, {STRIPS: found.strips}))
        unseen = self._marked(armed, moment.stage, range(0, len(self._corpus), _PROBED))
        return probe_phrase(_scene(moment), recogniser, unseen, workers=self._workers)

    def _picture(self, verdict: Verdict) -> str:
        """Draw a frame on which the trigger fires, dimmed outside its crop."""
        assert verdict.probe is not None
        frame, crop = verdict.probe.weakest(len(self._corpus))[-1][1][-1], verdict.scene.crop
        shown, name = frame // 3 + 40, f"{verdict.scene.name}.fires.png"
        crop(shown)[:] = crop(frame)
        write_whole(self._folder / name, png(shown, zoom=4))
        return name


def _scene(moment: Moment) -> Scene:
    return Scene(
        name=moment.name,
        positive=f"{_ROLE}={_DUE}",
        ignore=[f"{_ROLE}={role}" for role in (_UNARMED, _AFTER)],
        stack="newest",
    )
