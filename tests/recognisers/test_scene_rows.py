"""From labels to roles, and from scores to figures."""

import numpy as np
import pytest

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.select import occurrences
from gb_pixel_env.network import Crop
from gb_pixel_env.recognisers import Phrase, Recogniser
from gb_pixel_env.recognisers.training.coverage import coverage
from gb_pixel_env.recognisers.training.judge import judge, upper_bound
from gb_pixel_env.recognisers.training.pictures import stack_keys
from gb_pixel_env.recognisers.training.probe import Gap, Probe, patience
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from gb_pixel_env.reports.scene_page import show_score
from helpers import THICKET, synthetic_corpus

STRIPED = np.indices((36, 40))[0].astype(np.uint8)


def rows_of(folder, scene, shown=None, /, **columns):
    """One episode under a scene. Labels are strings of digits, as is each frame's corner cell.

    A frame shown as "." is blank.
    """
    length = len(columns["scene"])
    frames = [
        STRIPED * 0 if digit == "." else STRIPED + int(digit) for digit in shown or "0" * length
    ]
    labels = [{name: int(digits[i]) for name, digits in columns.items()} for i in range(length)]
    (episode,) = Corpus(synthetic_corpus(folder, [list(zip(frames, labels, strict=True))]))
    return Roles(scene, episode.label_names)(episode)


def scene(**flags):
    return Scene(name="a", positive="scene=1", **flags)


@pytest.mark.parametrize(
    ("flags", "roles"),
    [
        ({}, "---...+++------"),
        ({"stack": "newest"}, "---++++++------"),
        ({"first": 1}, "---...+..------"),
        ({"skip": 1, "first": 1}, "---....+.------"),
        ({"drop_blank": True, "first": 1}, "---....+.------"),
        ({"margin": 2}, "-.....+++..----"),
        ({"ignore": ("other=1",)}, "---...++.....--"),
        ({"hold": "other=1"}, "---...+++....--"),
    ],
)
def test_each_row_is_positive_negative_or_ignored(tmp_path, flags, roles):
    rows = rows_of(
        tmp_path,
        scene(**flags),
        "000000.00000000",
        scene="000111111000000",
        other="000000001111100",
    )

    assert "".join(np.where(rows.positive, "+", np.where(rows.negative, "-", "."))) == roles
    assert len(rows.windows) == 1


class ReadsTheCorner:
    crop, threshold, release = Crop(), 0.8, (0.5, 2)

    def score_rows(self, frames, rows):
        return frames[rows + 3, 0, 0] / 10


def test_misses_count_by_occurrence_and_dropouts_only_after_the_firing(tmp_path):
    flags = scene(hold="held=1", stack="newest")
    rows = rows_of(
        tmp_path,
        flags,
        "00091109206607",
        scene="00110000001100",
        held="01111111100000",
        map="33333333344444",
    )

    probe = Probe(ReadsTheCorner(), [rows], 1)

    assert [(probe.false_fires(at), probe.caught(at)) for at in (0.5, 0.8)] == [(1, 2), (0, 1)]
    assert probe.confused_areas(0.5) == {4: 1}
    assert probe.gap == (0.7, 0.6) and probe.gap.width < 0
    assert [score for score, _ in probe.weakest(5)] == [0.6, 0.9]
    assert [stack[-1, 0, 0] for _, stack in probe.loudest(0.1, 5)] == [7]
    assert probe.dropouts(0.8, 0.5) == [3, 1]
    assert judge(flags, probe)[1] == [
        "It missed 1 of 2 occurrences.",
        "Its latch let go 1 times inside the rows it must hold through.",
    ]


def test_one_false_fire_refuses_unless_it_is_tolerated(tmp_path):
    rows = rows_of(tmp_path, scene(stack="newest"), "090090", scene="010000")
    probe = Probe(ReadsTheCorner(), [rows], 1)

    assert judge(scene(), probe)[1] == ["It fired falsely on 1 of 5 rows."]
    assert judge(scene(tolerate_false_fires=1), probe)[1] == []


def test_a_latch_that_would_not_let_go_is_refused(tmp_path):
    flags = scene(hold="scene=1", stack="newest")
    rows = rows_of(tmp_path, flags, "0996600", scene="0110000")

    assert "held on 1 times" in judge(flags, Probe(ReadsTheCorner(), [rows], 1))[1][0]


def test_patience_is_half_as_long_again_as_the_worst_dropout():
    assert (patience([16, 3]), patience([3]), patience([])) == (24, 5, 2)


def test_the_threshold_leaves_equal_room_on_both_sides():
    assert Gap(0.01, 0.99).threshold == pytest.approx(0.5)
    assert Gap(0.5, 0.99).threshold == pytest.approx(0.9087, abs=1e-4)


@pytest.mark.parametrize(
    ("events", "trials", "bound"),
    [(0, 10**6, 1 - 0.05**1e-6), (0, 30, 0.095034), (1, 10, 0.394163), (5, 5, 1)],
)
def test_the_bound_is_clopper_and_pearsons(events, trials, bound):
    assert upper_bound(events, trials) == pytest.approx(bound, rel=1e-5)


@pytest.mark.parametrize(
    ("score", "shown"),
    [(0.9996, "0.9996"), (0.99999996, "0.99999996"), (1 - 1e-12, "1 - 1e-12"), (4e-7, "4e-07")],
)
def test_a_score_is_never_rounded_to_one_or_zero(score, shown):
    assert show_score(score) == shown


def test_coverage_lists_transitions_and_warns_of_what_is_missing(tmp_path):
    whole = rows_of(tmp_path / "a", scene(), scene="000000", map="112213")
    cut = rows_of(tmp_path / "b", scene(), scene="000", map="222")

    figures, warnings = coverage([whole], [cut])
    none, lacking = coverage([cut], [whole])[1]

    assert [tuple(door.values()) for door in figures["transitions"]] == [
        (1, 2, 1),
        (1, 3, 1),
        (2, 1, 1),
    ]
    assert (figures["areas"], warnings) == ({1: 3, 2: 2, 3: 1}, [])
    assert "holds no transition" in none and "map=1, map=3" in lacking


@pytest.mark.parametrize(
    "name", ["battle", "party-row", "low-health", "text-box", "forest-entry", "forest-exit"]
)
def test_a_shipped_recogniser_is_silent_and_complete_on_new_play(played, name):
    recogniser, corpus = Recogniser.load(THICKET / f"{name}.npz"), Corpus(played)
    gate = Recogniser.load(THICKET / "battle.npz") if name in ("low-health", "party-row") else None
    flags = Scene.of(recogniser, gate=gate)
    episodes = list(map(Roles(flags, corpus.label_names), corpus))

    probe = Probe(recogniser, episodes, 1)

    figures, reasons = judge(flags, probe)
    assert reasons == [] and figures["occurrences"] > 3
    rows, scores = next(iter(probe))
    in_play = [recogniser(stack) for stack in rows.episode.observations()[rows.open]]
    assert scores[rows.open].tolist() == in_play
    if gate:  # it is judged only where its gate is open
        assert (rows.episode.labels()["battle"][rows.negative] > 0).all()


@pytest.mark.parametrize("name", ["battle", "text-box"])
def test_the_side_of_a_text_box_shows_whenever_a_recogniser_behind_it_begins_to_fire(games, name):
    recogniser, side = Recogniser.load(THICKET / f"{name}.npz"), Phrase("|", "thicket")

    firsts = [
        stacks[start]
        for stacks, _ in games
        for start, _ in occurrences(recogniser.scores(stacks) >= recogniser.threshold)
    ]

    assert len(firsts) > 50 and all(map(side, firsts))


@pytest.mark.parametrize("crop", ["0:36,0:40", "4:8,2:8", "3:5,1:4"])
def test_stacks_share_a_key_only_if_they_are_the_same_picture(games, crop):
    crop, stacks = Crop.parse(crop), np.concatenate([stacks for stacks, _ in games[:4]])
    frames = [np.concatenate([own[0, :3], own[:, 3]]) for own, _ in games[:4]]

    keys = np.concatenate([stack_keys(crop.cut(own)) for own in frames]).tolist()

    pictures = [stack.tobytes() for stack in crop(stacks)]
    assert len(set(keys)) == len(set(pictures)) == len(set(zip(keys, pictures, strict=True)))
