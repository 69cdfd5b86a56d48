"""The demonstrations that ``explore`` writes, and the user's own files among them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gb_pixel_env import api
from gb_pixel_env.demos.demo_file import parse_demo
from gb_pixel_env.env import GBPixelEnv
from helpers import DOWN, write


@pytest.mark.slow
def test_exploring_further_keeps_what_a_person_edited_or_added(tmp_path):
    api.explore("thicket", decisions=50, workers=1, out=tmp_path)
    mine = ["scene-001.demo", "scene-001.longer.demo", "scene-200.png"]
    for name in mine:
        write(tmp_path / "scenes" / name, f"# my {name}")

    result = api.explore("thicket", decisions=100, workers=1, out=tmp_path)

    left = [path.read_bytes() for path in tmp_path.glob("scenes/scene-*")]
    assert all(f"# my {name}".encode() in left for name in mine)
    assert len(left) == 2 * len(result.scenes) + len(mine)
    assert sum("scene-001.demo that was there" in note for note in result.notes) == 1


@pytest.mark.slow
def test_a_scenes_demonstration_replays_from_its_state_on_gambatte_with_no_flags(tmp_path):
    with GBPixelEnv(game="thicket", emulator="gambatte") as game:
        game.reset(seed=0)
        game.step(DOWN)
        game.save_state(state := tmp_path / "a.state")
    flags = {"state": state, "emulator": "gambatte", "decisions": 200, "workers": 1}
    scene = api.explore("thicket", out=tmp_path / "x", **flags).scenes[-1]
    state.unlink()

    seen = api.look("thicket", demo=scene["demo"], out=tmp_path / "look")

    assert parse_demo(Path(scene["demo"])).emulator == "gambatte"
    assert np.array_equal(Image.open(seen.pictures[-1]), Image.open(scene["picture"]))
