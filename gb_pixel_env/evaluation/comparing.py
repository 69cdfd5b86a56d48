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
_SETTINGS = """rom_sha1 state_sha256 battery_sha256 budget links jitter jitter_frames wait start_at
    sound""".split()


def compare(first: PathLike, second: PathLike) -> dict[str, Any]:
    """Test whether one run folder crosses more often. Returns the keys of ``CompareResult``."""
    folders = Path(first), Path(second)
    a, b = map(_by_seed, folders)
    ours, theirs = map(_conditions, folders, (a, b))
    for key in ours if theirs else ():
        if ours[key] != theirs[key]:
            raise BadInput(
                f"These runs cannot be paired: {key} is {ours[key]} in {first}, and {theirs[key]} "
                f"in {second}. Play both with the same one."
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


def _conditions(folder: Path, records: dict[int, Record]) -> dict[str, Any]:
    """What makes a seed the same trial. It is empty for another program's runs."""
    if not (settings := read_settings(folder)):
        return {}
    sticky = Controls.stored_in(next(iter(records.values()))).sticky
    return {key: settings.get(key) for key in _SETTINGS} | {"sticky": sticky}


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
