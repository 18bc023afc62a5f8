"""Where a run's files lie, who may write them, and how one is replaced."""

import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from swapjudge.errors import SettingsError

_UNFINISHED = ".unfinished"
# Windows moves no file that is open, be it in a report, a virus scanner or a backup.
_SECONDS_FOR_READERS = 10 if sys.platform == "win32" else 0


class RunFolder:
    """The paths of a run's files, and the lock that its one writer holds."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.manifest = self.path / "run.json"
        self.inputs = self.path / "inputs"
        self.pairs = self.inputs / "pairs.jsonl"
        self.journal = self.path / "calls.jsonl"
        self.labels = self.path / "labels" / "stored.jsonl"
        self.results = self.path / "results.jsonl"
        self.summary = self.path / "summary.json"
        self.report = self.path / "report.html"
        self.log = self.path / "run.log"
        self._lock = self.path / ".lock"
        self._progress = self.path / f".progress{_UNFINISHED}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. If no run comes of it, nothing is left behind."""
        self._refuse_foreign_files()
        made = [path for path in (self.inputs, self.path) if not path.exists()]
        self.inputs.mkdir(parents=True, exist_ok=True)
        try:
            # A report holds the lock for an instant, to see whether the run is going.
            lock = FileLock(self._lock, timeout=1).acquire()
        except Timeout:
            raise SettingsError(
                f"Another swapjudge process is working in {self.path}. Wait for it or stop it; "
                "`swapjudge report` works meanwhile."
            ) from None
        try:
            with lock:
                for folder in (self.path, self.inputs):
                    for leftover in folder.glob(f"*{_UNFINISHED}"):
                        with suppress(OSError):  # on Windows, one that a report is writing
                            leftover.unlink()
                yield
        finally:
            if not self.manifest.exists():
                with suppress(OSError):
                    self._lock.unlink(missing_ok=True)
                    for path in made:
                        path.rmdir()

    @contextmanager
    def named_in_errors(self, verb: str = "read") -> Iterator[None]:
        """Turns an OSError into a message that this folder cannot be `verb`."""
        try:
            yield
        except OSError as error:
            raise SettingsError(f"The run folder {self.path} cannot be {verb}: {error}") from None

    def is_locked(self) -> bool:
        try:
            with FileLock(self._lock, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only copy
            return False

    def keep_progress(self, line: str | None) -> None:
        """For a report from another process. None removes it."""
        with suppress(OSError):  # it is rewritten in a moment
            if line is None:
                self._progress.unlink()
            else:
                newer = self._progress.with_name(f".newer{self._progress.name}")
                newer.write_text(line, encoding="utf-8")
                newer.replace(self._progress)

    def progress(self) -> tuple[str, float] | None:
        """The running process's latest progress line, and its age in seconds."""
        try:
            line = self._progress.read_text(encoding="utf-8", errors="replace")
            return line, time.time() - self._progress.stat().st_mtime
        except OSError:
            return None

    def _refuse_foreign_files(self) -> None:
        ours = (self.journal, self.pairs, self.results, self.summary, self.report, self.log)
        if not self.manifest.exists() and (found := [path for path in ours if path.exists()]):
            raise SettingsError(
                f"{found[0]} exists, but there is no run.json beside it. Restore that file, or "
                "choose another --out so that nothing is overwritten."
            )


def unfinished_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}{_UNFINISHED}"


@retry(
    retry=retry_if_exception_type(PermissionError),
    stop=stop_after_delay(_SECONDS_FOR_READERS),
    wait=wait_fixed(0.05),
    reraise=True,
)
def move(source: Path, target: Path) -> Path:
    return source.replace(target)


@contextmanager
def replacing(path: Path, before_move: Callable[[], None] = lambda: None) -> Iterator[BinaryIO]:
    """Write a file so that a reader, or a crash, finds either the old or the new one whole."""
    unfinished = unfinished_in(path.parent)
    try:
        with unfinished.open("wb", buffering=2**20) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        before_move()
        move(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)
