"""The ``gbpixel`` command."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from gb_pixel_env.cli import collect, compare, montage, replay, run, trainscene
from gb_pixel_env.emulators.watchdog import HUNG, watchdog
from gb_pixel_env.errors import BadInput, MissingExtra

DONE, BAD_INPUT, REFUSED, INTERRUPTED = 0, 2, 3, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See: {self.prog} --help")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="gbpixel", description="Game Boy agents that play from pixels alone.")
    parser.add_argument("--version", action="version", version=version("gb-pixel-env"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (run, replay, compare, collect, trainscene, montage):
        name, job = command.__name__.rpartition(".")[2], command.__doc__
        child = commands.add_parser(name, help=job, description=job)
        command.add_arguments(child)
        child.add_argument("--json", action="store_true", help="print one JSON object")
        child.set_defaults(command=command)

    stdout = sys.stdout

    def complain(error: object) -> int:
        print(f"gbpixel: {error}", file=sys.stderr, flush=True)
        if "--json" in arguments:
            print(json.dumps({"error": str(error)}), file=stdout, flush=True)
        return BAD_INPUT

    watchdog.arm(lambda: os._exit(complain(HUNG)))
    try:
        options = parser.parse_args(arguments)
        with contextlib.redirect_stdout(sys.stderr):  # libraries print, and would spoil the JSON
            result = options.command.execute(options)
    except (BadInput, MissingExtra, OSError) as error:
        return complain(error)
    except KeyboardInterrupt:
        print("gbpixel: interrupted. Finished episodes are kept.", file=sys.stderr)
        return INTERRUPTED
    if options.json:
        print(json.dumps(result))
    else:
        options.command.show(result)
    return REFUSED if result.get("verdict") == "refuse" else DONE
