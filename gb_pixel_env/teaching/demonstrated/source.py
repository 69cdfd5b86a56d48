"""Demonstrations as a source. Their analysis finds what a route's profile would give."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import CannotTeach
from gb_pixel_env.games import catalogue
from gb_pixel_env.teaching import causes
from gb_pixel_env.teaching.course import Course, Source
from gb_pixel_env.teaching.demonstrated import disabling
from gb_pixel_env.teaching.demonstrated.analysis import LINKS, DemoAnalysis
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.demonstrated.practice import PRACTISING, practise
from gb_pixel_env.teaching.demonstrated.report import REPORT
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.progress import SMALL_STAGE
from gb_pixel_env.teaching.publishing import demo_name

OUTPUTS = LINKS, REPORT, catalogue.DEMO, "play-[0-9].demo", catalogue.CHAPTERS
_ANALYSING, _A_ROW = "understanding", 0.08  # rough seconds
_UNPRESSABLE = (
    "The demonstration needs {}, and none of the actions does the same. "
    "Add it to 'actions' in the profile, or with --actions."
)


def demo_source(
    job: Job,
    game: GBPixelEnv,
    effort: Effort,
    paths: Sequence[Path],
    parts: Mapping[Path, Path],
    actions: Sequence[str] | None,
    on_links: Callable[[Path], None],
) -> Source:
    """A source from those demonstrations. A bad one raises ``BadInput`` at once.

    Args:
        parts: More of them, which begin on the way, each with its state.
        on_links: Hears of the picture of the links, before the long work starts.
    """
    disabled = job.taught.disabled()
    analysis = DemoAnalysis(
        game,
        paths,
        actions,
        job.seed,
        parts=parts,
        until=job.until,
        keep_detours=job.keep_detours,
        disabled=disabled,
    )
    demos = {demo_name(i): path.read_bytes() for i, path in enumerate(analysis.paths)}
    for i, path in enumerate(analysis.paths):
        if path in parts:
            demos[str(Path(demo_name(i)).with_suffix(".state"))] = parts[path].read_bytes()
    doubts = []
    if missing := ", ".join(analysis.unpressable):
        doubts.append(causes.cause(causes.ACTIONS, _UNPRESSABLE.format(missing)))

    def course() -> Course:
        for doubt in doubts:
            job.warn(doubt["detail"])
        job.meter.expect(_ANALYSING, SMALL_STAGE + analysis.decisions * _A_ROW)
        job.meter.expect(PRACTISING, 6 * SMALL_STAGE)
        work = functools.partial(analysis.work, workers=job.workers)
        try:
            folder, found = job.stages.stage(_ANALYSING, analysis.key, work)
        except CannotTeach as error:
            starting = game.starting_files()
            files = demos | dict(starting.values())
            names = {key: name for key, (name, _) in starting.items()}
            files[catalogue.PROFILE] = analysis.text_so_far(**names)
            where = job.taught.publish_findings(files) / catalogue.PROFILE
            raise CannotTeach(f"{error} What was found is in {where}.") from None
        write_whole(picture := job.taught.path / LINKS, (folder / LINKS).read_bytes())
        on_links(picture)
        with analysis.open(folder) as analysed:
            draft = replace(Draft.of(job, analysed), demos=demos)
        walkthrough = Walkthrough.load(folder)
        judges = disabling.FINISH not in analysis.disabled
        return Course(
            draft,
            effort.for_demonstrations(),
            check={"ok": True, "checks": [], "picture": str(picture)},  # the demonstration fits
            make_expert=functools.partial(
                practise,
                walkthrough=walkthrough,
                demos_key=analysis.demos_key,
                ppo=effort.reinforcement is not None,
            ),
            doubts=doubts,
            landmark=Landmark.load(folder) if judges else None,
            spots=walkthrough.spots(draft.profile),
            evidence=(folder, found),
            walkthrough=walkthrough,
            shown=found["demos"],
        )

    return course
