"""Which stretches of its conversations a study has features for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.errors import InputError
from convolens.core.features.intervals import WHOLE, common_count
from convolens.core.features.summary import ConversationSummary
from convolens.core.features.table import ConversationFeatures, FeatureTable, assemble
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class Layout:
    """The first `count` intervals, and with `whole` also each behaviour's mean over all of a conversation's."""

    count: int
    whole: bool

    @classmethod
    def for_study(cls, settings: Settings, summaries: Sequence[ConversationSummary]) -> "Layout":
        """As the settings say; else the intervals that nine in ten reach, and the whole if some have more."""
        intervals = settings.intervals
        recorded = [summary for summary in summaries if summary.duration]
        counts = [summary.intervals for summary in recorded]
        count = intervals.parts or intervals.count or common_count(counts)
        if recorded and not (count and max(counts)):
            shortest_tenth = np.quantile([summary.duration for summary in recorded], 0.1)
            raise InputError(
                f"The conversations are too short for one interval of {intervals.seconds:g} s: one in ten lasts "
                f"{shortest_tenth:.1f} s or less. Lower 'seconds' under [intervals] in study.toml, or use 'parts'."
            )
        if intervals.whole is not None:
            return cls(count, intervals.whole)
        return cls(count, max(counts, default=0) > count and not settings.statistics.as_published)

    @property
    def indices(self) -> list[int]:
        """The values of `interval_index`."""
        return [*([WHOLE] if self.whole else []), *range(self.count)]

    def used_seconds(self, summary: ConversationSummary) -> float:
        """How much of a conversation, from its start, reaches a feature."""
        intervals = summary.intervals if self.whole else min(summary.intervals, self.count)
        return min(summary.duration, round(intervals * summary.interval_seconds, 2))

    def tables(
        self, conversations: Sequence[ConversationFeatures], summaries: Sequence[ConversationSummary]
    ) -> list[FeatureTable]:
        """The features of these conversations, for `combine`."""
        by_interval = assemble(conversations, self.count)
        if not self.whole:
            return [by_interval]
        means = [
            _as_one_interval(features, summary.grid.seconds_until(summary.duration))
            for features, summary in zip(conversations, summaries, strict=True)
        ]
        whole = assemble(means, 1)
        return [by_interval, FeatureTable(whole.columns.assign(interval_index=WHOLE), whole.values)]


def _as_one_interval(features: ConversationFeatures, seconds: Array) -> ConversationFeatures:
    """Each feature's mean over the intervals that have it, weighted by their recorded `seconds`."""
    blocks = []
    for block in features.blocks:
        weights = np.where(np.isnan(block.values), 0, seconds[:, None])
        total = np.nansum(block.values * weights, axis=1, keepdims=True)
        means = divide(total, weights.sum(axis=1, keepdims=True))
        blocks.append(replace(block, values=means))
    return ConversationFeatures(features.people, 1, blocks)
