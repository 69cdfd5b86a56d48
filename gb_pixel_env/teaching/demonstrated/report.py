"""Writing ``report.html``, which sets the runs' endings beside the demonstration's finish."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.controls import FRAMES_A_SECOND
from gb_pixel_env.evaluation.failures import WRONG_FINISH
from gb_pixel_env.evaluation.finish import wait_out_fade
from gb_pixel_env.evaluation.runs import Record, read_records
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports import teach_page
from gb_pixel_env.reports.montage import png
from gb_pixel_env.teaching.demonstrated.analysis import FINISH_PICTURE, picture_of
from gb_pixel_env.teaching.demonstrated.levels import LevelComparison
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.verdict import Evaluation

REPORT = "report.html"
_ENDINGS_OF_A_KIND, _MOST_ENDINGS = 7, 11


def write_report(
    draft: Draft,
    evidence: tuple[Path, Result],
    goals: Result,
    result: Result,
    evaluation: Evaluation | None,
) -> Result:
    """Write the page. Returns ``result`` with its path, ``aim``, ``seconds`` and ``levels``."""
    (analysed, found), job = evidence, draft.job
    seconds, endings = {"demonstration": found["seconds"]}, []
    if evaluation:
        folder, drawn = job.stages.stage(
            "drawing the finishes",
            digest(evaluation.folder.name),
            lambda folder: _draw_endings(evaluation.setup.open(), evaluation.folder, folder),
        )
        endings = [end | {"picture": inside(folder, end["picture"])} for end in drawn["endings"]]
        seconds["agent"], result = drawn["seconds"], result | {"levels": drawn["levels"]}
    result = result | {
        "report": str(job.taught.path / REPORT),
        "seconds": seconds,
        "aim": draft.source.aim,
    }
    links = [
        {"name": link.name, "done": link.done.text, "picture": path}
        for number, link in enumerate(draft.profile.all_links, 1)
        if (path := picture_of(analysed, number)).exists()
    ]
    shown = found | {"finish": analysed / FINISH_PICTURE, "endings": endings}
    page = teach_page.page(draft.profile, result, links, goals, shown, job.taught.relative)
    write_whole(job.taught.path / REPORT, page.encode(errors="replace"))
    return result


def _draw_endings(rollout: GradedRollout, runs: Path, folder: Path) -> Result:
    """Draw some ``endings`` of each kind, compare the ``levels``, and time the runs that cross."""
    kinds: dict[str, list[Record]] = {}
    for record in sorted(read_records(runs), key=lambda run: -len(run["links"])):
        if record["buttons"]:
            kinds.setdefault(_kind(record), []).append(record)
    in_turn = itertools.zip_longest(*(records[:_ENDINGS_OF_A_KIND] for records in kinds.values()))
    chosen = [record for row in in_turn for record in row if record][:_MOST_ENDINGS]
    chosen.sort(key=lambda record: not record["crossed"])
    pace = rollout.game.controls.frames / FRAMES_A_SECOND
    times = [record["decisions"] * pace for record in kinds.get("crossed", ())]
    levels = LevelComparison(rollout, chosen)
    endings = [_draw(rollout, record, levels.replay(record), pace, folder) for record in chosen]
    return {
        "levels": levels.result(),
        "endings": endings,
        "seconds": statistics.median(times) if times else None,
    }


def _kind(record: Record) -> str:
    return "crossed" if record["crossed"] else str(record["failure"]["class"])


def _draw(
    rollout: GradedRollout, record: Record, replay: Iterator[int], pace: float, folder: Path
) -> Result:
    """Draw where a run ended. One with a wrong finish is shown where it first had one."""
    grader, game, kind = rollout.grader, rollout.game, _kind(record)
    assert grader is not None
    for decision in replay:  # noqa: B007 (it is wanted afterwards)
        if kind == WRONG_FINISH and grader.false_finishes:
            break
    wait_out_fade(game)
    write_whole(path := folder / f"{record['seed']}.png", png(game.emulator.rgb()))
    words = f"Seed {record['seed']}, after {decision * pace:.0f} seconds."
    return {"picture": path.name, "title": kind.capitalize(), "words": words}
