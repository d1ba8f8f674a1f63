"""From a decoded frame to the picture that a player shows."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.filter import Graph

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError

SAME_SHAPE = 0.02  # Aspect ratios this close differ only by the rounding of a width or height.


@dataclass(frozen=True)
class TimedFrame:
    """A decoded frame, at its time in seconds from the start of the file."""

    time: float
    picture: av.VideoFrame
    pixel_aspect: float  # A stored pixel's width over its height.

    @property
    def shown_width(self) -> int:
        return max(round(self.picture.width * self.pixel_aspect), 1)


@dataclass(frozen=True)
class Display:
    """The size at which a video is shown, and how it is then turned or mirrored."""

    width: int
    height: int
    transpose: bool = False
    flip_across: bool = False
    flip_down: bool = False

    @classmethod
    def from_first_frame(cls, frame: TimedFrame, path: Path) -> "Display":
        """From the frame's size, and the rotation or mirroring that the file stores with it."""
        width, height = frame.shown_width, frame.picture.height
        if width * height > limits.PICTURE_PIXELS:
            raise InputError(
                f"{path.name}: a picture of {width} by {height} is over the limit of {limits.PICTURE_PIXELS:,} pixels. "
                "Export the video at a lower resolution."
            )
        side_data = frame.picture.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls(width, height)
        # The matrix takes a stored point (x, y) to (x * x_to_x + y * y_to_x, x * x_to_y + y * y_to_y).
        x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
        if abs(x_to_y) > abs(x_to_x):
            return cls(width, height, transpose=True, flip_across=y_to_x < 0, flip_down=x_to_y < 0)
        return cls(width, height, flip_across=x_to_x < 0, flip_down=y_to_y < 0)

    def show(self, frame: TimedFrame) -> Array:
        """Height x width x RGB."""
        pixels = self._fitted(frame)
        if self.transpose:
            pixels = pixels.transpose(1, 0, 2)
        if self.flip_across:
            pixels = pixels[:, ::-1]
        if self.flip_down:
            pixels = pixels[::-1]
        return pixels

    def _fitted(self, frame: TimedFrame) -> Array:
        """The whole frame at the display's size. One of another shape gets black borders, so faces keep theirs."""
        widening = (frame.shown_width / frame.picture.height) / (self.width / self.height)
        if abs(widening - 1) < SAME_SHAPE:
            return frame.picture.to_ndarray(format="rgb24", width=self.width, height=self.height)
        width = max(round(self.width * min(widening, 1)), 1)
        height = max(round(self.height / max(widening, 1)), 1)
        left = (self.width - width) // 2
        top = (self.height - height) // 2
        pixels = np.zeros((self.height, self.width, 3), np.uint8)
        scaled = frame.picture.to_ndarray(format="rgb24", width=width, height=height)
        pixels[top : top + height, left : left + width] = scaled
        return pixels


def deinterlaced(frames: Iterable[TimedFrame]) -> Iterator[TimedFrame]:
    """One progressive frame for each interlaced one, at the time of its first field. Others pass unchanged."""

    def layout(frame: TimedFrame) -> tuple[int, int, str]:
        return frame.picture.width, frame.picture.height, frame.picture.format.name

    for _, alike in groupby(frames, layout):
        for frame in alike:
            if frame.picture.interlaced_frame:
                yield from _through_yadif(frame, alike)  # noqa: B031, the rest of the group goes this way
            else:
                yield frame


def _through_yadif(first: TimedFrame, rest: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
    graph = Graph()
    picture = first.picture
    source = graph.add_buffer(
        width=picture.width, height=picture.height, format=picture.format, time_base=Fraction(1, 90_000)
    )
    graph.link_nodes(source, graph.add("yadif", "mode=send_frame:deint=interlaced"), graph.add("buffersink"))
    graph.configure()
    waiting: deque[TimedFrame] = deque()  # The filter answers one frame late.
    for frame in chain([first], rest, [None]):
        if frame:
            waiting.append(frame)
        graph.vpush(frame.picture if frame else None)
        while waiting:
            try:
                progressive = graph.vpull()
            except (av.BlockingIOError, av.EOFError):
                break
            yield replace(waiting.popleft(), picture=progressive)
