"""A run folder never passes off one policy's runs as another's."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest
from stable_baselines3 import PPO

from gb_pixel_env import BadInput, api
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.sb3 import policy_kwargs
from helpers import THICKET, thicket, write

AGENT = """
import pathlib, habits

class Agent:
    def __init__(self, env):
        self.weight = int(pathlib.Path("weights.txt").read_text())

    def predict(self, observation, state=None, episode_start=None):
        return self.weight + habits.BIAS, None
"""
EXTRACTOR = """
from gb_pixel_env.sb3 import PixelExtractor

class Flat(PixelExtractor):
    def forward(self, observations):
        return super().forward(observations) * 0 + {}
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in {"edited.py": AGENT, "habits.py": "BIAS = 0", "weights.txt": "1"}.items():
        write(tmp_path / name, text)
    yield
    forget_modules()


def forget_modules():
    """As in a new process."""
    for name in ("edited", "habits", "flat"):
        sys.modules.pop(name, None)


def played(policy, **flags):
    api.run(policy=policy, runs=1, budget=3, no_film=True, workers=1, out="out", **flags)
    return read_records(Path("out"))[0]["buttons"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("edited.py", AGENT.replace("return", "return 1 +")),
        ("habits.py", "BIAS = 0 + 1"),  # within a second, Python notices only a change of size
        ("weights.txt", "2"),
    ],
    ids=["module", "helper", "weights"],
)
def test_an_edited_callable_plays_again_and_its_earlier_runs_are_kept(file, text):
    assert played("edited:Agent") == "111"
    write(Path(file), text)
    forget_modules()

    assert played("edited:Agent") == "222"
    assert read_records(Path("out/earlier-1"))[0]["buttons"] == "111"
    assert api.compare("out/earlier-1", "out").pairs == 1


@pytest.mark.slow
def test_a_module_that_was_edited_while_python_ran_is_refused_until_it_is_reloaded():
    for bias in (1, 2):
        played("edited:Agent")
        write(Path("habits.py"), f"BIAS = {bias} " + "#" * bias)

        with pytest.raises(BadInput, match=r"habits\.py has changed"):
            played("edited:Agent")
        importlib.reload(sys.modules["habits"])
        assert played("edited:Agent") == str(1 + bias) * 3


def save_model(name, **settings):
    model = PPO("CnnPolicy", thicket(), policy_kwargs=policy_kwargs() | settings)
    model.policy.action_net.weight.data[2:4] = model.policy.action_net.bias.new([[1], [-1]])
    model.save(name)


@pytest.mark.slow
def test_a_model_plays_again_after_a_class_of_its_own_is_edited():
    write(Path("flat.py"), EXTRACTOR.format(1))
    importlib.invalidate_caches()
    save_model("m.zip", features_extractor_class=importlib.import_module("flat").Flat)
    assert played("m.zip") == "222"
    write(Path("flat.py"), EXTRACTOR.format(-1))
    forget_modules()

    assert played("m.zip") == "333"


@pytest.mark.slow
def test_a_file_that_drives_a_goal_resumes_until_it_changes():
    save_model("m.zip")
    for _ in range(2):
        played("student", drive={"battle": "m.zip"})
    assert not Path("out/earlier-1").exists()
    save_model("m.zip")

    with pytest.raises(BadInput, match="made with driver"):
        played("student", drive={"battle": "m.zip"})


def test_a_replay_of_other_actions_is_refused():
    write(Path("won/runs.jsonl"), '{"seed": 0, "crossed": true, "buttons": "111"}\n')
    assert played("won") == "111"
    write(Path("won/runs.jsonl"), '{"seed": 0, "crossed": true, "buttons": "222"}\n')

    with pytest.raises(BadInput, match="made with driver"):
        played("won")


def test_a_goal_file_with_another_recogniser_is_refused():
    first, second, *_ = sorted(set(THICKET.rglob("*.npz")) - {THICKET / "student.npz"})
    goal = "name = 'a', kind = 'trigger', priority = 1, when.above = 'scene.npz'"
    goals = write(Path("goals.toml"), f"format = 1\ngoals = [{{ {goal} }}]")
    shutil.copy(first, "scene.npz")
    played("random", goals=goals)
    shutil.copy(second, "scene.npz")

    with pytest.raises(BadInput, match="made with goals_sha256"):
        played("random", goals=goals)
