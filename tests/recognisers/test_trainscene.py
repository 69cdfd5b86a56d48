import json
import re
import shlex
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import cli
from gb_pixel_env.corpus import Corpus, RecordCorpus
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.recognisers.training.coverage import areas
from gb_pixel_env.recognisers.training.probe import Probe
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from gb_pixel_env.recognisers.training.splits import split_episodes
from gb_pixel_env.wrappers import Goals
from helpers import ROM, THICKET, Walk, frames_of, gbpixel, synthetic_corpus, thicket, write

PARTY_ROW = "--positive-select party_row=1 --stack newest --margin 1 --crop 4:8,2:22".split()


@pytest.mark.slow
def test_a_clean_scene_ships_and_then_fires_rightly_in_new_play(played, tmp_path):
    before, corpus = (THICKET / "student.npz").read_bytes(), Corpus(played)

    code, result, _ = gbpixel(
        "trainscene", "a duel", "--corpus", played, *PARTY_ROW, "--out", tmp_path
    )

    assert (code, result["verdict"], result["false_fires"]) == (0, "ship", 0)
    assert result["caught"] == result["occurrences"] > 0
    assert 1000 < result["probed"] < corpus.decisions / 3
    assert 0 < result["distinct_negatives"] < result["probed"]
    assert result["loudest_negative"] < result["threshold"] <= result["weakest_catch"]
    assert result["warnings"] == []
    recogniser = Recogniser.load(result["weights"])
    recipe = recogniser.weights.header["recipe"]
    assert recogniser.threshold == result["threshold"]
    assert (recipe["corpus"], recipe["seed"], recipe["margin"]) == (corpus.sha256, 0, 1)
    assert (THICKET / "student.npz").read_bytes() == before
    page = Path(result["report"]).read_text()
    assert "<svg" in page and len(list(tmp_path.glob("*.png"))) == 3
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 3

    walk = Walk(seed=777).until(battle=2, text=1)
    machine = Goals(thicket(), result["entry"]).machine
    for _ in range(12):
        assert (machine.step(walk.observation) == "a duel") == walk.labels["party_row"]
        walk.press(walk.advice[0])


@pytest.mark.slow
def test_the_announcement_ships_as_a_latch_that_holds_through_every_battle(tmp_path):
    played = tmp_path / "corpus"
    gbpixel("collect", "--stray", 0, "--budget", 300, "--decisions", 4200, "--out", played)
    flags = "--positive-select announcement=1 --stack newest --hold-select battle>0 --latch".split()

    code, result, _ = gbpixel(
        "trainscene", "fight", "--corpus", played, *flags, "--steps", 250, "--out", tmp_path
    )

    release = result["release"]
    assert (code, result["audit"], release["early"], release["late"]) == (0, [], 0, 0)
    assert release["patience"] > release["longest_dropout"]
    episode = Corpus(played).episodes[0]
    stacks, labels = episode.observations(), episode.labels()
    goals = np.array(Goals(thicket(), result["entry"]).machine.replay(stacks))
    assert set(goals[np.isin(labels["menu"], [1, 2])]) == {"fight"}
    assert (goals[labels["busy"] == 0] == "default").mean() > 0.9


def test_a_phrase_is_probed_by_the_same_command(played, tmp_path):
    flags = "--positive-select says_mended=1 --stack newest --margin 1".split()

    def probe(words):
        return gbpixel(
            "trainscene", "a", "--corpus", played, "--phrase", words, *flags, "--out", tmp_path
        )

    code, result, _ = probe("mended")
    assert (code, result["weights"], result["false_fires"]) == (0, None, 0)
    assert result["rows"] == sum(map(len, Corpus(played)))
    assert Goals(thicket(), result["entry"]).machine.goals == ("default", "a")

    code, result, _ = probe("Safe travels")  # the clerk says it too
    assert (code, result["entry"]) == (3, None)
    assert "6" in result["confused_areas"] and not (tmp_path / "a.toml").exists()


@pytest.fixture(scope="module")
def look_alike(tmp_path_factory):
    """A corpus with a sign in it, and a probe that also visits map 7, where a near copy stands."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("look-alike")
    scenery = rng.integers(120, size=(20, 36, 40), dtype=np.uint8)
    sign = np.full((36, 40), 230, np.uint8)
    sign[1, 1] = 0
    copy = sign.copy()
    copy[:4, 4] = 160

    def episode(*extra):
        def walk():
            return [(frame, {"map": 0, "sign": 0}) for frame in scenery[rng.integers(20, size=30)]]

        return [*walk(), *[(sign, {"map": 1, "sign": 1})] * 6, *walk(), *extra]

    synthetic_corpus(folder / "corpus", [episode() for _ in range(12)])
    visit = [(copy, {"map": 7, "sign": 0})] * 6
    synthetic_corpus(folder / "probe", [episode(*visit) for _ in range(9)], seed=100)
    flags = "--positive-select sign=1 --crop 0:4,0:8 --workers 1 --steps 300".split()
    return [
        "trainscene",
        "sign",
        "--corpus",
        folder / "corpus",
        "--probe",
        folder / "probe",
        *flags,
    ]


@pytest.mark.slow
def test_with_no_patching_it_refuses_and_says_what_to_paste_back(look_alike, tmp_path, capsys):
    command = [*map(str, look_alike), "--no-patch", "--out", str(tmp_path)]

    assert cli.main(command) == 3

    report, printed = json.loads((tmp_path / "sign.json").read_text()), capsys.readouterr().out
    assert (report["weights"], list(report["confused_areas"])) == (None, ["7"])
    assert not [*tmp_path.glob("*.npz"), *tmp_path.glob("*.toml")]
    assert (tmp_path / "sign.html").exists() and "confused on: map=7" in printed
    pasted = shlex.split(re.search("add: (--negatives .*)", printed)[1])
    assert cli.main([*command, *pasted]) == 0


@pytest.mark.slow
def test_it_patches_by_itself_and_never_counts_what_it_patched_on(look_alike, tmp_path):
    code, result, _ = gbpixel(*look_alike, "--out", tmp_path)

    assert (code, result["false_fires"]) == (0, 0)
    assert result["warnings"] == ["Only 12 occurrences were selected, which is few."]
    assert max(result["patches"][0], key=result["patches"][0].get) == "7"
    assert (result["occurrences"], result["rows"]) == (6, 6 * 72)  # three episodes were spent


def test_an_area_that_only_a_few_probe_episodes_visit_is_still_validated_on(tmp_path):
    def episodes(count, visits):
        def rows(area):
            return [
                (np.eye(36, 40, i, np.uint8), {"map": area, "sign": i // 4 % 2}) for i in range(9)
            ]

        return [rows(visits.get(number, 0)) for number in range(count)]

    corpus = Corpus(synthetic_corpus(tmp_path / "corpus", episodes(10, {})))
    probe = Corpus(synthetic_corpus(tmp_path / "probe", episodes(12, {3: 7, 8: 7}), seed=50))

    for seed in range(5):
        parts = split_episodes(Scene(name="a", positive="sign=1"), corpus, probe, seed=seed)
        assert 7 in areas(parts.validation)
        dealt = [*parts.training, *parts.tuning, *parts.validation, *parts.probe]
        assert len({rows.episode.path for rows in dealt}) == len(dealt) == 22


@pytest.mark.slow
def test_a_tolerance_is_explicit_and_recorded_and_old_weights_are_kept(look_alike, tmp_path):
    write(tmp_path / "sign.npz", "precious")
    flags = ["--no-patch", "--tolerate-false-fires", 99, "--out", tmp_path]

    code, result, _ = gbpixel(*look_alike, *flags)

    assert code == 0 and 0 < result["false_fires"] <= 99
    assert Recogniser.load(result["weights"]).weights.header["recipe"]["tolerate_false_fires"] == 99
    assert [path.read_text() for path in tmp_path.glob("sign.*.npz")] == ["precious"]


@pytest.mark.slow
def test_the_live_check_finds_what_a_narrow_corpus_hid_and_learns_from_it(tmp_path):
    # In the first 64 decisions the only words are the mentor's offer, so any words will do.
    scene = 'labels.offer = { formula = "text and map == 3 and not has_tuft" }'
    game = write(tmp_path / "g.toml", f'format = 1\nextends = "thicket"\n{scene}')
    shared = ["--workers", 1, "--seed", 5]
    gbpixel(
        "collect",
        game,
        "--budget",
        64,
        "--stray",
        0,
        "--decisions",
        760,
        *shared,
        "--out",
        tmp_path / "c",
    )
    flags = [
        "--corpus",
        tmp_path / "c",
        "--positive-select",
        "offer=1",
        "--stack",
        "newest",
        "--crop",
        "24:36,0:40",
        "--live",
        2,
        "--game",
        game,
        "--budget",
        110,
        "--steps",
        150,
        *shared,
    ]

    code, result, _ = gbpixel("trainscene", "a", *flags, "--no-patch", "--out", tmp_path)

    assert (code, result["false_fires"], result["weights"]) == (3, 0, None)
    assert result["live"]["false_fires"] > 0 and result["live"]["first_seed"] == 17
    assert result["paste"] == ["--negatives", result["mistakes"]]
    assert {episode.seed for episode in Corpus(result["mistakes"])} <= {17, 18}

    _, patched, _ = gbpixel("trainscene", "a", *flags, "--allow", "timing", "--out", tmp_path)
    assert any("an earlier candidate" in warning for warning in patched["warnings"])
    assert patched["live"]["first_seed"] > 17
    assert patched["live"]["false_fires"] < result["live"]["false_fires"]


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
        ([*PARTY_ROW, "--phrase", "é"], "which the font lacks"),
        ([*PARTY_ROW, "--probe", "nowhere"], "There is no corpus at nowhere"),
        ([*PARTY_ROW, "--probe", "SAME"], "no occurrence of 'party_row=1' outside the corpus"),
    ],
)
def test_bad_input_lists_what_is_available(played, tmp_path, flags, message):
    flags = [played if flag == "SAME" else flag for flag in flags]

    code, _, errors = gbpixel("trainscene", "a", "--corpus", played, *flags, "--out", tmp_path)

    assert code == 2
    assert message in errors


def test_too_few_episodes_are_counted_for_the_user(played, tmp_path):
    for episode in Corpus(played).episodes[:2]:
        (tmp_path / episode.path.name).write_bytes(episode.path.read_bytes())

    _, _, errors = gbpixel(
        "trainscene", "a", "--corpus", tmp_path, "--positive-select", "text=1", "--out", tmp_path
    )

    assert "in 2 of 2 episodes; a verdict needs 10 in at least 3" in errors


def test_different_false_fires_with_one_score_are_all_kept(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(24, 36, 40), dtype=np.uint8)
    corpus = Corpus(synthetic_corpus(tmp_path, [[(frame, {"a": 0}) for frame in frames]] * 2))
    arrays = Recogniser.load(THICKET / "battle.npz").weights.arrays
    saturated = arrays | {"head.bias": np.array([0, 1e6], np.float32)}
    recogniser = Recogniser(Weights.create("recogniser", {}, saturated))
    probe = Probe(recogniser, list(map(Roles(Scene(name="a", positive="a=1"), ["a"]), corpus)), 1)

    loudest = probe.loudest(0.5, 100)

    assert {score for score, _ in loudest} == {1.0}
    assert len(loudest) == len({stack.tobytes() for _, stack in loudest}) == 24
    assert len(probe.loudest(0.5, 5)) == 5


@pytest.mark.slow
def test_the_live_check_and_the_font_are_those_of_the_corpus_own_game(tmp_path):
    rom = tmp_path / "other.gb"
    rom.write_bytes(ROM.read_bytes()[:-1] + b"\0")
    text = 'format = 1\nstart = "200 start:120"\nbudget = 12\nlabels.column.address = 0xC105'
    game = write(tmp_path / "other" / "game.toml", text)
    flags = "--driver", "random", "--decisions", 400, "--out", tmp_path / "c"
    gbpixel("collect", game, "--rom", rom, *flags)
    job = (
        "trainscene",
        "a",
        "--corpus",
        tmp_path / "c",
        "--positive-select",
        "column=2",
        "--stack",
        "newest",
        "--phrase",
        "LAMP",
        "--tolerate-misses",
        999,
        "--out",
        tmp_path / "s",
    )

    assert "no font.json beside the profile of game" in gbpixel(*job)[2]

    shutil.copy(THICKET / "font.json", game.parent)
    _, result, _ = gbpixel(*job, "--live", 2, "--driver", "random")
    assert 0 < result["live"]["probed"] <= 2 * 13
    assert 'font = "../other/font.json"' in Path(result["entry"]).read_text()

    shutil.rmtree(game.parent), rom.unlink()
    assert "Give its profile or taught folder with --game" in gbpixel(*job)[2]


def test_a_wrapper_notes_its_game_and_a_corpus_that_does_not_gets_a_warning(tmp_path):
    rom = tmp_path / "other.gb"
    rom.write_bytes(ROM.read_bytes()[:-1] + b"\0")
    with RecordCorpus(
        gym.make("GBPixel/Cartridge-v0", rom=rom, labels=True), tmp_path / "c"
    ) as env:
        frames_of(env, 0, [0])
    rows = [(np.eye(36, 40, i, np.uint8), {"a": i // 4}) for i in range(8)]
    job = "trainscene", "a", "--positive-select", "a=1", "--phrase", "LAMP", "--out", tmp_path

    assert "with --game" in gbpixel(*job, "--corpus", tmp_path / "c")[2]
    _, result, _ = gbpixel(*job, "--corpus", synthetic_corpus(tmp_path / "d", [rows] * 10))
    assert "so it was taken to be thicket" in result["warnings"][-1]


def test_a_scene_cannot_take_the_default_goals_name(played, tmp_path):
    code, _, errors = gbpixel(
        "trainscene", "default", "--corpus", played, *PARTY_ROW, "--out", tmp_path
    )

    assert (code, "'default' cannot name a scene" in errors) == (2, True)
