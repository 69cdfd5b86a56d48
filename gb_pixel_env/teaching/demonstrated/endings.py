"""Pictures of where an evaluation's runs ended, to set beside the demonstration's finish."""

from __future__ import annotations

import itertools
import statistics
from pathlib import Path

from PIL import Image

from gb_pixel_env.common.files import png, write_whole
from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.evaluation.failures import WRONG_FINISH
from gb_pixel_env.evaluation.finish import settle
from gb_pixel_env.evaluation.runs import Record, actions_of, read_records
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.rollout.loop import play

_OF_A_KIND, _MOST = 7, 11


def draw_endings(rollout: GradedRollout, runs: Path, folder: Path) -> Result:
    """Some ``endings`` of each kind, and the median ``seconds`` of the runs that cross, if any."""
    records = [it for it in read_records(runs) if it["buttons"]]
    kinds: dict[str, list[Record]] = {}
    for it in records:
        kinds.setdefault("crossed" if it["crossed"] else it["failure"]["class"], []).append(it)
    in_turn = itertools.zip_longest(*(it[:_OF_A_KIND] for it in kinds.values()))
    chosen = [it for row in in_turn for it in row if it][:_MOST]
    pace = rollout.game.controls.frames / FRAMES_A_SECOND
    times = [it["decisions"] * pace for it in kinds.get("crossed", ())]
    return {
        "endings": [_draw(rollout, it, pace, folder) for it in sorted(chosen, key=_failed)],
        "seconds": statistics.median(times) if times else None,
    }


def _failed(record: Record) -> bool:
    return not record["crossed"]


def _draw(rollout: GradedRollout, record: Record, pace: float, folder: Path) -> Result:
    """A run with a wrong finish is shown where it first had one."""
    grader, game = rollout.grader, rollout.game
    assert grader is not None
    kind = "crossed" if record["crossed"] else record["failure"]["class"]
    moments = enumerate(play(rollout.env, ScriptedDriver(actions_of(record)), record["seed"]))
    for decision, _ in moments:  # noqa: B007 (it is wanted afterwards)
        if kind == WRONG_FINISH and grader.false_finishes:
            break
    settle(game)
    write_whole(path := folder / f"{record['seed']}.png", png(Image.fromarray(game.emulator.rgb())))
    words = f"Seed {record['seed']}, after {decision * pace:.0f} seconds."
    return {"picture": path.name, "title": kind.capitalize(), "words": words}
