"""Random rules on random screens: the wrappers against the rules' plain definition.

The model below keeps no streaks and skips nothing. It works every answer out from the history.
"""

from collections import Counter

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.monitor import Monitor

from gb_pixel_env import wrappers as w
from helpers import Slides

NAMES = ["g0", "g1", "g2", "g3"]
CHANNELS = 3

leaves = st.tuples(
    st.sampled_from(["above", "below"]), st.integers(0, CHANNELS - 1), st.sampled_from([0.5, 1.0])
) | st.tuples(st.just("holding"), st.sampled_from(NAMES))
conditions = st.recursive(
    leaves,
    lambda inner: (
        st.tuples(st.just("streak"), inner, st.integers(1, 3))
        | st.tuples(st.sampled_from(["any", "all", "gated"]), inner, inner)
        | st.tuples(st.just("not"), inner)
    ),
    max_leaves=4,
)
rule_sets = st.lists(
    st.tuples(st.booleans(), conditions, st.none() | conditions), min_size=1, max_size=len(NAMES)
)
screens = st.lists(st.sampled_from([0.0, 0.5, 1.0]), min_size=CHANNELS, max_size=CHANNELS)
episodes = st.lists(st.lists(screens, min_size=2, max_size=14), min_size=2, max_size=2)
BETWEEN = [
    lambda env: env,
    lambda env: gym.wrappers.TimeLimit(env, 99),
    Monitor,
    lambda env: gym.wrappers.TransformObservation(env, lambda seen: seen.copy(), None),
]


def holds(condition, slides, active, now, since):
    """Whether it holds on decision ``now``, with no streak reaching back before ``since``."""

    def ask(part, at=now, start=since):
        return holds(part, slides, active, at, start)

    match condition:
        case "above", channel, threshold:
            return slides[now][channel] >= threshold
        case "below", channel, threshold:
            return slides[now][channel] < threshold
        case "holding", goal:
            return now > 0 and goal in active[now - 1]
        case "streak", part, n:
            return now - n + 1 >= since and all(ask(part, now - age) for age in range(n))
        case "gated", part, gate:
            shut = [at for at in range(since, now) if not ask(gate, at)]
            return ask(gate) and ask(part, start=shut[-1] + 1 if shut else since)
        case "not", part:
            return not ask(part)
        case word, first, second:
            return {"any": any, "all": all}[word]([ask(first), ask(second)])


def model(rules, slides):
    """Each decision's goal and events. A rule's priority is its place in the list."""
    active, fired_at, expected, before, drove = [], {}, [], set(), "default"
    for now in range(len(slides)):
        current = set()
        for name, (latch, when, until) in zip(NAMES, rules, strict=False):
            if latch and name in before:
                if not (until and holds(until, slides, active, now, fired_at[name] + 1)):
                    current.add(name)
            elif holds(when, slides, active, now, 0):
                current.add(name)
                fired_at[name] = now
        goal = max(current, default="default")
        events = [(name, "fired") for name in current - before]
        events += [(name, "released") for name in before - current]
        if goal != drove:
            events += [(drove, "pre-empted")] * (drove in current)
            events += [(goal, "resumed")] * (goal in before)
        expected.append((goal, tuple(sorted(events, reverse=True))))
        active.append(current)
        before, drove = current, goal
    return expected


def build(condition, recognisers):
    kind, *parts = condition
    if kind in ("above", "below"):
        return (w.Above if kind == "above" else w.Below)(recognisers[parts[0]], parts[1])
    make = {"holding": w.Holding, "streak": w.Consecutive, "gated": w.Gated, "not": w.Not}
    make |= {"any": w.AnyOf, "all": w.AllOf}
    return make[kind](
        *(build(part, recognisers) if isinstance(part, tuple) else part for part in parts)
    )


@pytest.mark.slow
@settings(max_examples=400)
@given(rule_sets, episodes, st.data())
def test_wrappers_in_any_order_follow_the_rules_across_resets(rules, two_episodes, data):
    calls = Counter()
    recognisers = [lambda seen, i=i: calls.update([i]) or seen[i] for i in range(CHANNELS)]
    env = base = Slides(two_episodes[0])
    for i in data.draw(st.permutations(range(len(rules)))):
        latch, when, until = rules[i]
        shared = {"goal": NAMES[i], "priority": i, "when": build(when, recognisers)}
        if latch:
            env = w.Latch(env, **shared, until=until and build(until, recognisers))
        else:
            env = w.Trigger(env, **shared)
        machine = env.machine
        env = data.draw(st.sampled_from(BETWEEN))(env)
    env = w.GoalObservation(env, goals=["default", *NAMES])

    for slides in two_episodes:
        base.slides, expected = Slides(slides).slides, model(rules, slides)
        for now, (goal, events) in enumerate(expected):
            calls.clear()
            observation, *outcome, info = env.step(0) if now else env.reset()
            assert (info["goal"], info["goal_events"]) == (goal, events)
            assert env.goals[observation["goal"]] == goal
            assert observation["pixels"].tolist() == slides[now]
            assert outcome == ([now, now == len(slides) - 1, False] if now else [])
            assert max(calls.values(), default=0) <= 1

    alone = w.GoalMachine(machine.rules)
    assert alone.replay(base.slides) == [goal for goal, _ in expected]
