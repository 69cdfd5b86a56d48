"""Files as people really have them: those that must work, and those that get one message."""

import io
import os
import shutil
import struct
import subprocess
import zipfile

import gymnasium as gym
import numpy as np
import pytest

from gb_pixel_env import BadInput
from gb_pixel_env.cli.common import print_table
from gb_pixel_env.common.files import pack_arrays
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.reports.panel import Panel
from gb_pixel_env.student import Student
from gb_pixel_env.teaching import Atlas
from gb_pixel_env.wrappers import Blank, GoalMachine, Rule, load_goals
from helpers import (
    ROM,
    ROOT,
    THICKET,
    cartridge,
    command,
    extension,
    frames_of,
    gbpixel,
    synthetic_corpus,
    thicket,
    write,
)

DATA, SAMPLES = ROM.read_bytes(), ROOT / "tests" / "samples"
ONE_RUN = "--runs", 1, "--budget", 40, "--no-film"
GOAL = 'format = 1\n[[goals]]\nname = "{}"\nkind = "trigger"\npriority = 1\nwhen = {{ {} }}\n'


def listing(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.slow
def test_awkward_paths_a_read_only_folder_and_stale_saves_change_nothing(tmp_path, monkeypatch):
    roms, home = tmp_path / "my ROMs (é)", tmp_path / "Zoë's goals"
    shutil.copytree(THICKET, home / "weights", ignore=shutil.ignore_patterns("game.toml"))
    roms.mkdir()
    (roms / "THICKET 1.GB").write_bytes(DATA)
    with zipfile.ZipFile(roms / "thicket (world).ZIP", "w") as archive:
        archive.writestr("Thicket/THICKET.GB", DATA)
        archive.writestr("Thicket/readme.txt", "hello")
    goals = (THICKET / "goals.toml").read_text().replace('"font.json"', "'weights\\font.json'")
    for name in (path.name for path in THICKET.glob("*.npz")):
        goals = goals.replace(f'"{name}"', f'"weights/{name}"')
    (home / "goals.toml").write_bytes(b"\xef\xbb\xbf" + goals.replace("\n", "\r\n").encode())
    game = 'format = 1\r\nextends = "thicket"\r\nstart = "200 START:120"\r\nharmless = ["B"]'
    (home / "game.toml").write_bytes(b"\xef\xbb\xbf" + game.encode())
    write(roms / "THICKET 1.GB.ram", ""), write(roms / "THICKET 1.GB.rtc", "stale")
    roms.chmod(0o555)
    before = listing(roms)
    gbpixel("run", *ONE_RUN, "--out", tmp_path / "plain")
    monkeypatch.chdir(home / "weights")

    for rom in ("THICKET 1.GB", "thicket (world).ZIP"):
        flags = "--rom", f"../../{roms.name}/{rom}", "--goals", "../goals.toml", "--out", f"é {rom}"
        assert gbpixel("run", "../game.toml", *flags, *ONE_RUN)[::2] == (0, "")
        assert read_records(home / "weights" / f"é {rom}") == read_records(tmp_path / "plain")
    assert listing(roms) == before


@pytest.mark.parametrize("save", [b"", b"\x5a" * 8192])
def test_a_save_beside_a_battery_cartridge_is_neither_read_nor_written(tmp_path, save):
    (tmp_path / "a.gb").write_bytes(cartridge(b"\x3e\x0a\xea\x00\x00\x18\xfe", kind=3, ram=2))
    (tmp_path / "a.gb.ram").write_bytes(save)
    game = write(tmp_path / "g.toml", 'format = 1\nstart = "200"\nlabels.saved.address = 0xA000')
    before = listing(tmp_path)

    with gym.make("GBPixel/Cartridge-v0", rom=tmp_path / "a.gb", game=game, labels=True) as env:
        assert env.reset(seed=0)[1]["labels"]["saved"] == 0
    assert listing(tmp_path) == before


def test_buttons_in_any_case_and_selectors_as_people_type_them(tmp_path):
    typed = """
    links = [{ name = "a", done = " map == 0x0A , x >= 3 " }]
    route.reflexes = [{ when = "busy=1", press = ["A", "b"] }]
    route.legs = [{ name = "a", when = "map = 0", to = [0, 1, 1], face = "Up" }]
    """

    profile = load_profile(extension(tmp_path / "g.toml", typed))

    assert profile.links[0].done({"map": 10, "x": 3}) and not profile.links[0].done(
        {"map": 9, "x": 3}
    )
    assert (profile.route.reflexes[0].press, profile.route.legs[0].face) == (("a", "b"), "up")


def weights(path, kind="recogniser", version=1, source="recogniser.npz", drop=None, **header):
    sample = Weights.load(SAMPLES / source, kind)
    arrays = {k: v[1:] if k == drop else v for k, v in sample.arrays.items()}
    path.write_bytes(
        pack_arrays(kind, version, {**sample.header, "format": version, **header}, arrays)
    )
    return path


def bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("game.gb" if path.suffix == ".zip" else "header.npy", bytes(1 << 16))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 3 << 30)  # its unpacked size
    path.write_bytes(data)
    return path


def huge(path):
    with path.open("wb") as file:
        file.truncate(1 << 31)  # which takes no room
    return path


def pickled(path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(path.parent / "sprung"),)

    np.savez(path, header=np.array([Trap()], object))
    return path


def promises_too_much(path):
    member = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        member, {"descr": "<f8", "fortran_order": False, "shape": (1 << 44,)}
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.npy", member.getvalue())
    return path


def state_of(emulator, path):
    env = thicket(emulator=emulator)
    env.reset(seed=0)
    env.unwrapped.save_state(path) if path.suffix == ".npz" else path.write_bytes(
        env.unwrapped.emulator.save()
    )
    return path


def pipe(path):
    os.mkfifo(path)
    return path


def goals(folder, when, name="talk"):
    return "--goals", write(folder / "goals.toml", GOAL.format(name, when))


def above(path):
    return goals(path.parent, f'above = "{path.name}"')


def chain(folder):
    for number in range(30):
        write(folder / f"{number}.toml", f'format = 1\nextends = "{number + 1}.toml"')
    return folder / "0.toml"


BAD = {
    "a misspelt key": (
        lambda tmp: [extension(tmp / "g.toml", "buget = 9")],
        "Did you mean 'budget'",
    ),
    "a misspelt goal key": (lambda tmp: goals(tmp, 'abov = "a"'), "Did you mean 'above'"),
    "a threshold of 99.9": (
        lambda tmp: goals(tmp, f'above = "{THICKET}/battle.npz", threshold = 99.9'),
        "from 0 to 1, such as 0.999, not 99.9",
    ),
    "an unknown goal": (
        lambda tmp: goals(tmp, f'above = "{THICKET}/battle.npz"', "batle"),
        "was not taught the goal 'batle'. Did you mean 'battle'",
    ),
    "the wrong shape": (
        lambda tmp: above(weights(tmp / "w.npz", drop="dense.bias")),
        "of shape (127,)",
    ),
    "a newer format": (lambda tmp: above(weights(tmp / "w.npz", version=2)), "Upgrade"),
    "a bad header": (lambda tmp: above(weights(tmp / "w.npz", release=[1])), "is damaged"),
    "a stored 99.9": (lambda tmp: above(weights(tmp / "w.npz", threshold=99.9)), "is damaged"),
    "a student's bad header": (
        lambda tmp: ["--policy", weights(tmp / "s.npz", "student", source="student.npz", goals=3)],
        "is damaged",
    ),
    "a recogniser for a student": (
        lambda tmp: ["--policy", THICKET / "battle.npz"],
        "a recogniser file",
    ),
    "a pickle": (lambda tmp: ["--policy", pickled(tmp / "s.npz")], "is damaged"),
    "a vast array": (lambda tmp: ["--policy", promises_too_much(tmp / "s.npz")], "is damaged"),
    "a weights bomb": (lambda tmp: ["--policy", bomb(tmp / "s.npz")], "unpacks to over"),
    "huge weights": (lambda tmp: ["--policy", huge(tmp / "s.npz")], "too large"),
    "a zip bomb": (lambda tmp: ["--rom", bomb(tmp / "r.zip")], "unpacks to over 16,777,216"),
    "a huge ROM": (lambda tmp: ["--rom", huge(tmp / "r.gb")], "over 16,777,216 bytes"),
    "a pipe": (lambda tmp: ["--rom", pipe(tmp / "r.gb")], "no ordinary file"),
    "a huge profile": (lambda tmp: [huge(tmp / "g.toml")], "over 1,048,576 bytes"),
    "deep lists": (
        lambda tmp: [extension(tmp / "g.toml", f"links = {'[' * 200}{']' * 200}")],
        "nests",
    ),
    "deeper lists": (lambda tmp: [extension(tmp / "g.toml", f"links = {'[' * 99_999}")], "nests"),
    "deep keys": (lambda tmp: [extension(tmp / "g.toml", "a." * 300_000 + "a = 1")], "nests"),
    "deep conditions": (
        lambda tmp: goals(tmp, "not = { " * 40 + 'holding = "talk"' + " }" * 40),
        "nest over 32 deep",
    ),
    "endless extending": (lambda tmp: [chain(tmp)], "extends over 16"),
    "code in a formula": (
        lambda tmp: [
            extension(tmp / "g.toml", f"labels.a.formula = \"open('{tmp}/sprung', 'w')\"")
        ],
        "A formula uses labels",
    ),
    "our state of another emulator": (
        lambda tmp: ["--state", state_of("gambatte", tmp / "a.npz")],
        "saved with the emulator gambatte, not pyboy",
    ),
    "Gambatte's own state": (
        lambda tmp: ["--state", state_of("gambatte", tmp / "a.state")],
        "not a state of",
    ),
    "PyBoy's own state": (
        lambda tmp: ["--state", state_of("pyboy", tmp / "a.state"), "--emulator", "gambatte"],
        "not a state of",
    ),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_gets_one_message_and_exit_code_2(tmp_path, kind):
    flags, message = BAD[kind][0](tmp_path), BAD[kind][1]

    code, result, errors = gbpixel("run", *flags, *ONE_RUN, "--out", tmp_path / "out")

    assert (code, errors) == (2, f"gbpixel: {result['error']}\n")
    assert message in errors and errors.count("\n") == 1
    assert not (tmp_path / "out").exists() and not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("damage", ["cut", "empty", "a flipped bit"])
def test_a_damaged_chunk_is_named_and_the_rest_stays_readable(tmp_path, damage):
    rng = np.random.default_rng(0)
    rows = [[(rng.integers(256, size=(36, 40), dtype="u1"), {"a": 1}) for _ in range(9)]] * 3
    first, hurt, last = Corpus(synthetic_corpus(tmp_path / "c", rows))
    data = bytearray(hurt.path.read_bytes())
    data[5000] ^= 1
    hurt.path.write_bytes({"cut": data[:4000], "empty": b""}.get(damage, data))

    code, _, errors = gbpixel("montage", tmp_path / "c", "--out", tmp_path)

    assert (code, errors.count("\n")) == (2, 1)
    assert hurt.path.name in errors and "the other 2 episodes are whole" in errors
    rest = Corpus(tmp_path / "c", skip_damaged=True)
    assert ([kept.sha256 for kept in rest], rest.damaged) == (
        [first.sha256, last.sha256],
        [hurt.path],
    )
    hurt.path.unlink()
    assert gbpixel("montage", tmp_path / "c", "--out", tmp_path)[1]["rows"] == 18


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("recogniser.npz", Recogniser.load),
        ("student.npz", Student.load),
        ("atlas.json", Atlas.load),
        ("goals.toml", load_goals),
        ("game.toml", load_profile),
        ("runs.jsonl", lambda path: read_records(path.parent)),
        (
            "corpus/episode-000000-364f47fb.npz",
            lambda path: Corpus(path.parent).episodes[0].frames(),
        ),
    ],
)
def test_a_stored_file_with_any_byte_changed_opens_or_raises_our_error(tmp_path, name, load):
    path = shutil.copytree(SAMPLES, tmp_path / "s") / name
    data, rng, refused = path.read_bytes(), np.random.default_rng(0), 0

    for _ in range(150):
        hurt = bytearray(data)
        ends = rng.integers(-min(len(data), 600), min(len(data), 300))
        hurt[ends] = rng.integers(256) if rng.random() < 0.5 else rng.choice(list(data))
        path.write_bytes(hurt)
        try:
            load(path)
        except BadInput:
            refused += 1

    assert refused > 30


def test_users_names_stay_text_in_reports_and_file_names(tmp_path):
    name = "../<script>alert('é')</script>"
    shown = thicket(labels=True)
    frames = frames_of(shown, 0, [0, 3, 3, 3, 1, 2] * 2)[:, -1]
    synthetic_corpus(
        tmp_path / "c", [[(frame, {"a": int(i > 6)}) for i, frame in enumerate(frames)]] * 12
    )
    mine = write(tmp_path / "out" / "script-alert-é-script.toml", "mine")
    game = extension(tmp_path / "g.toml", f'name = "{name}"')

    flags = "--positive-select", "a=1", "--phrase", "LAMP", "--out", tmp_path / "out"
    _, result, _ = gbpixel("trainscene", name, "--corpus", tmp_path / "c", *flags)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path / "out")
        played = gbpixel("run", game, *ONE_RUN)[1]

    page = mine.with_suffix(".html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert played["out"] == "runs/script-alert-é-script-1"
    assert [path.read_text() for path in mine.parent.glob("*.toml")] == ["mine"]
    assert "Earlier results were moved" in result["warnings"][-1]


def test_accents_are_drawn_and_emoji_codes_are_printed_as_typed(capsys):
    def picture(name):
        machine = GoalMachine([Rule(name, priority=1, when=Blank(1))])
        machine.step(stack := np.zeros((4, 36, 40), np.uint8))
        return Panel(machine).paint(np.zeros((144, 160, 3), np.uint8), stack, "").tobytes()

    print_table(["goal"], [["shop:key:door [b]"]])

    assert len(set(map(picture, "eéüñłЖ"))) == 6
    assert "shop:key:door [b]" in capsys.readouterr().out


@pytest.mark.slow
def test_an_ascii_locale_gives_the_same_files_as_any_other(tmp_path):
    (tmp_path / "Pokémon.gb").write_bytes(DATA)
    extension(tmp_path / "g.toml", 'name = "Pokémon"\nrom = "Pokémon.gb"')
    rows = [(np.eye(36, 40, i, np.uint8), {"é": i // 4}) for i in range(8)]
    synthetic_corpus(tmp_path / "c", [rows] * 10)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    scene = "trainscene café --corpus c --positive-select é=1 --phrase LAMP --tolerate-misses 99"

    for words in (["run", "g.toml", *ONE_RUN], scene.split()):
        done = subprocess.run(
            command(*words), cwd=tmp_path, env=os.environ | ascii_only, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")

    assert read_records(tmp_path / "runs" / "Pokémon-1")
    assert load_goals(tmp_path / "scenes" / "café.toml")[0].goal == "café"
