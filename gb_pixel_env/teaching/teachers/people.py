"""Where the teacher has seen people, including those whom the game has since hidden."""

from __future__ import annotations

from collections.abc import Mapping

from gb_pixel_env.games.route import Cell, Route

# Someone within NEAR steps is walked round if that costs under PATIENCE steps, and is
# otherwise waited for. Once they have stood for SETTLED decisions they count at any distance.
NEAR, PATIENCE, SETTLED = 1, 3, 24


class People:
    """Tracks where the game's people stand.

    Some games hide a person who is off screen just as they hide one who has gone. So a hidden
    person is taken to be where they were last seen, until they show up elsewhere or the player
    stands beside that cell.

    Attributes:
        in_sight: The cells on which someone stands now.
    """

    def __init__(self, route: Route) -> None:
        self._labels = route.people
        self._cells: dict[int, dict[int, Cell]] = {}  # by map, then by the person's number
        self._stood: dict[Cell, int] = {}  # for how many decisions in sight, on this visit
        self.in_sight: set[Cell] = set()

    @property
    def last_seen(self) -> set[Cell]:
        """The cells of everyone who is in sight or remembered, on every map."""
        return {cell for cells in self._cells.values() for cell in cells.values()}

    def watch(self, labels: Mapping[str, int], here: Cell) -> None:
        cells = self._cells.setdefault(here[0], {})
        self.in_sight = set()
        for person, (x, y, hidden) in enumerate(self._labels):
            if hidden is None or not labels[hidden]:
                cells[person] = here[0], labels[x], labels[y]
                self.in_sight.add(cells[person])
            elif person in cells and apart(cells[person], here) <= NEAR:
                del cells[person]
        stood = {cell: self._stood[cell] for cell in cells.values() if cell in self._stood}
        self._stood = stood | {cell: stood.get(cell, -1) + 1 for cell in self.in_sight}

    def forget(self, area: int) -> None:
        self._cells.pop(area, None)

    def tolls(self, here: Cell) -> dict[Cell, int]:
        """The extra cost, in steps, of entering each cell on which someone is in the way."""
        return {
            cell: 4 * stood if stood >= SETTLED else PATIENCE
            for cell, stood in self._stood.items()
            if stood >= SETTLED or apart(cell, here) <= NEAR
        }


def apart(cell: Cell, other: Cell) -> int:
    """The steps between two cells of one map, if nothing were in the way."""
    return abs(cell[1] - other[1]) + abs(cell[2] - other[2])
