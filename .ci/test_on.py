"""Runs the tests on a given Python, in an environment that is thrown away afterwards."""

import argparse
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent


def lowest_versions() -> list[str]:
    """Each lower bound in pyproject.toml, as a pin."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = chain(project["dependencies"], *project["optional-dependencies"].values())
    return [each.replace(">=", "==") for each in requirements if ">=" in each]


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("python", help="an interpreter, such as python3.13")
    parser.add_argument("--lowest", action="store_true", help="use the lowest allowed dependencies")
    arguments, for_pytest = parser.parse_known_args()
    pins = lowest_versions() if arguments.lowest else []
    print(f"Testing on {arguments.python}", *pins, flush=True)
    with TemporaryDirectory() as environment:
        python = Path(environment, "bin/python")
        run(arguments.python, "-m", "venv", environment)
        run(python, "-m", "pip", "install", "--quiet", "--editable", ".[test]", *pins)
        run(python, "-m", "pytest", "-n", "auto", *for_pytest)


if __name__ == "__main__":
    main()
