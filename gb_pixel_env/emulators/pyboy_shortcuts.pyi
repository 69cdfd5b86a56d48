"""Built from ``shortcuts/``, on installing."""

def attach(processor: object, /) -> bool:
    """Speed up that processor's PyBoy. False, and no change, if its parts are of other sizes."""
