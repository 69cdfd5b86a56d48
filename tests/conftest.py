import contextlib
import importlib.util
import inspect
import re
import shutil
import signal
import subprocess

import psutil
import pytest
from filelock import FileLock
from hypothesis import settings

from gb_pixel_env import BadInput
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.demos.window import Window
from gb_pixel_env.emulators.gambatte_emulator import find_core
from gb_pixel_env.emulators.rom import CACHE_VARIABLE, cache_folder
from helpers import compiled, gbpixel
from people import Person

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SLOWEST = (
    "chapters verdict kinds sources faults publishing experiments teach demonstrations verifying "
    "trainscene play explorer audit learning cluster parallel run"
)

# What a system may lack, and the words that mark a test, or its file's name, as needing it.
NEEDS = {
    "sdcc": r"sdcc|packer|test_(odd_worlds|sources|verdict|verifying|publishing|small_games)"
    r"|test_kinds|test_chapters|a_board_game|an_arcade_game",
    "libretro-gambatte": r"(?i)gambatte",
    "ray": r"\bray\b|test_cluster",
    "torch": r"torch|stable_baselines3|sb3|trainscene|\bteach\b|"
    r"test_(teach|audit|experiments|sources|verdict|verifying|publishing|kinds|chapters)\b",
}


def lacking():
    """Where there is apt-get, scripts/test installs everything, and a test may not skip."""
    if shutil.which("apt-get"):
        return []
    names = [name for name in ("ray", "torch") if not importlib.util.find_spec(name)]
    try:
        find_core()
    except BadInput:
        names.append("libretro-gambatte")
    return names if shutil.which("sdcc") else [*names, "sdcc"]


LACKING = lacking()


def pytest_runtest_setup(item):
    for name in LACKING:
        if re.search(NEEDS[name], item.nodeid + inspect.getsource(item.function)):
            pytest.skip(f"{name} is not installed.")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Skip a whole file if it imports torch, and there is none."""
    report = yield
    absent = re.search("No module named '(torch|stable_baselines3)", report.longreprtext)
    if absent and "torch" in LACKING:
        report.outcome = "skipped"
        report.longrepr = (str(collector.path), 1, f"{absent[1]} is not installed.")
    return report


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that pytest's workers finish together."""
    ranks = {f"test_{name}": rank for rank, name in enumerate(SLOWEST.split())}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session", autouse=True)
def one_worker_by_default():
    """The tests already run side by side."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gb_pixel_env.api._arguments.usable_cores", lambda: 1)
        yield


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Teaching notes there where each ROM is. The user's ROMs in the real one are still found."""
    folder = tmp_path_factory.mktemp("cache")
    for rom in cache_folder().glob("*.gb"):
        shutil.copy(rom, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(folder))
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored, and its children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def no_job_outlives_it():
    """For a test that starts endless commands, and may fail before it stops them."""
    before = set(psutil.Process().children())
    yield
    for process in set(psutil.Process().children()) - before:
        with contextlib.suppress(psutil.NoSuchProcess):
            if "gb_pixel_env.cli" in " ".join(process.cmdline()):
                process.kill()


@pytest.fixture(scope="session")
def look_alikes(tmp_path_factory):
    """The ROM of look_alikes.c."""
    return compiled("look_alikes", tmp_path_factory.mktemp("look_alikes"))


@pytest.fixture(scope="session")
def boxes(tmp_path_factory):
    """The ROM of boxes.c."""
    return compiled("boxes", tmp_path_factory.mktemp("boxes"))


@pytest.fixture(scope="session")
def locked_door(tmp_path_factory):
    """The ROM of locked_door.c."""
    return compiled("locked_door", tmp_path_factory.mktemp("locked_door"))


@pytest.fixture(scope="session")
def dodge(tmp_path_factory):
    """The ROM of dodge.c."""
    return compiled("dodge", tmp_path_factory.mktemp("dodge"))


@pytest.fixture(scope="session")
def played(tmp_path_factory, worker_id):
    """The folder of a corpus of about a dozen whole games, played by a straying teacher."""
    home = tmp_path_factory.getbasetemp()
    folder = (home if worker_id == "master" else home.parent) / "played"
    with FileLock(folder.with_suffix(".lock")):  # the first of pytest's workers collects it for all
        code, *_ = gbpixel(
            "collect", "--seed", 500_000, "--decisions", 15_000, "--workers", 2, "--out", folder
        )
    assert code == 0
    return folder


@pytest.fixture(scope="session")
def games(played):
    """Each of those games, as its observations and its labels."""
    return [(episode.observations(), episode.labels()) for episode in Corpus(played)]


@pytest.fixture
def person(monkeypatch, tmp_path):
    somebody, show = Person(), Window.show

    def shown(window, screen, box):
        somebody.sees(screen)
        show(window, screen, box)

    monkeypatch.setattr(Window, "show", shown)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    return somebody


@pytest.fixture(scope="module")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed.")
    line = "Xvfb -displayfd 1 -screen 0 860x540x24 -nolisten tcp -noreset".split()
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()
