"""Why a teaching failed, in words that name the cause, with a film of a run that shows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gb_pixel_env.evaluation.failures import LOST, WRONG_FINISH
from gb_pixel_env.evaluation.plan import plan_at, plans_of
from gb_pixel_env.evaluation.progress import Progress
from gb_pixel_env.evaluation.replaying import film_run
from gb_pixel_env.evaluation.runs import Record, actions_of
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.evaluation.states import Cell
from gb_pixel_env.games.labels import POSITION
from gb_pixel_env.jobs.stages import Result

DIED, NEVER_MET, CRASHED = "died", "link never met", "crashed"
RANDOM, ACTIONS, TRIGGER, CHECK = "random play", "actions", "trigger", "check"
FILM = "failure.gif"
_LOOKED_AT, _HELD_UP = 8, 40  # failed runs; decisions at the end with no move


def cause(kind: str, detail: str, film: str | None = None) -> Result:
    """One entry of a result's ``causes``."""
    return {"kind": kind, "detail": detail, "film": film}


def explain(
    rollout: GradedRollout,
    records: Sequence[Record],
    who: str,
    spots: Mapping[int, Cell],
    folder: Path,
) -> Result:
    """The commonest cause at the link that fails most. Its film is named within ``folder``.

    Args:
        spots: For a link's index, the cell from which a demonstration met it.
    """
    failed = [run for run in records if not run["crossed"]]
    reached, count = Counter(len(run["links"]) for run in failed).most_common(1)[0]
    there = [run for run in failed if len(run["links"]) == reached][:_LOOKED_AT]
    findings = [_finding(rollout, run, spots.get(reached)) for run in there]
    kind = Counter(finding[0] for finding in findings).most_common(1)[0][0]
    record, (_, words) = next(
        pair for pair in zip(there, findings, strict=True) if pair[1][0] == kind
    )
    link = rollout.game.profile.links[: reached + 1][-1]  # a chapter's run may fail past its last
    detail = (
        f"In {count} of {len(records)} runs, the {who} got no further than the way to "
        f"{link.name!r} ({link.done}). With seed {record['seed']}, {words}"
    )
    return cause(kind, detail, film(rollout, record, folder))


def _finding(rollout: GradedRollout, record: Record, spot: Cell | None) -> tuple[str, str]:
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
    failures, places = _replay(rollout, record)
    if failures:
        return DIED, f"it died, was hurt or was put back {failures} time{'s' * (failures > 1)}."
    place = ", ".join(f"{name}={value}" for name, value in record["failure"]["place"].items())
    if spot is not None and (np.abs(places[:, :3] - spot[:3]) <= (0, 1, 1)).all(axis=1).any():
        return NEVER_MET, (
            "it came to the spot where the demonstration met that link, but the link was never "
            "met. So it may need something that was not found, such as an item or a talk. If "
            "memory shows it, add a link for it, or a label to the profile's 'pieces'."
        )
    if len(places) > _HELD_UP and (places[-_HELD_UP:] == places[-1]).all():
        return NEVER_MET, f"it stopped moving for good, at {place}. The film shows what held it."
    return NEVER_MET, (
        f"it moved about for {record['decisions']:,} decisions, lastly near {place}, "
        "and never met it."
    )


def _replay(rollout: GradedRollout, record: Record) -> tuple[int, np.ndarray]:
    """A run's failures after its last link, and its place on each row since."""
    game, plans = rollout.game, plans_of(rollout.game.profile)
    encoder = plan_at(plans, len(record["links"])).encoder(game.profile) if plans else None
    progress = Progress(game.profile, plans)
    names = game.profile.route.position if game.profile.route else POSITION
    began, failures, places = max(record["links"], default=0), 0, []
    for row, _ in enumerate(rollout.replay(record["seed"], actions_of(record))):
        if row >= began:
            labels = game.read_labels()
            failures += progress.see(labels, len(record["links"])).failed
            places.append(
                encoder.cell(labels) if encoder else [labels.get(name, 0) for name in names]
            )
    return failures, np.array(places)


def film(rollout: GradedRollout, record: Record, folder: Path) -> str | None:
    """Film a run, and return the file's name. None if its worker died and lost its buttons."""
    if not record["buttons"]:
        return None
    film_run(rollout, record["seed"], actions_of(record), folder / FILM)
    return FILM
