"""Whether the topics differ in how much of the face tracks there is to analyse."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import scipy

from convolens.core.arrays import Array
from convolens.core.evaluation.topics.statistic import Statistic
from convolens.core.features.gadf.static import StaticSummary


def track_statistics(topics: Sequence[str], summaries: Sequence[StaticSummary]) -> list[Statistic]:
    """Per topic, the people's mean shares of speech-free and of lost frames; and the paper's test between topics.

    `topics` and `summaries` have an entry per conversation.
    """
    topic_of_track = np.repeat(np.array(topics, object), [len(summary.lost) for summary in summaries])
    speech_free = np.concatenate([summary.speech_free for summary in summaries])
    lost = np.concatenate([summary.lost for summary in summaries])
    return _compare("speech_free", speech_free, topic_of_track) + _compare("lost_frames", lost, topic_of_track)


def _compare(name: str, shares: Array, topic_of_track: Array) -> list[Statistic]:
    known = ~np.isnan(shares)
    by_topic = {topic: shares[known & (topic_of_track == topic)] for topic in sorted(set(topic_of_track[known]))}
    statistics = [Statistic(f"{name}_share", topic, len(values), values.mean()) for topic, values in by_topic.items()]
    for first, second in combinations(by_topic, 2):
        test = scipy.stats.ks_2samp(by_topic[first], by_topic[second])
        tracks = len(by_topic[first]) + len(by_topic[second])
        statistics.append(Statistic(f"{name}_ks", f"{first} vs {second}", tracks, test.statistic, test.pvalue))
    return statistics
