"""What a person's partners did: the mean over the others in their conversation."""

import numpy as np
import pandas as pd

from convolens.core.arrays import Array, mean_present


def mean_of_others(values: Array) -> Array:
    """For each person of one conversation, along the first axis, the mean of the others' values that are present."""
    return np.array([mean_present(np.delete(values, person, axis=0)) for person in range(len(values))])


def partner_means(values: Array, conversations: pd.Series) -> Array:
    """`mean_of_others` within each conversation. Both arguments have a row per person and conversation."""
    means = np.full(values.shape, np.nan)
    by_size: dict[int, list[Array]] = {}
    for people in conversations.groupby(conversations).indices.values():
        by_size.setdefault(len(people), []).append(people)
    for alike in by_size.values():
        seats = np.transpose(alike)  # Person x conversation.
        means[seats] = mean_of_others(values[seats])
    return means
