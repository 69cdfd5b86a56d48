"""What an audit can find."""

from __future__ import annotations

from dataclasses import dataclass

from gb_pixel_env.observation import Pixels

Pictures = list[tuple[str, Pixels]]  # captioned stacks


@dataclass(frozen=True)
class AuditFinding:
    """A fault in the choice of positive rows.

    Attributes:
        message: Gives the counts, and the flag that fixes it.
        poison: Whether it stops training unless ``--allow`` names its kind. If not, it only warns.
    """

    kind: str
    message: str
    pictures: Pictures
    poison: bool = True
