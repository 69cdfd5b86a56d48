"""What an audit can find."""

from __future__ import annotations

from dataclasses import dataclass

from gb_pixel_env.observation import Pixels

Pictures = list[tuple[str, Pixels]]  # captioned stacks


@dataclass(frozen=True)
class Finding:
    """``message`` gives the counts and the flag that fixes it. Poison is refused unless allowed."""

    kind: str
    message: str
    pictures: Pictures
    poison: bool = True
