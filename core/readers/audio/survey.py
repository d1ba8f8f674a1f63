"""What a file's sound tracks really hold, from one pass through them. No header's word is taken for it."""

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from pydantic import BaseModel

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.readers.audio import require_track
from convolens.core.readers.audio.decoding import RATE, UNTIMED, Piece, Stretch, TrackDecoder, sends_no_silence
from convolens.core.readers.media import (
    badly_joined,
    container_name,
    open_media,
    origin,
    require_within_limit,
    too_long,
    unreadable,
)
from convolens.core.readers.media.packets import Packets
from convolens.core.readers.media.wav import WavHeader, read_wav_header

BLOCK_SAMPLES = RATE // 20
BLOCK_SECONDS = BLOCK_SAMPLES / RATE
BATCH_SAMPLES = 10 * RATE
SILENT_POWER = 1e-7  # -70 dB of full scale.
LOUDEST = 2.0**31  # Floating-point files can hold any value, whose square might overflow.
PADDING = 0.15  # Encoders add up to this many seconds to the end of a sound.
STATES_LENGTH = ("flac", "mov", "aiff", "caf")  # Elsewhere, FFmpeg may be estimating it.


class Track(BaseModel):
    """A sound track. `seconds` is where it ends on the file's clock. One that cannot be decoded has no channels."""

    number: int
    channels: int = 0
    seconds: float = 0.0
    is_silent: bool = True
    gaps: list[Stretch] = []


class SoundContents(BaseModel):
    """Without timestamps (`is_timed`), the time of all that follows a damaged stretch is an estimate."""

    format: str
    is_timed: bool
    joins: list[float]
    tracks: list[Track]


@dataclass(frozen=True)
class SoundSurvey:
    """`powers` has, by track number, the mean square of each block: row 0 for the channels' mean, then one for each."""

    contents: SoundContents
    powers: dict[int, Array]


@dataclass(frozen=True)
class _Batch:
    """The energy in each block from sample `start` up to `end`, in rows as `SoundSurvey.powers` has them."""

    start: int
    end: int
    energy: Array

    @property
    def channels(self) -> int:
        return len(self.energy) - 1


class _PowerMeter:
    """Collects the power of each block, holding a few seconds of sound at a time."""

    def __init__(self) -> None:
        self.start: int | None = None
        self.end = 0
        self._pending: list[Piece] = []
        self._batches: list[_Batch] = []

    def add(self, piece: Piece) -> None:
        if self._pending:
            first = self._pending[0]
            is_continuous = piece.position == self.end and len(piece.samples) == len(first.samples)
            if not is_continuous or self.end - first.position > BATCH_SAMPLES:
                self._measure_pending()
        if self.start is None:
            self.start = piece.position
        self._pending.append(piece)
        self.end = piece.end

    def _measure_pending(self) -> None:
        position = self._pending[0].position
        samples = np.concatenate([piece.samples for piece in self._pending], axis=1)[:, max(-position, 0) :]
        self._pending.clear()
        position = max(position, 0)
        samples[np.isnan(samples)] = 0
        samples = samples.clip(-LOUDEST, LOUDEST)
        end = position + samples.shape[1]
        rows = np.vstack([samples.mean(axis=0), samples])
        rows = np.pad(rows, ((0, 0), (position % BLOCK_SAMPLES, -end % BLOCK_SAMPLES)))
        blocks = rows.reshape(len(rows), rows.shape[1] // BLOCK_SAMPLES, BLOCK_SAMPLES)
        self._batches.append(_Batch(position, end, np.einsum("cbs,cbs->cb", blocks, blocks)))

    def finish(self) -> tuple[Array, list[Stretch]]:
        """The powers, and the stretches that have fewer channels than the rest."""
        self._measure_pending()
        most_channels = max(batch.channels for batch in self._batches)
        energy = np.zeros((most_channels + 1, self.end // BLOCK_SAMPLES + 1), np.float32)
        narrow: list[Stretch] = []
        for batch in self._batches:
            first_block = batch.start // BLOCK_SAMPLES
            blocks = slice(first_block, first_block + batch.energy.shape[1])
            energy[: batch.channels + 1, blocks] += batch.energy
            if batch.channels < most_channels:
                energy[batch.channels + 1 :, blocks] += batch.energy[0]
                if narrow and narrow[-1].end == batch.start / RATE:
                    narrow[-1].end = batch.end / RATE
                else:
                    narrow.append(Stretch(start=batch.start / RATE, end=batch.end / RATE, cause="fewer channels"))
        return energy / BLOCK_SAMPLES, narrow


def survey_sound(path: Path) -> SoundSurvey:
    """Decode every sound track of a file, for its length, its gaps and its loudness over time."""
    require_within_limit(path)
    with open_media(path) as file:
        streams = file.streams.audio
        require_track(path, 1, len(streams))
        packets = Packets(file)
        decoders = {stream.index: TrackDecoder(path, packets, stream) for stream in streams if stream.codec_context}
        meters = {index: _PowerMeter() for index in decoders}
        for packet in packets:
            if packet.stream_index in decoders:
                for piece in decoders[packet.stream_index].decode(packet):
                    if piece.position > limits.SECONDS * RATE:
                        raise too_long(path)
                    meters[packet.stream_index].add(piece)
        for index, decoder in decoders.items():
            for piece in decoder.decode(None):
                meters[index].add(piece)

        container = container_name(file)
        wav = read_wav_header(path)
        if (wav and wav.is_joined) or (container == "flac" and packets.joins):
            raise badly_joined(path)
        tracks: list[Track] = []
        powers: dict[int, Array] = {}
        for number, stream in enumerate(streams, start=1):
            meter = meters.get(stream.index)
            if meter is None or meter.end <= 0:
                tracks.append(Track(number=number))
                continue
            powers[number], narrow = meter.finish()
            seconds, gaps = _length_and_gaps(stream, decoders[stream.index], meter, _promised_end(packets, stream, wav))
            is_silent = bool(powers[number].max() < SILENT_POWER)
            channels = len(powers[number]) - 1
            tracks.append(
                Track(number=number, channels=channels, seconds=seconds, is_silent=is_silent, gaps=gaps + narrow)
            )
        if not powers:
            raise unreadable(path, "none of its sound can be decoded")
        contents = SoundContents(
            format=file.format.long_name, is_timed=container not in UNTIMED, joins=packets.joins, tracks=tracks
        )
    return SoundSurvey(contents, powers)


def _stated_length(stream: av.AudioStream) -> float | None:
    return float(stream.duration * stream.time_base) if stream.duration and stream.time_base else None


def _promised_end(packets: Packets, stream: av.AudioStream, wav: WavHeader | None) -> float:
    """Where the header says that the track ends. 0 where it does not say, and FFmpeg is only estimating."""
    file = packets.file
    container = container_name(file)
    if wav:
        return wav.seconds or 0.0
    if container == "matroska":  # It states one length for all streams, so the file is whole if any gets there.
        length = (file.duration or 0) / av.time_base
        return length if packets.latest_time < length - 1 else 0.0
    # In an mp3 file, a start time comes from the header that also counts the frames.
    if container in STATES_LENGTH or (container == "mp3" and stream.start_time):
        start = float((stream.start_time or 0) * (stream.time_base or 0)) - origin(file)
        return start + (_stated_length(stream) or 0.0)
    return 0.0


def _length_and_gaps(
    stream: av.AudioStream, decoder: TrackDecoder, meter: _PowerMeter, promised_end: float
) -> tuple[float, list[Stretch]]:
    start = max(meter.start or 0, 0) / RATE
    end = meter.end / RATE
    gaps = list(decoder.gaps)
    if start > PADDING:
        gaps.insert(0, Stretch(start=0, end=start, cause="paused" if sends_no_silence(stream) else "late"))

    if promised_end > limits.SECONDS or (decoder.bare and decoder.bare.is_joined):  # A placeholder, or an estimate.
        promised_end = 0.0
    if decoder.undecoded_seconds or promised_end > end + 2 * PADDING:
        lost_until = max(promised_end, end + decoder.undecoded_seconds)
        return end, [*gaps, Stretch(start=end, end=lost_until, cause="cut")]

    # A stated length that decoding bears out is the more exact, since it leaves out the encoder's padding.
    length = _stated_length(stream) or decoder.decoded_seconds
    for stated_end in (length, start + length):
        if abs(stated_end - end) <= PADDING:
            return stated_end, gaps
    return end, gaps
