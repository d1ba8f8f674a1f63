"""The test of `group_differences`, on the groups of a study's models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.verdict import in_batches
from convolens.core.execution import Executor
from convolens.core.inference import group_differences
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.hubs import Hubs
from convolens.core.study.settings import Settings


def compare_groups(
    groups: Mapping[str, ModelData], recordings: pd.DataFrame, settings: Settings, executor: Executor
) -> pd.DataFrame:
    """A row for each behaviour and pair of groups, and for each class that all groups have. They have one outcome."""
    first, *others = groups.values()
    rows = np.concatenate([data.graph.rows for data in groups.values()])
    behaviours, values = group_differences.behaviour_means(first.features.table, rows)
    hubs = Hubs.among(recordings, recordings["conversation"].iloc[rows])
    members = ConversationGraph(hubs.unlinked(recordings), np.arange(len(recordings))).present
    people = min(len(np.unique(data.graph.person)) for data in groups.values())
    numbers = range(settings.statistics.permutations + 1)
    classes = [name for name in first.scoring.contrasts if all(name in data.scoring.contrasts for data in others)]
    tables = []
    for name in classes:
        compared = [
            group_differences.Group(
                data.graph, data.null_outcomes(settings.seed + index), data.scoring, members[data.graph.rows], name
            )
            for index, data in enumerate(groups.values())
        ]
        batches = in_batches("Comparing groups", group_differences.contrasts, (values, compared), numbers, executor)
        contrasts = group_differences.Contrasts.from_batches(batches)
        table = group_differences.differences(behaviours, list(groups), people, contrasts)
        table["p_adjusted"] = (table["p_adjusted"] * len(classes)).clip(upper=1)
        tables.append(table.assign(outcome=first.outcome.name, **{"class": name}))
    return pd.concat(tables) if tables else pd.DataFrame()
