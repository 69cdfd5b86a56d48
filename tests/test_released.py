"""What the released manual shows must keep working: flags, ids, options and names.

Add to these lists at each release. Taking anything out needs an upgrade step in the changelog.
"""

import importlib
import re

import gymnasium as gym
import pytest

from gb_pixel_env import cli
from helpers import ROM, THICKET

GAME, JOB = "rom state emulator", "seed workers out"
FLAGS = {
    "run": f"{GAME} {JOB} ray goals budget runs policy drive sticky start-at no-film",
    "replay": "seed decisions game rom goals state out",
    "compare": "",
    "look": f"{GAME} press demo out",
    "explore": f"{GAME} {JOB} ray decisions minutes",
    "check": f"{GAME} {JOB}",
    "teach": f"{GAME} {JOB} demo actions effort until device",
    "play": f"{GAME} {JOB} goals watch real-time speed",
    "collect": f"{GAME} {JOB} ray goals budget driver decisions stray doors",
    "trainscene": f"""{GAME} {JOB} corpus probe positive-select ignore-select hold-select stack
        first skip margin drop-blank crop gate latch phrase font steps no-patch negatives allow
        tolerate-false-fires tolerate-misses live driver game goals budget device""",
    "montage": "select stack out",
    "export": "minari game goals",
    "games": "",
    "benchmark": f"{JOB} ray policy goals games runs device",
}
GAMES = {
    "Cartridge": None,
    "Thicket": "thicket",
    "ThicketGoals": "thicket",
    "Skerry": "skerry",
    "PokemonRed": "pokemon-red",
    "PokemonBlue": "pokemon-blue",
    "Big2Small": "big2small",
    "Carazu": "carazu",
    "Defcon32": "defcon32",
    "Labirinth": "labirinth",
    "Mistery": "mistery",
    "Sange": "sange",
    "SkeletonCrew": "skeleton-crew",
    "Squishy": "squishy",
}
NAMES = {
    "": "BadInput Controls restore save_start snapshot",
    ".api": " ".join([*FLAGS, "ExploreResult"]),
    ".corpus": "Corpus RecordCorpus",
    ".emulators": "Emulator EmulatorHung Rom",
    ".evaluation": "Grader LinkReward",
    ".recognisers": "Font Recogniser",
    ".sb3": "BatchedVecEnv CrossingCallback PixelExtractor make_vec_env policy_kwargs",
    ".student": "GoalRouter Student",
    ".teaching": "Round Teacher",
    ".teaching.cloning": "clone",
    ".vector": "BatchedVectorEnv make_vec",
    ".wrappers": """Above AllOf AnyOf ArrayInfo Autopilot Below Blank Consecutive Gated GoalMachine
        GoalObservation GoalReward Goals Holding Latch Not OneHotGoal Rule Says Trigger
        load_goals""",
}


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command, capsys):
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])

    offered = re.findall(r"(?m)^  --([\w-]+)", capsys.readouterr().out)
    assert {*FLAGS[command].split(), "json"} <= set(offered)


def test_each_id_keeps_its_game():
    assert {name: gym.spec(f"GBPixel/{name}-v0").kwargs.get("game") for name in GAMES} == GAMES
    assert gym.spec("GBPixel/ThicketGoals-v0").kwargs["goals"] == "thicket"


def test_an_id_takes_every_option():
    options = {"game": THICKET, "rom": ROM, "goals": THICKET, "emulator": "pyboy", "budget": 1}
    options |= {"actions": ["up", "a"], "hold": 4, "release": 4, "sticky": 0.5, "lost": "map=99"}
    options |= {"labels": True, "graded": True, "jitter": False, "render_mode": "rgb_array"}

    with gym.make("GBPixel/Cartridge-v0", state=None, start_at=None, **options) as env:
        env.reset(seed=0)
        observation, _, _, truncated, info = env.step(1)

        assert (set(observation), env.action_space.n, truncated) == ({"pixels", "goal"}, 2, True)
        assert {"labels", "is_success"} <= set(info) and env.render().shape == (144, 160, 3)


@pytest.mark.parametrize("module", NAMES)
def test_a_module_keeps_its_names(module):
    found = importlib.import_module(f"gb_pixel_env{module}")

    assert [name for name in NAMES[module].split() if not hasattr(found, name)] == []
