"""A row of the table: the work, its baseline, and a ratio that says which way up it is."""

Row = tuple[str, str, str]


def speed(seconds: float, baseline: float) -> str:
    return f"{baseline / seconds:.3f} × its speed"


def cost(amount: float, baseline: float) -> str:
    return f"{amount / baseline:.2f} × its cost"
