import numpy as np
import pytest
import torch

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.scenes import AUDIT_KINDS
from gb_pixel_env.network.muon import orthogonal
from gb_pixel_env.recognisers.training import Scene, train, train_scene
from helpers import synthetic_corpus


@pytest.mark.parametrize("shape", [(16, 100), (128, 800), (128, 32)])
def test_an_update_keeps_its_directions_and_weighs_them_about_equally(shape):
    rng, rank = np.random.default_rng(0), min(shape)
    left, right = (np.linalg.qr(rng.normal(size=(size, rank)))[0] for size in shape)
    gradient = torch.tensor(left * np.geomspace(1e-3, 2e-5, rank) @ right.T, dtype=torch.float32)

    weights = left.T @ orthogonal(gradient).numpy() @ right

    assert 0.6 < weights.diagonal().min() <= weights.max() < 1.3
    assert np.abs(weights - np.diag(weights.diagonal())).max() < 0.01
    assert not orthogonal(0 * gradient).any()


def signs(folder, *, ambiguous=False):
    """A bright sign among dark scenery, which may also show where the label denies it."""
    rng = np.random.default_rng(0)
    scenery, sign = rng.integers(90, size=(20, 36, 40), dtype=np.uint8), np.eye(36, 40, 0, np.uint8)

    def walk():
        return [(frame, {"sign": 0}) for frame in scenery[rng.integers(20, size=30)]]

    def episode():
        shown, denied = ([(255 * sign, {"sign": label})] * 6 for label in (1, 0))
        return [*walk(), *shown, *walk(), *denied * ambiguous, *walk()]

    return Corpus(synthetic_corpus(folder, [episode() for _ in range(12)]))


SIGN = Scene(name="sign", positive="sign=1", crop="0:4,0:8", steps=240, allow=AUDIT_KINDS)


@pytest.mark.parametrize(
    ("ambiguous", "patch", "steps"),
    [(False, True, [200, 160]), (False, False, [240]), (True, True, [200, 40, *[160] * 4])],
)
@pytest.mark.slow
def test_only_an_easy_scene_that_is_to_be_patched_stops_early(
    tmp_path, monkeypatch, ambiguous, patch, steps
):
    taken, fit = [], train.fit
    monkeypatch.setattr(train, "fit", lambda *a, **k: (taken.append(k["steps"]), fit(*a, **k)))

    verdict = train_scene(SIGN.replace(patch=patch), signs(tmp_path, ambiguous=ambiguous))

    assert (taken, verdict.ships) == (steps, not ambiguous)


@pytest.mark.slow
def test_the_weights_do_not_depend_on_the_number_of_workers(tmp_path):
    corpus, scene = signs(tmp_path), SIGN.replace(crop="0:8,0:20")  # too large for one share

    one, two = (train_scene(scene, corpus, workers=count).probe.recogniser for count in (1, 2))

    assert one.sha256 == two.sha256
