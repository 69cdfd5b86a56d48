"""Each experiment's quick mode."""

import re
import subprocess
import sys

import pytest

from helpers import ROOT, write

RATE = r"[\d,]+/[\d,]+"
EXPECTED = {
    "is_it_a_real_test": [r"reset: 20/20", r"own seed: 1/1; on others: 0/1"],
    "label_traps": [
        *(rf"\| {trap}\. Fixed.*\| {RATE} \| {RATE} \|" for trap in (1, 2, 3, 5)),
        r"all four match \| 0/\d+ hold the gatehouse",
        r"battle byte \| [1-9]\d*/\d+ are blank",
        r"inside the battle gate \|  \| 0/",
    ],
    "goal_traps": [
        r"Fixed: the shipped rules \| 1/1 \|",
        r"9\. .* the shipped gate.* \| 1/1 \|",
        r"10\. A higher goal evicts `forest` \| 0/1 \|",
        r"11\. .* \| 1/1 \| 1 \| 0/1 \|",
    ],
    "learn_a_stretch": [
        r"Random buttons \|  \| 0/1 \| [0-4] of 5 \|",
        # The quick triggers are barely trained, and one may miss, by the processor's rounding.
        r"The student \|  \| 1/1 \| [45] of 5 \|",
        r"PPO, seed 1000 \|",
    ],
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("experiments")


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_it_runs_and_prints_its_table(name, work, played):
    command = [sys.executable, ROOT / "experiments" / f"{name}.py", "--quick", "--seed", "0"]
    if name.endswith("traps"):
        command += ["--corpus", played]

    output = subprocess.check_output([*command, "--work", work], text=True)

    assert [pattern for pattern in EXPECTED[name] if not re.search(pattern, output)] == []


@pytest.mark.slow
def test_each_baseline_that_learns_is_trained_and_scored(tmp_path):
    game = write(
        tmp_path / "near" / "game.toml",
        'format = 1\nname = "near"\nextends = "skerry"\nbudget = 30\n'
        'links = [{ name = "near", done = "x>=60" }]',
    ).parent
    write(game / "play.demo", "300 start:60 go right=120")
    taught = '{"games": [{"name": "near", "seeds": [{"seed": 0, "seconds": 0.1}]}]}'
    write(tmp_path / "out" / "teach" / "results.json", taught)

    def table(baseline):
        script = [sys.executable, ROOT / "experiments" / "baselines.py", baseline, "out"]
        flags = "--games near --runs 2 --quick".split()
        return subprocess.check_output([*script, *flags], cwd=tmp_path, text=True)

    assert "| near | 100.0% | 2/2 |" in table("cloning-ppo")
    assert len(list(tmp_path.glob("out/cloning-ppo-models/near-0/*.start"))) > 1
    for learner in ("ppo", "recurrent-ppo"):
        assert re.search(r"(?s)near: [1-9][\d,]* decisions.*\| near \| .* \d/2 \|", table(learner))


def test_none_is_left_out():
    assert {path.stem for path in (ROOT / "experiments").glob("*.py")} == {
        *EXPECTED,
        "baselines",
        "cloning_baseline",
        "ppo_baseline",
        "recurrent_baseline",
        "study",
    }
