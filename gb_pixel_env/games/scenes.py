"""A profile's ``[scenes]``: the recognisers that it asks to be trained."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from gb_pixel_env.common.models import Between, Many, Model, Parsed, SelectorText, one_of
from gb_pixel_env.network.crop import Crop

AUDIT_KINDS = ("blank", "twins", "previous-room", "timing", "clusters", "place")
AUTO, STEPS = "auto", 1200
_MOST = 10**6


def _crop(text: str) -> Crop | str:
    return AUTO if text.strip().lower() == AUTO else Crop.parse(text)


class SceneEntry(Model):
    """A recogniser to train. The keys mean what ``gbpixel trainscene``'s flags do."""

    select: SelectorText = Field(description="The rows that it should notice.")
    ignore: Many[SelectorText] = Field(default=(), description="Rows that may fire or not.")
    hold: SelectorText | None = Field(
        default=None, description="Rows that a latch must hold through."
    )
    stack: Annotated[str, one_of("stack", ("all", "newest"))] = "all"
    first: Annotated[int, Between(1, _MOST)] | None = None
    skip: Annotated[int, Between(0, _MOST)] = 0
    margin: Annotated[int, Between(0, _MOST)] = 0
    drop_blank: bool = False
    crop: Annotated[Crop | str, Parsed(_crop, (AUTO, "18:20,24:36"))] = Crop()
    gate: str | None = Field(default=None, description="An earlier scene, which must fire too.")
    steps: Annotated[int, Between(1, _MOST)] = STEPS
    allow: Many[Annotated[str, one_of("kind of finding", AUDIT_KINDS)]] = ()
    tolerate_false_fires: Annotated[int, Between(0, _MOST)] = 0
    tolerate_misses: Annotated[int, Between(0, _MOST)] = 0
