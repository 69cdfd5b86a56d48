"""A command's flags, made from the signature and docstring of its function in ``api``.

So a keyword, its default and its help are each written once. The API checks the values.
"""

from __future__ import annotations

import argparse
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args, get_origin

from gb_pixel_env import api

_GAME_FLAGS = ("game", "rom", "state", "battery", "emulator", "goals", "budget")
_METAVARS = {
    **dict.fromkeys(
        ["rom", "state", "battery", "continue_", "demo", "watch", "gate", "font"], "FILE"
    ),
    **dict.fromkeys(["out", "folder", "corpus", "probe"], "DIR"),
    **dict.fromkeys(["select", "positive_select", "ignore_select", "hold_select"], "SELECTOR"),
    **dict.fromkeys(["start_at", "until"], "LINK"),
    "drive": "GOAL=FILE",
    "ray": "ADDRESS",
}
# These take lists in Python, but one value at a time here, so that GAME may follow them.
_ONE_AT_A_TIME = {"state": "store", "drive": "append"}
_HEADINGS = {  # in --help, of the flags from that one on
    "positive_select": "choosing rows",
    "crop": "the trigger",
    "steps": "patching and the verdict",
    "live": "the live check",
}


def describe(function: Callable[..., Any]) -> tuple[str, str]:
    """Its docstring's first line, and all of it as far as the arguments."""
    text = (inspect.getdoc(function) or "").partition("Args:")[0]
    return _plain(text.partition("\n")[0]), _plain(text)


def add_flags(parser: argparse.ArgumentParser, function: Callable[..., Any]) -> None:
    """Add a flag for each argument but the callbacks. One that is not given is not passed."""
    shared = _shared_help()
    helps = shared | _own_help(function)
    game_group = parser.add_argument_group("the game")
    group: Any = parser
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name.startswith("on_"):
            continue
        if name in _HEADINGS:
            group = parser.add_argument_group(_HEADINGS[name])
        section = game_group if name in _GAME_FLAGS else parser if name in shared else group
        is_flag = parameter.kind is parameter.KEYWORD_ONLY
        section.add_argument(
            f"--{name.strip('_').replace('_', '-')}" if is_flag else name,
            default=argparse.SUPPRESS,
            help=_help(helps.get(name, ""), parameter),
            **_parsing(parameter, is_flag),
        )


def _parsing(parameter: inspect.Parameter, is_flag: bool) -> dict[str, Any]:
    """What ``add_argument`` needs to know of a parameter's type."""
    name, required = parameter.name, parameter.default is parameter.empty
    types = get_args(parameter.annotation) or (parameter.annotation,)
    if bool in types:
        return {"action": "store_true"}
    options: dict[str, Any] = {"metavar": _METAVARS.get(name, name.upper())}
    if int in types:
        options |= {"type": whole_number, "metavar": "N"}
    elif float in types:
        options |= {"type": float, "metavar": "N" if name == "speed" else "P"}
    many = any(get_origin(kind) in (Iterable, Sequence) for kind in types)
    if not is_flag and required:
        return options | {"nargs": "+" if many else None}
    if not is_flag:
        return options | {"nargs": "*" if many else "?"}
    if name in _ONE_AT_A_TIME:
        options |= {"action": _ONE_AT_A_TIME[name]}
    elif many:
        options |= {"nargs": "+", "action": "extend"}
    return options | {"required": required, "dest": name}


def whole_number(text: str) -> int:
    """It may have commas, as in 100,000."""
    try:
        return int(text.replace(",", ""))
    except ValueError:
        raise argparse.ArgumentTypeError(f"needs a whole number, not {text!r}") from None


@functools.cache
def _shared_help() -> dict[str, str]:
    """The table in the docstring of ``api``."""
    return dict(re.findall(r"(?m)^\| ``(\w+)`` \| (.*) \|$", api.__doc__ or ""))


def _own_help(function: Callable[..., Any]) -> dict[str, str]:
    """The entries under ``Args:``, with their indented second lines."""
    section = (inspect.getdoc(function) or "").partition("Args:")[2]
    return dict(re.findall(r"(?m)^ {4}(\w+): (.*(?:\n {8}.*)*)", section))


def _help(text: str, parameter: inspect.Parameter) -> str:
    text = _plain(text).removesuffix(".")
    if type(parameter.default) in (int, float, str):
        text += f" (default: {parameter.default})"
    return text.replace("%", "%%")


def _plain(text: str) -> str:
    """Without a docstring's marks for code, or its quotes round values."""
    return " ".join(re.sub(r'``"([^`"]*)"``', r"\1", text).replace("``", "").split())
