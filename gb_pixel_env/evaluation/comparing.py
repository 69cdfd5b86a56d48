"""Two batches of runs, paired by seed."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.runs import Record, read_records, read_settings
from gb_pixel_env.evaluation.statistics import difference_interval, mcnemar

SIGNIFICANT = 0.05
# What makes a seed the same trial.
_THE_TEST = ("rom_sha1", "state_sha256", "budget", "links", "jitter", "wait", "start_at", "sound")


def compare(first: PathLike, second: PathLike) -> dict[str, Any]:
    """``gained`` counts seeds that the second crossed and the first did not."""
    folders = Path(first), Path(second)
    a, b = map(_by_seed, folders)
    settings = [read_settings(folder) for folder in folders]
    for key in _THE_TEST if all(settings) else ():
        if (theirs := settings[0].get(key)) != (ours := settings[1].get(key)):
            raise BadInput(
                f"These runs cannot be paired: {key} is {theirs} in {first}, and {ours} in "
                f"{second}. Play both with the same one."
            )
    chances = [Controls.stored_in(next(iter(side.values()))).sticky for side in (a, b)]
    if all(settings) and chances[0] != chances[1]:
        raise BadInput(
            f"These runs cannot be paired: sticky is {chances[0]} in {first}, and {chances[1]} in "
            f"{second}. Play both with the same one."
        )
    if not (seeds := a.keys() & b.keys()):
        raise BadInput(
            f"These runs cannot be paired: {first} has seeds {min(a)} to {max(a)}, and {second} "
            f"has {min(b)} to {max(b)}, with none in common. Play both with the same --seed."
        )
    gained = sum(b[seed]["crossed"] and not a[seed]["crossed"] for seed in seeds)
    lost = sum(a[seed]["crossed"] and not b[seed]["crossed"] for seed in seeds)
    p = mcnemar(gained, lost)
    result = {
        "pairs": len(seeds),
        "unpaired": len(a.keys() ^ b.keys()),
        "crossed": [sum(side[seed]["crossed"] for seed in seeds) for side in (a, b)],
        "gained": gained,
        "lost": lost,
        "p": p,
        "difference": (gained - lost) / len(seeds),
        "interval": difference_interval(gained, lost, len(seeds)),
    }
    result["proven"] = proven = p < SIGNIFICANT
    if proven:
        better, worse = (second, first) if gained > lost else (first, second)
        sentence = f"The difference is proven: {better} crosses more often than {worse}."
    else:
        sentence = "No difference is proven: chance alone could well give these results."
    return result | {"sentence": sentence}


def _by_seed(folder: Path) -> dict[int, Record]:
    records: dict[int, Record] = {}
    for record in read_records(folder):
        if records.setdefault(record["seed"], record) is not record:
            raise BadInput(
                f"{folder} has seed {record['seed']} twice, so cannot be paired. Keep one."
            )
    if not records:
        raise BadInput(f"{folder} holds no finished run. Play some with gbpixel run --out.")
    return records
