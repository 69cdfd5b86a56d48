"""The end of a teaching: evaluate the student, publish the better one, and say why not, if not."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.teaching import causes, verdict
from gb_pixel_env.teaching.causes import Explainer, cause
from gb_pixel_env.teaching.publishing import TaughtFolder
from gb_pixel_env.teaching.taught import game_alone
from gb_pixel_env.teaching.triggers import REFUSE, SHIP
from gb_pixel_env.teaching.verdict import Examiner, Trial

_RANDOM_TOO = (
    "Random play reaches the finish in {crossed} of {runs} runs{beside}. A student must do clearly "
    "better, or reaching it shows nothing. If the film does not end at your finish, correct the "
    "last link. If it does, choose one further on."
)
_KEPT = (
    "The folder keeps its earlier student, and these figures are that one's. On the same runs it "
    "crossed {} times and reached {} links, and the new one {} and {}. The new one is in {}."
)


@dataclass
class Conclusion:
    """
    Attributes:
        causes: Why the teaching is to be refused, as far as is known.
        trial: The evaluation of the folder's student, once there is one.
    """

    taught: TaughtFolder
    examiner: Examiner
    explainer: Explainer = field(default_factory=Explainer)
    causes: list[Result] = field(default_factory=list)
    trial: Trial | None = None

    def reach(self, files: Mapping[str, bytes], *, cut_short: bool) -> Result:
        """The verdict and its figures. ``cut_short`` if the teacher is already to blame."""
        figures: Result = {}
        if catalogue.STUDENT not in files:
            self.taught.publish_findings(files)
        else:
            chance = self.examiner.random(files)
            self.trial = trial = self._publish_the_better(files, chance, figures)
            summary = trial.summary
            if not _works(trial, chance):
                if verdict.crosses_enough(summary["crossed"], summary["runs"]):
                    self.blame_random(chance, f", and the student in {summary['crossed']}")
                elif not (cut_short and self.causes):
                    self.blame("student", trial.setup, trial.folder)
            self.taught.warnings += filter(None, [summary["caveat"]])
            figures |= {key: summary[key] for key in verdict.FIGURES} | {
                "random": chance.rate,
                "furthest": verdict.furthest(summary),
                "evaluation": str(trial.folder),
            }
        ending = {"causes": self.causes, "warnings": self.taught.warnings}
        return {"verdict": REFUSE if self.causes else SHIP, **figures, **ending}

    def blame(self, who: str, setup: Setup, runs: Path) -> str:
        """Note why the runs in that folder fail, and return it in words."""

        def job(folder: Path) -> Result:
            return self.explainer.explain(setup.open(), read_records(runs), who, folder)

        self.causes.append(why := self._filmed(runs, job))
        return str(why["detail"])

    def blame_random(self, chance: Trial, beside: str = "") -> None:
        def job(folder: Path) -> Result:
            wins = [it for it in read_records(chance.folder) if it["crossed"]]
            return {"film": causes.film(chance.setup.open(), wins[0], folder) if wins else None}

        detail = _RANDOM_TOO.format(**chance.rate, beside=beside)
        self.causes.append(cause(causes.RANDOM, detail) | self._filmed(chance.folder, job))

    def _filmed(self, runs: Path, job: Callable[[Path], Result]) -> Result:
        folder, found = self.examiner.stages.stage("filming", digest(runs.name), job)
        return found | {"film": found["film"] and str(inside(folder, found["film"]))}

    def _publish_the_better(
        self, files: Mapping[str, bytes], chance: Trial, figures: Result
    ) -> Trial:
        """An earlier student that stays gets the new route and finish, if its controls fit them."""
        new, earlier = (
            self.examiner.student(files),
            self.examiner.incumbent(files, self.taught.path),
        )
        if earlier is None or earlier.merit <= new.merit:
            self.taught.publish(files)
            return new
        where = self.taught.set_beside(files)
        self.taught.warnings.append(_KEPT.format(*earlier.merit, *new.merit, where))
        if load_profile(self.taught.path).controls.fits(self.examiner.draft.profile.controls):
            shown = (".demo", catalogue.TEACHER, catalogue.ATLAS)
            self.taught.publish(
                game_alone(files) | {it: files[it] for it in files if it.endswith(shown)}
            )
        if _works(earlier, chance):
            self.causes.clear()
        figures |= {"goals": list(earlier.setup.open().goals.machine.goals[1:]), "triggers": {}}
        return earlier


def _works(trial: Trial, chance: Trial) -> bool:
    crossed, runs = trial.summary["crossed"], trial.summary["runs"]
    beats = verdict.beats_random(crossed, chance.summary["crossed"], runs)
    return verdict.crosses_enough(crossed, runs) and beats
