"""The commands, as Python functions.

Each takes its command's flags as keyword arguments, with ``_`` for ``-``, and returns a result
whose attributes are the command's JSON keys. Bad input raises ``BadInput``. A refusal is a
result, and not an error. Nothing is printed.

These arguments mean the same in every function that has them. ``run`` and ``collect`` also take a
list as ``state``. This table and the functions' docstrings are what ``--help`` prints.

| Argument | Meaning |
|---|---|
| ``game`` | A built-in name, profile, taught folder, pack or ROM. By default, the built-in game |
| ``rom`` | The ROM. By default the profile's own, or the one in ``$GBPIXEL_ROMS`` with its hash |
| ``state`` | A state to start from, instead of a cold boot |
| ``battery`` | A battery save to switch on with, from any emulator. It is never written |
| ``emulator`` | ``"pyboy"`` or ``"gambatte"``. By default PyBoy, if it supports the ROM |
| ``goals`` | A goal file, ``"none"`` or ``"oracle"``. By default the game's own |
| ``budget`` | The most decisions in an episode. By default the profile's |
| ``seed`` | The first seed |
| ``workers`` | The number of processes. By default, one a core |
| ``device`` | Where torch trains, such as ``"cpu"``. ``"auto"`` is a GPU if it has one |
| ``ray`` | The address of a Ray cluster to play on: ``HOST:PORT``, or ``"auto"`` |
| ``out`` | The folder for the results. The same call resumes a job that was interrupted |
| ``on_progress`` | It is called with a ``Progress`` as the work goes on |
"""

from gb_pixel_env.api._arguments import OnProgress as OnProgress
from gb_pixel_env.api._benchmark import benchmark
from gb_pixel_env.api._check import check
from gb_pixel_env.api._collect import collect
from gb_pixel_env.api._compare import compare
from gb_pixel_env.api._explore import explore
from gb_pixel_env.api._export import export
from gb_pixel_env.api._games import games
from gb_pixel_env.api._look import look
from gb_pixel_env.api._montage import montage
from gb_pixel_env.api._pack import pack
from gb_pixel_env.api._play import play
from gb_pixel_env.api._replay import replay
from gb_pixel_env.api._run import run
from gb_pixel_env.api._teach import teach
from gb_pixel_env.api._trainscene import trainscene
from gb_pixel_env.api._watch import watch
from gb_pixel_env.api.results import (
    BenchmarkResult,
    CheckResult,
    CollectResult,
    CompareResult,
    ExploreResult,
    ExportResult,
    GamesResult,
    LookResult,
    MontageResult,
    PackResult,
    PlayResult,
    Progress,
    ReplayResult,
    RunResult,
    TeachResult,
    TrainSceneResult,
    WatchResult,
)

__all__ = [
    "BenchmarkResult",
    "CheckResult",
    "CollectResult",
    "CompareResult",
    "ExploreResult",
    "ExportResult",
    "GamesResult",
    "LookResult",
    "MontageResult",
    "PackResult",
    "PlayResult",
    "Progress",
    "ReplayResult",
    "RunResult",
    "TeachResult",
    "TrainSceneResult",
    "WatchResult",
    "benchmark",
    "check",
    "collect",
    "compare",
    "explore",
    "export",
    "games",
    "look",
    "montage",
    "pack",
    "play",
    "replay",
    "run",
    "teach",
    "trainscene",
    "watch",
]
