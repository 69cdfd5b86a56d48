import numpy as np
import pytest

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from helpers import ROM, gbpixel, write

START = f"""format = 1
rom = "{ROM}"
start = "200 start:120"
harmless = ["b"]
budget = 1000
[labels]
"""
PLACE = "map.address = 0xC104\nx.address = 0xC105\ny.address = 0xC106\nbusy.address = 0xC108"


def collect(game, folder, driver, decisions, *flags):
    code, result, _ = gbpixel(
        "collect", game, "--driver", driver, "--decisions", decisions, "--out", folder, *flags
    )
    assert code == 0
    return result


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explored")
    game = write(folder / "g.toml", START + PLACE)
    return game, folder / "c", collect(game, folder / "c", "explore", 3500, "--workers", 2)


def places(folder):
    labels = [episode.labels() for episode in Corpus(folder)]
    return {cell for own in labels for cell in zip(own["map"], own["x"], own["y"], strict=True)}


@pytest.mark.slow
def test_it_finds_more_places_than_random_play_and_names_the_doors(explored, tmp_path):
    game, folder, result = explored

    collect(game, tmp_path, "random", 3500)

    assert len(places(folder)) > 1.5 * len(places(tmp_path)) and len(result["maps"]) >= 4
    assert {"from": [1, 3, 6], "to": 2} in result["doors"]


@pytest.mark.slow
def test_each_episode_carries_on_from_real_play_and_holds_no_jump(explored):
    seen = set()
    for episode in Corpus(explored[1]):
        stacks, labels = episode.observations(), episode.labels()
        assert not episode.midway or stacks[0].tobytes() in seen
        seen.update(stack.tobytes() for stack in stacks)
        moves = np.abs(np.diff(labels["x"])) + np.abs(np.diff(labels["y"]))
        assert (
            moves[(np.diff(labels["map"]) == 0) & (labels["busy"][:-1] == 0)].max(initial=0) <= 2
        )  # a ledge is two steps
    assert sum(episode.midway for episode in Corpus(explored[1])) > 15


@pytest.mark.slow
def test_it_resumes_to_the_same_corpus_on_any_number_of_workers(explored, tmp_path):
    collect(explored[0], tmp_path, "explore", 600, "--workers", 3)
    collect(explored[0], tmp_path, "explore", 1200, "--workers", 1)

    ours, theirs = (
        [episode.sha256 for episode in Corpus(folder)] for folder in (tmp_path, explored[1])
    )
    assert len(ours) > 7 and ours == theirs[: len(ours)]


@pytest.mark.slow
def test_with_only_the_picture_to_go_by_it_still_gets_further(tmp_path):
    game = write(tmp_path / "g.toml", START + "place = { address = 0xC104, bytes = 3 }")  # unused

    def reached(driver):
        collect(game, tmp_path / driver, driver, 1800)
        return {
            place for episode in Corpus(tmp_path / driver) for place in episode.labels()["place"]
        }

    assert len(reached("explore")) > len(reached("random"))


@pytest.mark.parametrize(("midway", "roles"), [(False, "+....---+.."), (True, ".....---+..")])
def test_a_scene_that_was_under_way_at_a_return_has_no_first_row(tmp_path, midway, roles):
    blank = np.zeros((4, 36, 40), np.uint8)
    writer = EpisodeWriter(blank, {"map": 1}, seed=0, midway=midway)
    for area in "1111000111":
        writer.add(0, blank, {"map": int(area)})
    add_episode(tmp_path, writer.pack())

    scene = Scene(name="entry", positive="map=1", stack="newest", first=1)
    rows = Roles(scene, ["map"])(Corpus(tmp_path).episodes[0])

    assert "".join(np.where(rows.positive, "+", np.where(rows.negative, "-", "."))) == roles
