"""What can be said of a conversation's traces without the order of events. The controls are fitted to this."""

from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.features.gadf.traces import Trace
from convolens.core.signals import spans


@dataclass(frozen=True)
class StaticSummary:
    """One conversation's traces in a few numbers.

    Attributes
    ----------
    descriptors
        The people's mean `descriptors`.
    levels
        The people's mean `levels`.
    duration_missing
        The duration, and the shares of lost frames, of tracks that could not be masked, and of people without a track.
    speech_free, lost
        For each person with a track, the share of frames without speech (NaN if that is unknown) and without a face.
    """

    descriptors: Array
    levels: Array
    duration_missing: Array
    speech_free: Array
    lost: Array


def descriptors(trace: Trace, threshold: float) -> Array:
    """The paper's eight descriptors of each action unit.

    They are the maximum, mean and standard deviation; the longest, mean and shortest episode in seconds; the number of
    episodes; and their total time. An episode is a run above the threshold.
    """
    numbers = []
    for series in trace.values:
        lengths = np.diff(spans.runs(series > threshold)).ravel() * trace.step
        numbers += [series.max(), series.mean(), series.std()]
        numbers += [lengths.max(), lengths.mean(), lengths.min()] if len(lengths) else [0, 0, 0]
        numbers += [len(lengths), lengths.sum()]
    return np.array(numbers)


def levels(trace: Trace) -> Array:
    """Each action unit's mean, standard deviation and three quantiles, over the frames that speech leaves.

    No order of those frames changes them, whereas the paper's descriptors include the lengths of episodes.
    """
    values = trace.masked() if trace.speaking.all() else trace.values[:, ~trace.speaking]
    quantiles = np.quantile(values, [0.1, 0.5, 0.9], axis=1)
    return np.concatenate([values.mean(axis=1), values.std(axis=1), *quantiles])
