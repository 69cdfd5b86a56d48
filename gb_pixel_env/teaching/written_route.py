"""A written route as a source: the profile is checked on the ROM, and the teacher maps the way."""

from __future__ import annotations

from pathlib import Path

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.catalogue import ATLAS, FONT
from gb_pixel_env.games.profile import links_until
from gb_pixel_env.jobs.stages import Result
from gb_pixel_env.teaching import causes
from gb_pixel_env.teaching.checks import checking
from gb_pixel_env.teaching.course import Course, Expert, Source
from gb_pixel_env.teaching.draft import Draft
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.job import Job
from gb_pixel_env.teaching.progress import SMALL_STAGE
from gb_pixel_env.teaching.teachers.survey import survey, try_route

_CHECKING, _WALKING = "checking", "walking the route"
_SURVEY_DECISIONS, _TRIAL_RUNS, _TRIAL_SEED = 100_000, 8, 90_000
_SETTLED_BY_TEACHING = checking.ROM, checking.LINKS  # it pins the one, and walks the other


def route_source(job: Job, game: GBPixelEnv, effort: Effort) -> Source:
    """A source from the profile's route. One that cannot be taught raises ``BadInput`` at once."""
    profile = game.profile
    if profile.route is None or not profile.links:
        raise BadInput(
            f"The profile of {profile.name} needs links and a [route] to be taught without a "
            "demonstration. Record one with gbpixel play --real-time, and give it with --demo."
        )
    profile.controls.six_buttons("The route teacher")
    if job.until is not None:
        links_until(profile.all_links, job.until)
    untaught = Draft.of(job, game)

    def course() -> Course:
        for task in (_CHECKING, _WALKING):
            job.meter.expect(task, SMALL_STAGE)
        job.taught.announce(untaught.published(None))
        draft, check = _check(game, untaught)
        refusals = []
        for entry in check["checks"]:
            words = f"The check of the {entry['name']} says: {entry['detail']}"
            if check["ok"] and entry["result"] != checking.OK:
                job.warn(words)
            elif entry["result"] == checking.FAIL:
                refusals.append(causes.cause(causes.CHECK, words))
        return Course(draft, effort, check, _walk, causes=refusals)

    return course


def _check(game: GBPixelEnv, draft: Draft) -> tuple[Draft, Result]:
    """Check the profile on the ROM. Returns the draft with any font learnt, and the report."""
    job = draft.job
    folder, report = job.stages.stage(
        _CHECKING,
        draft.source_key,
        lambda folder: checking.check(game, folder, seed=job.seed) | {"picture": None},
    )
    if (folder / FONT).exists():
        draft = draft.with_files({FONT: (folder / FONT).read_bytes()})
    failed = {entry["name"] for entry in report["checks"] if entry["result"] == checking.FAIL}
    return draft, {
        "ok": failed <= {checking.FONT},  # the route may end before any text
        "checks": [
            entry for entry in report["checks"] if entry["name"] not in _SETTLED_BY_TEACHING
        ],
        "picture": str(folder / checking.PICTURE),
    }


def _walk(draft: Draft) -> Expert:
    job = draft.job

    def mapped(folder: Path) -> Draft:
        return draft.with_files({ATLAS: (folder / ATLAS).read_bytes()})

    def walk(folder: Path) -> Result:
        if not (folder / ATLAS).exists():
            with draft.setup(NamedDriver("random")).open().game as game:
                survey(game, seed=job.seed, decisions=_SURVEY_DECISIONS).save(folder / ATLAS)
        seeds = range(first := job.seed + _TRIAL_SEED, first + _TRIAL_RUNS)
        return try_route(mapped(folder).setup(NamedDriver("teacher")), seeds, folder, job.workers)

    folder, trial = job.stages.stage(_WALKING, draft.key, walk)
    return Expert(mapped(folder), trial["decisions"], folder, trial["failure"])
