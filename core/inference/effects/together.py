"""Findings that are one thing, such as four statistics of one smile."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.inference.effects.constants import ALIKE
from convolens.core.inference.effects.sample import BEHAVIOUR_KEY
from convolens.core.inference.effects.standardising import z_scores

CORRELATION_COLUMNS = ["finding_set", *BEHAVIOUR_KEY, *(f"other_{key}" for key in BEHAVIOUR_KEY), "r"]


@dataclass(frozen=True)
class FindingSets:
    """For each behaviour, the `number` of its set and whether it leads that; and the pairs' `correlations` in a set."""

    number: pd.Series
    is_lead: pd.Series
    correlations: pd.DataFrame


def finding_sets(rows: pd.DataFrame, values: Array, signals: Mapping[tuple[str, str], str]) -> FindingSets:
    """The sets of findings, numbered from 1 by their strength.

    The strongest finding that is left leads a set. It is joined by the other statistics of its signal and side, and by
    whatever correlates closely with it.

    Parameters
    ----------
    rows
        One for each behaviour, with `finding`, `p_adjusted` and `p_value`.
    values : array, row x behaviour
    signals
        For each (modality, name), the signal that it is a statistic of.
    """
    found = rows[rows["finding"]].sort_values(["p_adjusted", "p_value"], kind="stable")
    keys = list(found[BEHAVIOUR_KEY].itertuples(index=False, name=None))
    sources = [(modality, side, signals.get((modality, name), name)) for modality, side, name in keys]
    correlations = pd.DataFrame(z_scores(values[:, found.index])).corr().to_numpy()
    set_of = np.zeros(len(found), int)
    pairs = []
    while not set_of.all():
        lead = set_of.argmin()
        is_alike = np.array([source == sources[lead] for source in sources]) | (np.abs(correlations[lead]) >= ALIKE)
        members = np.flatnonzero(is_alike & (set_of == 0))
        number = set_of.max() + 1
        set_of[members] = number
        pairs += [
            (number, *keys[one], *keys[other], correlations[one, other]) for one, other in combinations(members, 2)
        ]
    numbers = pd.Series(set_of, found.index)
    is_lead = (~numbers.duplicated()).reindex(rows.index, fill_value=False)
    return FindingSets(numbers.reindex(rows.index), is_lead, pd.DataFrame(pairs, columns=CORRELATION_COLUMNS))
