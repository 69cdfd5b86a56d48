"""Naming why runs fail, on Skerry, where hopping straight on is deadly."""

import pytest

from gb_pixel_env.evaluation.runs import RunRecorder
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.rollout.drivers import ScriptedDriver
from gb_pixel_env.teaching.causes import explain
from helpers import write

STANDING, HOPPING = [0], [5, 2, 2, 2]  # none; right&a, and then right


@pytest.mark.slow
@pytest.mark.parametrize(
    ("actions", "without", "kind", "words"),
    [
        (HOPPING, (), "lost", "ended as lost"),
        (HOPPING, ("lost",), "died", "it died"),
        (STANDING, (), "link never met", "stopped moving for good"),
    ],
)
def test_a_failure_is_named_and_filmed(tmp_path, actions, without, kind, words):
    source = load_profile("skerry").source
    labels = {name: entry for name, entry in source.labels.items() if name not in without}
    changes = {"labels": labels, "sane": (), "started": None} | ({"lost": None} if without else {})
    game = write(tmp_path / "game.toml", source.model_copy(update=changes).dumps())
    rollout = Setup(game, lambda *_: ScriptedDriver(actions * 250), budget=250).open()

    why = explain(rollout, [RunRecorder(rollout)(0)], "teacher", {}, tmp_path)

    assert why["kind"] == kind and words in why["detail"]
    assert (tmp_path / why["film"]).stat().st_size
