"""Stretches of time, as an array with a (start, end) row each, in order and without overlap."""

from collections.abc import Iterable

import numpy as np

from convolens.core.arrays import Array


def merged(stretches: Iterable[tuple[float, float]] | Array, bridge: float = 0.0) -> Array:
    """The union of any stretches, with gaps of up to `bridge` closed."""
    spans: list[list[float]] = []
    for start, end in sorted(map(tuple, stretches)):
        if spans and start - spans[-1][1] <= bridge + 1e-9:
            spans[-1][1] = max(spans[-1][1], end)
        elif end > start:
            spans.append([start, end])
    return np.array(spans, float).reshape(-1, 2)


def union(several: Iterable[Array], bridge: float = 0.0) -> Array:
    """The time that any of several arrays of spans covers."""
    return merged([span for spans in several for span in spans.tolist()], bridge)


def total_seconds(spans: Array) -> float:
    """The time that the spans cover."""
    return float(np.diff(spans).sum())


def inside(spans: Array, time: Array) -> Array:
    """Which of the times lie in a span."""
    return np.searchsorted(spans.ravel(), time, side="right") % 2 == 1


def without(spans: Array, others: Array) -> Array:
    """What is left of `spans` outside `others`."""
    edges = np.unique(np.r_[spans.ravel(), others.ravel()])
    keep = inside(spans, edges[:-1]) & ~inside(others, edges[:-1])
    return merged(np.column_stack([edges[:-1], edges[1:]])[keep])


def seconds_between(spans: Array, edges: Array) -> Array:
    """How much of the time between each two neighbouring edges is covered."""
    return np.diff(np.clip(edges[:, None], spans[:, 0], spans[:, 1]).sum(axis=1))


def runs(flags: Array) -> Array:
    """The (first, one past last) positions of each run of true values."""
    return np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)
