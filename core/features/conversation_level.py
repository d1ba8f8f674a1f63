"""Features of a conversation as a whole, which do not depend on the order of its people."""

import numpy as np
import pandas as pd

from convolens.core.features.table import FeatureTable

EVERYONE = "everyone"  # The mean of the people's own values.
SPREAD = "spread"  # Their standard deviation.


def conversation_level(table: FeatureTable, conversations: pd.Series) -> FeatureTable:
    """The sides `everyone`, `spread` and `pair`. Every row of a conversation has the same values.

    Parameters
    ----------
    table, conversations
        Each has a row for every person and conversation.
    """
    number, _ = pd.factorize(conversations)
    own = table.select(table.columns["side"] == "self")
    pair = table.select(table.columns["side"] == "pair")
    own_values = pd.DataFrame(own.values).groupby(number)
    sides = [(own.columns.assign(side=EVERYONE), own_values.mean())]
    if conversations.duplicated().any():
        sides.append((own.columns.assign(side=SPREAD), own_values.std()))
    sides.append((pair.columns, pd.DataFrame(pair.values).groupby(number).mean()))
    columns = pd.concat([side for side, _ in sides], ignore_index=True)
    values = np.hstack([side_values.to_numpy() for _, side_values in sides])
    return FeatureTable(columns, values.round(10)[number])  # Sums in another order differ in their last digits.
