"""The examples in the README and the docs run as written."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest

from gb_pixel_env import api, cli
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching.goal_plan import GoalPlan
from gb_pixel_env.wrappers import load_goals
from helpers import ROOT, THICKET, gbpixel, write

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def beside_thicket(tmp_path, monkeypatch):
    """The examples' files are Thicket's, and its folder stands in for the one that is taught."""
    for folder in (".", "taught/first", THICKET.relative_to(ROOT)):
        shutil.copytree(THICKET, tmp_path / folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readmes_example_is_ten_lines_and_crosses(capsys):
    example = blocks(PAGES[0], "python")[0]

    exec(example, {})

    assert len([line for line in example.splitlines() if line]) <= 10
    assert capsys.readouterr().out == "crossed: True\n"


def cases(pages, slow):
    return [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] if page.name == slow else [])
        for page in pages
    ]


@pytest.mark.parametrize(
    "page", cases([page for page in PAGES[1:] if blocks(page, "python")], slow="rl.md")
)
def test_a_pages_python_runs(page, beside_thicket):
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(
    ("page", "load"), [("profiles.md", load_profile), ("goals.md", load_goals)]
)
def test_a_pages_toml_loads(page, load, beside_thicket):
    text = "\n".join(blocks(ROOT / "docs" / page, "toml"))

    assert load(write(beside_thicket / "example.toml", text))


def test_the_walk_throughs_demonstration_goes_where_it_says_in_a_game_with_no_links(beside_thicket):
    page = ROOT / "docs" / "demonstrations.md"
    profile = write(beside_thicket / "first.toml", blocks(page, "toml")[0])
    demo = write(beside_thicket / "typed.demo", blocks(page, "text")[0])

    unknown, known = api.look(profile, demo=demo), api.look("thicket", demo=demo)

    bedroom, downstairs, village, lodge = range(4)
    maps = dict.fromkeys(labels["map"] for labels in known.labels)
    assert list(maps) == [bedroom, downstairs, village, lodge]
    assert Path(unknown.pictures[-1]).read_bytes() == Path(known.pictures[-1]).read_bytes()
    assert not load_profile(profile).links


def test_the_guides_profiles_load_and_its_parts_are_those_of_the_finished_one(tmp_path):
    *parts, doormat = blocks(ROOT / "docs" / "own-game.md", "toml")

    guide, finished = (
        load_profile(write(tmp_path / "a.toml", "\n".join(parts))),
        load_profile(ROOT / "tests" / "games" / "free_games" / "mistery-route.toml"),
    )

    assert len(GoalPlan(guide).goals(GoalPlan(guide).scenes)) == 2
    for key in ("labels", "scenes"):
        assert getattr(guide.source, key).items() <= getattr(finished.source, key).items()
    assert "doormat" in load_profile(write(tmp_path / "b.toml", doormat)).labels


def command_lines(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("gbpixel ")]


@pytest.mark.parametrize("page", cases(filter(command_lines, PAGES), slow="evaluation.md"))
def test_a_pages_commands_parse_and_those_that_are_quick_and_need_no_other_rom_run(
    page, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "doormat.toml", blocks(ROOT / "docs" / "own-game.md", "toml")[-1])
    smaller = {
        "run": "--runs 1 --budget 30 --no-film",
        "collect": "--decisions 30",
        "replay": "--decisions 0:9",
        "compare": "",
        "montage": "",
    }

    for words in command_lines(page):
        assert cli.make_parser().parse_args(words)
        if words[0] in smaller and not re.search(
            r"--rom|--ray|taught/|ship|\.zip", " ".join(words)
        ):
            assert gbpixel(*words, *smaller[words[0]].split())[0] == 0, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_api_reference_lists_exactly_the_public_names():
    public = set()
    for folder in ("gb_pixel_env", "wrappers", "recognisers"):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            inner = [part for part in parts if part not in ("gb_pixel_env", "__init__")]
            module = ".".join(["gb_pixel_env", *inner])
            for names in re.findall(r"(?ms)^__all__ = (\[.*?\])", path.read_text("utf-8")):
                public |= {f"{module}.{name}" for name in ast.literal_eval(names)}

    listed = re.findall(r"(?m)^::: (\S+)", (ROOT / "docs" / "api.md").read_text("utf-8"))

    assert {"gb_pixel_env.wrappers.Latch", "gb_pixel_env.api.run"} <= public
    assert sorted(listed) == sorted({*public, "gb_pixel_env.api"})  # which explains its arguments


def test_the_readme_lists_every_page_but_the_reference():
    linked = re.findall(r"(?m)^\| \[[^]]*\]\(([^)]*)\)", PAGES[0].read_text("utf-8"))

    assert {ROOT / target for target in linked} == {*PAGES[1:]} - {ROOT / "docs" / "api.md"}
