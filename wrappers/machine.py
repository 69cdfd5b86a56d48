"""The goal logic, with no environment in it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from gymnasium.utils.env_checker import data_equivalence

from gb_pixel_env.errors import BadInput, ordered, whole_number
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.wrappers.conditions import Condition, Threshold, as_condition
from gb_pixel_env.wrappers.decision import Decision, Scorer, identity

Event = tuple[str, str]
EVENTS = ("fired", "pre-empted", "resumed", "released")


@dataclass(frozen=True, eq=False)
class Rule:
    """A latch, or with ``latch=False`` a trigger. A latch with no ``until`` never releases."""

    goal: str
    _: KW_ONLY
    priority: int
    when: Condition
    until: Condition | None = None
    latch: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.goal, str) or self.goal in ("", DEFAULT_GOAL):
            raise BadInput(
                f"{self.goal!r} cannot name a goal. Use any text but {DEFAULT_GOAL!r}, "
                "which is the goal when no other is active."
            )
        whole_number(f"The priority of {self.goal!r}", self.priority)
        as_condition(self.when, f"The 'when' of {self.goal!r}")
        if self.until is not None:
            as_condition(self.until, f"The 'until' of {self.goal!r}")
            if not self.latch:
                raise BadInput(
                    f"{self.goal!r} is a trigger, so it has no 'until'. Make it a latch."
                )

    def conditions(self) -> list[Condition]:
        """Every condition in the rule, however deep."""
        return [*self.when.walk(), *(self.until.walk() if self.until else ())]

    def outline(self) -> tuple[Any, ...]:
        """Its goal, kind and conditions' types. Rules that agree on these can swap states."""
        kinds = [type(condition).__name__ for condition in self.conditions()]
        return self.goal, self.latch, *kinds


class _RuleState:
    """One rule's latch and streaks, in one episode."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.reset()

    def reset(self) -> None:
        self.active = self.was_active = False
        self._when = self.rule.when.fresh()
        self._until: Condition | None = None

    def advance(self, decision: Decision) -> bool:
        """Returns whether it fired or released."""
        self.was_active = self.active
        if not (self.active and self.rule.latch):
            self.active = self._when.holds(decision)
            if self.active and self.rule.until is not None:
                self._until = self.rule.until.fresh()
        elif self._until is not None:
            if self._when.counts:
                self._when.skip(decision)
            self.active = not self._until.holds(decision)
        return self.active != self.was_active

    def get_state(self) -> tuple[Any, ...]:
        until = None if self._until is None else self._until.get_state()
        return self.active, self.was_active, self._when.get_state(), until

    def without_streaks(self, *, active: bool) -> tuple[Any, ...]:
        until = self.rule.until.fresh().get_state() if active and self.rule.until else None
        return active, active, self.rule.when.fresh().get_state(), until

    def set_state(self, state: tuple[Any, ...]) -> None:
        self.reset()
        self.active, self.was_active, when, until = state
        self._when.set_state(when)
        if until is not None and self.rule.until is not None:
            self._until = self.rule.until.fresh()
            self._until.set_state(until)


@dataclass
class _Shared:
    """What the machines of one stack of wrappers have in common."""

    episode: int = 0
    holding: frozenset[str] = frozenset()  # the goals active on the previous decision
    active: dict[int, str] = field(default_factory=dict)  # goals, by their rules' priorities
    changes: int = 0  # firings and releases so far. While there is none, no goal can change
    seen: tuple[Any, Decision] | None = None
    inherited: frozenset[str] = frozenset()  # active at a start, before every machine has loaded it

    def update(self, state: _RuleState) -> None:
        self.changes += 1
        self.active[state.rule.priority] = state.rule.goal
        if not state.active:
            del self.active[state.rule.priority]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "seen": None}


class GoalMachine:
    """Turns a sequence of observations into a sequence of goals.

    Args:
        below: A machine that is stepped just before this one on every decision. The two then
            act as one machine with both sets of rules, which is how wrappers stack.

    Attributes:
        goals: The default goal, then every rule's, in the order given.
        goal: The active goal of highest priority.
        events: What changed on the last decision, as ``(goal, event)``, highest priority first.
    """

    goal: str
    events: tuple[Event, ...]
    _driver: _RuleState | None
    _changes: int

    def __init__(
        self,
        rules: Iterable[Rule],
        *,
        default: str = DEFAULT_GOAL,
        below: GoalMachine | None = None,
    ) -> None:
        ordered("rules", rules)
        self._own = [_RuleState(rule) for rule in rules]
        self._all: list[_RuleState] = [*(below._all if below else ()), *self._own]
        self._shared: _Shared = below._shared if below else _Shared()
        self._innermost = below is None
        self.rules = tuple(state.rule for state in self._all)
        self.default = default
        self.goals = tuple(dict.fromkeys([default, *(rule.goal for rule in self.rules)]))
        self._ranked = sorted(self._all, key=lambda state: -state.rule.priority)
        for first, second in zip(self._ranked, self._ranked[1:], strict=False):
            if first.rule.priority == second.rule.priority:
                raise BadInput(
                    f"Goals {first.rule.goal!r} and {second.rule.goal!r} both have priority "
                    f"{first.rule.priority}. Give the one that should win a higher number."
                )
        self._forget()

    @property
    def active(self) -> tuple[str, ...]:
        """The active goals, highest priority first."""
        return tuple(state.rule.goal for state in self._ranked if state.active)

    def thresholds(self) -> list[Threshold]:
        """One condition for each distinct recogniser and phrase in the rules."""
        found: dict[object, Threshold] = {}
        for rule in self.rules:
            for condition in rule.conditions():
                if isinstance(condition, Threshold):
                    found.setdefault(identity(condition.recogniser), condition)
        return list(found.values())

    def last_score(self, recogniser: Scorer) -> float | None:
        """Its score on the last decision, or None if it was not run."""
        return self._shared.seen and self._shared.seen[1].score_if_run(recogniser)

    def reset(self) -> None:
        if self._innermost:
            self._shared.episode += 1
            self._shared.active.clear()
        self._forget()

    def step(self, observation: Any) -> str:
        """Advance every rule by one decision, and return the goal."""
        shared = self._shared
        if self._episode != shared.episode:  # a wrapper in between reset the episode
            self._forget()
        decision = self._decision(observation)
        for state in self._own:
            if state.advance(decision):
                shared.update(state)
        if shared.changes == self._changes:
            self.events = ()
            return self.goal
        self._changes = shared.changes
        driver = self._highest()
        self.events = tuple(
            (state.rule.goal, event)
            for state in self._ranked
            if (state.active or state.was_active) and (event := self._event(state, driver))
        )
        self._driver = driver
        self.goal = driver.rule.goal if driver else self.default
        return self.goal

    def replay(self, observations: Iterable[Any]) -> list[str]:
        """The goal on each observation of one episode, the reset's first."""
        self.reset()
        return [self.step(observation) for observation in observations]

    def get_state(self) -> list[tuple[Any, ...]]:
        """Its own rules' latches and streaks, as plain data."""
        return [state.get_state() for state in self._own]

    def set_state(self, states: list[tuple[Any, ...]]) -> None:
        """Go back to a ``get_state`` of the same rules. Do so first for the machine ``below``."""
        self._forget()
        for state, saved in zip(self._own, states, strict=True):
            state.set_state(saved)
            self._shared.update(state)
        self._shared.seen = None
        self._driver = self._highest()
        self.goal = self._driver.rule.goal if self._driver else self.default

    def save_progress(self) -> list[dict[str, Any]]:
        """Every rule's latch and streaks, as plain data that a file can keep."""
        return [
            {"outline": list(state.rule.outline()), "state": state.get_state()}
            for state in self._all
        ]

    def load_progress(self, notes: list[dict[str, Any]]) -> None:
        """Begin an episode from a :meth:`save_progress`, which may be of other rules.

        Rules are matched by their goal's name. One that has changed keeps only its latch.
        """
        unused = list(notes)
        if self._episode != self._shared.episode:
            self._forget()
        try:
            if self._innermost:
                self._shared.inherited = frozenset(
                    note["outline"][0] for note in notes if note["state"][0]
                )
            states = []
            for state in self._all:
                own = next((note for note in unused if note["outline"][0] == state.rule.goal), None)
                unused = [note for note in unused if note is not own]
                if own and own["outline"] == list(state.rule.outline()):
                    states.append(own["state"])
                else:
                    states.append(state.without_streaks(active=bool(own and own["state"][0])))
            self.set_state(states[len(self._all) - len(self._own) :])
        except (LookupError, TypeError, ValueError):
            raise BadInput("The start's goals are damaged. Save the start again.") from None

    def _highest(self) -> _RuleState | None:
        return next((state for state in self._ranked if state.active), None)

    def _forget(self) -> None:
        for state in self._own:
            state.reset()
        self._episode, self._changes = self._shared.episode, -1
        self._driver = None
        self.goal = self.default
        self.events = ()

    def _decision(self, observation: Any) -> Decision:
        shared = self._shared
        if self._innermost:
            shared.holding = frozenset(shared.active.values())
            if shared.inherited:
                shared.holding, shared.inherited = shared.inherited, frozenset()
        elif shared.seen is not None:
            seen, decision = shared.seen  # scores carry over unless a wrapper changed the picture
            if seen is observation or data_equivalence(seen, observation, exact=True):
                return decision
        shared.seen = observation, Decision(observation, shared.holding)
        return shared.seen[1]

    def _event(self, state: _RuleState, driver: _RuleState | None) -> str | None:
        if state.active != state.was_active:
            return "fired" if state.active else "released"
        if (state is driver) != (state is self._driver):
            return "resumed" if state is driver else "pre-empted"
        return None
