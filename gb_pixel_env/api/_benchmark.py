"""The ``benchmark`` command."""

from __future__ import annotations

import functools
import itertools
import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.api._arguments import OnProgress, Paths, ignore, listed, workers_of
from gb_pixel_env.api._run import run
from gb_pixel_env.api._teach import teach
from gb_pixel_env.api.results import BenchmarkResult, Progress, TeachResult
from gb_pixel_env.common.files import PathLike, as_text, damage, make_folder, write_whole
from gb_pixel_env.errors import BadInput, CannotTeach, whole_number
from gb_pixel_env.evaluation import benchmark as protocol
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.folders import job_folder
from gb_pixel_env.jobs.outputs import set_aside
from gb_pixel_env.jobs.stages import StageCache
from gb_pixel_env.network.devices import training_on

_TAUGHT, _RUNS, _GIVEN, _STAGE = "taught", "runs", "given.toml", "teaching"  # in each game's folder
_SEED = "{seed}"
_CLOCK, _CLOCK_EVERY = "seconds.txt", 5.0  # in the stage's folder; seconds


def benchmark(
    *,
    policy: PathLike = "random",
    goals: PathLike | None = None,
    games: Paths = (),
    runs: int = protocol.RUNS,
    seed: int | Sequence[int] = 0,
    workers: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> BenchmarkResult:
    """Score one policy over the suite, under sticky actions, on the reserved test seeds.

    The score is the mean over games of the crossing rate.

    Args:
        policy: ``"random"``, ``"replay"``, ``"MODULE:CALLABLE"``, a policy's file, or ``"teach"``,
            to teach each game from its demonstration. In a path, ``{game}`` stands for its name,
            and ``{seed}`` for the training seed.
        goals: A goal file for the policy, with those two likewise. By default, the game's own.
        games: Profiles with links, or parts of the suite: ``"development"``, which is the default,
            ``"whole"`` and ``"test"``.
        runs: How many to play of each game, for each training seed.
        seed: The training seed, at most 10,000,000, or up to 100 of them.
        out: The folder for the results. By default, a new one in ``benchmarks/``.
    """
    policy, runs, seeds = (
        os.fspath(policy),
        whole_number("runs", runs, least=1),
        _seeds(seed, policy),
    )
    if policy == "teacher" or goals == "oracle":
        raise BadInput("The teacher and the oracle read memory, so have no score. Use gbpixel run.")
    if (taught := policy == "teach") and goals:
        raise BadInput("--policy teach finds its own goals. Leave out --goals.")
    opened = protocol.open_games(listed(games), taught=taught)
    with training_on(device):
        workers_of(workers, ray)  # a bad address should not wait for hours of teaching
    # A benchmark's links may be rooms that change nothing, and teach is not shown them.
    teach_one = functools.partial(teach, keep_detours=True, workers=workers, device=device)
    run_one = functools.partial(
        run, sticky=protocol.STICKY, seed=protocol.TEST_SEED, runs=runs, no_film=True
    )
    trials: dict[str, list[dict[str, Any]]] = {name: [] for name in opened}

    def tell(name: str, now: Progress) -> None:
        done = sum(map(len, trials.values())) / (len(opened) * len(seeds))
        on_progress(Progress(f"{name}: {now.doing}", done, 1))

    def trial(name: str, seed: int, folder: Path) -> dict[str, Any]:
        def filled(path: PathLike) -> str:
            return os.fspath(path).replace("{game}", name).replace(_SEED, str(seed))

        game, teaching = opened[name], {}
        report = functools.partial(tell, game.name)
        player, goal_file = filled(policy), goals and filled(goals)
        if taught:
            teaching = _teaching(game, folder, functools.partial(teach_one, seed=seed), report)
            if not teaching.pop("student"):
                return game.trial(seed, runs, {}) | teaching
            player, goal_file = str(folder / _TAUGHT / catalogue.STUDENT), folder / _TAUGHT
        played = run_one(
            game.game,
            policy=player,
            goals=goal_file,
            workers=workers,
            ray=ray,
            out=folder / _RUNS,
            on_progress=report,
        )
        return game.trial(seed, runs, played.to_json()) | teaching

    recipe = {"policy": as_text(policy), "goals": goals and as_text(goals), "seed": seeds[0]}
    default = "benchmarks", Path(policy).stem
    with job_folder(out, default, protocol.KIND, recipe, *protocol.OUTPUTS, *opened) as folder:
        for each, name in itertools.product(seeds, opened):
            within = "" if each == seeds[0] else f"seed-{each}"
            trials[name].append(trial(name, each, folder / name / within))
        rows = [game.row(trials[name]) for name, game in opened.items()]
        return BenchmarkResult(**protocol.report(folder, as_text(policy), rows))


def _seeds(given: int | Sequence[int], policy: str) -> list[int]:
    each = listed(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(each) <= protocol.MOST_SEEDS:
        raise BadInput(f"There are {len(each):,} seeds. Give from 1 to {protocol.MOST_SEEDS}.")
    seeds = [whole_number("seed", one, least=0, most=protocol.LAST_TRAINING_SEED) for one in each]
    if len(set(seeds)) < len(seeds):
        raise BadInput("A seed is given twice, and would count twice. Leave one out.")
    if len(seeds) > 1 and policy != "teach" and _SEED not in policy:
        raise BadInput(
            f"{policy} is the same for every seed. Give one seed, or put {_SEED} in its name."
        )
    return seeds


def _teaching(
    game: protocol.BenchmarkGame,
    folder: Path,
    teach_one: Callable[..., TeachResult],
    on_progress: OnProgress,
) -> dict[str, Any]:
    """Teach a game, as a stage. Returns its figures, and whether it has a ``student``.

    A teaching of other inputs, or one that has lost its files, is set aside with its runs.
    """
    taught = folder / _TAUGHT

    def job(stage: Path) -> dict[str, Any]:
        if not ((stage / _CLOCK).exists() and taught.is_dir()):  # there is nothing to resume
            others = [path.name for path in folder.glob(f"{_STAGE}-*") if path != stage]
            set_aside(folder, [_TAUGHT, _RUNS, *others], folder / _GIVEN)
            write_whole(stage / _CLOCK, b"0")
        write_whole(folder / _GIVEN, game.given().dumps().encode())
        clock = _Stopwatch(stage / _CLOCK)

        def tick(now: Progress) -> None:
            on_progress(now)
            clock.save_now_and_then()

        try:
            result = teach_one(folder / _GIVEN, demo=game.demo, out=taught, on_progress=tick)
        except CannotTeach as error:
            make_folder(taught)  # so that deleting it asks for another try
            return {"student": False, "seconds": clock.read(), "claimed": None, "note": str(error)}
        return {
            "student": bool(result.student),
            "seconds": clock.read(),
            "claimed": {"runs": result.runs, "crossed": result.crossed} if result.runs else None,
            "note": " ".join(cause["detail"] for cause in result.causes) or None,
        }

    stage = functools.partial(StageCache(folder).stage, _STAGE, game.teaching_key(), job)
    _, teaching = stage()
    needed = [catalogue.STUDENT, catalogue.GOALS] if teaching["student"] else []
    if not (taught.is_dir() and all((taught / name).is_file() for name in needed)):
        set_aside(folder, [_TAUGHT, _RUNS, f"{_STAGE}-*"], folder / _GIVEN)
        _, teaching = stage()
    return teaching


class _Stopwatch:
    """Counts on from the seconds in a file, so that the time before an interruption counts too."""

    def __init__(self, path: Path) -> None:
        with damage(path, "stopwatch"):
            self._path, self._saved = path, float(path.read_text())
        self._began = time.monotonic() - self._saved

    def read(self) -> float:
        return time.monotonic() - self._began

    def save_now_and_then(self) -> None:
        if self.read() > self._saved + _CLOCK_EVERY:
            self._saved = self.read()
            write_whole(self._path, str(self._saved).encode())
