"""What the command line chose."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass(frozen=True)
class Settings:
    folder: Path  # on the disk to be measured
    big_log: Path
    fraction: float = 1
    trials: int = 5

    def size(self, full: int) -> int:
        return max(2, round(full * self.fraction))

    @contextmanager
    def new_database(self) -> Iterator[Path]:
        """A path in an empty folder, which is removed afterwards."""
        with TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder, "trial.db")
