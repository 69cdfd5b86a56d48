"""The examples in the README and the docs run as written."""

import re
import shutil

import pytest

from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.wrappers import load_goals
from helpers import ROOT, THICKET, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def beside_thicket(tmp_path, monkeypatch):
    """The examples' files are Thicket's."""
    shutil.copytree(THICKET, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readmes_example_is_ten_lines_and_crosses(capsys):
    example = blocks(PAGES[0], "python")[0]

    exec(example, {})

    assert len([line for line in example.splitlines() if line]) <= 10
    assert capsys.readouterr().out == "crossed: True\n"


@pytest.mark.parametrize(
    "page", [p for p in PAGES[1:] if blocks(p, "python")], ids=lambda p: p.name
)
def test_a_pages_python_runs(page, beside_thicket):
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(
    ("page", "load"), [("profiles.md", load_profile), ("goals.md", load_goals)]
)
def test_a_pages_toml_loads(page, load, beside_thicket):
    text = "\n".join(blocks(ROOT / "docs" / page, "toml"))

    assert load(write(beside_thicket / "example.toml", text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []
