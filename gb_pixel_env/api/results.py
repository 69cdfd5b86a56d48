"""What the API's functions return. The attributes are the commands' JSON keys."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

Table = dict[str, Any]


class Progress(NamedTuple):
    """How far a job has got.

    Attributes:
        doing: What it is doing now.
        done: The runs or decisions so far, or for ``teach``, the share from 0 to 1.
        total: What ``done`` will come to, if that is known.
        seconds_left: An estimate, if there is one.
    """

    doing: str
    done: float = 0
    total: float | None = None
    seconds_left: float | None = None


class Result(BaseModel):
    """The base of every result."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def to_json(self) -> Table:
        """What the command prints with ``--json``. Keys of work that was not done are left out."""
        return self.model_dump(exclude_unset=True)


class RunResult(Result):
    """A batch of graded runs.

    Attributes:
        crossed: The runs that finished the last link.
        blind: How the shortest winning run's actions did on the other seeds, played without
            looking: its ``runs``, and how many ``crossed``. None if no run won.
        distinct_runs: How many different strings of actions the runs hold.
        caveat: A sentence, if blind replay does about as well as the policy.
        interval: Wilson's 95% interval for the crossing rate.
        standing: ``"certification"`` from 3,000 runs, and ``"screen"``, meaning preliminary, below.
        links: For each link, its ``name``, how many ``reached`` it, and their ``median_decisions``.
        goals: For each goal, how often it fired, was pre-empted, resumed and released, and where.
        failures: The failed runs' seeds, grouped by class, map and goal.
    """

    runs: int
    crossed: int
    blind: dict[str, int] | None
    distinct_runs: int
    caveat: str | None
    interval: tuple[float, float]
    standing: Literal["screen", "certification"]
    median_decisions: int | float
    links: list[Table]
    goals: dict[str, Table]
    failures: list[Table]
    student_sha256: str | None
    out: str
    film: str | None
    timeline: str


class CollectResult(Result):
    """A corpus.

    Attributes:
        lost: The seeds that hung the emulator, or kept killing their worker.
        maps: The rows on each map, if there is a label ``map``.
        doors: The usual way from each map to each other.
    """

    decisions: int
    episodes: int
    lost: list[int]
    maps: dict[str, int]
    doors: list[Table]
    driver: str
    out: str


class ExploreResult(Result):
    """What was found out about a game.

    Attributes:
        profile: The path of the profile.
        scenes: For each, nearest first: the paths of its ``demo`` and ``picture``, its ``map``,
            the ``frames`` that the way takes after the start, and the commands to ``look`` at it
            and to ``teach`` it.
        report: The path of the HTML report.
        in_play: What the directions move after ``start``: ``"player"``, ``"cursor"`` or
            ``"nothing"``.
        labels: The evidence for each label that was found.
        not_found: The reason for each that was not.
        doors: ``from`` which map ``to`` which, ``at`` what position, and how many ``times``.
        frames: All that the emulator played, for comparing with other ways to explore.
    """

    profile: str
    scenes: list[Table]
    report: str
    in_play: Literal["player", "cursor", "nothing"]
    start: str
    controls: Table
    harmless: list[str]
    labels: dict[str, str]
    not_found: dict[str, str]
    notes: list[str]
    doors: list[Table]
    cells: int
    decisions: int
    frames: int
    out: str


class LookResult(Result):
    """The screen after each word.

    Attributes:
        pictures: The paths of the full-size screens.
        labels: For each picture, the profile's labels.
        words: For each picture, what had just been pressed.
        sheet: The path of one picture that has them all.
        warnings: Of files that were moved aside.
    """

    pictures: list[str]
    labels: list[dict[str, int]]
    words: list[str]
    sheet: str
    warnings: list[str] = []


class TrainSceneResult(Result):
    """The verdict on a trigger. If the audit refused it, nothing was probed.

    Attributes:
        reasons: Why it was refused.
        paste: Flags that would teach it the rows that fooled it.
        probed: The probe's negative rows, on which ``false_fires`` were counted.
        occurrences: The times that the scene came in the probe, of which it ``caught`` so many.
        weights: The recogniser's path, if it shipped.
        entry: The path of a goal file for it, if it shipped.
        report: The path of the HTML report.
    """

    verdict: Literal["ship", "refuse"]
    reasons: list[str]
    warnings: list[str]
    audit: list[Table]
    paste: list[str]
    threshold: float | None
    false_fires: int | None
    caught: int | None
    release: Table | None
    probed: int
    occurrences: int
    crop: str
    positives: int
    distinct_positives: int
    patches: list[dict[Any, int]] = []
    parameters: int | None = None
    rows: int | None = None
    distinct_negatives: int | None = None
    false_fire_bound: float | None = None
    loudest_negative: float | None = None
    weakest_catch: float | None = None
    confused_areas: dict[Any, int] = {}
    sweep: list[Table] = []
    areas: dict[Any, int] = {}
    transitions: list[Table] = []
    live: Table | None = None
    mistakes: str | None = None
    flags: Table
    weights: str | None
    entry: str | None
    report: str


class TeachResult(Result):
    """A taught folder, and how its student did on new seeds.

    Attributes:
        verdict: ``"ship"`` if at least half of the runs cross, clearly more than with random play,
            and nothing that was asked for is missing. Otherwise ``"refuse"``.
        causes: Why it was refused: each cause's ``kind``, its ``detail`` in words, and the path
            of a ``film`` that shows it, or None.
        crossed: The runs that reach the demonstration's or the route's own finish, under sticky
            actions, however much of the way was taught.
        random: The ``runs`` of random play on the same seeds, and how many ``crossed``. It stops
            early if its first few all fail.
        furthest: The last ``link`` that at least half of the runs reach, and how many ``reached``.
        seconds: The game time that the ``demonstration`` takes to its finish, and the median for
            the ``agent``, over its runs that cross.
        aim: What a demonstration was taken to be after: ``"route"``, ``"score"`` or ``"survive"``.
        levels: Whether seeds meet different levels: the ``runs`` that were compared, and the links
            after which they saw the ``same`` scene, or ``different`` ones.
        redone: The stages that had to be worked on, rather than found finished.
        student: The student's path, or None if nothing could be taught.
        failed_link: The first link that the teacher could not finish, with a screenshot.
        triggers: Each scene's and phrase's verdict and counts.
        chapters: With more than one: each one's ``links``, whether it was ``kept`` from an earlier
            teaching, and its ``runs`` from where the one before ends, and how many ``crossed``.
        evaluation: The run folder of the evaluation.
        report: After teaching from demonstrations, the HTML page.
    """

    verdict: Literal["ship", "refuse"]
    out: str
    redone: list[str]
    caveat: str | None
    student: str | None
    failed_link: Table | None
    check: Table
    causes: list[Table] = []
    random: dict[str, int] | None = None
    furthest: Table | None = None
    seconds: dict[str, float | None] | None = None
    aim: str | None = None
    levels: Table | None = None
    goals: list[str] = []
    triggers: dict[str, Table] = {}
    chapters: list[Table] = []
    warnings: list[str] = []
    runs: int | None = None
    crossed: int | None = None
    blind: dict[str, int] | None = None
    distinct_runs: int | None = None
    median_decisions: int | float | None = None
    links: list[Table] = []
    failures: list[Table] = []
    evaluation: str | None = None
    report: str | None = None


class CheckResult(Result):
    """Whether a profile fits a ROM.

    Attributes:
        checks: Each check's ``name``, ``result`` and ``detail``.
        labels: Each label's first value, its range, and how many values it took.
    """

    ok: bool
    game: str
    caveat: str | None
    checks: list[Table]
    labels: dict[str, Table]
    rom_sha1: str
    profile_sha256: str | None
    emulator: str
    seed: int
    versions: dict[str, str]
    picture: str
    report: str


class CompareResult(Result):
    """Two batches of runs, paired by seed.

    Attributes:
        gained: The seeds that the second crossed and the first did not.
        p: By McNemar's exact test. The difference is ``proven`` if it is under 0.05.
    """

    pairs: int
    unpaired: int
    crossed: list[int]
    gained: int
    lost: int
    p: float
    difference: float
    interval: tuple[float, float]
    proven: bool
    sentence: str


class ReplayResult(Result):
    """The film of one recorded run."""

    seed: int
    failure: Any
    film: str
    warnings: list[str]


class ExportResult(Result):
    """A Minari dataset. ``minari`` is its id, and ``out`` its folder."""

    episodes: int
    steps: int
    minari: str
    out: str


class MontageResult(Result):
    """A picture of selected rows. ``earlier`` is where one that it replaced was moved."""

    rows: int
    montage: str | None
    earlier: str | None


class PlayResult(Result):
    """A corpus of a person's play, and its demonstration, which is None if nothing was pressed.

    Attributes:
        marked: The corpus's marked stretches.
        hours: How long the demonstration lasts.
        teach: The command that teaches it.
        carry_on: The command that records on from its end.
        warnings: Of a recording that reached the limit, and of files that were moved aside.
    """

    decisions: int
    episodes: int
    marked: int
    states: list[str]
    out: str
    demo: str | None = None
    hours: float = 0
    teach: str | None = None
    carry_on: str | None = None
    warnings: list[str] = []


class WatchResult(Result):
    """One run in a window.

    Attributes:
        decisions: Its length, with any takeovers.
        crossed: Whether it reached the finish, whoever was playing.
        demos: A demonstration for each takeover.
        teach: The command that teaches those, if there are any and the agent is not a pack.
    """

    seed: int
    decisions: int
    crossed: bool
    demos: list[str]
    teach: str | None


class PackResult(Result):
    """A pack, and what its model card says.

    Attributes:
        title: The one in the ROM's header.
        random: Random play's ``runs``, and how many ``crossed``.
        blind: The same for blind replay. None if no run won.
        earlier: Where the pack that had its name is now, if there was one.
    """

    out: str
    bytes: int
    title: str
    rom_sha1: str
    runs: int
    crossed: int
    random: Table
    blind: Table | None
    earlier: str | None


class GamesResult(Result):
    """The suite.

    Attributes:
        games: For each: its ``name``, ``id``, ``title``, ``author``, ``licence``, ``kind``,
            ``part``, ``source``, ``url``, ``sha1``, the number of ``links``, its ``budget``, and
            the paths of its ``demo`` and ``rom``. The last is None until you have it.
        added: The games whose ROMs were just put in the ``cache``.
    """

    games: list[Table]
    added: list[str]
    cache: str


class BenchmarkResult(Result):
    """A policy's score.

    Attributes:
        games: For each: its ``name``, ``runs``, ``crossed``, number of ``links``, the ``share``
            of them reached, ``blind`` and ``out``. For ``teach``, also its mean ``seconds``, the
            ``runs`` and ``crossed`` that it ``claimed``, and a ``note`` if it refused. ``seeds``
            has the same figures for each training ``seed``.
        score: The mean over games of the crossing rate.
        interval: The 95% interval for the mean crossing rate on other games like these.
        runs_interval: The 95% interval for the score of these same policies, with endless runs.
        seeds_interval: The 95% interval for the score on these games, with endless training seeds.
            It is None with one seed.
        iqm: The interquartile mean of the crossing rates of all games and seeds.
        performance: The performance profile: each of those rates, and the share that reach it.
        share: The mean over games of the share of links reached.
        table: The path of the Markdown table.
        plot: The path of the plot.
    """

    policy: str
    games: list[Table]
    score: float
    interval: tuple[float, float]
    runs_interval: tuple[float, float]
    seeds_interval: tuple[float, float] | None
    iqm: float
    performance: list[tuple[float, float]]
    share: float
    table: str
    plot: str
    out: str
