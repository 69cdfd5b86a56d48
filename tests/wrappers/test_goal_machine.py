"""The rules of goals, one timeline at a time."""

import numpy as np
import pytest

from gb_pixel_env.wrappers import (
    Above,
    AllOf,
    AnyOf,
    Below,
    Consecutive,
    Gated,
    GoalMachine,
    Holding,
    Rule,
)


class Sees:
    """A recogniser for screens that are just words."""

    def __init__(self, word):
        self.word, self.calls = word, 0

    def __call__(self, screen):
        self.calls += 1
        return float(self.word in screen.split("+"))


def shows(word):
    return Above(Sees(word), 0.5)


def timeline(rules, screens):
    return " ".join(GoalMachine(rules, default="-").replay(screens.split()))


def test_a_trigger_is_active_only_while_its_condition_holds():
    assert timeline([Rule("g", priority=1, when=shows("a"), latch=False)], "a a . a") == "g g - g"


def test_a_latch_holds_up_to_but_not_including_its_release():
    rule = Rule("g", priority=1, when=shows("in"), until=shows("out"))

    assert timeline([rule], ". in . out . in") == "- g g - - g"


def test_a_latch_neither_releases_as_it_fires_nor_fires_as_it_releases():
    rule = Rule("g", priority=1, when=shows("a"), until=shows("a"))

    assert timeline([rule], "a a a a") == "g - g -"


def test_a_streak_in_until_counts_only_decisions_after_the_firing():
    rule = Rule("g", priority=1, when=shows("in"), until=Consecutive(shows("q"), 2))

    assert timeline([rule], "q q+in q q q+in q . q q") == "- g g - g g g g -"


def test_a_latch_releases_while_pre_empted():
    forest = Rule("forest", priority=1, when=shows("gate"), until=shows("exit"))
    battle = Rule("battle", priority=2, when=shows("foe"), until=shows("won"))

    assert timeline([forest, battle], "gate foe exit won") == "forest battle battle -"


def test_events_tell_pre_emption_from_release():
    forest = Rule("forest", priority=1, when=shows("gate"), until=shows("exit"))
    machine = GoalMachine([forest, Rule("battle", priority=2, when=shows("foe"), latch=False)])

    events = [machine.step(screen) and machine.events for screen in "gate foe foe . exit".split()]

    assert events == [
        (("forest", "fired"),),
        (("battle", "fired"), ("forest", "pre-empted")),
        (),
        (("battle", "released"), ("forest", "resumed")),
        (("forest", "released"),),
    ]


def test_a_pre_empted_goal_arms_another_from_the_next_decision():
    rules = [
        Rule("first", priority=1, when=shows("a")),
        Rule("loud", priority=2, when=shows("a")),
        Rule("second", priority=3, when=AllOf(Holding("first"), shows("b"))),
    ]

    assert timeline(rules, "b a+b b") == "- loud second"


def test_above_includes_the_threshold_and_below_excludes_it():
    def fires(kind):
        return timeline([Rule("g", priority=1, when=kind(lambda _: 0.5, 0.5))], ".")

    assert (fires(Above), fires(Below)) == ("g", "-")


def test_a_streak_keeps_counting_when_another_part_settles_the_answer():
    rule = Rule("g", priority=1, when=AnyOf(shows("a"), Consecutive(shows("b"), 3)), latch=False)

    assert timeline([rule], "a+b a+b b a b") == "g g g g -"


def test_a_recogniser_runs_once_a_decision_however_many_rules_use_it():
    sees = Sees("a")
    rules = [Rule(f"g{i}", priority=i, when=Above(sees, i / 4), latch=False) for i in range(4)]

    timeline(rules, "a . a")

    assert sees.calls == 3


@pytest.mark.parametrize(
    ("make", "calls"),
    [
        (lambda spied: {"when": Gated(spied, by=shows("gate")), "latch": False}, 1),
        (lambda spied: {"when": AllOf(spied, Holding("nobody"))}, 0),
        (lambda spied: {"when": AnyOf(shows("a"), spied), "latch": False}, 1),
        (lambda spied: {"when": spied}, 1),
        (lambda spied: {"when": spied, "until": shows("never")}, 1),
        (lambda spied: {"when": shows("gate"), "until": spied}, 1),
    ],
    ids=["shut gate", "unarmed", "already true", "sticky", "latched", "not yet fired"],
)
def test_a_recogniser_is_not_run_when_its_answer_cannot_matter(make, calls):
    sees = Sees("a")

    timeline([Rule("g", priority=1, **make(Above(sees, 0.5)))], "a a a+gate .")

    assert sees.calls == calls


def test_a_recogniser_cannot_write_to_the_observation():
    def vandal(observation):
        observation[0] = 1

    with pytest.raises(ValueError, match="read-only"):
        GoalMachine([Rule("g", priority=1, when=Above(vandal, 0.5))]).step(np.zeros(2))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Above(Sees("a"), 99.9), "such as 0.999, not 99.9"),
        (lambda: Above(Sees("a"), float("nan")), "not nan"),
        (lambda: Above("battle.npz", 0.5), "Recogniser.load"),
        (lambda: Consecutive(shows("a"), 0), "1 or more"),
        (lambda: AnyOf(), "at least one"),
        (lambda: Rule("g", priority=1, when=Sees("a")), "give it a threshold"),
        (lambda: Rule("default", priority=1, when=shows("a")), "cannot name a goal"),
        (lambda: timeline([Rule("g", priority=1, when=Above(len, 0.5))], "abc"), "gave 3.0"),
    ],
)
def test_bad_rules_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
