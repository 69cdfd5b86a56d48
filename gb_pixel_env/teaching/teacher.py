"""The teacher: it reads labels, and names the right buttons wherever it finds itself."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.route import Cell, Leg, Reflex
from gb_pixel_env.observation import DOWN, LEFT, RIGHT, UP, A, B
from gb_pixel_env.teaching.atlas import Atlas, Step, ahead
from gb_pixel_env.teaching.paths import Pathfinder

Labels = Mapping[str, int]

# Someone within NEAR steps is walked round if that costs under PATIENCE steps, and is
# otherwise waited for. Once they have stood for SETTLED decisions they count at any distance.
NEAR, PATIENCE, SETTLED = 1, 3, 24


@dataclass
class _Attempt:
    """A step whose outcome is not yet known."""

    step: Step
    leg: str
    crowded: bool
    moved: bool = False
    upset: bool = False  # any move after this is a cutscene's or a blackout's, not the step's


class Teacher:
    """Walks a profile's route. It has no code for any one game.

    Call :meth:`advise` once a decision, and :meth:`pressed` with the button that was really
    pressed, whoever chose it.

    Args:
        atlas: What it knows at the start of each episode. By default the game's surveyed
            atlas, if it has one. The route's paths and doors fill in what that leaves out.
        heal: Whether to take the legs marked ``heals``.
        curious: Whether to try every step in reach before following a leg, as a survey does.
    """

    def __init__(
        self,
        profile: Profile,
        *,
        atlas: Atlas | None = None,
        heal: bool = True,
        curious: bool = False,
    ) -> None:
        if profile.route is None:
            raise BadInput(
                f"The profile of {profile.name} has no [route], so there is no teacher. "
                "Add one, or use the random driver."
            )
        if atlas is None:
            surveyed = profile.file(catalogue.ATLAS)
            atlas = Atlas.load(surveyed) if surveyed else Atlas()
        self.route = profile.route
        self._legs = [leg for leg in self.route.legs if heal or not leg.heals]
        self._first_atlas = Atlas(self.route.paths | self.route.doors | atlas.steps)
        self._curious = curious
        self.reset()

    def reset(self) -> None:
        """Forget the episode, so that no run depends on those before it."""
        self.atlas = self._first_atlas.copy()
        self.leg: Leg = self._legs[0]
        self.exploring = False
        self._closed: dict[str, set[Step]] = defaultdict(set)
        self._stood: dict[Cell, int] = {}  # for how many decisions, of those on this map
        self._last_seen: set[Cell] = set()  # everyone, on every map
        self._refusals: Counter[Step] = Counter()
        self._attempt: _Attempt | None = None
        self._detour: Leg | None = None
        self._here: Cell | None = None  # None while the player cannot move
        self._last_button = B

    def advise(self, labels: Labels) -> tuple[int, ...]:
        """The buttons that are equally right, the teacher's own choice first."""
        area, x, y = (labels[name] for name in self.route.position)
        here, free = (area, x, y), self.route.free(labels)
        if free:
            self._watch_people(labels, area)
        self._learn(labels, here, free)
        self._here = here if free else None
        self.leg = next((leg for leg in self._legs if leg.when(labels)), self._legs[-1])
        if self._detour and (self.leg.heals or self._detour.to == (area,)):
            self._detour = None
        self.leg = self._detour or self.leg
        for reflex in self.route.reflexes:
            if reflex.when(labels):
                return _follow(reflex, labels)
        return self._walk(labels, here) if free else (A,)

    def detour(self, area: int) -> None:
        """Go to that map before following the route again, unless it needs to heal first."""
        self._detour = Leg("a detour", self.route.free, (area,), face=None, heals=False)

    def pressed(self, button: int) -> None:
        self._last_button = button
        if button >= A:
            return
        if self._here is None:  # the game may have come free in time for this press to count
            self._attempt = None
        else:
            step = (self._here, button)
            self._attempt = _Attempt(step, self.leg.name, ahead(*step) in self._stood)

    def _watch_people(self, labels: Labels, area: int) -> None:
        cells = (
            (area, labels[x], labels[y])
            for x, y, hidden in self.route.people
            if hidden is None or not labels[hidden]
        )
        self._stood = {cell: self._stood.get(cell, -1) + 1 for cell in cells}
        self._last_seen = {cell for cell in self._last_seen if cell[0] != area} | set(self._stood)

    def _learn(self, labels: Labels, here: Cell, free: bool) -> None:
        attempt = self._attempt
        if attempt is None:
            return
        start = attempt.step[0]
        upset = bool(self.route.upset and self.route.upset(labels))
        sent_back = attempt.moved and _at_or_behind(attempt.step, here)
        if here != start and (free or upset) and not (attempt.upset or sent_back):
            self.atlas.learn(attempt.step, here)
            del self._refusals[attempt.step]
        attempt.moved |= here != start
        attempt.upset |= upset
        if not free:
            return
        if sent_back:  # by the story, which may relent on another leg
            self._closed[attempt.leg].add(attempt.step)
        elif here == start and not (attempt.crowded or ahead(*attempt.step) in self._stood):
            self._refused(attempt.step)
        self._attempt = None

    def _refused(self, step: Step) -> None:
        """An untried step meets a wall at once; one that has worked must fail for a while."""
        self._refusals[step] += 1
        has_worked = self.atlas.steps.get(step, step[0]) != step[0]
        # With no labels for people or facing, a first failure may be a passer-by or a turn.
        tries = 1 if self.route.people else 2
        if self._refusals[step] >= (SETTLED if has_worked else tries):
            self.atlas.learn(step, step[0])
            del self._refusals[step]

    def _walk(self, labels: Labels, here: Cell) -> tuple[int, ...]:
        leg, tolls = self.leg, {}
        for cell, stood in self._stood.items():
            if stood >= SETTLED:
                tolls[cell] = 4 * stood
            elif abs(cell[1] - here[1]) + abs(cell[2] - here[2]) <= NEAR:
                tolls[cell] = PATIENCE
        paths = Pathfinder(self.route, self.atlas, tolls, self._closed[leg.name])
        if self._curious and not leg.heals:
            way = paths.untried_way(here, self._last_seen, self.route.maps)
            self.exploring = bool(way)
            if way:
                return way
        if here[: len(leg.to)] == leg.to:
            return self._arrive(labels, leg)
        way = (
            paths.known_way(here, leg.to)
            or paths.guessed_way(here, leg.to)
            or paths.untried_way(here, self._last_seen)
        )
        if not way:  # shut in: something taken for a wall was not one
            self.atlas.forget_walls(here[0])
            self._closed.clear()
        return way or (B,)

    def _arrive(self, labels: Labels, leg: Leg) -> tuple[int, ...]:
        if leg.face is None:
            return (B,)
        if self.route.facing is None:
            faces = self._last_button == leg.face
        else:
            name, values = self.route.facing
            faces = labels[name] == values[leg.face]
        return (A,) if faces else (leg.face,)


def _at_or_behind(step: Step, cell: Cell) -> bool:
    (area, x, y), (_, to_x, to_y) = step[0], ahead(*step)
    along = (cell[1] - x) * (to_x - x) + (cell[2] - y) * (to_y - y)
    in_line = cell[1] == x if to_x == x else cell[2] == y
    return cell[0] == area and in_line and along <= 0


def _follow(reflex: Reflex, labels: Labels) -> tuple[int, ...]:
    moves = tuple(
        less if labels[cursor[0]] > cursor[1] else more
        for cursor, less, more in ((reflex.row, UP, DOWN), (reflex.column, LEFT, RIGHT))
        if cursor is not None and labels[cursor[0]] != cursor[1]
    )
    return moves or reflex.press
