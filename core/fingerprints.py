"""Telling whether an input file is still the one that was hashed."""

import os
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from convolens.core.errors import InputError
from convolens.core.storage import sha256_of

SAMPLE_BYTES = 4096
FINE_TICK = 0.02  # Seconds between two timestamps that most file systems can tell apart.
COARSE_TICK = 2.0  # The same on FAT and some network drives, whose timestamps are whole seconds.
CLOCK_SKEW = 600.0  # How far a network drive's clock may be from this computer's.


def changed_while_read(path: Path) -> InputError:
    """The error for a file that is no longer the version that a run began with."""
    return InputError(
        f"{path.name}: it changed while the study was being read, so what was read of it is not used. Wait until "
        "nothing writes to it, and run again: finished work is not repeated."
    )


@dataclass(frozen=True)
class FileState:
    """What can be known of a file without reading all of it.

    No program can set the time of the last change back, but Windows and FAT may not report it. There, a sample of the
    content tells two files of one size and date apart.
    """

    size: int
    inode: int
    modified_ns: int
    changed_ns: int
    link_changed_ns: int
    sample: int

    @classmethod
    def current(cls, path: Path) -> "FileState":
        """The state at this moment. For one that later changes are sure to differ from, use `settled`."""
        with path.open("rb", buffering=0) as file:  # Opening a file makes a network drive refresh what it knows.
            status = os.fstat(file.fileno())
            sample = 0
            for position in (0, status.st_size // 2, max(status.st_size - SAMPLE_BYTES, 0)):
                file.seek(position)
                sample = zlib.crc32(file.read(SAMPLE_BYTES), sample)
        link_changed_ns = path.lstat().st_ctime_ns if path.is_symlink() else 0
        return cls(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, link_changed_ns, sample)

    @classmethod
    def settled(cls, path: Path) -> "FileState":
        """The state, after waiting until any further change must give the file a new timestamp."""
        state = cls.current(path)
        for stamp_ns in (state.modified_ns, state.changed_ns):
            tick = COARSE_TICK if _is_coarse(stamp_ns) else FINE_TICK
            age = _age(stamp_ns)
            if abs(age) < tick:
                time.sleep(tick - age)
        return state

    def is_doubtful(self) -> bool:
        """Whether a change could still go unstamped, on a drive with coarse timestamps and a clock of its own."""
        newest_ns = max(self.modified_ns, self.changed_ns)
        return _is_coarse(newest_ns) and abs(_age(newest_ns)) < CLOCK_SKEW


def _is_coarse(stamp_ns: int) -> bool:
    return stamp_ns % 10**9 == 0


def _age(stamp_ns: int) -> float:
    return time.time() - stamp_ns / 10**9


@dataclass(frozen=True)
class Fingerprint:
    """A file's hash, and its state when it was hashed."""

    path: Path
    state: FileState
    sha256: str

    def is_current(self) -> bool:
        """Whether the file is unchanged. It is hashed again only if its state cannot tell."""
        try:
            if FileState.current(self.path) != self.state:
                return False
            return not self.state.is_doubtful() or sha256_of(self.path) == self.sha256
        except OSError:
            return False


def require_unchanged(fingerprints: Iterable[Fingerprint]) -> None:
    """Call this after reading files, and before keeping anything that was computed from them."""
    for fingerprint in fingerprints:
        if not fingerprint.is_current():
            raise changed_while_read(fingerprint.path)


class InputVersions:
    """The one version of each input file that a run works with."""

    def __init__(self) -> None:
        self.fingerprints: dict[Path, Fingerprint] = {}
        self._expected: dict[Path, FileState | None] = {}

    def expect(self, paths: Iterable[Path]) -> None:
        """Note the state that these files must still have when they are hashed."""
        for path in paths:
            is_readable = path.is_file() and os.access(path, os.R_OK)
            self._expected.setdefault(path, FileState.settled(path) if is_readable else None)

    def add(self, fingerprint: Fingerprint) -> None:
        """Record the version that was hashed. One that differs from what was expected is an `InputError`."""
        if self._expected.get(fingerprint.path, fingerprint.state) != fingerprint.state:
            raise changed_while_read(fingerprint.path)
        self.fingerprints[fingerprint.path] = fingerprint
