"""Print pip constraints that hold the dependencies, and those of some extras, at their bounds.

Usage: python scripts/lowest_versions.py [EXTRA...]
"""

import re
import sys
import tomllib
from pathlib import Path


def lowest(requirement: str) -> str:
    found = re.match(r"([\w.-]+)(?:\[.*\])?[>=]=([\w.]+)", requirement)
    if found is None:
        sys.exit(f"{requirement!r} in pyproject.toml must begin with its lower bound, as in a>=1.")
    return f"{found[1]}=={found[2]}"


if __name__ == "__main__":
    path = Path(__file__).parent.parent / "pyproject.toml"
    project = tomllib.loads(path.read_text(encoding="utf-8"))["project"]
    extras = (project["optional-dependencies"][name] for name in sys.argv[1:])
    for requirements in (project["dependencies"], *extras):
        print(*map(lowest, requirements), sep="\n")
