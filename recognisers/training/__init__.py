"""Training a recogniser: selecting rows, auditing them, fitting, probing, and the verdict."""

from gb_pixel_env.games.scenes import AUDIT_KINDS
from gb_pixel_env.recognisers.training.scene import Scene
from gb_pixel_env.recognisers.training.verdict import Verdict, probe_phrase, train_scene

__all__ = ["AUDIT_KINDS", "Scene", "Verdict", "probe_phrase", "train_scene"]
