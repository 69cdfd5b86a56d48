"""One policy, or one way of teaching, over several games, under the protocol."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

from gb_pixel_env.api.results import Progress, RunResult, TeachResult
from gb_pixel_env.common.files import (
    PathLike,
    file_stem,
    make_folder,
    read_json,
    write_json,
    write_whole,
)
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, CannotTeach
from gb_pixel_env.evaluation.statistics import score
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.earlier import set_aside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.reports import benchmark_table

KIND, FORMAT, TEACH = "benchmark", 1, "teach"
RESULTS_FORMAT = 2  # in 1, the score was the interquartile mean of the shares of links
STICKY, RUNS, TEST_SEED = 0.25, 100, 20_000_000
LAST_TRAINING_SEED = 10_000_000  # teach plays on seeds up to a few million above its own
RESULTS, TABLE, PLOT = OUTPUTS = "results.json", "results.md", "results.png"
TAUGHT, PLAYED = "taught", "runs"  # in each game's folder
PLACEHOLDER = "{game}"
_GIVEN = (
    "format name rom sha1 sound start state budget actions hold release blend harmless wait".split()
)
_NOTED_EVERY = 5.0  # seconds


class Entrant:
    """One game of a benchmark. Building it refuses a game that cannot be played or graded."""

    def __init__(self, game: PathLike, *, taught: bool) -> None:
        with GBPixelEnv(game=game) as opened:
            self.game, self._profile = game, opened.profile
            state = opened.from_state and _sha256(opened.from_state)
            self._files = {"rom": opened.rom.sha1, "state": state}  # by content: they may move
        self.name, self._demo = self._profile.name, self._profile.file(catalogue.DEMO)
        if not self._profile.links:
            raise BadInput(f"The profile of {self.name} has no links to score. Add some.")
        if taught and self._demo is None:
            raise BadInput(f"There is no {catalogue.DEMO} beside the profile of {self.name}.")

    def teach(
        self, folder: Path, teach: Callable[..., TeachResult], tell: Callable[[Progress], None]
    ) -> tuple[Path | None, Result]:
        """The taught folder, if it has a student, and the row's ``seconds`` and ``note``.

        It is given the start, the controls, the budget and the demonstration, and no address. A
        teaching that is not whole, or was of other inputs or by another version, is set aside.
        """
        # Even the default controls are spelt out, or teach would find others.
        content = self._profile.source.content() | self._profile.controls.content()
        given = ProfileFile.parse({key: content[key] for key in _GIVEN if key in content}, folder)
        record, taught = folder / "teaching.json", folder / TAUGHT
        assert self._demo is not None
        key = digest(given.content() | self._files, _sha256(self._demo))
        inputs = {"key": key, "version": version("gb-pixel-env")}
        state = read_json(record, "teaching", FORMAT) if record.exists() else {}
        needed = (catalogue.STUDENT, catalogue.GOALS) if state.get("student") else ()
        whole = taught.is_dir() and all((taught / name).is_file() for name in needed)
        if not (whole and state.items() >= inputs.items()):
            set_aside(folder, [TAUGHT, PLAYED], record)
            state = inputs | {"seconds": 0.0}
            write_json(record, "teaching", FORMAT, state)
        write_whole(profile := folder / "given.toml", given.dumps().encode())
        began = time.monotonic() - state["seconds"]

        def note(**more: Any) -> None:
            state.update(more, seconds=time.monotonic() - began)
            write_json(record, "teaching", FORMAT, state)

        def on_progress(now: Progress) -> None:
            tell(now)
            if time.monotonic() - began > state["seconds"] + _NOTED_EVERY:
                note()

        if "student" not in state:
            try:
                result = teach(profile, demo=self._demo, out=taught, on_progress=on_progress)
            except CannotTeach as error:
                make_folder(taught)  # so that deleting it asks for another try
                note(student=False, note=str(error))
            else:
                note(student=bool(result.student), note=_why_refused(result))
        return taught if state["student"] else None, {it: state[it] for it in ("seconds", "note")}

    def row(self, runs: int, played: RunResult | None) -> Result:
        """With nothing to play, every run counts as having reached no link."""
        reached = sum(it["reached"] for it in played.links) if played else 0
        return {
            "name": self.name,
            "runs": runs,
            "crossed": played.crossed if played else 0,
            "links": len(self._profile.links),
            "share": reached / (runs * len(self._profile.links)),
            "blind": played and played.blind,
            "out": played and played.out,
        }


def _why_refused(result: TeachResult) -> str | None:
    if causes := result.to_json().get("causes"):
        return " ".join(cause["detail"] for cause in causes)
    return f"The teacher failed {result.failed_link['link']}." if result.failed_link else None


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def entrants(games: Sequence[PathLike], *, taught: bool) -> dict[str, Entrant]:
    """By the names of their folders. With no ``games``, the whole suite."""
    found: dict[str, Entrant] = {}
    for game in games or [it.profile for it in catalogue.suite().values()]:
        entrant = Entrant(game, taught=taught)
        if found.setdefault(file_stem(entrant.name), entrant) is not entrant:
            raise BadInput(f"Two of the games are called {entrant.name!r}. Leave one out.")
    return found


def report(folder: Path, policy: str, rows: Sequence[Result]) -> Result:
    result = {
        "policy": policy,
        "games": list(rows),
        **score([row["crossed"] for row in rows], rows[0]["runs"]),
        "share": fmean(row["share"] for row in rows),
    }
    write_whole(folder / TABLE, benchmark_table.markdown(result).encode(errors="replace"))
    write_whole(folder / PLOT, benchmark_table.picture(result))
    result |= {"out": str(folder), "table": str(folder / TABLE), "plot": str(folder / PLOT)}
    write_json(folder / RESULTS, "results", RESULTS_FORMAT, result)
    return result
