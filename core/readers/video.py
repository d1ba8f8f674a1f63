"""Frames of a video as a player shows them, cropped, with the file's own timestamps."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError
from convolens.core.readers.crop import Crop
from convolens.core.readers.media import (
    container_name,
    moving_pictures,
    open_media,
    origin,
    require_within_limit,
    too_long,
    unreadable,
)
from convolens.core.readers.media.display import Display, TimedFrame, deinterlaced
from convolens.core.readers.media.packets import JOINABLE, Packets

SMALLEST_CROP = 32  # Pixels.
LEAD_INS = (1.0, 30.0, np.inf)  # Seconds before a clip at which decoding starts: each is tried if the last was too few.
MOST_HELD_PACKETS = 1000
FASTEST_RATE = 240  # A header that states more frames a second gives the resolution of its timestamps instead.
USUAL_RATE = 25.0


class Extent(NamedTuple):
    """Where a clip really ends, and its usual frames per second."""

    end: float
    frame_rate: float


@dataclass(frozen=True)
class Clip:
    """One person's part of a video, from `start` up to `end` on the file's clock, which its sound shares.

    Finished face tracks are named by these fields, so a new one would have every video tracked again.
    """

    path: Path
    crop: Crop | None = None
    start: float = 0.0
    end: float = np.inf

    def extent(self) -> Extent:
        """Found from the last frames' timestamps, since a header's length can be wrong."""
        require_within_limit(self.path)
        with open_media(self.path) as file:
            stream = _video_stream(file, self.path)
            rate = float(stream.average_rate or stream.guessed_rate or 0)
            last_seconds = (file.duration or 0) / av.time_base - 5
        times = _frame_times(self.path, last_seconds)
        if len(times) < 2:
            times = _frame_times(self.path, 0)
        if not len(times):
            raise unreadable(self.path, "it has no frames")
        if not 0 < rate <= FASTEST_RATE:
            rate = 1 / float(np.median(np.diff(times))) if len(times) > 1 else USUAL_RATE
        if times[-1] > limits.SECONDS:
            raise too_long(self.path)
        last_frame_end = round(float(times[-1]) + 1 / rate, 6)
        return Extent(min(self.end, last_frame_end), rate)

    def frames(self) -> Iterator[tuple[float, Array]]:
        """Each frame's time, and its pixels as height x width x RGB. All frames have the size of the file's first."""
        display = _display(self.path)
        previous = -np.inf
        for frame in deinterlaced(_frames_leading_to(self.path, self.start)):
            if frame.time >= self.end:
                return
            if frame.time >= self.start and frame.time > previous:
                previous = frame.time
                yield frame.time, self._cropped(display.show(frame))

    def _cropped(self, pixels: Array) -> Array:
        if self.crop is None:
            return pixels
        height, width = pixels.shape[:2]
        left, top, right, bottom = self.crop.pixels(width, height)
        if right > width or bottom > height or min(right - left, bottom - top) < SMALLEST_CROP:
            raise InputError(
                f"{self.path.name}: a crop of {right - left} by {bottom - top} pixels at {left},{top} should lie "
                f"within the picture of {width} by {height}, and be at least {SMALLEST_CROP} each way. Correct 'crop'."
            )
        return pixels[top:bottom, left:right]

    def preview(self) -> Array:
        """A frame from the middle of the clip."""
        middle = (self.start + self.extent().end) / 2
        for start in (max(middle, self.start), self.start):
            for _, pixels in replace(self, start=start).frames():
                return pixels
        raise InputError(f"{self.path.name}: it has no frame from {self.start:g} s on. Check 'start' and 'face_start'.")


def _video_stream(file: InputContainer, path: Path) -> av.VideoStream:
    streams = moving_pictures(file)
    if not streams:
        raise InputError(f"{path.name}: it has no moving picture. A sound file belongs in the 'audio' column.")
    if streams[0].codec_context is None:
        raise unreadable(path, "its picture is in an unknown format")
    return streams[0]


def _display(path: Path) -> Display:
    for frame in _decode(path, 0):
        return Display.from_first_frame(frame, path)
    raise unreadable(path, "none of its frames can be decoded")


def _packets(file: InputContainer, stream: av.VideoStream, start: float) -> Iterator[av.Packet]:
    """The stream's packets from about `start`, or from its beginning where timestamps may restart along the file."""
    if start > 0 and file.duration and container_name(file) not in (*JOINABLE, "ogg"):
        try:
            file.seek(int((origin(file) + start) * av.time_base))
        except av.FFmpegError:  # The caller tries again from earlier on.
            return
    for packet in Packets(file):
        if packet.stream_index == stream.index:
            yield packet


def _packet_time(packet: av.Packet, zero: float) -> float | None:
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None or not packet.time_base else float(stamp * packet.time_base) - zero


def _frame_times(path: Path, start: float) -> Array:
    """In order, from about `start` to the end. Nothing is decoded."""
    with open_media(path) as file:
        zero = origin(file)
        packets = _packets(file, _video_stream(file, path), start)
        times = (_packet_time(packet, zero) for packet in packets if not packet.is_discard)
        return np.unique([time for time in times if time is not None])


def _from_key_frame(packets: Iterator[av.Packet], zero: float, start: float) -> Iterable[av.Packet]:
    """Passes over the packets before the last key frame that precedes `start`, since they need no decoding."""
    held: list[av.Packet] = []
    for packet in packets:
        time = _packet_time(packet, zero)
        if time is not None and time > start:
            yield from held
            yield packet
            yield from packets
            return
        if packet.is_keyframe:
            held.clear()
        elif len(held) > MOST_HELD_PACKETS:
            yield from held
            held.clear()
        held.append(packet)
    yield from held


def _decode(path: Path, start: float) -> Iterator[TimedFrame]:
    """Frames from about `start` on. Packets that cannot be decoded are skipped."""
    with open_media(path) as file:
        stream = _video_stream(file, path)
        decoder = stream.codec_context
        zero = origin(file)
        stated_aspect = stream.sample_aspect_ratio  # The container's, which overrides that of the frames.
        stated_size = decoder.width, decoder.height
        packets = _from_key_frame(_packets(file, stream, start), zero, start if start > 0 else -np.inf)
        for packet in chain(packets, [None]):  # None asks for the frames that the decoder still holds.
            frames = []
            with suppress(av.FFmpegError):
                frames = decoder.decode(packet)
            for frame in frames:
                if frame.pts is not None and stream.time_base:
                    time = round(float(frame.pts * stream.time_base) - zero, 6)
                    has_stated_size = (frame.width, frame.height) == stated_size
                    aspect = stated_aspect if has_stated_size else decoder.sample_aspect_ratio
                    yield TimedFrame(time, frame, float(aspect or 1))


def _frames_leading_to(path: Path, start: float) -> Iterator[TimedFrame]:
    """Frames from `start` or earlier. A seek can land after the time that it was given."""
    for lead_in in LEAD_INS:
        frames = _decode(path, start - lead_in)
        first = next(frames, None)
        if start <= lead_in or (first and first.time <= start):
            if first:
                yield first
                yield from frames
            return
