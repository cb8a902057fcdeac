"""Builds the last commit, and tries it as a user would: installed, and away from the checkout.

Run it with a Python that has the `lint` extra.
"""

import os
import re
import select
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parent.parent
LOWER_LAYERS = ("actors", "events", "projections")
TYPED_EXAMPLES = ("approval.py", "inbox_folder.py", "sync_api.py")
PATIENCE = 600  # seconds


def run(*command: str | Path, folder: Path) -> str:
    print("$", *command, flush=True)
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE)
    if ran.returncode:
        sys.exit(f"{ran.stdout}{ran.stderr}exit status {ran.returncode}")
    return ran.stdout


def clone(scratch: Path, *, symlinks: bool) -> Path:
    checkout = scratch / ("checkout" if symlinks else "checkout-without-symlinks")
    run("git", "clone", "--config", f"core.symlinks={symlinks}", ROOT, checkout, folder=scratch)
    return checkout


def build(checkout: Path) -> Path:
    """The sdist, and from that the wheel, which must hold each file of the package once."""
    run(sys.executable, "-m", "build", folder=checkout)
    (wheel,) = checkout.glob("dist/*.whl")
    tracked = run("git", "ls-files", "taskloom", *LOWER_LAYERS, folder=checkout).splitlines()
    inside = (name.removeprefix("taskloom/") for name in tracked)
    wanted = Counter(f"taskloom/{name}" for name in inside if name not in LOWER_LAYERS)
    with ZipFile(wheel) as archive:
        found = Counter(name for name in archive.namelist() if ".dist-info/" not in name)
    if found != wanted:
        sys.exit(f"the wheel lacks {sorted(wanted - found)}, and adds {sorted(found - wanted)}")
    return wheel


class User:
    """A new environment, and an empty folder with a copy of the examples in it."""

    def __init__(self, home: Path, checkout: Path) -> None:
        self.home = home
        self.bin = home / "venv/bin"
        self.readme = (checkout / "README.md").read_text(encoding="utf-8")
        shutil.copytree(checkout / "examples", home / "examples")
        run(sys.executable, "-m", "venv", "venv", folder=home)

    def install(self, requirement: str | Path) -> None:
        run(self.bin / "pip", "install", requirement, folder=self.home)

    def run_readme_example(self) -> None:
        """It counts the lines of each Python file beside it, and a second launch finds that run."""
        example = first(r"(?s)(?<=```python\n).*?(?=```)", self.readme)
        (self.home / "example.py").write_text(example, encoding="utf-8")
        wanted = str([len(example.splitlines())])
        for _ in range(2):
            printed = run(self.bin / "python", "example.py", folder=self.home).strip()
            if printed != wanted:
                sys.exit(f"the README's example has printed {printed!r}, and not {wanted!r}")
            (self.home / "added_later.py").touch()

    def run_demo(self) -> Path:
        """Gives the demo's log."""
        run(self.bin / "python", "examples/archive.py", folder=self.home)
        (log,) = self.home.glob("demo/**/*.db")
        run(self.bin / "taskloom", "verify", "--db", log, folder=self.home)
        return log

    def check_types(self) -> None:
        mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={self.bin}/python"]
        run(*mypy, *TYPED_EXAMPLES, folder=self.home / "examples")

    def open_dashboard(self, log: Path) -> None:
        command = [str(self.bin / "taskloom"), "ui", "--db", str(log), "--port", "0"]
        print("$", *command, flush=True)
        with subprocess.Popen(command, cwd=self.home, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                if not select.select([server.stdout], [], [], PATIENCE)[0]:
                    sys.exit("the dashboard has printed no link")
                browse(first(r"http://127\.0\.0\.1:\S+", server.stdout.readline()))
            finally:
                server.terminate()


def browse(link: str) -> None:
    """Fetches the page and its style sheet. Any status but success raises."""
    browser = build_opener(ProxyHandler({}))
    with browser.open(link, timeout=PATIENCE) as page:
        style_sheet = first(r'/static/[^"]+\.css', page.read().decode())
    browser.open(urljoin(link, style_sheet), timeout=PATIENCE).close()


def first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    if found is None:
        sys.exit(f"there is no {pattern} in {text!r}")
    return found[0]


def main(scratch: Path) -> None:
    checkout = clone(scratch, symlinks=True)
    wheel = build(checkout)
    build(clone(scratch, symlinks=False))

    from_wheel = User(scratch / "from-wheel", checkout)
    from_wheel.install(wheel)
    from_wheel.run_readme_example()
    log = from_wheel.run_demo()
    from_wheel.check_types()

    from_git = User(scratch / "from-git", checkout)
    from_git.install(f"git+{checkout.as_uri()}")
    from_git.run_readme_example()
    from_git.run_demo()

    from_wheel.install(f"{wheel}[web]")
    from_wheel.open_dashboard(log)


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)  # a checkout there would stand in for what is installed
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
    print("The package works as installed.")
