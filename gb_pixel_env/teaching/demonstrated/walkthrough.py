"""The demonstrations, seen through the finished profile: all that the teacher starts from."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import pack_arrays, read_bytes, unpack_arrays, write_whole
from gb_pixel_env.controls import NONE
from gb_pixel_env.corpus.select import rows_in_order
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.memory import Mask
from gb_pixel_env.discovery.motion import LEAP
from gb_pixel_env.discovery.trips import compressed, decompressed
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.plan import Plan
from gb_pixel_env.evaluation.states import Cell, StateEncoder
from gb_pixel_env.games.catalogue import TEACHER
from gb_pixel_env.games.labels import FREE, SCORE
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import ROUTE, Link
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Pixels
from gb_pixel_env.starts import Starter, take_start
from gb_pixel_env.teaching.demonstrated.passages import Passage
from gb_pixel_env.teaching.demonstrated.verifying import is_found
from gb_pixel_env.teaching.teachers.reflexes import copy_of, reflexes_of
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE, steps_in

_KIND, _SEEN = "reflex stages", "seen.npz"
_LINGER, _LOOKS = Press(None, 0, 40), 4  # so that a fade has ended in one of the pictures


@dataclass(frozen=True)
class Walkthrough:
    """The demonstrations as the teacher starts from them.

    Attributes:
        trips: One for each demonstration.
        plan: It has the reflexes, and as yet no advice.
        seen: A line for each stage at which the picture behind a reflex showed, with its index.
    """

    SAVES: ClassVar = 100
    trips: list[Passage]
    plan: Plan
    seen: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        demos: Sequence[tuple[DemoReplay, Mask, Mask]],
        links: Sequence[Link],
        size: tuple[int, int],
    ) -> Walkthrough:
        """From each demonstration, with its settled rows and those that lie on the way.

        The first must meet all the links.
        """
        for demo, settled, on_the_way in demos:
            passed = _stage_at_start(demo, demos[0][0], links)
            _mark(demo, links[passed:], settled, on_the_way, size)
            demo.trip.labels[STAGE] += passed
        first, profile, pace = demos[0][0], demos[0][0].game.profile, 0.0
        if profile.source.aim == ROUTE:
            marked = [(demo, demo.trip.labels[FREE] > 0) for demo, *_ in demos]
            reflexes, origins = reflexes_of(marked)
        else:
            reflexes = copy_of([demo for demo, *_ in demos])
            origins = [frame.tobytes() for frame in reflexes.frames]
        if profile.source.aim != ROUTE and SCORE in profile.labels:
            end = int(np.searchsorted(first.trip.labels[STAGE], len(links)))
            pace = float((np.diff(first.trip.labels[SCORE][: end + 1]) > 0).mean())
        width, actions = len(profile.source.pieces) + 4, len(profile.controls.actions)
        cells, states, advice, moves = (
            np.zeros(shape, np.int64)
            for shape in ((0, width), (0, 3), (len(links), 0), (actions, width))
        )
        tables = cells, states, advice, advice.astype(np.float32), moves
        plan = Plan(profile.controls, size, *tables, reflexes.frames, reflexes.actions, pace)
        stages = defaultdict[bytes, set[int]](set)
        for demo, *_ in demos:
            for stage, frame in zip(demo.trip.labels[STAGE].tolist(), demo.frames, strict=True):
                stages[frame.tobytes()].add(stage)
        seen = [(stage, i) for i, picture in enumerate(origins) for stage in stages[picture]]
        trips = [_passage(demo, len(links) * (demo is first)) for demo, *_ in demos]
        return cls(trips, plan, np.array(sorted(seen), np.int64).reshape(-1, 2))

    def part(self, stages: range) -> Walkthrough:
        """The way through those stages alone, which are then numbered from 0."""
        stage, index = self.seen.T  # the next stage's too, since a chapter runs on into it
        shown = np.unique(index[(stage >= stages.start) & (stage <= stages.stop)])
        plan = replace(
            self.plan,
            frames=self.plan.frames[shown],
            actions=self.plan.actions[shown],
            advice=self.plan.advice[: len(stages)],
            distances=self.plan.distances[: len(stages)],
        )
        trips = [trip.part(stages) for trip in self.trips if trip.shows(stages)]
        return Walkthrough(trips, plan, self.seen[:0])

    def starts(self, links: Sequence[Link], goals: Mapping[str, int]) -> list[tuple[int, Starter]]:
        """Each start on the way to those links, with its stage.

        Args:
            goals: The stage at which each goal's latch comes on.
        """
        found: list[tuple[int, Starter]] = []
        for trip in self.trips:
            for row, start in trip.starts.items():
                if (stage := int(trip.labels[STAGE][row])) < len(links):
                    held = [name for name, cut in goals.items() if cut <= stage]
                    notes = {
                        "links": [link.name for link in links[:stage]],
                        "goals": [{"outline": [name], "state": [True]} for name in held],
                    }
                    noted = replace(start, progress=start.progress | notes)
                    found.append((stage, functools.partial(decompressed, noted)))
        return found

    def with_action(self, name: str) -> Walkthrough:
        """A copy for controls that have one more action, at their end."""
        controls = self.plan.controls.replace(actions=[*self.plan.controls.actions, name])
        moves = np.pad(self.plan.moves, [(0, 1), (0, 0)])
        return replace(self, plan=replace(self.plan, controls=controls, moves=moves))

    def spots(self, profile: Profile) -> dict[int, Cell]:
        """For each found link, the cell on which the first demonstration was last free."""
        labels, encoder = self.trips[0].labels, self.plan.encoder(profile)
        rows = np.flatnonzero(labels[FREE])
        last = dict(zip(labels[STAGE][rows].tolist(), rows.tolist(), strict=True))
        return {
            stage: encoder.cell({name: int(values[last[stage]]) for name, values in labels.items()})
            for stage, link in enumerate(profile.links)
            if stage in last and is_found(link.content())
        }

    def save(self, folder: Path) -> None:
        for number, trip in enumerate(self.trips):
            trip.save(folder / f"demo-{number}")
        write_whole(folder / TEACHER, self.plan.pack())
        write_whole(folder / _SEEN, pack_arrays(_KIND, 1, {}, {"seen": self.seen}))

    @classmethod
    def load(cls, folder: Path) -> Walkthrough:
        trips = list(map(Passage.load, sorted(folder.glob("demo-*/"))))
        _, arrays = unpack_arrays(read_bytes(path := folder / _SEEN, _KIND), path, _KIND, 1)
        return cls(trips, Plan.load(folder / TEACHER), arrays["seen"])


def _passage(demo: DemoReplay, links: int) -> Passage:
    """A marked demonstration, with a start at each of so many links but the last."""
    labels, entries = demo.trip.labels, {}
    rows = np.searchsorted(labels[STAGE], range(1, links)).tolist()
    for row in rows:
        demo.go_to(row)
        entries[row] = compressed(take_start(demo.game))
    return Passage(labels, demo.trip.starts, entries, demo.first)


def rows_met(demo: DemoReplay, links: Sequence[Link], on_the_way: Mask) -> list[int]:
    """The row on which each link is met, in order, as far as the first that never is."""
    rows = np.flatnonzero(on_the_way)
    labels = {name: values[rows] for name, values in demo.trip.labels.items()}
    return list(rows[rows_in_order((link.done for link in links), labels)].tolist())


def _stage_at_start(demo: DemoReplay, first: DemoReplay, links: Sequence[Link]) -> int:
    """For play from a state on the way, how many links lie behind it.

    Of the stages at which the first demonstration had the same scene and story, it is the one
    from which that play meets the most links.
    """
    if (state := demo.game.from_state) == first.game.from_state:
        return 0
    encoder, everywhere = StateEncoder(first.game.profile, (1, 1)), np.ones(len(demo.trip), bool)
    here, shown = encoder.scene_and_story(demo.trip.labels, 0), first.trip.labels
    rows = (row for row in range(len(first.trip)) if encoder.scene_and_story(shown, row) == here)
    if not (stages := sorted({int(shown[STAGE][row]) for row in rows} - {len(links)})):
        raise BadInput(
            f"The state {state} is in no scene that the demonstration passes, at that point of "
            "its story. Play the hard part from a state that was saved on the way."
        )
    return max(stages, key=lambda stage: len(rows_met(demo, links[stage:], everywhere)))


def _mark(
    demo: DemoReplay, links: Sequence[Link], settled: Mask, on_the_way: Mask, size: tuple[int, int]
) -> None:
    """Add what a teacher would have noted on each row."""
    trip, controls = demo.trip, demo.game.controls
    stages = np.searchsorted(rows_met(demo, links, on_the_way), np.arange(len(trip)), "right")
    trip.starts = {row: start for row, start in trip.starts.items() if on_the_way[row]}
    got, waited = [-1], False
    for row, usual in enumerate(trip.actions.tolist()):
        pressed = controls.nearest(begun[-1]) if (begun := demo.begun(row)) else usual
        idle = not any(press.button for press in demo.windows[row])
        # After a press, the game may take a row to answer.
        late = idle and (NONE not in controls.actions or not waited)
        got.append(got[-1] if pressed is None or late else pressed)
        waited = idle
    trip.labels |= {STAGE: stages, GOT: np.array(got)}
    doors, cells = steps_in(trip.labels, size)  # a scroll can pass for a cut, but a step is a step
    steps = np.append(~doors & (cells > 0) & (cells <= LEAP), False)
    trip.labels[FREE] = np.where(steps, trip.labels.get(FREE, 1), settled)


def link_pictures(demo: DemoReplay, links: Sequence[Link]) -> list[tuple[str, Pixels]]:
    """Each link's name and screen, from a demonstration that a walkthrough has marked."""
    stages, pictures = demo.trip.labels[STAGE], []
    for number, link in enumerate(links, 1):
        demo.go_to(int(np.searchsorted(stages, number)))
        looks = [demo.game.emulator.rgb()]
        if demo.game.profile.source.aim == ROUTE:
            looks = [
                (demo.game.perform([_LINGER]), demo.game.emulator.rgb())[1] for _ in range(_LOOKS)
            ]
        pictures.append((link.name, max(looks, key=lambda look: np.ptp(look.mean(axis=2)))))
    return pictures
