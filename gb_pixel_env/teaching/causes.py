"""Why a teaching failed, in words that name the cause, with a film of a run that shows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.crossings import POSITION, are_near, cells_of, crossings
from gb_pixel_env.discovery.label_set import LIVES
from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.evaluation.failures import LOST, WRONG_FINISH
from gb_pixel_env.evaluation.replaying import film_run
from gb_pixel_env.evaluation.runs import Record, actions_of
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.observation import pixels_of

DIED, NEVER_MET, CRASHED = "died", "link never met", "crashed"
RANDOM, ACTIONS, TRIGGER, CHECK = "random play", "actions", "trigger", "check"
FILM = "failure.gif"
_LOOKED_AT, _HELD_UP = 8, 40  # failed runs; decisions at the end with no move
_PUT_BACK = 2  # cells from where it began


def cause(kind: str, detail: str, film: str | None = None) -> Result:
    """One entry of a result's ``causes``."""
    return {"kind": kind, "detail": detail, "film": film}


@dataclass(frozen=True)
class Explainer:
    """Replays failed runs, to find out why they failed.

    Attributes:
        size: A cell's, in the position's units.
        spots: For a link's index, the cell from which the demonstration met it.
    """

    size: tuple[int, int] = (1, 1)
    spots: Mapping[int, Values] = field(default_factory=dict)

    def explain(
        self, rollout: GradedRollout, records: Sequence[Record], who: str, folder: Path
    ) -> Result:
        """The commonest cause at the link that fails most. Its film is named within ``folder``."""
        failed = [run for run in records if not run["crossed"]]
        reached, count = Counter(len(run["links"]) for run in failed).most_common(1)[0]
        there = [run for run in failed if len(run["links"]) == reached][:_LOOKED_AT]
        findings = [self._finding(rollout, run) for run in there]
        kind = Counter(finding[0] for finding in findings).most_common(1)[0][0]
        record, (_, words) = next(
            pair for pair in zip(there, findings, strict=True) if pair[1][0] == kind
        )
        link = rollout.game.profile.links[reached]
        detail = (
            f"In {count} of {len(records)} runs, the {who} got no further than the way to "
            f"{link.name!r} ({link.done}). With seed {record['seed']}, {words}"
        )
        return cause(kind, detail, film(rollout, record, folder))

    def _finding(self, rollout: GradedRollout, record: Record) -> tuple[str, str]:
        profile, ending = rollout.game.profile, record["failure"]["class"]
        if not record["buttons"]:
            return CRASHED, f"the emulator stopped ({ending}). Try --emulator gambatte."
        if ending == WRONG_FINISH:
            return WRONG_FINISH, (
                "that link held, but the game did not come to rest as the demonstration did, on "
                "the screen or in memory. If it is the right place all the same, add to the "
                'profile: disabled = ["finish"]'
            )
        if ending == LOST:
            return LOST, (
                f"the run ended as lost ({profile.lost}) after {record['decisions']:,} decisions. "
                "If the film shows no game over, correct the profile's 'lost', or add: "
                'disabled = ["lost"]'
            )
        labels, cells, thumbnails = self._replay(rollout, record)
        began = record["links"][-1] if record["links"] else 0
        if deaths := self._deaths(labels, cells, thumbnails, began):
            return DIED, (
                f"it died: it was put back {deaths} time{'s' * (deaths > 1)} to where the stretch "
                "or the game begins."
            )
        place = ", ".join(f"{name}={value}" for name, value in record["failure"]["place"].items())
        spot = self.spots.get(len(record["links"]))
        if spot is not None and are_near(cells[began:], spot).any():
            return NEVER_MET, (
                "it came to the spot where the demonstration met that link, but the link was never "
                "met. So it needs more than being there, such as an item, a talk or a solved "
                "puzzle, and the teacher knows only places. If memory shows it, add a link for it."
            )
        if len(cells) > _HELD_UP and (cells[-_HELD_UP:] == cells[-1]).all():
            return (
                NEVER_MET,
                f"it stopped moving for good, at {place}. The film shows what held it.",
            )
        return NEVER_MET, (
            f"it moved about for {record['decisions']:,} decisions, lastly near {place}, "
            "and never met it."
        )

    def _replay(
        self, rollout: GradedRollout, record: Record
    ) -> tuple[dict[str, Values], Values, np.ndarray]:
        game, rows, small = rollout.game, [], []
        for moment in rollout.replay(record["seed"], actions_of(record)):
            rows.append(game.read_labels())
            small.append(pictures.thumbnail(pixels_of(moment.observation)[-1]))
        labels = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        names = game.profile.route.position if game.profile.route else POSITION
        return labels, cells_of(labels, self.size, names), np.stack(small)

    def _deaths(
        self, labels: Mapping[str, Values], cells: Values, thumbnails: np.ndarray, began: int
    ) -> int:
        if LIVES in labels and (lives := int((np.diff(labels[LIVES][began:]) == -1).sum())):
            return lives
        found = crossings(cells, thumbnails)

        def settled(row: int) -> int:
            """A link, or the run's first decision, may come before the position does."""
            return next(
                (
                    crossing.after
                    for crossing in found
                    if crossing.before - 1 <= row < crossing.after
                ),
                row,
            )

        entry, first = settled(began), settled(0)

        def is_death(before: Values, after: Values) -> bool:
            again = are_near(after, cells[entry], _PUT_BACK) and before[0] == after[0]
            restarts = began and are_near(after, cells[first], _PUT_BACK)
            return bool(again or restarts) and not are_near(before, after, _PUT_BACK)

        return sum(is_death(cells[a], cells[b]) for a, b in found if a >= entry)


def film(rollout: GradedRollout, record: Record, folder: Path) -> str | None:
    """Film a run, and return the file's name. None if its worker died and lost its buttons."""
    if not record["buttons"]:
        return None
    film_run(rollout, record["seed"], actions_of(record), folder / FILM)
    return FILM
