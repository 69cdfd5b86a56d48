"""Write the JSON Schemas of profiles and goal files into the manual, after a model changes."""

from __future__ import annotations

import json
from pathlib import Path

from gb_pixel_env.games.goals import GoalFile
from gb_pixel_env.games.profile_file import ProfileFile

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    return {
        f"{name}.schema.json": json.dumps(model.model_json_schema(), indent=1) + "\n"
        for name, model in (("profile", ProfileFile), ("goals", GoalFile))
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in schemas().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
