"""The benchmark's protocol: its settings, its games, and the score over them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from gb_pixel_env.common.files import PathLike, file_stem, sha256_of, write_json, write_whole
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.statistics import score
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.stages import digest
from gb_pixel_env.reports import benchmark_table

KIND = "benchmark"
RESULTS_FORMAT = 2  # in 1, the score was the interquartile mean of the shares of links
STICKY, RUNS, TEST_SEED = 0.25, 100, 20_000_000
LAST_TRAINING_SEED = 10_000_000  # teach plays on seeds up to a few million above its own
MOST_SEEDS = 100
RESULTS, TABLE, PLOT = OUTPUTS = "results.json", "results.md", "results.png"
_GIVEN = (
    "format name rom sha1 sound start state budget actions hold release blend harmless "
    "jitter_frames wait".split()
)
Result = dict[str, Any]


class BenchmarkGame:
    """One game of a benchmark. Building it refuses a game that cannot be played or graded."""

    def __init__(self, game: PathLike, *, taught: bool) -> None:
        with GBPixelEnv(game=game) as opened:
            self.game, self._profile = game, opened.profile
            # By content, since they may move.
            self._files = {"rom": opened.rom.sha1, "state": opened.state_sha256}
        self.name, self.demo = self._profile.name, self._profile.file(catalogue.DEMO)
        if not self._profile.links:
            raise BadInput(f"The profile of {self.name} has no links to score. Add some.")
        if taught and self.demo is None:
            raise BadInput(f"There is no {catalogue.DEMO} beside the profile of {self.name}.")

    def given(self) -> ProfileFile:
        """The profile that ``teach`` gets: the start, controls and budget, and no address."""
        # Even the default controls are spelt out, or teach would find others.
        content = self._profile.source.content() | self._profile.controls.content()
        return ProfileFile.parse({key: content[key] for key in _GIVEN if key in content}, self.game)

    def teaching_key(self) -> str:
        """The stage cache's key for all that ``teach`` gets."""
        demo = self.demo and sha256_of(self.demo.read_bytes())
        return digest(self.given().content() | self._files, demo)

    def trial(self, seed: int, runs: int, summary: Mapping[str, Any]) -> Result:
        """One training seed's figures, from its runs' summary. In an empty one, none got far."""
        reached = sum(link["reached"] for link in summary.get("links", ()))
        return {
            "seed": seed,
            "runs": runs,
            "crossed": summary.get("crossed", 0),
            "share": reached / (runs * len(self._profile.links)),
            "blind": summary.get("blind"),
            "out": summary.get("out"),
        }

    def row(self, trials: Sequence[Result]) -> Result:
        """Its figures over all the training seeds."""
        row = {
            "name": self.name,
            **(_total(trials) or {}),
            "links": len(self._profile.links),
            "share": fmean(trial["share"] for trial in trials),
            "blind": _total([trial["blind"] for trial in trials]),
            "out": trials[0]["out"],
            "seeds": list(trials),
        }
        if "seconds" in trials[0]:
            row["seconds"] = fmean(trial["seconds"] for trial in trials)
            row["claimed"] = _total([trial["claimed"] for trial in trials])
            notes = dict.fromkeys(trial["note"] for trial in trials if trial["note"])
            row["note"] = " ".join(notes) or None
        return row


def _total(rates: Sequence[Result | None]) -> Result | None:
    known = [rate for rate in rates if rate]
    return {key: sum(rate[key] for rate in known) for key in ("runs", "crossed")} if known else None


def open_games(games: Sequence[PathLike], *, taught: bool) -> dict[str, BenchmarkGame]:
    """Those games and parts of the suite, by the names of their folders."""
    found: dict[str, BenchmarkGame] = {}
    for source in catalogue.with_parts(games or [catalogue.DEVELOPMENT]):
        game = BenchmarkGame(source, taught=taught)
        if found.setdefault(file_stem(game.name), game) is not game:
            raise BadInput(f"Two of the games are called {game.name!r}. Leave one out.")
    return found


def report(folder: Path, policy: str, rows: Sequence[Result]) -> Result:
    """Score the games' rows, and write the result, its table and its plot."""
    crossed = [[trial["crossed"] for trial in row["seeds"]] for row in rows]
    result = {
        "policy": policy,
        "games": list(rows),
        **score(crossed, rows[0]["seeds"][0]["runs"]),
        "share": fmean(row["share"] for row in rows),
    }
    write_whole(folder / TABLE, benchmark_table.markdown(result).encode(errors="replace"))
    write_whole(folder / PLOT, benchmark_table.picture(result))
    result |= {"out": str(folder), "table": str(folder / TABLE), "plot": str(folder / PLOT)}
    write_json(folder / RESULTS, "results", RESULTS_FORMAT, result)
    return result
