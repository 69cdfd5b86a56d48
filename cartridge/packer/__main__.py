"""``python -m packer ROM``: build the cartridge."""

from __future__ import annotations

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packer import art, words, world
from packer.source import ROOT, Assets, PackError

ROM_SIZE = 0x8000  # no bank switching


def build(folder: Path) -> dict[str, int]:
    """Leave ``thicket.gb`` and the linker's ``thicket.noi`` in ``folder``; return the symbols."""
    if shutil.which("sdcc") is None:
        raise PackError("The SDCC compiler is missing. On Debian: apt-get install sdcc")
    assets = Assets()
    codes = art.pack_font(assets)
    cells = art.pack_cells(assets)
    art.pack_people(assets)
    art.pack_pictures(assets)
    words.pack_dialogue(assets, codes)
    world.pack_creatures(assets, codes)
    world.pack_maps(assets, cells, codes)
    shutil.copytree(ROOT / "src", folder, dirs_exist_ok=True)
    assets.write(folder)

    def run(command: str) -> None:
        subprocess.run(command.split(), cwd=folder, check=True)

    names = sorted((path.stem for path in folder.glob("*.c")), key=lambda n: (n != "state", n))
    run("sdasgb -o crt0.rel crt0.s")
    for name in names:
        run(f"sdcc -msm83 --std-c11 --Werror -c {name}.c")
    objects = " ".join(f"{name}.rel" for name in ["crt0", *names])
    run(f"sdcc -msm83 --no-std-crt0 --code-loc 0x200 --data-loc 0xC100 -o thicket.ihx {objects}")
    lines = (line.split() for line in (folder / "thicket.noi").read_text().splitlines())
    symbols = {line[1]: int(line[2], 16) for line in lines if line[0] == "DEF"}
    if (used := symbols["s__GSFINAL"]) > ROM_SIZE:
        raise PackError(f"The game takes {used} bytes, and the cartridge holds {ROM_SIZE}.")
    run("makebin -Z -yN -yn THICKET thicket.ihx thicket.gb")
    return symbols


def main() -> None:
    parser = argparse.ArgumentParser(description="Build Thicket.")
    parser.add_argument("rom", type=Path, help="where to write the ROM")
    parser.add_argument("--symbols", type=Path, help="where to write the linker's addresses")
    parser.add_argument("--profile", type=Path, help="a profile whose sha1 should follow the ROM")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        try:
            symbols = build(Path(name))
        except (PackError, subprocess.CalledProcessError) as error:
            sys.exit(str(error))
        shutil.copyfile(Path(name, "thicket.gb"), options.rom)
        if options.symbols:
            shutil.copyfile(Path(name, "thicket.noi"), options.symbols)
    if options.profile:
        line = f'sha1 = ["{hashlib.sha1(options.rom.read_bytes()).hexdigest()}"]'
        options.profile.write_text(re.sub("(?m)^sha1 = .*", line, options.profile.read_text()))
    print(f"{options.rom}: {symbols['s__GSFINAL']} of {ROM_SIZE} bytes used")


if __name__ == "__main__":
    main()
