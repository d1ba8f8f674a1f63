"""What the network is shown of a trace: the main input, a control, or a segment."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from convolens.core.arrays import Array
from convolens.core.features.gadf.field import COLOURS, SIZE, field_vectors
from convolens.core.features.gadf.traces import Trace

POSITIONS = ("first", "middle", "last")
Content = Literal["masked", "unmasked", "shuffled", "speech_timing"]


@dataclass(frozen=True)
class View:
    """One way of turning a trace into images.

    Attributes
    ----------
    seconds
        The length shown. None shows each conversation whole.
    position
        From where in the conversation that length is taken: one of `POSITIONS`.
    content
        The action units with zeros during speech ("masked"), as they are ("unmasked"), or masked and with the other
        frames in random order ("shuffled"); or only when the person speaks ("speech_timing").
    blank_unit
        The index of an action unit that is left out.
    average_first
        See `field_vectors`.
    whole_frames
        Shuffle the action units together, which keeps how often they occur together. The paper shuffles each alone.
    """

    seconds: float | None = None
    position: str = "first"
    content: Content = "masked"
    blank_unit: int | None = None
    average_first: bool = True
    whole_frames: bool = False

    def crop(self, trace: Trace) -> Trace:
        """The part of the trace that is shown."""
        if self.seconds is None:
            return trace
        start = (trace.duration - self.seconds) * POSITIONS.index(self.position) / 2
        return trace.window(start, start + self.seconds)

    def vectors(self, trace: Trace, random: np.random.Generator) -> Array:
        """The fields of one person, as image x colour x (sine, cosine) x step. Three action units make an image."""
        trace = self.crop(trace)
        if self.content == "speech_timing":
            # The field of a two-valued series is blank unless it is averaged first.
            silence = field_vectors(1.0 - trace.speaking, average_first=True)
            return np.array([[silence] * COLOURS])

        values = trace.values if self.content == "unmasked" else trace.masked()
        if self.content == "shuffled":
            silent = ~trace.speaking
            shuffle = random.permutation if self.whole_frames else random.permuted
            values[:, silent] = shuffle(values[:, silent], axis=1)
        images = math.ceil(len(values) / COLOURS)
        vectors = np.zeros((images * COLOURS, 2, SIZE))
        for unit, series in enumerate(values):
            if unit != self.blank_unit:
                vectors[unit] = field_vectors(series, self.average_first)
        return vectors.reshape(images, COLOURS, 2, SIZE)
