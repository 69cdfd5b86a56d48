"""Why a run did not cross, judged from how it spent its last decisions."""

from __future__ import annotations

from collections import Counter, deque
from typing import Any

from gb_pixel_env.evaluation.oracle import oracle_rules
from gb_pixel_env.games.labels import Labels
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.wrappers import GoalMachine

WRONG_GOAL, OUT_OF_BUDGET = "wrong goal", "out of budget"
IN_BATTLE, AT_A_PLACE = "stuck in battle", "stuck at a place"
LOST, WRONG_FINISH = "lost", "wrong finish"
WINDOW = 300  # decisions; several times the longest fight or speech
FEW_CELLS = 25


def classify(
    profile: Profile, labels: list[Labels], goals: list[str], *, ending: str | None = None
) -> dict[str, Any]:
    """A failed run's class, and the place and goal that it spent its last decisions in.

    ``labels`` and ``goals`` are those of every decision of the run.
    ``ending`` is ``LOST`` or ``WRONG_FINISH``, if the grader knows that much.
    A class that the profile has no labels for is never given.
    """
    route, last = profile.route, labels[-WINDOW:]
    position = route.position if route else [key for key in ("map", "x", "y") if key in labels[0]]
    if ending:
        place = {name: labels[-1][name] for name in position}
        return {"class": ending, "place": place, "goal": goals[-1], "expected_goal": None}
    cells = Counter(tuple(row[name] for name in position) for row in last)
    goal, expected = Counter(goals[-WINDOW:]).most_common(1)[0][0], None
    if profile.oracle:
        pairs = deque(
            zip(goals, GoalMachine(oracle_rules(profile)).replay(labels), strict=True), WINDOW
        )
        wrong = Counter(pair for pair in pairs if pair[0] != pair[1])
        if wrong.total() > len(pairs) / 2:
            goal, expected = wrong.most_common(1)[0][0]
    if expected is not None:
        kind = WRONG_GOAL
    elif len(last) < WINDOW:
        kind = OUT_OF_BUDGET
    elif profile.in_battle and all(map(profile.in_battle, last)):
        kind = IN_BATTLE
    else:
        kind = AT_A_PLACE if position and len(cells) <= FEW_CELLS else OUT_OF_BUDGET
    place = dict(zip(position, cells.most_common(1)[0][0], strict=True))
    return {"class": kind, "place": place, "goal": goal, "expected_goal": expected}
