"""Game Boy environments that are played, and steered, from pixels alone.

Importing this package registers the ``GBPixel/...`` ids with Gymnasium.
"""

# ruff: noqa: E402
import os

# ONNX Runtime reads this as it loads, and otherwise reports to Microsoft. Workers inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from gb_pixel_env import interrupts

interrupts.guard_start_up()  # before the slow imports

from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput, MissingExtra
from gb_pixel_env.registration import register_environments
from gb_pixel_env.snapshots import Snapshot, restore, snapshot
from gb_pixel_env.starts import save_start

__all__ = ["BadInput", "Controls", "MissingExtra", "Snapshot", "restore", "save_start", "snapshot"]

register_environments()
