import json

import numpy as np
import pytest

from gb_pixel_env import cli
from gb_pixel_env.corpus import Corpus, Episode
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.probe import Probe
from gb_pixel_env.recognisers.scene import Rows, Scene
from gb_pixel_env.recognisers.sweep import Gap, patience
from gb_pixel_env.wrappers import Goals
from helpers import THICKET, Walk, gbpixel, thicket

PARTY_ROW = "--positive-select party_row=1 --stack newest --margin 1 --crop 4:8,2:22".split()


def episode_of(tmp_path, **columns):
    """An episode whose labels are given as strings of digits, one a row."""
    rows = [
        dict(zip(columns, map(int, row), strict=True))
        for row in zip(*columns.values(), strict=True)
    ]
    blank = np.zeros((4, 36, 40), np.uint8)
    writer = EpisodeWriter(blank, rows[0], seed=None)
    for labels in rows[1:]:
        writer.add(0, blank, labels)
    (tmp_path / "e.npz").write_bytes(writer.pack())
    return Episode(tmp_path / "e.npz")


@pytest.mark.parametrize(
    ("flags", "roles"),
    [
        ({}, "---...+++------"),
        ({"stack": "newest"}, "---++++++------"),
        ({"first": 1}, "---...+..------"),
        ({"margin": 2}, "-.....+++..----"),
        ({"ignore": ("other=1",)}, "---...++.....--"),
        ({"hold": "other=1"}, "---...+++....--"),
    ],
)
def test_each_row_is_positive_negative_or_ignored(tmp_path, flags, roles):
    episode = episode_of(tmp_path, scene="000111111000000", other="000000001111100")

    rows = Rows(Scene(name="a", positive="scene=1", **flags), episode, episode.label_names)

    assert "".join(np.where(rows.positive, "+", np.where(rows.negative, "-", "."))) == roles
    assert len(rows.windows) == 1


class Scripted:
    def __init__(self, digits):
        self.scores = lambda _: np.array([int(digit) / 10 for digit in digits])


def test_misses_count_by_occurrence_and_dropouts_only_after_the_firing(tmp_path):
    episode = episode_of(
        tmp_path, scene="00110000001100", held="01111111100000", map="33333333344444"
    )
    scene = Scene(name="a", positive="scene=1", hold="held=1", stack="newest")

    probe = Probe(Scripted("00091109206607"), [Rows(scene, episode, episode.label_names)], 1)

    assert [(probe.false_fires(at), probe.caught(at)) for at in (0.5, 0.8)] == [(1, 2), (0, 1)]
    assert probe.confused_areas(0.5) == {4: 1}
    assert Gap.of(probe) == (0.7, 0.6) and Gap.of(probe).width < 0
    assert probe.dropouts(0.8, 0.5) == [3, 1]
    assert patience([16, 3]) == 24


def test_the_threshold_leaves_equal_room_on_both_sides():
    assert Gap(0.01, 0.99).threshold == pytest.approx(0.5)
    assert Gap(0.5, 0.99).threshold == pytest.approx(0.9087, abs=1e-4)


def test_a_clean_scene_ships_and_then_fires_rightly_in_new_live_play(played, tmp_path):
    before = (THICKET / "student.npz").read_bytes()

    code, result, _ = gbpixel(
        "trainscene", "a duel", "--corpus", played, *PARTY_ROW, "--out", tmp_path
    )

    assert (code, result["verdict"], result["false_fires"]) == (0, "ship", 0)
    assert result["caught"] == result["occurrences"] > 0
    assert 1000 < result["probed"] < Corpus(played).decisions / 3
    assert any("Only" in warning for warning in result["warnings"])
    recogniser = Recogniser.load(result["weights"])
    assert recogniser.threshold == result["threshold"]
    assert Scene.of(recogniser).positive == "party_row=1"
    assert (THICKET / "student.npz").read_bytes() == before
    assert len(list(tmp_path.glob("*.png"))) == 3

    walk = Walk(seed=777).until(battle=2, text=1)
    machine = Goals(thicket(), tmp_path / "a-duel.toml").machine
    for _ in range(12):
        assert (machine.step(walk.observation) == "a duel") == walk.labels["party_row"]
        walk.press(walk.advice[0])


def test_a_scene_that_the_crop_cannot_show_is_refused_with_no_weights(played, tmp_path, capsys):
    flags = ["--positive-select", "has_oil=1", "--crop", "0:2,0:2", "--no-patch"]

    code = cli.main(["trainscene", "oil", "--corpus", str(played), *flags, "--out", str(tmp_path)])

    report = json.loads((tmp_path / "oil.json").read_text())
    assert (code, report["verdict"], report["weights"]) == (3, "refuse", None)
    assert report["false_fires"] > 0 or report["caught"] < report["occurrences"]
    assert not [*tmp_path.glob("*.npz"), *tmp_path.glob("*.toml")]
    assert "Refused. No threshold is both silent and complete" in capsys.readouterr().out


def test_a_latch_gets_a_release_that_holds_through_every_battle(played, games, tmp_path):
    flags = "--positive-select announcement=1 --stack newest --hold-select battle>0 --latch".split()

    code, result, _ = gbpixel(
        "trainscene", "fight", "--corpus", played, *flags, "--crop", "12:24,2:14", "--out", tmp_path
    )

    assert code == 0 and result["release"]["patience"] >= 2
    stacks, labels = games[0]
    goals = np.array(Goals(thicket(), tmp_path / "fight.toml").machine.replay(stacks))
    assert set(goals[np.isin(labels["menu"], [1, 2])]) == {"fight"}
    assert (goals[labels["busy"] == 0] == "default").mean() > 0.9


def test_a_gated_scene_is_judged_only_where_its_gate_is_open(played):
    low, gate = (Recogniser.load(THICKET / f"{name}.npz") for name in ("low-health", "battle"))
    episode = Corpus(played).episodes[0]

    rows = Rows(Scene.of(low, gate=gate), episode, episode.label_names)

    assert rows.negative.any() and (episode.labels()["battle"][rows.negative] > 0).all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--positive-select", "mapp=1"], "Did you mean 'map'? Choose from: generator, map"),
        (["--positive-select", "map~1"], "Cannot read 'map~1'"),
        (["--positive-select", "battle=7"], "selects 0 occurrences"),
        (["--positive-select", "battle=7"], "battle takes [0, 1, 2]"),
        (["--positive-select", "map>=0"], "has no negative row"),
        ([*PARTY_ROW, "--crop", "30:40,0:8"], "rows within 0:36 and columns within 0:40"),
        ([*PARTY_ROW, "--latch"], "Name them with --hold-select"),
        ([*PARTY_ROW, "--probe", "nowhere"], "There is no corpus at nowhere"),
        ([*PARTY_ROW, "--probe", "SAME"], "no occurrence of 'party_row=1' outside the corpus"),
    ],
)
def test_bad_input_lists_what_is_available(played, tmp_path, flags, message):
    flags = [played if flag == "SAME" else flag for flag in flags]

    code, _, errors = gbpixel("trainscene", "a", "--corpus", played, *flags, "--out", tmp_path)

    assert code == 2
    assert message in errors
