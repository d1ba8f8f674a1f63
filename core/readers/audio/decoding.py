"""Decoding one sound track, so that every sample has its right time whatever was lost before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import av
from pydantic import BaseModel

from convolens.core.arrays import Array
from convolens.core.readers.audio.bare import BARE_STREAMS, BareStream
from convolens.core.readers.media import container_name, origin
from convolens.core.readers.media.packets import Packets

RATE = 16_000  # Acoustic features change with the sample rate, so everything is resampled to this one.
JITTER = RATE // 20  # Timestamps may run ahead of the samples by this many without any being lost.
# These hold no timestamps. FFmpeg makes some up, which go wrong after damage or a change of sample rate.
UNTIMED = (*BARE_STREAMS, "amr", "ac3")

Cause = Literal["damaged", "missing", "paused", "late", "cut", "fewer channels"]


class Stretch(BaseModel):
    """Seconds of a track in which its sound is not all there."""

    start: float
    end: float
    cause: Cause


@dataclass(frozen=True)
class Piece:
    """Channels x samples at `RATE`. `position` counts samples from where reading starts, and is negative before it."""

    position: int
    samples: Array

    @property
    def end(self) -> int:
        return self.position + int(self.samples.shape[1])


class _SoundFormat(NamedTuple):
    sample_format: str
    layout: str
    sample_rate: int


class TrackDecoder:
    """Takes a track's packets in order, and gives pieces of sound that never overlap."""

    def __init__(self, path: Path, packets: Packets, stream: av.AudioStream, start: float = 0.0) -> None:
        self.gaps: list[Stretch] = []
        self.decoded_seconds = 0.0
        self.undecoded_seconds = 0.0  # Since the last packet that could be decoded.
        container = container_name(packets.file)
        self._packets = packets
        self._stream = stream
        self._zero = origin(packets.file) + start
        self._is_timed = container not in UNTIMED
        self._counts_samples = container == "ogg"
        self.bare = BareStream(path) if container in BARE_STREAMS else None
        self._resampler = av.AudioResampler(format="fltp", rate=RATE)
        self._sound_format: _SoundFormat | None = None
        self._position: int | None = None
        self._follows_damage = False
        if stream.codec_context.name == "flac":  # Otherwise a damaged frame can come out as a burst of noise.
            stream.codec_context.options = {"err_detect": "crccheck+explode"}

    def decode(self, packet: av.Packet | None) -> Iterator[Piece]:
        """None, after the last packet, gives the sound that is still held back."""
        try:
            frames = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            frames = None
        if self.bare:
            frames, self.undecoded_seconds = self.bare.vet(packet, frames)
        elif frames is None and packet and packet.time_base:
            self.undecoded_seconds += float((packet.duration or 0) * packet.time_base)
        if frames is None:
            yield from self._flush()
            self._follows_damage = True
        for frame in frames or []:
            yield from self._resample(frame)
        if packet is None:
            yield from self._flush()

    def _resample(self, frame: av.AudioFrame) -> Iterator[Piece]:
        sound_format = _SoundFormat(frame.format.name, frame.layout.name, frame.sample_rate)
        if sound_format != self._sound_format:
            yield from self._flush()
            if self._sound_format and self._counts_samples and frame.sample_rate != self._sound_format.sample_rate:
                self._is_timed = False  # The timestamps stay in units of the first rate.
            self._sound_format = sound_format
        if self.undecoded_seconds and not self._is_timed and self._position is not None:
            self._skip_to(self._position + round(self.undecoded_seconds * RATE))
        self.undecoded_seconds = 0.0
        self.decoded_seconds += frame.samples / frame.sample_rate
        frame.time_base = self._stream.time_base  # The frames that are held back to the end have none.
        for resampled in self._resampler.resample(frame):
            yield self._place(resampled)

    def _flush(self) -> Iterator[Piece]:
        for resampled in self._resampler.resample(None):
            yield self._place(resampled)
        self._resampler = av.AudioResampler(format="fltp", rate=RATE)

    def _place(self, frame: av.AudioFrame) -> Piece:
        """Samples follow each other, unless their timestamps show that some were dropped."""
        stamped = round(((frame.time or 0.0) - self._zero) * RATE)
        if self._position is None:
            self._position = stamped
        elif self._is_timed and stamped - self._position > (0 if self._follows_damage else JITTER):
            self._skip_to(stamped)
        self._follows_damage = False
        piece = Piece(self._position, frame.to_ndarray())
        self._position = piece.end
        return piece

    def _skip_to(self, position: int) -> None:
        start = (self._position or 0) / RATE
        end = position / RATE
        cause: Cause = "missing"
        if self._follows_damage or self._packets.damage_explains(end - start):
            cause = "damaged"
        elif sends_no_silence(self._stream):
            cause = "paused"
        self.gaps.append(Stretch(start=start, end=end, cause=cause))
        self._position = position


def sends_no_silence(stream: av.AudioStream) -> bool:
    """Calls in a browser use Opus, and send no packets while a person is silent or muted."""
    return "opus" in stream.codec_context.name
