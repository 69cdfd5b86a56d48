"""The ``compare`` command."""

from __future__ import annotations

from gb_pixel_env.evaluation import comparing
from gb_pixel_env.files import (
    PathLike,
)
from gb_pixel_env.results import (
    CompareResult,
)


def compare(first: PathLike, second: PathLike) -> CompareResult:
    """Pair two run folders by seed, and test whether one crosses more often."""
    return CompareResult(**comparing.compare(first, second))
