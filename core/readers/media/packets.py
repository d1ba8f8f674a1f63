"""A file's packets on one clock, read on past damage and past the joins in a file that was made of several."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from convolens.core.readers.media import badly_joined, container_name, moving_pictures, origin

JOINABLE = ("mpeg", "mpegts")  # A part that was appended to one of these may start at any timestamp.
JOIN_FORWARD = 10.0  # Seconds. FFmpeg's own program closes up longer jumps too.
JOIN_BACKWARD = 0.5
ERRORS_IN_A_ROW = 100
LEAST_SKIPPED_BYTES = 2048
LEAST_SKIPPED_SECONDS = 0.5
# FFmpeg does not go on into an appended part whose streams are of another kind. These patterns show that one is there.
PACKET_STARTS = {"ogg": re.compile(rb"OggS"), "mpegts": re.compile(rb"(?:G.{187}){3}G|(?:G.{191}){3}G", re.DOTALL)}
UNREAD_SECONDS = 3.0


@dataclass
class _Clock:
    """Where a stream's last packet ended, and the seconds that are added to its timestamps."""

    end: float
    shift: float
    earlier_shift: float | None = None


class Packets:
    """Iterates over the packets of all sound and video streams, so that sound and picture get the same times."""

    def __init__(self, file: InputContainer) -> None:
        self.file = file
        self.joins: list[float] = []  # In seconds from the start of the file.
        self._origin = origin(file)
        self._is_joinable = container_name(file) in JOINABLE
        self._is_edited = container_name(file) == "mov"  # Its timestamps step back at a cut, and never restart.
        self._clocks: dict[int, _Clock] = {}
        self._newest_shift = 0.0
        self.latest_time = self._origin
        self._position = 0
        self._packet_bytes = 0
        self._other_bytes = 0
        self._skipped_seconds = 0.0

    def __iter__(self) -> Iterator[av.Packet]:
        streams: list[Stream] = [*self.file.streams.audio, *moving_pictures(self.file)]
        errors = 0
        while streams and errors < ERRORS_IN_A_ROW:
            try:
                for packet in self.file.demux(*streams):
                    if packet.size:
                        errors = 0
                        self._count_bytes(packet)
                        self._retime(packet)
                        yield packet
                break
            except av.FFmpegError:
                errors += 1
        self._require_no_unread_part()

    def _require_no_unread_part(self) -> None:
        pattern = PACKET_STARTS.get(container_name(self.file))
        elapsed = self.latest_time - self._origin
        if pattern and elapsed > 0 and self._position:
            path = Path(self.file.name)
            with path.open("rb") as file:
                file.seek(self._position + LEAST_SKIPPED_BYTES + round(UNREAD_SECONDS * self._position / elapsed))
                if pattern.search(file.read(2**17)):
                    raise badly_joined(path)

    def damage_explains(self, gap: float) -> bool:
        """Whether FFmpeg has passed over enough unreadable bytes to account for a gap of so many seconds."""
        return self._skipped_seconds > gap / 4

    def _count_bytes(self, packet: av.Packet) -> None:
        position = packet.pos
        if position is not None and position > self._position:
            other_bytes = position - self._packet_bytes
            skipped = other_bytes - self._other_bytes
            if self._packet_bytes and skipped > LEAST_SKIPPED_BYTES:
                seconds = skipped / self._packet_bytes * (self.latest_time - self._origin)
                if seconds > LEAST_SKIPPED_SECONDS:
                    self._skipped_seconds += seconds
            self._position = position
            self._other_bytes = other_bytes
        self._packet_bytes += packet.size

    def _retime(self, packet: av.Packet) -> None:
        if packet.dts is None or not packet.time_base:
            return
        tick = float(packet.time_base)
        stamp = packet.dts * tick
        clock = self._clocks.get(packet.stream_index)
        if clock is None:
            clock = _Clock(stamp + self._newest_shift, self._newest_shift)
            self._clocks[packet.stream_index] = clock
        elif self._is_join(stamp + clock.shift, clock):
            if self._is_join(stamp + self._newest_shift, clock):  # No other stream has met this join yet.
                self._newest_shift = clock.end - stamp
                self.joins.append(clock.end - self._origin)
            clock.earlier_shift = clock.shift
            clock.shift = self._newest_shift
        elif clock.earlier_shift is not None and abs(stamp + clock.earlier_shift - clock.end) < JOIN_BACKWARD / 2:
            clock.shift = self._newest_shift = clock.earlier_shift  # It was no join, only a few stray timestamps.
            clock.earlier_shift = None
        # A stated duration is not trusted to be long: the next packet would seem to lie before its end.
        clock.end = stamp + clock.shift + min((packet.duration or 0) * tick, JOIN_BACKWARD / 2)
        self.latest_time = max(self.latest_time, clock.end)
        if clock.shift:
            ticks = round(clock.shift / tick)
            packet.dts += ticks
            if packet.pts is not None:
                packet.pts += ticks

    def _is_join(self, time: float, clock: _Clock) -> bool:
        if time < clock.end - JOIN_BACKWARD:
            return not self._is_edited
        # While another stream goes on, a jump is only a gap in this one.
        jump = time - self.latest_time
        return self._is_joinable and jump > JOIN_FORWARD and not self.damage_explains(jump)
