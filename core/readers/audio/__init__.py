"""Sound from any audio or video file, at one sample rate."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted
from convolens.core.readers.audio.decoding import RATE, Piece, TrackDecoder
from convolens.core.readers.media import container_name, open_media, origin, unreadable
from convolens.core.readers.media.packets import Packets

__all__ = ["RATE", "read_audio", "require_channel", "require_track"]

EXACT_SEEK = ("wav", "w64", "aiff", "flac", "mov")  # Other containers are decoded from their beginning.


def require_track(path: Path, track: int, tracks: int) -> None:
    """Refuse a track number, counted from 1, that a file with so many sound `tracks` does not have."""
    if not tracks:
        raise InputError(f"{path.name}: it has no sound track. Name a file with sound in the 'audio' column.")
    if track > tracks:
        raise InputError(
            f"{path.name}: there is no track {track}; it has {counted(tracks, 'sound track')}, counted from 1. The "
            "left and right of a stereo track are chosen with 'channel'."
        )


def require_channel(path: Path, channel: int | None, channels: int) -> None:
    """Refuse a channel number, counted from 1, that a track with so many `channels` does not have."""
    if channel and channel > channels:
        raise InputError(f"{path.name}: there is no channel {channel}; it has {channels}, counted from 1.")


def _select_channel(samples: Array, channel: int | None) -> Array:
    """One channel, or the mean of all. Where a track turns mono for a while, that sound is on every channel."""
    if channel and channel <= len(samples):
        return samples[channel - 1].copy()
    return samples.mean(axis=0)


def read_audio(
    path: Path, channel: int | None = None, start: float = 0.0, duration: float = np.inf, track: int = 1
) -> Array:
    """Read a stretch of sound as float32 samples at `RATE`.

    Sound that was lost reads as zeros. `survey_sound` says where that is.

    Parameters
    ----------
    path
        A sound or video file.
    channel
        Counted from 1. None gives the mean of all channels.
    start
        The time of sample 0, in seconds from the start of the file.
    duration
        The most seconds to read.
    track
        The sound track, counted from 1.
    """
    end = min(duration, limits.SECONDS) * RATE
    kept: list[tuple[int, Array]] = []
    length = 0
    for piece in _pieces_leading_to(path, track, start):
        if piece.position >= end:
            length = max(length, round(end))
            break
        if piece.end > 0:
            samples_before_start = max(-piece.position, 0)
            samples = _select_channel(piece.samples, channel)[samples_before_start:]
            kept.append((max(piece.position, 0), samples))
            length = piece.end
    sound = np.zeros(length, np.float32)
    for position, samples in kept:
        sound[position : position + len(samples)] = samples
    return np.nan_to_num(sound[: round(min(length, end))], copy=False, posinf=0, neginf=0)


def _pieces_leading_to(path: Path, track: int, start: float) -> Iterator[Piece]:
    """From `start` or earlier. In a damaged file, a seek can fail or land after the time that it was given."""
    if start > 2:
        pieces = _pieces(path, track, start, seek=True)
        first = next(pieces, None)
        if first and first.position <= 0:
            yield first
            yield from pieces
            return
    yield from _pieces(path, track, start, seek=False)


def _pieces(path: Path, track: int, start: float, seek: bool) -> Iterator[Piece]:
    with open_media(path) as file:
        require_track(path, track, len(file.streams.audio))
        stream = file.streams.audio[track - 1]
        if stream.codec_context is None:
            raise unreadable(path, "its sound is in an unknown format")
        if seek and container_name(file) in EXACT_SEEK:
            try:
                file.seek(int((origin(file) + start - 1) * av.time_base))
            except av.FFmpegError:
                return
        packets = Packets(file)
        decoder = TrackDecoder(path, packets, stream, start)
        for packet in packets:
            if packet.stream_index == stream.index:
                yield from decoder.decode(packet)
        yield from decoder.decode(None)
