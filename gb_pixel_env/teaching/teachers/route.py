"""The teacher: it reads labels, and names the right buttons wherever it finds itself."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.route import FACES, Cell, LegEntry, ReflexEntry
from gb_pixel_env.observation import BUTTONS, DOWN, LEFT, RIGHT, UP, A, B
from gb_pixel_env.teaching.teachers.atlas import Atlas, Edge, ahead
from gb_pixel_env.teaching.teachers.paths import Pathfinder, SearchRecord
from gb_pixel_env.teaching.teachers.people import SETTLED, People, apart

Labels = Mapping[str, int]


@dataclass
class _PendingStep:
    """A step whose outcome is not yet known."""

    step: Edge
    leg: str | None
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
        self.leg = self._legs[0]
        self.exploring = False
        self._closed: dict[str | None, set[Edge]] = defaultdict(set)
        self.searches = SearchRecord()
        self._people = People(self.route)
        self._refusals: Counter[Edge] = Counter()
        self._attempt: _PendingStep | None = None
        self._detour: LegEntry | None = None
        self._here: Cell | None = None  # None while the player cannot move
        self._last_button = B
        self._door: Edge | None = None  # the door that needs A, if the last walk was advised to it
        self._pressed_a_at: Cell | None = None  # a cell where A may be about to move the player

    def advise(self, labels: Labels) -> tuple[int, ...]:
        """The buttons that are equally right, the teacher's own choice first."""
        area, x, y = (labels[name] for name in self.route.position)
        here, free = (area, x, y), self.route.free(labels)
        if free:
            self._people.watch(labels, here)
        self._learn(labels, here, free)
        self._learn_door(labels, here, free)
        self._here = here if free else None
        due = (leg for leg in self._legs if leg.when is None or leg.when(labels))
        self.leg = next(due, self._legs[-1])
        if self._detour and (self.leg.heals or self._detour.to == (area,)):
            self._detour = None
        self.leg = self._detour or self.leg
        for reflex in self.route.reflexes:
            if reflex.when(labels):
                return _follow(reflex, labels)
        return self._walk(labels, here) if free else (A,)

    def detour(self, area: int) -> None:
        """Go to that map before following the route again, unless it needs to heal first."""
        self._detour = LegEntry(name="a detour", to=(int(area),))

    def pressed(self, button: int) -> None:
        """Note the button that was really pressed, so as to learn where it leads."""
        self._last_button = button
        if button == A:
            self._pressed_a()
        if button >= A:
            return
        if self._here is None:  # the game may have come free in time for this press to count
            self._attempt = None
        else:
            step = (self._here, button)
            self._attempt = _PendingStep(step, self.leg.name, ahead(*step) in self._people.in_sight)

    def _pressed_a(self) -> None:
        here, uses = self._here, self.route.uses
        if here in uses or (here == self.leg.to and self.leg.face is not None):
            self._pressed_a_at = here
        elif self._attempt and not self._attempt.moved:  # it may still be bumping into the door
            start, direction = self._attempt.step
            if any(FACES[move] == direction for move in uses.get(start, ())):
                self._pressed_a_at = start
        if self._door and self._door[0] == self._here:
            self._refusals[self._door] += 1
            if self._refusals[self._door] >= SETTLED:  # locked, but perhaps not on another leg
                self._closed[self.leg.name].add(self._door)
                del self._refusals[self._door]

    def _moved_by_a(self, here: Cell) -> bool:
        """A door may take its time, so the last button is not always the one that opened it."""
        start = self._pressed_a_at
        return start is not None and (here[0] != start[0] or apart(here, start) > 1)

    def _learn_door(self, labels: Labels, here: Cell, free: bool) -> None:
        if self._door and self.route.upset and self.route.upset(labels):
            self._door = None
        if free and here != self._pressed_a_at:
            if self._door and self._door[0] == self._pressed_a_at and self._moved_by_a(here):
                self.atlas.learn(self._door, here)
                del self._refusals[self._door]
            self._pressed_a_at = None

    def _learn(self, labels: Labels, here: Cell, free: bool) -> None:
        attempt = self._attempt
        if attempt is None:
            return
        start = attempt.step[0]
        upset = bool(self.route.upset and self.route.upset(labels))
        sent_back = attempt.moved and _at_or_behind(attempt.step, here)
        if start == self._pressed_a_at and self._moved_by_a(here):
            self._attempt = None
            return
        if here != start and (free or upset) and not (attempt.upset or sent_back):
            self.atlas.learn(attempt.step, here)
            del self._refusals[attempt.step]
        attempt.moved |= here != start
        attempt.upset |= upset
        if not free:
            return
        crowded = attempt.crowded or ahead(*attempt.step) in self._people.in_sight
        if sent_back:  # by the story, which may relent on another leg
            self._closed[attempt.leg].add(attempt.step)
        elif here == start and not (crowded or attempt.upset):  # a turn can start a battle
            self._refused(attempt.step)
        self._attempt = None

    def _refused(self, step: Edge) -> None:
        """An untried step meets a wall at once; one that has worked must fail for a while."""
        self._refusals[step] += 1
        has_worked = self.atlas.steps.get(step, step[0]) != step[0]
        # With no labels for people or facing, a first failure may be a passer-by or a turn.
        tries = 1 if self.route.people else 2
        if self._refusals[step] >= (SETTLED if has_worked else tries):
            self.atlas.learn(step, step[0])
            del self._refusals[step]

    def _walk(self, labels: Labels, here: Cell) -> tuple[int, ...]:
        leg, people, self._door = self.leg, self._people, None
        tolls = people.tolls(here)
        paths = Pathfinder(self.route, self.atlas, tolls, self._closed[leg.name], self.searches)
        if self._curious and not leg.heals:
            way = paths.untried_way(here, people.last_seen, self.route.maps)
            self.exploring = bool(way)
            if way:
                return self._buttons(labels, here, way)
        if here[: len(leg.to)] == leg.to:
            return (self._face_and_press(labels, BUTTONS.index(leg.face)) if leg.face else B,)
        way = paths.known_way(here, leg.to)
        if len(way) > 1 and not tolls.keys() <= people.in_sight:
            # A student cannot see the remembered, so it should swerve for them only if it must.
            seen = {cell: toll for cell, toll in tolls.items() if cell in people.in_sight}
            plain = replace(paths, tolls=seen).known_way(here, leg.to)
            way = tuple(move for move in way if move in plain) or way
        way = way or paths.guessed_way(here, leg.to) or paths.untried_way(here, people.last_seen)
        if not way:  # shut in: something taken for a wall was not one, or someone has gone
            self.atlas.forget_walls(here[0])
            people.forget(here[0])
            self._closed.clear()
        return self._buttons(labels, here, way) or (B,)

    def _buttons(self, labels: Labels, here: Cell, moves: tuple[int, ...]) -> tuple[int, ...]:
        if doors := [move for move in moves if move in FACES]:
            self._door = here, doors[0]
            return (self._face_and_press(labels, FACES[doors[0]]),)
        return moves

    def _face_and_press(self, labels: Labels, face: int | None) -> int:
        if face is None:
            return A
        if (facing := self.route.facing) is None:
            faces = self._last_button == face
        else:
            faces = labels[facing.label] == getattr(facing, BUTTONS[face])
        return A if faces else face


def _at_or_behind(step: Edge, cell: Cell) -> bool:
    (area, x, y), (_, to_x, to_y) = step[0], ahead(*step)
    along = (cell[1] - x) * (to_x - x) + (cell[2] - y) * (to_y - y)
    in_line = cell[1] == x if to_x == x else cell[2] == y
    return cell[0] == area and in_line and along <= 0


def _follow(reflex: ReflexEntry, labels: Labels) -> tuple[int, ...]:
    moves = tuple(
        less if labels[name] > wanted else more
        for cursor, less, more in ((reflex.row, UP, DOWN), (reflex.column, LEFT, RIGHT))
        for name, wanted in (cursor or {}).items()
        if labels[name] != wanted
    )
    return moves or tuple(map(BUTTONS.index, reflex.press))
