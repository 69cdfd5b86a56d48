import pytest
from hypothesis import given
from hypothesis import strategies as st

from gb_pixel_env import BadInput
from gb_pixel_env.demos.demo_file import Demo, read_demo, write_demo
from gb_pixel_env.emulators import load_rom
from gb_pixel_env.games.script import Press
from helpers import ROM, write

THICKET = load_rom(ROM)
TYPED = "500 start:200  # the title\ngo\nright=31 right&a=12 9 left+20 a:24*3\n"
PRESSES = st.lists(
    st.builds(Press, st.sampled_from(["a", "up", "right&a"]), st.integers(1, 9), st.integers(0, 5))
    | st.builds(Press, st.none(), st.just(0), st.integers(1, 9)),
    min_size=1,
).map(tuple)


def each_frame(presses):
    return [it for button, hold, idle in presses for it in [button] * hold + [None] * idle]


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
        ("# format = 2\n500", "format 2"),
        (f"# rom_sha1 = {'0' * 40}\n500", "was played on the ROM 0000"),
        ("200000\n200000", "line 2.*an hour"),
    ],
)
def test_a_bad_file_gets_its_cause(text, told, tmp_path):
    with pytest.raises(BadInput, match=told):
        read_demo(write(tmp_path / "bad.demo", text), THICKET)
