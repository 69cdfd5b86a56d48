"""Playing many seeds, and keeping one record of each."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.playing import Player
from gb_pixel_env.files import check_format, write_whole
from gb_pixel_env.workers import Workers, in_order

FORMAT = 1
RECORDS = "runs.jsonl"
Record = dict[str, Any]


class Runner:
    """Call it with a seed to play that seed and get its record."""

    def __init__(self, player: Player) -> None:
        self._player = player

    def __call__(self, seed: int) -> Record:
        player, buttons, events = self._player, [], []
        for decision, (_, info, button) in enumerate(player.play(seed)):
            events += [[decision, *event] for event in info["goal_events"]]
            if button is not None:
                buttons.append(str(button))
        return {
            "format": FORMAT,
            "seed": seed,
            "crossed": info.get("is_success", False),
            "decisions": len(buttons),
            "student_sha256": player.driver.sha256,
            "links": player.grader.reached if player.grader else [],
            "last_labels": player.game.read_labels(),
            "buttons": "".join(buttons),
            "goal_events": events,
        }


def read_records(folder: Path) -> list[Record]:
    """A run folder's records. A last line that a crash cut short is left out."""
    path, records = folder / RECORDS, []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
        try:
            records.append(json.loads(line))
        except ValueError:
            raise BadInput(f"Line {number} of {path} is damaged. Delete that line.") from None
        check_format(records[-1].get("format"), FORMAT, f"Line {number} of {path}")
    return records


def play_runs(
    player: Player, folder: Path, seeds: Sequence[int], workers: Workers
) -> Iterator[Record]:
    """Each seed's record, in order. Those already in ``folder`` are not played again."""
    path = folder / RECORDS
    kept = {record["seed"]: record for record in (read_records(folder) if path.exists() else ())}
    write_whole(path, "".join(map(_line, kept.values())).encode())
    wanted = [seed for seed in seeds if seed not in kept]
    played = in_order(Runner(player), wanted, workers)
    with contextlib.closing(played), path.open("a", encoding="utf-8", newline="\n") as file:
        for seed in seeds:
            if seed not in kept:
                kept[seed] = next(played)
                file.write(_line(kept[seed]))
                file.flush()
            yield kept.pop(seed)


def _line(record: Record) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"
