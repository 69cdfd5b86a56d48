"""The ``compare`` command."""

from __future__ import annotations

from gb_pixel_env.api.results import CompareResult
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.evaluation import comparing


def compare(first: PathLike, second: PathLike) -> CompareResult:
    """Pair two run folders by seed, and test whether one crosses more often.

    Args:
        first: A run folder, which is called A.
        second: Another with the same seeds, which is called B.
    """
    return CompareResult(**comparing.compare(first, second))
