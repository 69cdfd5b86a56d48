"""Turns ``maps/`` and ``creatures.toml`` into the structures of thicket.h."""

from __future__ import annotations

import tomllib
from typing import Any

from packer.source import ROOT, Assets, PackError, braces
from packer.words import encode

Table = dict[str, Any]
MOST_PEOPLE = 6


def pack_creatures(assets: Assets, codes: dict[str, int]) -> None:
    rows = []
    for number, (name, entry) in enumerate(
        tomllib.loads((ROOT / "creatures.toml").read_text()).items()
    ):
        assets.define(f"creature_{name}", number)
        assets.array("u8", f"name_{name}", encode(name.upper(), codes))
        rows.append(braces(f"name_{name}", f"picture_{name}", entry["health"], entry["bite"]))
    assets.array("Creature", "creatures", rows)


def pack_maps(assets: Assets, cells: dict[str, int], codes: dict[str, int]) -> None:
    """Maps are numbered in the order of their file names."""
    rows = []
    for number, path in enumerate(sorted((ROOT / "maps").glob("*.toml"))):
        name = path.stem.partition("-")[2]
        assets.define(f"map_{name}", number)
        try:
            rows.append(_map(assets, name, tomllib.loads(path.read_text()), cells, codes))
        except (KeyError, ValueError) as error:
            raise PackError(f"maps/{path.name}: {error!r}") from error
    assets.array("Map", "maps", rows)


def _map(
    assets: Assets, name: str, entry: Table, cells: dict[str, int], codes: dict[str, int]
) -> str:
    grid = entry["cells"].split()
    if len(set(map(len, grid))) != 1:
        raise ValueError("its rows differ in length")
    if len(entry.get("people", ())) > MOST_PEOPLE:
        raise ValueError(f"it has more than {MOST_PEOPLE} people")
    assets.array("u8", f"cells_{name}", (cells[symbol] for row in grid for symbol in row))
    lists = {
        "Door": [
            braces(
                *door["at"], f"MAP_{door['to'].upper()}", *door["arrive"], door["facing"].upper()
            )
            for door in entry["doors"]
        ],
        "Sign": [braces(*sign["at"], f"text_{sign['says']}") for sign in entry.get("signs", ())],
        "Person": [_person(assets, person, codes) for person in entry.get("people", ())],
    }
    fields: list[object] = [len(grid[0]), len(grid), cells[entry["outside"]], f"cells_{name}"]
    for kind, items in lists.items():
        if items:
            assets.array(kind, f"{kind.lower()}_{name}", items)
        fields += [len(items), f"{kind.lower()}_{name}" if items else 0]
    if wild := entry.get("wild"):
        fields += [wild["rate"], wild["lowest_level"], _creatures(wild["creatures"])]
    else:
        fields += [0, 0, braces(0)]
    return braces(*fields, _script(assets, entry.get("on_step")))


def _creatures(names: list[str]) -> str:
    return braces(*(f"CREATURE_{name.upper()}" for name in names))


def _script(assets: Assets, name: str | None) -> str:
    if name is None:
        return "0"
    assets.header.append(f"void script_{name}(void);")
    return f"script_{name}"


def _person(assets: Assets, person: Table, codes: dict[str, int]) -> str:
    return braces(
        *person["at"],
        f"LOOK_{person['look'].upper()}",
        person.get("facing", "down").upper(),
        int(person.get("wanders", False)),
        person.get("needs", "0").upper(),
        person.get("until", "0").upper(),
        f"text_{person['says']}" if "says" in person else 0,
        _script(assets, person.get("script")),
        _trainer(assets, person["trainer"], person["look"], codes) if "trainer" in person else 0,
    )


def _trainer(assets: Assets, trainer: Table, look: str, codes: dict[str, int]) -> str:
    key = trainer["lines"]
    assets.array("u8", f"name_{key}", encode(trainer["name"], codes))
    fields = braces(
        f"name_{key}",
        f"picture_{look}",
        f"text_{key}_challenge",
        f"text_{key}_beaten",
        trainer["flag"].upper(),
        trainer["sight"],
        len(trainer["party"]),
        _creatures([name for name, _ in trainer["party"]]),
        braces(*(level for _, level in trainer["party"])),
    )
    assets.array("Trainer", f"trainer_{key}", [fields])
    return f"trainer_{key}"
