"""Teaching an agent to go on after a game over, and its goals to follow the game back.

It gets one more goal, which holds from the sight of a game over to that of play. That goal only
presses A or START. As it fires, the latches let go that the game was seen to undo.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gb_pixel_env.controls import NONE
from gb_pixel_env.corpus import Corpus, Episode
from gb_pixel_env.evaluation.states import StateEncoder
from gb_pixel_env.games.goals import GoalEntry
from gb_pixel_env.games.labels import LIVES
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.starts import Starter
from gb_pixel_env.teaching.chapters.binding import plays_of, stages_of, with_index
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.chapters.falling import BACK, OVER, MakeFaller, marks_of, presser
from gb_pixel_env.teaching.demonstrated import disabling
from gb_pixel_env.teaching.demonstrated.finding_triggers import Moment, TriggerFinder
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.goal_plan import recogniser_file
from gb_pixel_env.teaching.teachers.transition_model import STAGE

GAME_OVER, IN_PLAY, RECOVERING = "game-over", "back-in-play", "learning to recover"
_PRESSERS = [
    ((), 0),
    *itertools.product([("a",), ("start",), ("a", "start")], [4]),
    *itertools.product([("a",), ("start",), ("a", "start")], [0]),
]
_TRIED, _FALLS, _MOST_FALLS, _A_GOAL, _RUNS = 24, 30, 240, 8, 3  # episodes
_SEED, _MOST_STARTS = 650_000, 1000
_PURPOSES = {OVER: "It sees a game over.", BACK: "It sees that play has begun again."}
_CANNOT = "The agent will not go on after a game over: {}."


def with_recovery(
    draft: Draft, walkthrough: Walkthrough, chapters: Sequence[Chapter], warnings: list[str]
) -> tuple[Draft, list[Result]]:
    """A bound draft with its recovery, if the game can be lost, and those triggers' figures."""
    job, stages = draft.job, stages_of(chapters)
    can_be_lost = draft.profile.lost or LIVES in draft.profile.labels
    if not can_be_lost or disabling.RECOVERY in draft.source.disabled:
        return draft, []
    work = _Trials(draft, walkthrough, stages).work
    folder, found = job.stages.stage(RECOVERING, digest(draft.key, hashes(draft.files)), work)
    warnings += [_CANNOT.format(found["fault"])] * bool(found["fault"])
    if "triggers" not in found:
        return draft, []
    triggers = [
        trigger | {key: str(inside(folder, trigger[key])) for key in ("picture", "page")}
        for trigger in found["triggers"]
    ]
    recovering = _with_buttons(draft, found["buttons"])
    if not triggers:
        return with_index(recovering, plays_of(chapters)), []
    goals = [_following(goal, stages, found["landings"]) for goal in draft.goals]
    when, until = ({"above": recogniser_file(name)} for name in (GAME_OVER, IN_PLAY))
    entry = {"name": GAME_OVER, "kind": "latch", "priority": 10 * len(goals) + 10}
    goals.append(GoalEntry.parse(entry | {"when": when, "until": until}, GAME_OVER))
    name, weights = "recovery.npz", presser(draft.profile.controls, found["buttons"], found["wait"])
    files = {file: (folder / file).read_bytes() for file in (when["above"], until["above"])}
    recovering = recovering.with_triggers({}, goals).with_files(files | {name: weights.data})
    return with_index(recovering, {**plays_of(chapters), name: [GAME_OVER]}), triggers


def _with_buttons(draft: Draft, buttons: Sequence[str]) -> Draft:
    actions = draft.profile.controls.actions
    extra = tuple(name for name in (NONE, *buttons) if name not in actions)
    keys = {"actions": (*actions, *extra), "recovery": extra}
    return replace(draft, source=draft.source.model_copy(update=keys))


def _following(
    goal: GoalEntry, stages: Mapping[str, int], landings: Mapping[str, int]
) -> GoalEntry:
    """The latch, let go by a game over that leads back to before it. None fires during one."""
    over, stage = {"holding": GAME_OVER}, stages[goal.name]
    content = goal.content() | {"when": {"all": [{"not": over}, goal.when.content()]}}
    later = (name for name in stages if stages[name] >= stage)
    if (safe := next((name for name in later if landings[name] >= stage), None)) != goal.name:
        fires = [{"not": over}, {"above": recogniser_file(GAME_OVER)}]
        content["until"] = {"all": fires + [{"not": {"holding": safe}}] * bool(safe)}
    return GoalEntry.parse(content, goal.name)


class _Trials:
    """Forced game overs from all along the route."""

    def __init__(self, draft: Draft, walkthrough: Walkthrough, stages: Mapping[str, int]) -> None:
        self._draft, self._job, self._stages = draft, draft.job, stages
        self._shown = walkthrough.trips[0]
        self._starts = walkthrough.starts(draft.profile.links, {})
        self._encoder = StateEncoder(draft.profile, (1, 1))

    def work(self, folder: Path) -> Result:
        """Returns any ``fault``, and if there is a recovery, all that was found."""
        for number, (buttons, wait) in enumerate(_PRESSERS):
            self._presser = buttons, wait
            ends = list(map(_end, self._fall(folder / f"trial-{number}", self._starts, _TRIED)))
            if OVER not in ends:
                break
        else:
            return {"fault": "neither A nor START was seen to lead back into play every time"}
        if BACK not in ends:
            return {"fault": None}
        for count in range(_FALLS, _MOST_FALLS + 1, _FALLS):  # not every blunder comes to harm
            falls = list(self._fall(folder / "falls", self._starts, count))
            if sum(_end(fall) == BACK for fall in falls) >= _FALLS:
                break
        landings = {}
        edges = itertools.pairwise([*self._stages.values(), len(self._draft.profile.links)])
        for name, (begin, end) in zip(self._stages, edges, strict=True):
            starts = [pair for pair in self._starts if begin <= pair[0] < end]
            own = list(self._fall(folder / f"from-{begin}", starts, _A_GOAL)) if starts else []
            falls += own
            if stages := [self._landing(fall, end) for fall in own if _end(fall) == BACK]:
                landings[name] = min(stages)
        # Where no game over came about, it is taken to lead where the one before did.
        landing = next(iter(landings.values()), 0)
        landings = {name: (landing := landings.get(name, landing)) for name in self._stages}
        found = {"fault": None, "buttons": buttons, "wait": wait, "landings": landings}
        if not buttons and all(landings[name] >= stage for name, stage in self._stages.items()):
            return found | {"triggers": []}
        triggers = self._triggers([fall for fall in falls if _end(fall) != OVER], folder)
        if not all(triggers):
            return {"fault": "no picture marks its beginning and its end every time"}
        return found | {"triggers": triggers}

    def _fall(self, folder: Path, starts: Sequence[tuple[int, Starter]], count: int) -> Corpus:
        draft, job = _with_buttons(self._draft, self._presser[0]), self._job
        setup = draft.setup(MakeFaller(presser(draft.profile.controls, *self._presser)))
        pool = [start for _, start in starts[:: 1 + len(starts) // _MOST_STARTS]]
        rollout = replace(setup, state=pool, budget=10**9).open()
        seed = job.seed + _SEED
        return collect(rollout, folder, decisions=1, episodes=count, seed=seed, workers=job.workers)

    def _landing(self, fall: Episode, end: int) -> int:
        """The first stage that begins in the scene, and with the story, that play came back to.

        If none does, the game keeps its progress, and that is ``end``.
        """
        landed = self._encoder.scene_and_story(fall.labels(), -1)
        rows = map(self._shown.row_of, range(end))
        places = (self._encoder.scene_and_story(self._shown.labels, row) for row in rows)
        return next((stage for stage, place in enumerate(places) if place == landed), end)

    def _triggers(self, falls: Sequence[Episode], folder: Path) -> list[Result | None]:
        draft, job = self._draft, self._job
        rollout = draft.setup(NamedDriver("student"), goals=True).open()
        seed, triggers = job.seed + _SEED, list[Result | None]()
        runs = collect(
            rollout, folder / "runs", decisions=1, episodes=_RUNS, seed=seed, workers=job.workers
        )
        for moment, name in ((OVER, GAME_OVER), (BACK, IN_PLAY)):
            own, others = (
                self._marked(episodes, moment)
                for episodes in (falls, runs if moment == OVER else ())
            )
            finder = TriggerFinder(own, others, folder, job.seed, job.workers, ahead=False)
            found = finder.find(moment - 1, [Moment(name, moment, lasts=True)])
            triggers.append(found and found | {"purpose": _PURPOSES[moment]})
        return triggers

    def _marked(self, episodes: Iterable[Episode], moment: int) -> Corpus:
        corpus, profile = Corpus(), self._draft.profile
        corpus.episodes = [each.with_labels(marks_of(each, profile, moment)) for each in episodes]
        return corpus


def _end(fall: Episode) -> int:
    return int(fall.labels()[STAGE][-1])
