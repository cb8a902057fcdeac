"""Importing this refuses a system that lacks our locks, before an import of `fcntl` can fail."""

import sys
from types import TracebackType


def _refuse() -> None:
    """A program may catch the error. One that does not ends with the sentence alone."""
    refusal = ImportError(
        "taskloom runs only on Linux and macOS, whose file locks it needs; "
        "on Windows, use WSL 2 or a Linux container"
    )
    usual_hook = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if error is refusal:
            print(error, file=sys.stderr)
        else:
            usual_hook(kind, error, trace)

    sys.excepthook = hook
    raise refusal


if sys.platform not in ("linux", "darwin"):
    _refuse()
