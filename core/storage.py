"""Writing files safely: whole or not at all, never through a link, and with a way to tell later changes."""

import errno
import glob
import hashlib
import os
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE = 10.0  # Seconds to wait for another program to let go of a file.


@contextmanager
def replacing(path: Path, durable: bool = True, patience: float = PATIENCE) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` in one step when the block ends.

    A link at `path` is itself replaced, and the file that it leads to is left alone. A `durable` file is on the disk
    before it gets its name, so that it survives a power cut.
    """
    if path.is_dir() and not path.is_symlink():
        raise IsADirectoryError(errno.EISDIR, "A folder has this name. Move it away", str(path))
    draft = path.with_name(f"{_draft_prefix(path)}{uuid.uuid4().hex}.draft")
    try:
        yield draft
        move_into_place(draft, path, durable, patience)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def write_atomically(path: Path, content: bytes, durable: bool = True, patience: float = PATIENCE) -> None:
    """Write the whole content or nothing, as `replacing` does."""
    with replacing(path, durable, patience) as draft:
        draft.write_bytes(content)


def discard_drafts(path: Path) -> None:
    """Delete the drafts of `path`, and their side files, that a killed command left behind."""
    for draft in path.parent.glob(f"{glob.escape(_draft_prefix(path))}{'[0-9a-f]' * 32}.draft*"):
        with suppress(OSError):
            draft.unlink()


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:24]}."


def move_into_place(draft: Path, path: Path, durable: bool = True, patience: float = PATIENCE) -> None:
    """The last step of `replacing`, for a draft that is on the same drive."""
    if durable:
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
    deadline = time.monotonic() + patience
    while True:
        try:
            draft.replace(path)
            return
        except PermissionError as error:  # Windows refuses while a reader or a virus scanner has either file open.
            if time.monotonic() >= deadline:
                raise PermissionError(error.errno, error.strerror, str(path)) from None
            time.sleep(0.02)


def is_plain_file(path: Path) -> bool:
    """Convolens writes nothing else: a link, a folder or a pipe is never its own."""
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except OSError:
        return False


def read_plain_file(path: Path) -> bytes:
    """The content of a file that Convolens wrote. Empty if there is none, or it cannot be read."""
    try:
        return path.read_bytes() if is_plain_file(path) else b""
    except OSError:
        return b""


def is_link(path: Path) -> bool:
    """A symbolic link, or a junction on Windows."""
    return path.is_symlink() or Path(os.path.realpath(path)) != Path(os.path.realpath(path.parent)) / path.name


def leads_outside(path: Path, folder: Path) -> bool:
    """Whether `path` lies outside `folder`, once all links are followed."""
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def sha256_of(path: Path) -> str:
    """The hash of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksum_line(content: bytes | memoryview, label: str) -> bytes:
    digest = hashlib.sha256(label.encode())
    digest.update(content)
    return f"\n<!-- Convolens checksum {digest.hexdigest()} -->\n".encode()


CHECKSUM_BYTES = len(_checksum_line(b"", ""))


def with_checksum(content: bytes, label: str = "") -> bytes:
    """Append a checksum of the content and the label. Readers of HTML and PNG files pass over it."""
    return content + _checksum_line(content, label)


def has_valid_checksum(data: bytes, label: str = "") -> bool:
    """Whether `data` is exactly what `with_checksum` gave for this label."""
    return data[-CHECKSUM_BYTES:] == _checksum_line(memoryview(data)[:-CHECKSUM_BYTES], label)
