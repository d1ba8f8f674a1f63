"""People and clusters that are in most conversations, such as a study's one interviewer or its one event.

Holding one out would leave nothing to train on. Nor is there a need to: what is the same in every conversation cannot
tell them apart. So a hub links no conversations, and where it is not in all of them, its presence is a covariate.
"""

from dataclasses import dataclass

import pandas as pd

MOST_SHARED = 2 / 3  # Of a model's conversations.
FEWEST_CONVERSATIONS = 6


@dataclass(frozen=True)
class Hubs:
    """The names of a model's hubs."""

    people: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()

    @classmethod
    def among(cls, rows: pd.DataFrame, conversations: pd.Series) -> "Hubs":
        """`rows` is the recordings table, and `conversations` has those of the model's rows."""
        total = conversations.nunique()
        if total < FEWEST_CONVERSATIONS:
            return cls()
        present = rows[rows["conversation"].isin(conversations)]

        def most_present(column: str) -> tuple[str, ...]:
            counts = present.groupby(column)["conversation"].nunique()
            return tuple(counts.index[counts > MOST_SHARED * total])

        return cls(most_present("participant"), most_present("cluster"))

    @property
    def kinds(self) -> list[str]:
        """Which of `participant` and `cluster` there are hubs of."""
        return [kind for kind, names in (("participant", self.people), ("cluster", self.clusters)) if names]

    def unlinked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The recordings table with each hub as another person in every conversation, and without hub clusters."""
        if not (self.people or self.clusters):
            return rows
        stand_ins = rows["participant"] + " in " + rows["conversation"]
        return rows.assign(
            participant=rows["participant"].mask(rows["participant"].isin(self.people), stand_ins),
            cluster=rows["cluster"].mask(rows["cluster"].isin(self.clusters)),
        )

    def indicators(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A column for each hub, which is 1 on its own rows."""
        columns = {f"participant {name}": rows["participant"] == name for name in self.people}
        columns |= {f"cluster {name}": rows["cluster"] == name for name in self.clusters}
        return pd.DataFrame(columns, index=rows.index, dtype=float)
