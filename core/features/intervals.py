"""How a conversation is cut into intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convolens.core import limits
from convolens.core.arrays import Array, divide
from convolens.core.errors import InputError
from convolens.core.study.settings import Intervals

WHOLE = -1  # The interval index of a feature that describes the whole conversation.
NEARLY_FULL = 0.95  # Of an interval.

IntervalValues = dict[str, Array]  # A value per interval, by feature name.


def reached(duration: float, seconds: float) -> int:
    """How many intervals a recording reaches: at least half of the last one must be there."""
    return int(duration / seconds + 0.5 + 1e-9)


def common_count(counts: Sequence[int]) -> int:
    """As many intervals as nine in ten conversations reach."""
    return sorted(counts)[len(counts) // 10] if len(counts) else 0


def only_recorded(features: IntervalValues, recorded: Array) -> IntervalValues:
    """The features, missing in the intervals that were not recorded."""
    return {name: np.where(recorded, values, np.nan) for name, values in features.items()}


@dataclass(frozen=True)
class Grid:
    """The first `count` intervals of a conversation, of `seconds` each.

    Where conversations are cut into equal parts, `seconds` differs from one to the next.
    """

    seconds: float
    count: int

    def __post_init__(self) -> None:
        if self.count > limits.INTERVALS:
            raise InputError(
                f"Intervals of {self.seconds:g} s cut a conversation into more than the limit of {limits.INTERVALS}. "
                "Raise 'seconds', or set 'count' or 'parts' under [intervals] in study.toml."
            )

    @classmethod
    def from_settings(cls, intervals: Intervals, duration: float) -> "Grid":
        """Every interval that is looked at in a conversation of this length."""
        if intervals.parts and duration > 0:
            return cls(duration / intervals.parts, intervals.parts)
        count = reached(duration, intervals.seconds)
        return cls(intervals.seconds, min(count, intervals.limit or count))

    @property
    def edges(self) -> Array:
        """The time at which each interval starts, and then that at which the last one ends."""
        return np.round(np.arange(self.count + 1) * self.seconds, 6)

    def filled_by(self, duration: float) -> "Grid":
        """Only the intervals that a recording fills, since some features grow as their stretch gets shorter."""
        return Grid(self.seconds, min(self.count, int(duration / self.seconds + 1 - NEARLY_FULL)))

    def slices(self, time: Array) -> list[slice]:
        """The part of a rising time axis that falls in each interval."""
        cuts = np.searchsorted(time, self.edges)
        return [slice(cuts[index], cuts[index + 1]) for index in range(self.count)]

    def sums(self, time: Sequence[float] | Array, weights: Sequence[float] | Array | None = None) -> Array:
        """The number, or total weight, of the events in each interval."""
        bins = np.searchsorted(self.edges, time, side="right")  # With a bin before the grid, and one after it.
        return np.bincount(bins, weights, self.count + 2)[1 : self.count + 1]

    def means(self, time: Sequence[float] | Array, values: Sequence[float] | Array) -> Array:
        """The mean of the values at the times in each interval, ignoring NaN. It is NaN where there are none."""
        values = np.asarray(values, float)
        is_present = ~np.isnan(values)
        time = np.asarray(time, float)[is_present]
        return divide(self.sums(time, values[is_present]), self.sums(time))

    def seconds_until(self, end: float) -> Array:
        """How much of each interval lies before `end`."""
        return np.diff(np.minimum(self.edges, end))

    def recorded(self, start: float, end: float) -> Array:
        """Which intervals lie at least half inside a recording."""
        inside = np.diff(np.clip(self.edges, start, max(start, end)))
        return inside >= self.seconds / 2 - 1e-6
