"""A clip as a video file of its own, for a tracker that reads files."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from convolens.core.readers.video import Clip


def write_clip(clip: Clip, target: Path) -> list[float]:
    """Every frame once, at a constant rate, in a format that OpenCV reads. Returns the frames' real times."""
    times: list[float] = []
    rate = Fraction(clip.extent().frame_rate).limit_denominator(100)
    with av.open(str(target), "w") as file:
        stream = file.add_stream("mpeg4", rate, {"qmin": "1", "qmax": "2", "b": "100M"})
        encoder = stream.codec_context
        for time, pixels in clip.frames():
            if not times:  # The format takes only even sizes.
                encoder.height = pixels.shape[0] // 2 * 2
                encoder.width = pixels.shape[1] // 2 * 2
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[: encoder.height, : encoder.width]), "rgb24")
            frame.pts = len(times)
            file.mux(stream.encode(frame))
            times.append(time)
        file.mux(stream.encode(None))
    return times
