"""The ``montage`` command."""

from __future__ import annotations

from gb_pixel_env.api._arguments import Paths, listed, optional_path
from gb_pixel_env.api.results import MontageResult
from gb_pixel_env.common.files import PathLike, replace_keeping
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.select import commonest_stacks
from gb_pixel_env.errors import one_of
from gb_pixel_env.jobs.folders import unused_folder
from gb_pixel_env.reports.montage import montage as draw_montage


def montage(
    corpus: Paths, *, select: str | None = None, stack: str = "all", out: PathLike | None = None
) -> MontageResult:
    """Draw a spread of the rows that a selector picks.

    Args:
        corpus: One or more corpus folders.
        select: A selector, such as ``"map=10,battle=0"``. By default, every row.
        stack: Whether ``"all"`` four frames must match, or only the ``"newest"``.
        out: The folder for ``montage.png``. By default, a new one in ``scenes/``.
    """
    episodes, frames = Corpus(*listed(corpus)), one_of("stack", stack, ("all", "newest"))
    selector = Selector.parse(select, episodes.label_names) if select else None
    rows, stacks = commonest_stacks(episodes, selector, "all" if frames == "all" else "newest")
    if not rows:
        return MontageResult(rows=0, montage=None, earlier=None)
    path = (optional_path(out) or unused_folder("scenes", "montage")) / "montage.png"
    captioned = [(f"x{count}", pixels) for count, pixels in stacks]
    earlier = replace_keeping(path, draw_montage(captioned))
    return MontageResult(rows=rows, montage=str(path), earlier=str(earlier) if earlier else None)
