"""What a wav file's header says about its length, which a recorder that stops abruptly leaves wrong."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MOST_CHUNKS = 100
UNKNOWN_SIZE = 0x7FFF0000  # Programs that cannot go back to the header write this size, or a larger one.
LEAST_SOUND_BYTES = 1024
SPOT_CHECKS = 256
CHUNK_NAME = re.compile(rb"[\w ]{4}")


@dataclass(frozen=True)
class WavHeader:
    """The length that a header states, if it states one, and whether more sound follows that end."""

    seconds: float | None
    is_joined: bool  # Another wav file follows.
    understates_length: bool


def read_wav_header(path: Path) -> WavHeader | None:
    """None for a file that is not wav."""
    file_size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(12)
        if start[:4] not in (b"RIFF", b"RF64", b"BW64") or start[8:] != b"WAVE":
            return None
        bytes_a_second = 0
        long_size = None  # RF64 states the size of the sound in a chunk of its own.
        for _ in range(MOST_CHUNKS):
            name, size = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
            body_start = file.tell()
            body = file.read(16).ljust(16, b"\0")
            if name == b"fmt ":
                bytes_a_second = int.from_bytes(body[8:12], "little")
            elif name == b"ds64":
                long_size = int.from_bytes(body[8:16], "little")
            elif name == b"data":
                is_known = long_size is not None or size < UNKNOWN_SIZE
                size = size if long_size is None else long_size
                seconds = size / bytes_a_second if is_known and bytes_a_second else None
                file.seek(body_start + size if size < file_size else file_size)
                following = file.read(16).removeprefix(b"\0")  # A chunk of odd size has one byte of padding.
                is_joined = following.startswith(b"RIFF") and following[8:12] == b"WAVE"
                return WavHeader(seconds, is_joined, _is_sound(following, file, file_size - body_start - size))
            file.seek(body_start + size + size % 2)
    return None


def _is_sound(following: bytes, file: BinaryIO, remaining: int) -> bool:
    """Whether what comes after the stated end is neither another chunk, a tag nor padding."""
    is_chunk = CHUNK_NAME.match(following) and int.from_bytes(following[4:8], "little") <= remaining
    if remaining < LEAST_SOUND_BYTES or is_chunk or following.startswith(b"ID3"):
        return False
    start = file.tell()
    for offset in range(0, remaining, max(remaining // SPOT_CHECKS, LEAST_SOUND_BYTES)):
        file.seek(start + offset)
        if any(file.read(LEAST_SOUND_BYTES)):
            return True
    return False
