"""Write the JSON Schemas of profiles and goal files into the manual, after a model changes."""

from __future__ import annotations

import json
from pathlib import Path

from gb_pixel_env.games.goals import GoalFile
from gb_pixel_env.games.profile_file import ProfileFile

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    models = {"profile": ProfileFile.model_json_schema(), "goals": GoalFile.model_json_schema()}
    return {f"{name}.schema.json": json.dumps(it, indent=1) + "\n" for name, it in models.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in schemas().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
