"""The explorer: it goes back to rarely seen cells through saved states, and roams from there.

It starts with whatever labels the profile has. Every so often it looks for the others in all its
trips so far, and sorts those trips into cells again.
"""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path

import numpy as np

from gb_pixel_env.common.files import sha256_of
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.discovery.archive import Archive
from gb_pixel_env.discovery.findings import Findings
from gb_pixel_env.discovery.flags import find_flags
from gb_pixel_env.discovery.input_prober import InputProber
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.memory import GivenLabel
from gb_pixel_env.discovery.steering import MOMENTS, find_steering
from gb_pixel_env.discovery.surroundings import with_failure
from gb_pixel_env.discovery.trip_player import TRIP, PlayedTrip, TripPlan, TripPlayer
from gb_pixel_env.discovery.trips import ReturnPath, Trip, TripLog, decompressed, way_to
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.rollout.collecting import note_lost

MOST_DECISIONS = 300_000  # for one archive, which then takes about 1 GB
_AT_ONCE = 4  # trips planned before the last one's findings are in, however many workers there are
_COLD_BOOTS, _WANDERING = 0.02, 0.15  # shares of the trips
_LEAST_ROUND, _ROUND, _EXPERIMENTS_ROUND = 4, 1.12, 4  # trips, and how their number grows


class Explorer:
    """Plans trips as Go-Explore does. They depend on the seed alone, and not on the workers.

    Attributes:
        findings: The labels so far.
        decisions: All that it has played, the ways back to cells included.
    """

    def __init__(self, game: GBPixelEnv, seed: int) -> None:
        self._game, self._seed = game, seed
        self.findings = Findings(
            LabelSet.given(game.profile), set(game.profile.labels), colour=game.rom.colour
        )
        self._rng = np.random.default_rng([seed, 6])
        self.archive = Archive(self.findings.label_set, game.controls)
        self.trips: list[Trip] = []
        self.decisions = self._labelled_at = self._tested_at = 0
        self._unnoted: list[PlayedTrip | Lost] = []

    def travel(
        self, workers: Workers, *, record: bool = False, earlier: Iterable[PlayedTrip | Lost] = ()
    ) -> Generator[PlayedTrip | Lost, None, None]:
        """Yield trips without end, after the ``earlier`` ones from before it was stopped."""
        returned: deque[PlayedTrip | Lost] = deque()

        def plans() -> Iterator[TripPlan]:
            for number in itertools.count():
                if number >= _AT_ONCE:
                    self._note(returned.popleft())
                yield self._plan(self._seed + number)

        coming = plans()
        stored = (result for result, _ in zip(earlier, coming, strict=False))
        job = TripPlayer(self._game, record=record)
        try:
            with contextlib.closing(in_order(job, coming, workers, ahead=_AT_ONCE)) as work:
                for result in itertools.chain(stored, work):
                    returned.append(result)
                    self.decisions += TRIP if isinstance(result, Lost) else result.trip.decisions
                    yield result
        finally:
            self._unnoted = list(returned)

    def finish(self) -> None:
        """Once travelling has stopped, take in the last trips and look for every label again."""
        self.trips += [result.trip for result in self._unnoted if not isinstance(result, Lost)]
        self._unnoted = []
        if self.trips:
            self._relabel(experiment=True)

    def sort_trips(self, label_set: LabelSet) -> None:
        """Make a new archive of all the trips, with the cells that those labels give."""
        self.archive = Archive(label_set, self._game.controls)
        for trip in self.trips:
            self.archive.note(trip)

    def _plan(self, seed: int) -> TripPlan:
        archive, decisions = self.archive, min(TRIP, self._game.budget)
        chosen = None if self._rng.random() < _COLD_BOOTS else archive.choose(self._rng)
        if chosen is None:
            return TripPlan(seed, ReturnPath(None, seed), archive.label_set, None, decisions)
        stepwise = archive.stepwise and self._rng.random() > _WANDERING
        way = way_to(self.trips, chosen[0].node)
        return TripPlan(seed, way, archive.label_set, chosen[1] if stepwise else None, decisions)

    def _note(self, result: PlayedTrip | Lost) -> None:
        if isinstance(result, Lost):
            return
        self.trips.append(result.trip)
        count = len(self.trips)
        if count >= max(self._labelled_at + _LEAST_ROUND, self._labelled_at * _ROUND):
            self._relabel(experiment=count >= self._tested_at * _EXPERIMENTS_ROUND)
        else:
            self.archive.note(result.trip)

    def _relabel(self, *, experiment: bool) -> None:
        log, findings = TripLog(self.trips), self.findings
        self._labelled_at = len(self.trips)
        if experiment:
            self._tested_at = len(self.trips)
            findings = self._experiment(findings, log)
        findings = findings.with_places(log, self._game.controls, np.ones(len(log), bool))
        if (label_set := findings.label_set).placed:
            findings = findings.with_flags(find_flags(label_set.motion(log), label_set.scenes(log)))
        self.findings = findings
        self.sort_trips(findings.label_set)

    def _experiment(self, findings: Findings, log: TripLog) -> Findings:
        """Find what is steered, at saved moments from which play went on, and how it fails."""
        saved = [(trip, row) for trip in self.trips for row in trip.starts]
        stirring = [(trip, row) for trip, row in saved if trip.stirs[row : row + MOMENTS].any()]
        chosen = stirring[:: max(len(stirring) // MOMENTS, 1)][:MOMENTS]
        with contextlib.closing(copy.deepcopy(self._game)) as game:
            label_set = findings.label_set
            if chosen and not (
                isinstance(label_set.x, GivenLabel) or isinstance(label_set.y, GivenLabel)
            ):
                states = [decompressed(trip.starts[row]).machine for trip, row in chosen]
                prober = InputProber(game.emulator, colour=game.rom.colour)
                with contextlib.suppress(EmulatorHung):
                    steering = find_steering(prober, states, ["a", "b"], log)
                    if bool(steering.x) + bool(steering.y) >= bool(label_set.x) + bool(label_set.y):
                        findings = findings.with_steering(steering)
            player = TripPlayer(game)

            def play(plan: TripPlan) -> Trip | None:
                with contextlib.suppress(EmulatorHung):
                    return player(plan).trip
                return None

            return with_failure(findings, log, (), None, lambda plans: list(map(play, plans)))


def collect(
    game: GBPixelEnv,
    folder: Path,
    *,
    decisions: int,
    seed: int,
    workers: Workers,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Corpus:
    """Add trips to a corpus until it holds ``decisions``. Each is an episode, so none has a jump.

    A corpus stores no states, so to resume, it first makes the folder's trips again.
    """
    kept = Corpus.so_far(folder)
    if kept.decisions >= decisions:
        return kept
    recorded, done, number = {episode.sha256 for episode in kept}, 0, seed
    while done < decisions:
        explorer = Explorer(game, number)
        with contextlib.closing(explorer.travel(workers, record=True)) as results:
            while done < decisions and explorer.decisions < MOST_DECISIONS:
                if isinstance(result := next(results), Lost):
                    note_lost(folder, number, result)
                elif result.episode is not None:
                    if sha256_of(result.episode) not in recorded:
                        add_episode(folder, result.episode)
                    done += result.trip.decisions
                    on_progress(done)
                number += 1
    return Corpus(folder)
