"""A pack's model card, in Hugging Face's format: Markdown under a heading of YAML."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

FILM = "film.gif"
_TAGS = ["reinforcement-learning", "imitation-learning", "game-boy", "gymnasium", "gb-pixel-env"]
_CARD = """---
{heading}
---

# An agent for {name}

It plays the Game Boy game {name} from the screen alone, and was made with gb-pixel-env.

![The agent's best run, beside all that it sees]({film})

## Results

A run *crosses* if it reaches the finish that the agent was taught. Each run has a seed on which
nothing was trained, and {sticky:.0%} of its actions are replaced by the one before.

| Who plays | Runs that cross |
|---|--:|
{rows}

## The game

No ROM is included, so bring your own. Its title is {title}, and its SHA-1 is `{rom_sha1}`.
The weights and the film are made from the game's pictures.

## To run it

Install gb-pixel-env, which needs no torch to play. Put the ROM beside this pack, and run:

    gbpixel run {file}

Or see it play in a window:

    gbpixel watch {file}
"""


def model_card(about: Mapping[str, Any], file: str) -> str:
    """``about`` is what the pack's manifest says, and ``file`` is the pack's own name."""
    rates = {
        "This agent": about,
        "Random play": about["random"],
        "Its shortest win, replayed blind": about["blind"],
    }
    rates = {who: rate for who, rate in rates.items() if rate and rate["runs"]}
    metrics = [
        {"type": "success_rate", "name": who, "value": rate["crossed"] / rate["runs"]}
        for who, rate in rates.items()
    ]
    result = {
        "task": {"type": "reinforcement-learning"},
        "dataset": {"name": about["name"], "type": about["rom_sha1"]},
        "metrics": metrics[:1],
    }
    heading = {
        "library_name": "gb-pixel-env",
        "pipeline_tag": "reinforcement-learning",
        "tags": _TAGS,
        "model-index": [{"name": about["name"], "results": [result]}],
    }
    return _CARD.format(
        heading="\n".join(f"{key}: {json.dumps(value)}" for key, value in heading.items()),
        name=_as_words(about["name"]),
        title=_as_words(about["title"]) or "blank",
        rom_sha1=about["rom_sha1"],
        sticky=about["sticky"],
        film=FILM,
        rows="\n".join(
            f"| {who} | {rate['crossed']}/{rate['runs']} |" for who, rate in rates.items()
        ),
        file=shlex.quote("./" * file.startswith("-") + " ".join(file.splitlines())),
    )


def _as_words(text: str) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"[\\`*_\[\]<>|#&~$]", r"\\\g<0>", " ".join(text.split()))
