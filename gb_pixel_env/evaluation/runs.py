"""Playing many seeds, and keeping one record of each."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import (
    check_format,
    errors_naming,
    read_bytes,
    read_json,
    recipe_path,
    write_whole,
)
from gb_pixel_env.controls import DIGITS, Controls
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.failures import LOST, WRONG_FINISH, classify
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.worker import Lost

FORMAT = 1
KIND, RECORDS = "run", "runs.jsonl"
_LEAST = '{"seed": 0, "crossed": true}'
Record = dict[str, Any]


class RunRecorder:
    """Call it with a seed to play that seed and get its record."""

    def __init__(self, rollout: GradedRollout) -> None:
        self._rollout = rollout

    def __call__(self, seed: int) -> Record:
        rollout = self._rollout
        buttons: list[str] = []
        goals: list[str] = []
        labels, events, changes = [], [], []
        for decision, (_, info, button, _) in enumerate(rollout.play(seed)):
            labels.append(rollout.game.read_labels())
            events += [[decision, *event, labels[-1].get(AREA)] for event in info["goal_events"]]
            if goals[-1:] != [info["goal"]]:
                changes.append([decision, info["goal"]])
            goals.append(info["goal"])
            if button is not None:
                buttons.append(DIGITS[button])
        grader, failure = rollout.grader, None
        if grader and not info["is_success"]:
            ending = WRONG_FINISH if grader.false_finishes else LOST if grader.lost else None
            failure = classify(rollout.game.profile, labels, goals, ending=ending)
        return {
            "format": FORMAT,
            "seed": seed,
            "crossed": info.get("is_success", False),
            "decisions": len(buttons),
            "student_sha256": rollout.driver.sha256,
            "failure": failure,
            "links": grader.reached if grader else [],
            "last_labels": labels[-1],
            "buttons": "".join(buttons),
            "goals": changes,
            "goal_events": events,
            **rollout.game.controls.header(),
        }


def read_records(folder: Path) -> list[Record]:
    """A run folder's records. A last line that a crash cut short is left out.

    Another program's records need only ``seed`` and ``crossed``.
    """
    path, records = folder / RECORDS, []
    lines = read_bytes(path, "file of run records").splitlines(keepends=True)
    for number, line in enumerate(lines, 1):
        where = f"Line {number} of {path}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            if not line.endswith((b"\n", b"\r")) or not line.strip():
                continue
            record = None
        if isinstance(record, dict):
            check_format(record.get("format", 1), FORMAT, where)
        match record:
            case {"seed": int(), "crossed": True | False | 0 | 1}:
                records.append(record)
            case _:
                raise BadInput(f"{where} is not a record like {_LEAST}. Mend or delete it.")
    return records


def actions_of(record: Record) -> list[int]:
    """The actions that a record's policy chose."""
    digits, buttons = DIGITS[: len(Controls.stored_in(record).actions)], record.get("buttons")
    if not isinstance(buttons, str) or not set(buttons) <= set(digits):
        raise BadInput(
            f"The buttons of seed {record['seed']} are not all 0 to {digits[-1]}. Play it again."
        )
    return list(map(digits.index, buttons))


def shortest_win(records: Sequence[Record]) -> Record | None:
    """The first of the shortest runs that crossed."""
    wins = (record for record in records if record["crossed"])
    return min(wins, key=lambda record: len(record.get("buttons") or ""), default=None)


def read_settings(folder: Path) -> dict[str, Any]:
    """What the runs were played with; nothing, for another program's."""
    path = recipe_path(folder, KIND)
    return read_json(path, KIND, FORMAT) if path.exists() else {}


def play_runs(
    rollout: GradedRollout, folder: Path, seeds: Sequence[int], workers: Workers
) -> Generator[Record, None, None]:
    """Each seed's record, in order. Those already in ``folder`` are not played again."""
    path = folder / RECORDS
    kept = {record["seed"]: record for record in (read_records(folder) if path.exists() else ())}
    write_whole(path, "".join(map(_line, kept.values())).encode())
    wanted = [seed for seed in seeds if seed not in kept]
    played = in_order(RunRecorder(rollout), wanted, workers)
    with contextlib.closing(played), path.open("a", encoding="utf-8", newline="\n") as file:
        for seed in seeds:
            if seed not in kept:
                record = next(played)
                kept[seed] = _lost(seed, record, rollout) if isinstance(record, Lost) else record
                with errors_naming(path):
                    file.write(_line(kept[seed]))
                    file.flush()
            yield kept.pop(seed)


def _lost(seed: int, lost: Lost, rollout: GradedRollout) -> Record:
    """The record of a run whose worker hung or died, so that its buttons are not known."""
    failure: Record = {"class": lost.reason, "place": {}, "goal": None, "expected_goal": None}
    known = {"format": FORMAT, "seed": seed, "crossed": False, "decisions": 0, "failure": failure}
    unknown = {"links": [], "last_labels": {}, "buttons": "", "goals": [], "goal_events": []}
    controls = rollout.game.controls.header()
    return known | {"student_sha256": rollout.driver.sha256} | unknown | controls


def _line(record: Record) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"
