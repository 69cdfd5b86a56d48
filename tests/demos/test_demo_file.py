import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import BadInput
from gb_pixel_env.demos.demo_file import Demo, read_demo, write_demo
from gb_pixel_env.emulators import load_rom
from gb_pixel_env.games.script import FRAME_LIMIT, Press, frames_in, parse_script, write_script
from helpers import ROM, SKERRY_ROM, write

THICKET = load_rom(ROM)
TYPED = "500 start:200  # the title\ngo\nright=31 right&a=12 9 left+20 a:24*3\n"
PRESSES = st.lists(
    st.builds(Press, st.sampled_from(["a", "up", "right&a"]), st.integers(1, 9), st.integers(0, 5))
    | st.builds(Press, st.none(), st.just(0), st.integers(1, 9)),
    min_size=1,
).map(tuple)


def each_frame(presses):
    return [held for button, hold, idle in presses for held in [button] * hold + [None] * idle]


@given(PRESSES, PRESSES)
def test_any_play_is_read_back_frame_for_frame(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "any.demo"
    write_demo(path, Demo(start, rest, THICKET.sha1), "Any play")

    demo = read_demo(path, THICKET)

    assert each_frame(demo.start) == each_frame(start)
    assert each_frame(demo.presses) == each_frame(rest)


@pytest.mark.parametrize(
    "saved",
    [
        TYPED.replace("\n", "\r\n").encode(),
        TYPED.replace("\n", "\r").encode(),
        TYPED.encode("utf-8-sig"),
        TYPED.upper().replace(" ", "\t").strip().encode(),
        TYPED.replace(" ", "\N{NO-BREAK SPACE}").encode(),
    ],
)
def test_a_file_as_editors_save_it_is_the_same_demonstration(saved, tmp_path):
    (tmp_path / "saved.demo").write_bytes(saved)

    clean = read_demo(write(tmp_path / "clean.demo", TYPED), THICKET)

    assert read_demo(tmp_path / "saved.demo", THICKET) == clean
    assert (len(each_frame(clean.start)), len(each_frame(clean.presses))) == (700, 148)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("# nothing\n", "has no presses"),
        ("500\ngo\nrihgt=3", "line 3.*right"),
        ("500 go\n9 go", "line 2.*second 'go'"),
        ("# format = 4\n# emulator = other\n500", "format 4"),
        (f"# rom_sha1 = {'0' * 40}\n500", "was played on the ROM 0000"),
        ("# rom_sha1 = 2cb4f75e\n500", "line 1.*40 hexadecimal digits"),
        ("500\n# emulator = mgba", "line 2.*pyboy or gambatte"),
        ("# state_sha256 = 1.state\n500", "line 1.*SHA-256"),
        ("# emulator = pyboy\n# emulator = gambatte\n500", "line 2.*Keep one"),
        ("# format = two\n500", "line 1.*whole number"),
        ("2000000\n2000000", "line 2.*10 hours"),
    ],
)
def test_a_bad_file_gets_its_cause(text, told, tmp_path):
    with pytest.raises(BadInput, match=told):
        read_demo(write(tmp_path / "bad.demo", text), THICKET)


@pytest.mark.parametrize(
    "note",
    [
        '# rom_sha1 = "{}"',
        "# rom_sha1 = \u201c{}\u201d",
        "#rom_sha1='{}'  # version 1.0",
        "# rom_sha1 = {}  my game.gb",
        "# rom_sha1 = {} *game.gb",
        "# rom_sha1 = SHA1 (game.gb) = {}",
        "## ROM SHA1: 0x{}",
        "9 # rom-sha1 = {}",
    ],
)
def test_a_hash_is_read_however_it_was_pasted(note, tmp_path):
    path = write(tmp_path / "a.demo", note.format(THICKET.sha1.upper()) + "\n500")

    assert read_demo(path, THICKET).rom_sha1 == THICKET.sha1
    with pytest.raises(BadInput, match=f"played on the ROM {THICKET.sha1}"):
        read_demo(path, load_rom(SKERRY_ROM))


def test_prose_that_begins_like_a_note_is_a_comment(tmp_path):
    path = write(
        tmp_path / "a.demo", "# Emulator: whichever\n# sound: on the left\n500  # format = as above"
    )

    assert read_demo(path, THICKET) == Demo(None, (Press(None, 0, 500),))


@pytest.mark.parametrize(
    ("notes", "version"),
    [
        ({"state_sha256": "none", "emulator": "pyboy"}, 1),
        ({"state_sha256": "ab" * 32, "emulator": "pyboy"}, 2),
        ({"state_sha256": "none", "emulator": "gambatte"}, 2),
        ({"sound": "off"}, 1),
        ({"sound": "on"}, 2),
    ],
)
def test_a_file_has_format_2_if_a_reader_of_format_1_would_misplay_it(notes, version, tmp_path):
    demo = Demo(None, (Press("a", 8, 2),), THICKET.sha1, **notes)

    write_demo(path := tmp_path / "a.demo", demo, "A test")

    assert f"\n# format = {version}\n" in path.read_text()
    assert read_demo(path, THICKET) == demo


@pytest.mark.parametrize("filler", ["\n", " \n", " ", "#", "# \n"])
def test_a_file_that_is_padded_to_the_size_limit_is_read(filler, tmp_path):
    """In quadratic time, this would take hours."""
    path = write(tmp_path / "a.demo", "500\n" + filler * (1_000_000 // len(filler)))

    assert frames_in(read_demo(path, THICKET).whole) == 500


def test_busy_play_of_the_greatest_length_is_read_back_in_the_fewest_words(tmp_path):
    turn = Press("right", 20, 0), Press("right&a", 8, 0), Press(None, 0, 16), Press("b", 10, 0)
    presses = turn * (FRAME_LIMIT // frames_in(turn))

    write_demo(path := tmp_path / "a.demo", Demo(None, presses), "A long evening")

    assert frames_in(presses) == 10 * 60 * 60 * 60
    assert read_demo(path, THICKET).presses == parse_script(write_script(presses))
