"""The whole way from a ROM and a profile to a student, its triggers and their goal file."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, require
from gb_pixel_env.evaluation.playing import MakeDriver, Player, Setup
from gb_pixel_env.evaluation.reporting import OUTPUTS, report_runs
from gb_pixel_env.evaluation.runs import KIND
from gb_pixel_env.files import claim_folder, write_whole
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import links_until, load_profile
from gb_pixel_env.teaching import taught, workbook
from gb_pixel_env.teaching.checking import FAIL, FONT, PICTURE, check
from gb_pixel_env.teaching.collecting import collect
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.efforts import EVALUATION_SEED, LESSON_SEED, Effort, Play
from gb_pixel_env.teaching.plan import Plan, recogniser_file
from gb_pixel_env.teaching.survey import survey, try_route
from gb_pixel_env.teaching.triggers import NOT_MET, REFUSE, SHIP, TOO_RARE, Triggers
from gb_pixel_env.teaching.workbook import Meter, Result, Workbook, digest, meaning

WORK = "work"
_CHECK, _WALK, _CLONE, _EVALUATE = "checking", "walking the route", "cloning", "evaluating"
_SURVEY, _WALKS, _WALK_SEED = 100_000, 8, 90_000
_TIMING = ("start", "budget", "hold", "release", "harmless")
_MEANING = ("select", "hold", "stack", "first", "skip")  # of a scene; the rest is how it is learnt


class Course:
    """Building one checks all that can be checked at once. :meth:`teach` does the work.

    Args:
        student: Weights to keep, so that only the triggers are built.
        listener: Hears what is going on, the share that is done, and the seconds left.
    """

    def __init__(
        self,
        game: GBPixelEnv,
        folder: Path,
        effort: Effort,
        *,
        until: str | None = None,
        student: Path | None = None,
        seed: int = 0,
        workers: int = 1,
        listener: Callable[[str, float, float], None] = lambda *_: None,
    ) -> None:
        profile = game.profile
        if profile.route is None or not profile.links:
            raise BadInput(
                f"The profile of {profile.name} needs links and a [route] to be taught. Find its "
                "maps and doors with: gbpixel collect --driver explore"
            )
        self._plan, self._last_link = Plan(profile), until
        self._game, self._folder, self._effort, self._kept = game, folder, effort, student
        self._seed, self._workers = seed, workers
        self._meter = Meter(listener)
        self._book = Workbook(folder / WORK, self._meter)
        self._stage = folder / WORK / "game"  # the game as far as it is taught
        self._files: dict[str, bytes] = {}
        if until is not None:
            links_until(profile.all_links, until)
        require("torch", "Teaching", extra="train")

    def teach(self) -> Result:
        """Returns the report. Its ``verdict`` is to refuse if anything asked for is missing."""
        for task in (_CHECK, _WALK, _EVALUATE):
            self._meter.expect(task, 2 * workbook.SMALL)
        self._forecast()
        result: Result = {"verdict": REFUSE, "out": str(self._folder), "redone": self._book.redone}
        result |= {"caveat": self._game.profile.caveat, "student": None, "failed_link": None}
        result["check"] = self._check()
        if not result["check"]["ok"]:
            return result
        failure = result["failed_link"] = self._walk()
        if failure and failure["last_link"] is None:
            return result
        self._set_route(failure["last_link"] if failure else self._last_link)

        effort = self._effort
        triggers = self._triggers("trigger", effort.corpora, ())
        scenes = self._adopt(*triggers.scenes())
        self._put({catalogue.STUDENT: (self._kept or self._clone()).read_bytes()})
        if effort.probes:
            first, triggers = scenes, self._triggers("final", effort.final_corpora, effort.probes)
            weights, scenes = triggers.scenes()
            scenes = self._adopt(
                {k: v for k, v in weights.items() if first[k]["verdict"] == SHIP}, scenes
            )
        labels = taught.phrase_labels(self._game, self._plan.phrases)
        if catalogue.FONT in self._files:
            phrases = triggers.phrases(labels, self._stage / catalogue.FONT)
        else:
            phrases, no_font = (
                {},
                {"verdict": REFUSE, "reasons": ["No font was learnt."], "page": None},
            )
            scenes |= {f'"{words}"': no_font for words in labels}

        earlier = self._folder / WORK / "earlier"
        replaced = taught.publish(self._files, self._folder, earlier)
        excused = (SHIP, NOT_MET, TOO_RARE) if self._last_link else (SHIP, NOT_MET)
        whole = not failure and all(it["verdict"] in excused for it in scenes.values())
        warnings = self._warnings(scenes, phrases, cut_short=bool(failure or self._last_link))
        if replaced:
            warnings.append(f"The earlier {', '.join(replaced)} moved to {earlier}.")
        return result | {
            "verdict": SHIP if whole else REFUSE,
            "student": str(self._folder / catalogue.STUDENT),
            "goals": [goal["name"] for goal in self._goals],
            "triggers": scenes | phrases,
            "warnings": warnings,
            **self._evaluate(),
        }

    def _forecast(self) -> None:
        effort, expect = self._effort, self._meter.expect
        for play in (*effort.corpora, *effort.final_corpora, *effort.probes):
            expect(_collecting(play), play.decisions * workbook.DECISION * bool(self._plan.scenes))
        for name in self._plan.scenes:
            expect(f"trigger {name}", workbook.SCENE)
            expect(f"final {name}", 3 * workbook.SCENE * bool(effort.probes))
        expect(_CLONE, 0 if self._kept else self._cloning_cost(len(effort.rounds)))

    def _cloning_cost(self, rounds: int) -> float:
        costs = (
            it.decisions * workbook.DECISION + it.steps * workbook.STEP + workbook.SMALL
            for it in self._effort.rounds[:rounds]
        )
        return sum(costs)

    def _put(self, files: dict[str, bytes]) -> None:
        self._files |= files
        for name, data in files.items():
            write_whole(self._stage / name, data)

    def _setup(self, driver: MakeDriver, game: Path | None = None, *, goals: bool = False) -> Setup:
        game = game or self._stage
        return Setup(game, driver, goals=game if goals else None, emulator=self._game.emulator.name)

    def _set_route(self, last_link: str | None) -> None:
        """From here on, ``_key`` covers all that decides how the teacher plays."""
        self._put(taught.profile_files(self._game, self._plan.phrases, last_link))
        self._profile = profile = load_profile(self._stage)
        content = profile.table.content
        links = content["links"][: len(profile.links)]
        self._key = digest(
            self._machine(),
            {key: content.get(key) for key in _TIMING},
            meaning(profile, content["route"], links, profile.route and profile.route.position),
        )

    def _machine(self) -> object:
        game = self._game
        state = game.from_state and _sha256(game.from_state.read_bytes())
        return game.rom.sha1, game.emulator.name, state, self._seed

    def _check(self) -> Result:
        key = digest(self._machine(), self._game.profile.table.content)
        folder, report = self._book.stage(
            _CHECK, key, lambda it: check(self._game, it, seed=self._seed)
        )
        if (folder / catalogue.FONT).exists():
            self._put({catalogue.FONT: (folder / catalogue.FONT).read_bytes()})
        # The route may end before any text, so it can still be taught with no font.
        ok = all(it["result"] != FAIL or it["name"] == FONT for it in report["checks"])
        return {"ok": ok, "checks": report["checks"], "picture": str(folder / PICTURE)}

    def _walk(self) -> Result | None:
        self._set_route(self._last_link)

        def walk(folder: Path) -> Result:
            if not (atlas := folder / catalogue.ATLAS).exists():
                with GBPixelEnv(game=self._stage, emulator=self._game.emulator.name) as game:
                    survey(game, seed=self._seed, decisions=_SURVEY).save(atlas)
            self._put({catalogue.ATLAS: atlas.read_bytes()})
            seeds = range(first := self._seed + _WALK_SEED, first + _WALKS)
            setup = self._setup(NamedDriver("teacher"))
            return try_route(setup, seeds, folder, self._workers)

        folder, result = self._book.stage(_WALK, self._key, walk)
        self._put({catalogue.ATLAS: (folder / catalogue.ATLAS).read_bytes()})
        self._effort = self._effort.for_route(result["decisions"])
        self._forecast()
        failure: Result | None = result["failure"]
        return failure and failure | {"screenshot": str(folder / failure["screenshot"])}

    def _triggers(self, title: str, corpora: Sequence[Play], probes: Sequence[Play]) -> Triggers:
        student = _sha256(self._files[catalogue.STUDENT]) if probes else None
        return Triggers(
            self._book, self._profile, self._plan, self._corpus, corpora, self._effort.reserves,
            probes, digest(self._key, student), title, self._seed, self._workers,
        )  # fmt: skip

    def _corpus(self, play: Play) -> Path:
        task, by_student = _collecting(play), play.driver.name == "student"

        def record(folder: Path) -> Result:
            self._meter.expect(task, play.decisions * workbook.DECISION)
            corpus = collect(
                self._setup(play.driver, goals=by_student),
                folder,
                decisions=play.decisions,
                seed=self._seed + play.seed,
                workers=self._workers,
                on_progress=lambda done: self._meter.note(task, task, done * workbook.DECISION),
            )
            return {"decisions": corpus.decisions}

        student = by_student and _sha256(self._files[catalogue.STUDENT])
        labels = meaning(self._profile, list(self._profile.labels))[1:]
        return self._book.stage(task, digest(self._key, play, labels, student), record)[0]

    def _adopt(self, weights: dict[str, Path], results: dict[str, Result]) -> dict[str, Result]:
        """Write the goal file that those recognisers allow."""
        for name in self._plan.scenes:
            self._files.pop(recogniser_file(name), None)
        files = self._plan.given | weights
        self._put({recogniser_file(name): path.read_bytes() for name, path in files.items()})
        font = catalogue.FONT in self._files
        self._goals, self._built = self._plan.goals(weights, font=font), list(weights)
        self._put({catalogue.GOALS: taught.goal_text(self._goals, font=font)})
        return results

    def _clone(self) -> Path:
        """It is kept when a trigger is only trained differently, since its goals mean the same."""
        effort, meter = self._effort, self._meter
        for play in effort.corpora:
            meter.finish(_collecting(play))

        def on_work(number: int, decisions: int, steps: int) -> None:
            done = (
                self._cloning_cost(number) + decisions * workbook.DECISION + steps * workbook.STEP
            )
            doing = f"correcting, round {number}" if number else _CLONE
            meter.note(_CLONE, f"{doing}: {'training' if steps else 'lessons'}", done)

        def job(folder: Path) -> Result:
            from gb_pixel_env.teaching.cloning import clone  # which imports torch

            rounds: list[str] = []
            student = clone(
                self._stage, self._stage, folder, effort.rounds, emulator=self._game.emulator.name,
                screen=effort.screen, enough=effort.enough, seed=self._seed + LESSON_SEED,
                workers=self._workers, report=rounds.append, on_work=on_work,
            )  # fmt: skip
            meter.finish(_CLONE)
            return {"student": student.name, "rounds": rounds}

        scenes = {
            name: [self._plan.scenes[name].content.get(key) for key in _MEANING]
            for name in self._built
            if f'"{recogniser_file(name)}"'.encode() in self._files[catalogue.GOALS]
        }
        given = [_sha256(path.read_bytes()) for path in self._plan.given.values()]
        recipe = effort.rounds, effort.screen, effort.enough
        key = digest(self._key, self._goals, meaning(self._profile, scenes), given, recipe)
        folder, result = self._book.stage(_CLONE, key, job)
        return folder / str(result["student"])

    def _evaluate(self) -> Result:
        def job(folder: Path) -> Result:
            setup = self._setup(NamedDriver("student"), self._folder, goals=True)
            player, first = Player(setup), self._seed + EVALUATION_SEED
            recipe = player.describe() | {"seed": first}
            claim_folder(folder, KIND, recipe, *OUTPUTS, notes={"paths": setup.paths()})
            seeds = range(first, first + self._effort.runs)
            return report_runs(player, folder, seeds, self._workers, film=True)

        files = {name: _sha256(data) for name, data in self._files.items()}
        folder, summary = self._book.stage(
            _EVALUATE, digest(self._key, files, self._effort.runs), job
        )
        keys = ("runs", "crossed", "median_decisions", "links", "failures")
        return {key: summary[key] for key in keys} | {"evaluation": str(folder)}

    def _warnings(
        self, scenes: dict[str, Result], phrases: dict[str, Result], *, cut_short: bool
    ) -> list[str]:
        warnings = [
            f"The trigger {name} was not built. {' '.join(it['reasons'])}"
            for name, it in scenes.items()
            if it["verdict"] != SHIP and not (it["verdict"] == NOT_MET and cut_short)
        ]
        warnings += [
            f"The phrase {name} failed its probe, but is used. {' '.join(it['reasons'])}"
            for name, it in phrases.items()
            if it["verdict"] == REFUSE
        ]
        kept = {goal["name"] for goal in self._goals}
        wanted = (goal.get("name", str) for goal in self._profile.table.tables("goals"))
        if dropped := [name for name in wanted if name not in kept]:
            warnings.append(
                f"These goals are left out, for want of a trigger: {', '.join(dropped)}."
            )
        return warnings


def _collecting(play: Play) -> str:
    return f"collecting {play.name}"


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
