"""Profiles and goal files as models: they write themselves, and give cache keys and schemas."""

import json
import runpy
import tomllib

import jsonschema
import pytest

from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import GoalFile
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.games.profile_file import ProfileFile
from gb_pixel_env.jobs.stages import digest
from helpers import ROOT, THICKET, extension, write

PROFILES = [
    *(game.profile for game in catalogue.built_in().values()),
    *sorted(ROOT.glob("tests/games/free_games/*.toml")),
    ROOT / "tests" / "hinted.toml",
    ROOT / "tests" / "samples" / "game.toml",
]
SCHEMAS = ROOT / "docs" / "schemas"


def fits(schema, text):
    validator = jsonschema.Draft202012Validator(json.loads((SCHEMAS / schema).read_text()))
    return validator.is_valid(tomllib.loads(text))


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_profile_writes_itself_and_fits_the_schema(path):
    source = load_profile(path).source

    again = ProfileFile.parse(tomllib.loads(source.dumps()), "again")

    assert again == source and digest(again) == digest(source)
    assert fits("profile.schema.json", path.read_text(encoding="utf-8"))


def test_a_goal_file_writes_itself_whatever_its_names_hold(tmp_path):
    shipped = GoalFile.load(THICKET / "goals.toml")
    odd = shipped.goals[0].model_copy(update={"name": 'é"\\\n\x7f'})
    file = shipped.model_copy(update={"goals": (odd, *shipped.goals)})

    assert GoalFile.load(write(tmp_path / "goals.toml", file.dumps())) == file
    assert fits("goals.schema.json", file.dumps())


@pytest.mark.parametrize(
    "text", ["bugdet = 5", "hold = 0", "links = [{ name = 'a' }]", "labels.a.adress = 1"]
)
def test_the_schema_refuses_what_the_loader_does(text):
    assert not fits("profile.schema.json", f"format = 1\n{text}")


def test_the_published_schemas_are_those_of_the_models():
    made = runpy.run_path(ROOT / "scripts" / "write_schemas.py")["schemas"]()

    for name, text in made.items():
        published, current = json.loads((SCHEMAS / name).read_text()), json.loads(text)
        assert published == current, "Run: python scripts/write_schemas.py"


def test_a_cache_key_follows_the_labels_that_are_used_and_no_others(tmp_path):
    def key(change):
        profile = load_profile(extension(tmp_path / "g.toml", change))
        return digest(profile.label_dependencies(profile.source.route))

    plain = key("")

    # The route asks for needs_healer, which reads bar, which reads hp. No word of it is "level".
    assert key("labels.hp.address = 0xC111") != plain
    assert key("labels.person_y = { address = 0xC11E, count = 6 }") != plain
    assert key("text.rows = [14]") != plain
    assert key("labels.level.address = 0xC111") == key("labels.heal.address = 1") == plain
