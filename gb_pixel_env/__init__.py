"""Game Boy environments that are played, and steered, from pixels alone.

Importing this package registers the ``GBPixel/...`` ids with Gymnasium.
"""

# ruff: noqa: E402
import os
from pathlib import Path

# ONNX Runtime reads this as it loads, and otherwise reports to Microsoft. Workers inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# In a checkout, wrappers and recognisers are links to the folders beside this one. Where Git makes
# no links, as on Windows, it leaves plain files, so Python is sent to look beside this folder.
if Path(__file__).with_name("wrappers").is_file():
    __path__.append(str(Path(__file__).parent.parent))

from gb_pixel_env.common import interrupts

interrupts.guard_start_up()  # before the slow imports

from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput, MissingExtra
from gb_pixel_env.registration import register_environments
from gb_pixel_env.snapshots import Snapshot, restore, snapshot
from gb_pixel_env.starts import save_start

__all__ = ["BadInput", "Controls", "MissingExtra", "Snapshot", "restore", "save_start", "snapshot"]

register_environments()
