"""Programs written against the first release must keep working. Never remake surface.json.

It gives None as the default of --workers, which is the number of cores.
"""

import argparse
import importlib
import inspect
import json
import pkgutil
import re

import gymnasium as gym
import pytest

from gb_pixel_env.cli import make_parser
from helpers import ROOT

RELEASED = json.loads((ROOT / "tests" / "samples" / "surface.json").read_text())
OPTIONAL = ("VAR_POSITIONAL", "VAR_KEYWORD")


def parameters(function):
    """Each is [name, kind], followed by its default if it has one."""
    return [
        [it.name, it.kind.name, *([] if it.default is it.empty else [shown(it.default)])]
        for it in inspect.signature(function).parameters.values()
    ]


def shown(value):
    return re.sub(r" at 0x\w+", "", repr(value))


def broken(old, new):
    """The parameters that would make an old call fail, or mean something else."""
    now, faults = {it[0]: it for it in new}, []
    for place, (name, kind, *default) in enumerate(old):
        found = now.pop(name, None)
        if name == "emulator" and default == ["'pyboy'"] and found and found[2:] == ["None"]:
            default = ["None"]  # the emulator is now chosen by the ROM
        changed = not found or found[1] != kind or (default and found[2:] != default)
        if changed or (kind.startswith("POSITIONAL") and new.index(found) != place):
            faults.append(name)
    return faults + [name for name, it in now.items() if len(it) == 2 and it[1] not in OPTIONAL]


def attributes(cls):
    """What the class has, with the fields and attributes that only its instances have."""
    names = set(dir(cls))
    for base in cls.__mro__:
        if base.__module__.startswith("gb_pixel_env"):
            names |= set(inspect.get_annotations(base))
            for targets in re.findall(r"^ +(self\..*?) = ", inspect.getsource(base), re.MULTILINE):
                names |= set(re.findall(r"self\.(\w+)", targets))
    return {name for name in names if not name.startswith("_")}


def flags():
    (commands,) = (it for it in make_parser()._actions if it.nargs == argparse.PARSER)
    return {
        name: {
            flag: [it.nargs, shown(it.default), it.required]
            for it in parser._actions
            for flag in it.option_strings or [it.dest]
        }
        for name, parser in commands.choices.items()
    }


@pytest.mark.parametrize("module", RELEASED["modules"])
def test_every_name_imports_and_takes_the_same_arguments(module):
    faults = {}
    for name, old in RELEASED["modules"][module].items():
        found = getattr(importlib.import_module(module), name)
        if "parameters" in old:
            faults[name] = broken(old["parameters"], parameters(found))
        if "attributes" in old:
            faults[f"{name} lacks"] = sorted(set(old["attributes"]) - attributes(found))
        for method, taken in old.get("methods", {}).items():
            now = getattr(found, method, None)
            faults[f"{name}.{method}"] = broken(taken, parameters(now)) if now else ["gone"]

    assert {name: it for name, it in faults.items() if it} == {}


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_every_command_keeps_its_flags(command):
    old, new = RELEASED["commands"][command], flags()[command]
    if command == "trainscene":  # its default game is now filled in by the API
        old["--game"][1] = "None"
    if command == "run":  # nothing trains on its seeds, as the changelog says
        old["--seed"][1] = "None"
    if command == "teach":  # a taught folder now keeps its own
        old["--effort"][1] = "None"
    if "--emulator" in old:  # it is now chosen by the ROM
        old["--emulator"][1] = "None"

    assert {flag: new.get(flag) for flag in old} == old
    assert [flag for flag in new.keys() - old.keys() if new[flag][2]] == []


@pytest.mark.parametrize("name", RELEASED["environments"])
def test_every_environment_keeps_its_id_and_options(name):
    spec = gym.spec(name)

    assert spec.kwargs == RELEASED["environments"][name]
    assert broken(RELEASED["options"], parameters(pkgutil.resolve_name(spec.entry_point))) == []


@pytest.mark.parametrize(
    ("changed", "faults"),
    [
        (lambda a, b=1, c=2: None, []),
        (lambda a, b=2: None, ["b"]),
        (lambda a, c=2, b=1: None, ["b"]),
        (lambda a, *, b=1: None, ["b"]),
        (lambda a, b=1, *, c: None, ["c"]),
        (lambda a: None, ["b"]),
    ],
)
def test_only_a_new_optional_parameter_is_allowed(changed, faults):
    assert broken(parameters(lambda a, b=1: None), parameters(changed)) == faults
