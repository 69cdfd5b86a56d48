"""Look at the rows that a selector picks."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from gb_pixel_env.cli import common
from gb_pixel_env.corpus import Corpus, Selector, selected_rows
from gb_pixel_env.files import aside, written_together
from gb_pixel_env.observation import SHAPE
from gb_pixel_env.recognisers.montage import montage

_MOST_KEPT = 20_000  # distinct stacks; 115 MB


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="DIR", help="a corpus")
    add("--select", metavar="SELECTOR", help="such as map=10,battle=0 (default: every row)")
    add("--stack", choices=["all", "newest"], default="all", help="the frames that must match")
    add("--out", type=Path, metavar="DIR", help="where montage.png goes (default: a new folder)")


def execute(options: argparse.Namespace) -> common.Result:
    corpus = Corpus(*options.corpus)
    selector = Selector.parse(options.select, corpus.label_names) if options.select else None
    counts: Counter[bytes] = Counter()
    rows = 0
    for episode in corpus:
        stacks = episode.observations()
        if selector is not None:
            stacks = stacks[selected_rows(selector, episode.labels(), options.stack)]
        rows += len(stacks)
        pictures = map(np.ndarray.tobytes, stacks)
        counts.update(x for x in pictures if len(counts) < _MOST_KEPT or x in counts)
    if not rows:
        return {"rows": 0, "montage": None, "earlier": None}
    path = (options.out or common.unused_folder("scenes", "montage")) / "montage.png"
    entries = [
        (f"x{n}", np.frombuffer(x, np.uint8).reshape(SHAPE)) for x, n in counts.most_common()
    ]
    picture = montage(entries)
    with written_together({path: picture}):
        if earlier := aside(path, picture):
            path.replace(earlier)
    return {"rows": rows, "montage": str(path), "earlier": earlier and str(earlier)}


def show(result: common.Result) -> None:
    if result["earlier"]:
        print(f"The earlier montage moved to {result['earlier']}.")
    if result["rows"]:
        print("{rows:,} rows are selected. {montage} shows a spread of them.".format(**result))
    else:
        print("No row is selected. A scene shorter than four decisions needs --stack newest.")
