"""Training a recogniser: selecting rows, auditing them, fitting, probing, and the verdict."""

from gb_pixel_env.games.scenes import AUDIT_KINDS
from gb_pixel_env.recognisers.training.pictures import blank
from gb_pixel_env.recognisers.training.probe import Probe
from gb_pixel_env.recognisers.training.scene import Roles, Scene
from gb_pixel_env.recognisers.training.verdict import Verdict, probe_phrase, train_scene

__all__ = [
    "AUDIT_KINDS",
    "Probe",
    "Roles",
    "Scene",
    "Verdict",
    "blank",
    "probe_phrase",
    "train_scene",
]
