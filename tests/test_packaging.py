import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gb_pixel_env.evaluation.runs import read_records
from helpers import ROOT, gbpixel

IGNORED = shutil.ignore_patterns("__pycache__", "*.egg-info")


def package_files():
    package = ROOT / "gb_pixel_env"
    folders = {package: "", ROOT / "wrappers": "wrappers/", ROOT / "recognisers": "recognisers/"}
    return {
        f"gb_pixel_env/{prefix}{path.relative_to(folder).as_posix()}": path
        for folder, prefix in folders.items()
        for path in folder.rglob("*")
        if path.is_file() and not IGNORED(None, path.parts[-2:])
    }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("gb_pixel_env", "wrappers", "recognisers"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=IGNORED)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert names == set(package_files())


def test_the_wheel_is_pure_python_and_its_data(wheel):
    with zipfile.ZipFile(wheel) as archive:
        suffixes = {Path(name).suffix for name in archive.namelist() if ".dist-info/" not in name}

    assert wheel.name.endswith("-py3-none-any.whl")
    assert suffixes == {".py", ".typed", ".toml", ".json", ".npz", ".gb", ".demo"}


def plays_thicket_once_installed(source, folder):
    """Install it in ``folder``, and run the installed command there, on its own goal file."""
    site = folder / "site"
    install = "-m pip install --quiet --no-compile --no-deps --no-index --no-build-isolation"
    subprocess.run([sys.executable, *install.split(), "--target", site, source], check=True)
    job = "run thicket --runs 1 --workers 1 --no-film --json".split()

    output = subprocess.check_output(
        [site / "bin" / "gbpixel", *job], cwd=folder, env=os.environ | {"PYTHONPATH": str(site)}
    )

    (settings,) = folder.glob("runs/*/run.json")
    goals = Path(json.loads(settings.read_text())["paths"]["goals"])
    return json.loads(output)["crossed"] == 1 and goals.is_relative_to(site)


@pytest.mark.slow
def test_the_wheel_installs_and_runs_the_main_job_outside_the_checkout(wheel, tmp_path):
    assert plays_thicket_once_installed(wheel, tmp_path)


def test_every_library_that_the_package_imports_is_one_that_a_user_installs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (project["optional-dependencies"][extra] for extra in ("train", "minari", "cluster"))
    lines = itertools.chain(project["dependencies"], *extras)
    declared = {Requirement(line).name for line in lines}
    source = "\n".join(
        path.read_text() for path in package_files().values() if path.suffix == ".py"
    )
    imported = set(re.findall(r"(?m)^(?:from|import) (\w+)[\w.]*(?: import| as|$)", source))

    sources = {name: found for name, found in packages_distributions().items() if name in imported}

    missing = [
        name for name in sources if declared.isdisjoint(map(canonicalize_name, sources[name]))
    ]
    assert "scipy" in sources and set(missing) <= {"gb_pixel_env", "pydantic_core"}


@pytest.mark.slow
def test_the_wheel_plays_without_torch_beside_a_users_own_wrappers_file(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path, "zip")
    (tmp_path / "wrappers.py").write_text("raise SystemExit('the wrong wrappers')")
    program = """
import sys
sys.modules["torch"] = sys.modules["stable_baselines3"] = None
import gb_pixel_env.cli as cli, gb_pixel_env.wrappers as ours, os
assert ours.__file__.startswith(os.getcwd())
print(cli.main("run --runs 1 --budget 60".split()))
print(cli.main("collect --decisions 9 --workers 1 --out c".split()))
print(cli.main("trainscene a --corpus c --positive-select map=0".split()))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )

    assert re.findall(r"^\d$", done.stdout, re.MULTILINE) == ["0", "0", "2"]
    assert done.stderr.count("\n") == 1 and 'pip install ".[train]"' in done.stderr
    assert (tmp_path / "runs" / "thicket-1" / "film.gif").exists()


@pytest.mark.slow
def test_a_git_url_installs_and_runs_the_main_job_outside_the_checkout(wheel, tmp_path):
    source = shutil.copytree(
        wheel.parent.parent,
        tmp_path / "source",
        symlinks=True,
        ignore=shutil.ignore_patterns("build", "dist", "*.egg-info"),
    )
    author = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "all"]):
        subprocess.run(["git", *step], cwd=source, check=True, capture_output=True)

    assert plays_thicket_once_installed(f"git+{source.as_uri()}", tmp_path)


@pytest.fixture
def checkout(tmp_path):
    """As Git makes one on Windows: with CRLF where it may, and a plain file for each symlink."""
    source, checkout = tmp_path / "source", tmp_path / "checkout"
    for name in ("gb_pixel_env", "wrappers", "recognisers"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=IGNORED)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitattributes"):
        shutil.copy(ROOT / name, source)
    for step in (
        "init",
        "add .",
        "-c core.symlinks=false -c core.autocrlf=true checkout-index -a --prefix=../checkout/",
    ):
        subprocess.run(["git", *step.split()], cwd=source, check=True, capture_output=True)
    assert (checkout / "gb_pixel_env" / "wrappers").is_file()
    return checkout


@pytest.mark.slow
def test_python_started_in_a_checkout_with_no_symlinks_plays_with_its_wrappers(checkout):
    program = """
import gb_pixel_env.recognisers.training as training, gb_pixel_env.wrappers as wrappers
from gb_pixel_env import api
print(wrappers.__file__, training.__file__, sep="\\n")
print(api.collect(driver="student", budget=5, decisions=20, workers=2, out="c").decisions)
"""
    lines = subprocess.check_output([sys.executable, "-c", program], cwd=checkout, text=True)

    folders = checkout / "wrappers", checkout / "recognisers" / "training"
    assert lines.splitlines() == [*(str(folder / "__init__.py") for folder in folders), "20"]


@pytest.mark.slow
def test_a_checkout_with_crlf_and_no_symlinks_plays_the_same(checkout, tmp_path):
    site = tmp_path / "site"
    install = "-m pip install --quiet --no-compile --no-deps --no-index --no-build-isolation"
    subprocess.run([sys.executable, *install.split(), "--target", site, checkout], check=True)
    job = "run --runs 1 --budget 60 --workers 1 --no-film --out".split()

    subprocess.run(
        [sys.executable, "-m", "gb_pixel_env.cli", *job, tmp_path / "there"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        check=True,
        capture_output=True,
    )
    gbpixel(*job, tmp_path / "here")

    here, there = (
        json.loads((tmp_path / side / "run.json").read_text()) for side in ("here", "there")
    )
    assert there["paths"]["goals"].startswith(str(site))
    assert here | {"paths": None} == there | {"paths": None}
    assert read_records(tmp_path / "here") == read_records(tmp_path / "there")
    changed = [
        name
        for name, path in package_files().items()
        if path.read_bytes() != (site / name).read_bytes()
    ]
    assert changed == []


def test_no_python_in_the_package_names_a_game():
    sources = [path for path in package_files().values() if path.suffix == ".py"]

    assert len(sources) > 40
    assert [p.name for p in sources if re.search("(?i)thicket|pok.mon", p.read_text())] == []
