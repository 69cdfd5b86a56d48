"""``python -m packer ROM``: build a cartridge."""

from __future__ import annotations

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from packer import art, skerry, words, world
from packer.source import ROOT, Assets, PackError

ROM_SIZE = 0x8000  # no bank switching


class Game(NamedTuple):
    source: Path
    pack: Callable[[Assets], None]
    header_flags: str = ""  # for makebin


def pack_thicket(assets: Assets) -> None:
    codes = art.pack_font(assets)
    cells = art.pack_cells(assets)
    art.pack_people(assets)
    art.pack_pictures(assets)
    words.pack_dialogue(assets, codes)
    world.pack_creatures(assets, codes)
    world.pack_maps(assets, cells, codes)


GAMES = {
    "thicket": Game(ROOT / "src", pack_thicket),
    "skerry": Game(skerry.FOLDER / "src", skerry.pack, "-yC"),  # Game Boy Color only
}


def build(title: str, folder: Path) -> dict[str, int]:
    """Leave ``game.gb`` and the linker's ``game.noi`` in ``folder``; return the symbols."""
    if shutil.which("sdcc") is None:
        raise PackError("The SDCC compiler is missing. On Debian: apt-get install sdcc")
    game, assets = GAMES[title], Assets(title)
    game.pack(assets)
    for source in (ROOT / "common", game.source):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    assets.write(folder)

    def run(command: str) -> None:
        subprocess.run(command.split(), cwd=folder, check=True)

    names = sorted((path.stem for path in folder.glob("*.c")), key=lambda n: (n != "state", n))
    run("sdasgb -o crt0.rel crt0.s")
    for name in names:
        run(f"sdcc -msm83 --std-c11 --Werror -c {name}.c")
    objects = " ".join(f"{name}.rel" for name in ["crt0", *names])
    run(f"sdcc -msm83 --no-std-crt0 --code-loc 0x200 --data-loc 0xC100 -o game.ihx {objects}")
    lines = (line.split() for line in (folder / "game.noi").read_text().splitlines())
    symbols = {line[1]: int(line[2], 16) for line in lines if line[0] == "DEF"}
    if (used := symbols["s__GSFINAL"]) > ROM_SIZE:
        raise PackError(f"The game takes {used} bytes, and the cartridge holds {ROM_SIZE}.")
    run(f"makebin -Z -yN {game.header_flags} -yn {title.upper()} game.ihx game.gb")
    return symbols


def main() -> None:
    parser = argparse.ArgumentParser(description="Build one of the built-in games.")
    parser.add_argument("rom", type=Path, help="where to write the ROM")
    parser.add_argument("--game", choices=GAMES, default="thicket", help="the game to build")
    parser.add_argument("--symbols", type=Path, help="where to write the linker's addresses")
    parser.add_argument("--profile", type=Path, help="a profile whose sha1 should follow the ROM")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        try:
            symbols = build(options.game, Path(name))
        except (PackError, subprocess.CalledProcessError) as error:
            sys.exit(str(error))
        shutil.copyfile(Path(name, "game.gb"), options.rom)
        if options.symbols:
            shutil.copyfile(Path(name, "game.noi"), options.symbols)
    if options.profile:
        line = f'sha1 = ["{hashlib.sha1(options.rom.read_bytes()).hexdigest()}"]'
        options.profile.write_text(re.sub("(?m)^sha1 = .*", line, options.profile.read_text()))
    print(f"{options.rom}: {symbols['s__GSFINAL']} of {ROM_SIZE} bytes used")


if __name__ == "__main__":
    main()
