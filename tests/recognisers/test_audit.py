"""Poisons planted in real play, by the selectors that a user might really write."""

import numpy as np
import pytest

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.network import Crop
from gb_pixel_env.recognisers.training.audit import audit
from gb_pixel_env.recognisers.training.autocrop import propose_crop
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from helpers import gbpixel, synthetic_corpus

NEWEST = {"stack": "newest", "margin": 1}
CLEAN = {
    "announcement": {"positive": "announcement=1", "stack": "newest", "hold": "battle>0"},
    "party row": {"positive": "party_row=1", "crop": Crop(4, 8, 2, 22), **NEWEST},
    "forest entry": {"positive": "map=10", "first": 2},
    "shop entry": {"positive": "map=6", "first": 2},
    "question": {"positive": "menu=4", **NEWEST},
    "move menu": {"positive": "menu=2", **NEWEST},
}
POISONED = {
    "blank": ({"positive": "battle=1"}, "--drop-blank"),
    "twins": ({"positive": "hp>=26,menu=1", "crop": Crop(24, 36), **NEWEST}, "--ignore-select"),
    "previous-room": ({"positive": "map=6", "stack": "newest", "first": 3}, "--stack all"),
    "timing": ({"positive": "battle>0"}, "--margin"),
    "clusters": ({"positive": "map=4"}, "--ignore-select"),
    "place": ({"positive": "map=10", "ignore": ("battle>0",)}, "--first"),
}


def episodes_of(folder, **flags):
    scene, corpus = Scene(name="a", **flags), Corpus(folder)
    return scene, list(map(Roles(scene, corpus.label_names), corpus))


def findings(folder, **flags):
    return {finding.kind: finding for finding in audit(*episodes_of(folder, **flags), seed=0)}


@pytest.mark.slow
@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_pile_raises_nothing(played, name):
    assert findings(played, **CLEAN[name]) == {}


@pytest.mark.slow
@pytest.mark.parametrize("kind", POISONED)
def test_a_poison_is_named_with_a_count_a_picture_and_its_fix(played, kind):
    flags, fix = POISONED[kind]

    finding = findings(played, **flags)[kind]

    assert finding.poison and finding.pictures
    assert fix in finding.message and any(map(str.isdigit, finding.message))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "fix"),
    [
        ("blank", {"drop_blank": True}),
        ("previous-room", {"stack": "all"}),
        ("clusters", {"ignore": ("battle>0",)}),
        ("place", {"first": 2}),
    ],
)
def test_the_flag_that_it_names_fixes_it(played, kind, fix):
    assert kind not in findings(played, **POISONED[kind][0] | fix)


def shifted(folder, by, *, flat=None, twin_noise=None):
    """A sign that shows for 12 rows among drifting scenery, labelled ``by`` rows late."""
    rng = np.random.default_rng(0)
    scenery = rng.integers(256, size=(30, 36, 40), dtype=np.uint8)
    sign = rng.integers(20, 236, size=(36, 40), dtype=np.uint8)
    episodes = []
    for _ in range(12):
        frames = scenery[rng.integers(30, size=90)]
        frames[30:42] = sign
        if flat is not None:
            frames[38] = flat
        if twin_noise is not None:
            frames[30:42] += rng.integers(twin_noise, size=(12, 36, 40), dtype=np.uint8)
            frames[65:77] = sign + rng.integers(twin_noise, size=(12, 36, 40), dtype=np.uint8)
        episodes.append([(f, {"sign": int(30 <= i - by < 42)}) for i, f in enumerate(frames)])
    return synthetic_corpus(folder, episodes)


@pytest.mark.parametrize(
    ("by", "words", "fix"),
    [
        (3, "lags the picture by 3", {"margin": 3}),
        (-5, "leads the picture by 5", {"margin": 5, "skip": 2}),
    ],
)
def test_it_measures_how_far_a_label_is_out(tmp_path, by, words, fix):
    folder = shifted(tmp_path, by)

    message = findings(folder, positive="sign=1")["timing"].message

    assert words in message
    assert " and ".join(f"--{flag} {value}" for flag, value in fix.items()) in message
    assert "timing" not in findings(folder, positive="sign=1", **fix)


@pytest.mark.parametrize(("by", "words"), [(0, None), (4, "lags the picture by 4"), (-5, "leads")])
def test_it_times_a_small_mark_on_scenery_that_never_repeats(tmp_path, by, words):
    frames = np.random.default_rng(0).integers(200, size=(12, 70, 36, 40), dtype=np.uint8)
    frames[:, 30:42, 4:8, 4:12] = 255
    episodes = [
        [(f, {"sign": int(30 <= i - by < 42)}) for i, f in enumerate(own)] for own in frames
    ]

    found = findings(synthetic_corpus(tmp_path, episodes), positive="sign=1")

    assert words in found["timing"].message if words else found == {}


def test_an_exact_label_raises_nothing(tmp_path):
    assert findings(shifted(tmp_path, 0), positive="sign=1") == {}


@pytest.mark.parametrize("shade", [0, 85, 170, 255])
def test_blank_means_any_shade(tmp_path, shade):
    message = findings(shifted(tmp_path, 0, flat=shade), positive="sign=1")["blank"].message

    assert message.startswith("12 of 108 positives")


def test_twins_need_not_be_exact(tmp_path):
    message = findings(shifted(tmp_path, 0, twin_noise=6), positive="sign=1")["twins"].message

    assert "0 of 108 positives are identical" in message


def test_the_battle_byte_is_refused_before_any_training(played, tmp_path):
    code, result, _ = gbpixel(
        "trainscene",
        "<b>fight",
        "--corpus",
        played,
        "--positive-select",
        "battle>0",
        "--out",
        tmp_path,
    )

    said = " ".join(result["warnings"])
    assert (code, result["verdict"], result["weights"], result["probed"]) == (3, "refuse", None, 0)
    assert "are blank frames" in said
    assert "lags the picture by 5" in said or "lags the picture by 6" in said
    assert "--allow blank timing" in result["reasons"][0]
    assert {path.name for path in tmp_path.iterdir()} == {
        f"b-fight.{suffix}"
        for suffix in ("html", "json", "positives.png", "audit-blank.png", "audit-timing.png")
    }
    assert "<b>fight" not in (tmp_path / "b-fight.html").read_text()


@pytest.mark.parametrize(
    ("positive", "within"),
    [("menu=4", Crop(14, 24, 28, 40)), ("menu=2", Crop(24, 36, 0, 40))],
)
def test_an_automatic_crop_is_small_and_on_the_thing_itself(played, positive, within):
    crop = propose_crop(episodes_of(played, positive=positive, **NEWEST)[1], seed=0)

    assert np.prod(crop.size) <= 16
    assert within.top <= crop.top < crop.bottom <= within.bottom
    assert within.left <= crop.left < crop.right <= within.right
